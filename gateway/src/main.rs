//! The `balance` command: an MCP gateway, a CLI and an embedded PostgreSQL.
//!
//! Nothing here decides anything about money or access. The extension does.

mod cli;
mod database;
mod embedded;
mod export;
mod failure;
mod folder;
mod mailbox;
mod mcp;
mod oauth;
mod server;
mod signin;
mod statement_file;
mod web;
mod workbook;

/// A request makes many small allocations, and the system allocator took a fifth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    workbook::serve_if_asked().unwrap_or_else(cli::main)
}
