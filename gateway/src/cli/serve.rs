//! `balance stdio` and `balance serve`.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use axum::http::HeaderName;
use clap::Args;
use serde_json::json;
use url::Url;

use super::session::{key_from_environment, require_books};
use crate::database::{Database, Limits, Server};
use crate::embedded::Login;
use crate::failure::{Failure, Result};
use crate::mcp::{self, Folder};
use crate::server::{self, Admission, Health, Listener, Metrics, Origins, Rates, Site};
use crate::signin::Mailer;

pub const USUAL_ADDRESS: &str = "127.0.0.1:8080";
const STDIO_CONNECTIONS: usize = 4;
const SIGNIN_LIMITS: Limits = Limits { connections: 4, timeout: Duration::from_secs(10) };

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

/// Serve MCP over HTTP at /mcp, with OAuth and the web pages
#[derive(Args)]
#[command(after_help = "\
Beyond this machine, put a TLS proxy in front and name it in --public-url.

Environment:
  BALANCE_SIGNIN_URL  With BALANCE_DATABASE_URL, a balance_signin login. Without it, keys only
  BALANCE_SMTP_URL    The mail server for sign-in links, as smtps://LOGIN:PASSWORD@HOST
  BALANCE_MAIL_FROM   Their sender")]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = USUAL_ADDRESS)]
    listen: String,
    /// The URL that clients use. Requests for any other host than it or this one are refused
    #[arg(long, value_name = "URL", env = "BALANCE_PUBLIC_URL", value_parser = web_url)]
    public_url: Option<Url>,
    /// Calls a minute for each credential. 0 lifts this limit and, by default, the next
    #[arg(long, value_name = "N", default_value_t = Rates::USUAL.calls)]
    rate_limit: u32,
    /// Sign-ins and failed attempts a minute for each address. 0 lifts it [default: 20]
    #[arg(long, value_name = "N")]
    attempt_limit: Option<u32>,
    /// The header in which your proxy passes the client's address, such as X-Forwarded-For
    #[arg(long, value_name = "NAME")]
    address_header: Option<HeaderName>,
    /// A host of yours whose OAuth client documents may be fetched from a private address
    #[arg(long, value_name = "HOST")]
    private_client_host: Vec<String>,
    /// The most connections to hold to PostgreSQL for calls. One person or book gets three quarters
    #[arg(long, value_name = "N", default_value = "20")]
    connections: NonZeroU16,
    /// Serve Prometheus metrics at /metrics on this address, which only operators should reach
    #[arg(long, value_name = "ADDR", env = "BALANCE_METRICS_LISTEN")]
    metrics_listen: Option<String>,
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
        let mailer = mailer()?;
        let server = Server::from_environment()?;
        let mut database = self.calls.open(&server, self.connections.get().into()).await?;
        database.check_login().await?;
        let health = Health::open(&server).await?;
        let listener = Listener::bind(&self.listen).await?;
        let monitoring = match &self.metrics_listen {
            Some(listen) => {
                Some((Listener::bind(listen).await?, Metrics::of(&mut database, health.clone())))
            }
            None => None,
        };
        let address = listener.address;
        let origins = Origins::new(address, self.public_url.as_ref());
        let signin = server.open_signin(SIGNIN_LIMITS).await?;
        if let Some(signin) = &signin {
            signin.signin::<()>("announce", &json!({"origin": &**origins.main()})).await?;
        }
        let usual_attempts = if self.rate_limit == 0 { 0 } else { Rates::USUAL.attempts };
        let rates = Rates {
            calls: self.rate_limit,
            attempts: self.attempt_limit.unwrap_or(usual_attempts),
        };

        let signal = server::shutdown_signal()?;
        tracing::info!("serving MCP at http://{address}/mcp");
        if !address.ip().is_loopback() {
            tracing::warn!("keys cross the network in clear unless a TLS proxy stands in front");
        }
        if signin.is_none() {
            tracing::info!("taking keys only, since BALANCE_SIGNIN_URL is not set");
        }
        let site = Site {
            admission: Admission::new(rates, database.connections()),
            database,
            signin,
            mailer,
            origins,
            address_header: self.address_header,
            private_client_hosts: self.private_client_host,
            serves_mcp: true,
        };
        let mut routes = server::router(site);
        if let Some((listener, metrics)) = monitoring {
            tracing::info!("serving metrics at http://{}/metrics", listener.address);
            routes = metrics.counting(routes);
            tokio::spawn(listener.serve(metrics.routes(), std::future::pending()));
        }
        listener.serve(health.added_to(routes), signal).await;
        tracing::info!("stopped");
        Ok(())
    }
}

fn mailer() -> Result<Option<Mailer>> {
    let [url, from] = ["BALANCE_SMTP_URL", "BALANCE_MAIL_FROM"]
        .map(|name| std::env::var(name).unwrap_or_default());
    (!url.is_empty()).then(|| Mailer::new(&url, &from)).transpose()
}

pub fn web_url(text: &str) -> Result<Url, &'static str> {
    let is_usable =
        |url: &Url| matches!(url.scheme(), "http" | "https") && ["/", "/mcp"].contains(&url.path());
    let url = Url::parse(text).ok().filter(is_usable);
    url.ok_or("write it as https://books.example.com, without a path")
}
