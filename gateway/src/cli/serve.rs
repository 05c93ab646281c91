//! `balance stdio` and `balance serve`.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use url::Url;

use super::session::{key_from_environment, require_books};
use crate::database::{Database, Limits, Server};
use crate::embedded::Login;
use crate::failure::{Failure, Result};
use crate::mcp::{self, Folder};

const STDIO_CONNECTIONS: usize = 4;

/// Serve MCP on standard input and output, with the assistant key in BALANCE_KEY
#[derive(Args)]
#[command(
    after_help = "An MCP client launches this. `balance init --assistant` prints its settings."
)]
pub struct Stdio {
    /// Let the assistant import statements from this folder, and from no other
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
    #[command(flatten)]
    calls: Calls,
}

/// Serve MCP over HTTP at /mcp, for clients that send an assistant key as a bearer token
#[derive(Args)]
#[command(
    after_help = "Beyond this machine, put a TLS proxy in front and name it in --public-url."
)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// The URL that clients use. Requests for any other host than it or this one are refused
    #[arg(long, value_name = "URL", value_parser = web_url)]
    public_url: Option<Url>,
    /// The most connections to hold to PostgreSQL
    #[arg(long, value_name = "N", default_value = "16")]
    connections: NonZeroU16,
    #[command(flatten)]
    calls: Calls,
}

#[derive(Args)]
struct Calls {
    /// Cancel a call that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: NonZeroU32,
}

impl Calls {
    async fn open(&self, server: &Server, connections: usize) -> Result<Database> {
        let timeout = Duration::from_secs(self.timeout.get().into());
        server.open(Login::Gateway, Limits { connections, timeout }).await
    }
}

impl Stdio {
    pub async fn run(self) -> Result<()> {
        // Never the owner's saved key: an assistant must not act as a person.
        let key = key_from_environment().ok_or_else(|| {
            let hint = "Make one with `balance key create`, and put it in the client's settings.";
            Failure::new("unauthenticated", "BALANCE_KEY must hold an assistant key.", hint)
        })?;
        let files = self.files.as_deref().map(Folder::open).transpose()?;
        let server = Server::from_environment()?;
        require_books(&server)?;
        let database = self.calls.open(&server, STDIO_CONNECTIONS).await?;
        mcp::stdio::serve(database, key, files).await
    }
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let server = Server::from_environment()?;
        let database = self.calls.open(&server, self.connections.get().into()).await?;
        mcp::http::serve(database, &self.listen, self.public_url.as_ref()).await
    }
}

fn web_url(text: &str) -> std::result::Result<Url, &'static str> {
    let url = Url::parse(text).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("write it as https://books.example.com")
}
