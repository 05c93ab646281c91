//! The Balance command: MCP gateway, CLI and embedded PostgreSQL.
