//! Tests and benchmarks against a real PostgreSQL.
