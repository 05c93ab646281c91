//! `balance open` and `balance login-link`.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::Args;
use serde_json::json;
use tempfile::NamedTempFile;
use url::Url;

use super::output::Output;
use super::serve::web_url;
use super::session::{LIMITS, Session, require_books};
use crate::database::{Database, Identity, Limits, Server};
use crate::embedded::Login;
use crate::failure::{Failure, Result};
use crate::server::{self, Listener, Site};
use crate::signin::Link;

const PAGE_LIMITS: Limits = Limits { connections: 8, timeout: Duration::from_secs(120) };
/// Long enough for a browser to start.
const OPENING: Duration = Duration::from_secs(30);

/// Open the web pages in your browser, signed in, and serve them until interrupted
#[derive(Args)]
pub struct Open {
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
}

/// Print a link that signs a person in once, for a server that sends no mail
#[derive(Args)]
pub struct LoginLink {
    /// Who it is for. Default: you
    email: Option<String>,
    /// The gateway's URL. Default: that of the `balance serve` that started last
    #[arg(long, value_name = "URL", env = "BALANCE_PUBLIC_URL", value_parser = web_url)]
    public_url: Option<Url>,
}

/// A session may do all that its person may, so a key must not gain anything by starting one.
fn check_may_sign_in(key: &Identity, email: Option<&str>) -> Result<()> {
    let limits = [
        (key.kind != "person", "is not a person's"),
        (key.scope != "write", "can only read"),
        (key.book.is_some(), "is tied to a book"),
        (key.tools.is_some(), "is limited to some tools"),
        (key.expires_at.is_some(), "expires"),
    ];
    if let Some((_, limit)) = limits.iter().find(|(applies, _)| *applies) {
        let message = format!("This key {limit}, so it cannot sign anyone in.");
        let hint = "Have the person run this with a key of their own that has no limits.";
        return Err(Failure::new("forbidden", message, hint));
    }
    if email.is_some_and(|email| email.trim().to_lowercase() != key.person) {
        let message = format!("This key can sign in only {}.", key.person);
        let hint = "Whoever runs the server makes links for others, without BALANCE_KEY.";
        return Err(Failure::new("forbidden", message, hint));
    }
    Ok(())
}

/// The server, its sign-in login, and a link for the person, who by default is the key's.
async fn link_for(email: Option<String>) -> Result<(Server, Database, Link)> {
    let server = Server::from_environment()?;
    require_books(&server)?;
    let email = match email {
        Some(email) if super::session::key_from_environment().is_none() => email,
        email => {
            let Session { database, key } = Session::open().await?;
            let identity = database.whoami(&key).await?;
            check_may_sign_in(&identity, email.as_deref())?;
            identity.person
        }
    };
    let signin = server.open_signin(LIMITS).await?.ok_or_else(|| {
        let hint = "Set BALANCE_SIGNIN_URL to a login that has the role balance_signin.";
        Failure::new("forbidden", "Signing someone in takes the sign-in login.", hint)
    })?;
    let link = Link::issue(&signin, &email).await?;
    Ok((server, signin, link))
}

fn print(link: &Link, url: &str, output: Output) -> Result<()> {
    let Link { email, minutes, .. } = link;
    output.note(&format!("This link signs {email} in once, within {minutes} minutes:"));
    output.result_as(&json!({"url": url, "email": email, "minutes": minutes}), || url.to_owned())
}

impl LoginLink {
    pub async fn run(self, output: Output) -> Result<()> {
        let (_, _, link) = link_for(self.email).await?;
        let given = self.public_url.map(|url| url.origin().ascii_serialization());
        let usual = format!("http://{}", super::serve::USUAL_ADDRESS);
        print(&link, &link.url(&given.or(link.origin.clone()).unwrap_or(usual)), output)
    }
}

impl Open {
    pub async fn run(self, output: Output) -> Result<()> {
        let (server, signin, link) = link_for(None).await?;
        let database = server.open(Login::Gateway, PAGE_LIMITS).await?;
        database.check_login().await?;
        let listener = Listener::bind("127.0.0.1:0").await?;
        let site = Site { signin: Some(signin), ..Site::pages(database, listener.address) };
        let url = link.url(site.origins.main()) + "#open";
        let signal = server::shutdown_signal()?;
        let opener = if self.no_browser { None } else { launch_browser(&url).ok() };
        print(&link, &url, output)?;
        output.note("The pages are served until you press Ctrl-C.");
        let tidy = async move {
            tokio::time::sleep(OPENING).await;
            drop(opener);
            std::future::pending().await
        };
        tokio::select! {
            () = listener.serve(server::router(site), signal) => Ok(()),
            () = tidy => Ok(()),
        }
    }
}

/// Through a private file, since other users can read a command line. Sandboxed browsers can
/// read the downloads folder, but not the temporary one.
fn launch_browser(url: &str) -> std::io::Result<NamedTempFile> {
    let folder = dirs::download_dir().filter(|folder| folder.is_dir());
    let mut page = tempfile::Builder::new()
        .prefix("balance-")
        .suffix(".html")
        .tempfile_in(folder.unwrap_or_else(std::env::temp_dir))?;
    writeln!(page, r#"<!doctype html><meta http-equiv="refresh" content="0; url={url}">"#)?;
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let mut browser = Command::new(std::env::var_os("BROWSER").unwrap_or(usual.into()));
    browser.arg(page.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    browser.spawn().map(|_| page)
}
