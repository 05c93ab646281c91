//! MCP: each tool call becomes one call of `balance.mcp_call`.

mod approval;
mod apps;
mod files;
mod handler;
pub mod http;
mod links;
mod malformed;
mod prompts;
pub mod stdio;

pub use self::files::Folder;
use crate::database::Database;
use crate::failure::{Failure, Result};

/// The largest request, in bytes. A larger statement is imported by its path.
const LARGEST_MESSAGE: usize = 16 << 20;

/// For requests other than tool calls, where `balance.mcp_call` does not check the key itself.
async fn check_key(database: &Database, key: &str) -> Result<()> {
    match database.whoami(key).await?.kind.as_str() {
        "assistant" => Ok(()),
        kind => Err(Failure::new(
            "unauthenticated",
            format!("MCP takes only assistant keys, and this key's kind is {kind}."),
            "Make one with `balance key create`.",
        )),
    }
}
