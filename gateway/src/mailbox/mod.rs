//! Fetches a mail folder's recent messages as one mbox text. The folder is opened read-only, so
//! nothing is marked as seen.

mod address;

use std::fmt::{Debug, Display};
use std::sync::Arc;
use std::time::Duration;

use async_imap::{Client, Session};
use futures_util::TryStreamExt;
use jiff::civil::Date;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

pub use self::address::Address;
use crate::database::tls_settings;
use crate::failure::{Failure, Result};

pub const PASSWORD_VARIABLE: &str = "BALANCE_IMAP_PASSWORD";

/// A larger message is a newsletter or carries a statement.
const LARGEST_MESSAGE: usize = 1 << 20;
const MOST_MESSAGES: usize = 10_000;
/// Keeps a command within the line length that servers accept.
const MESSAGES_PER_FETCH: usize = 200;
const WAIT: Duration = Duration::from_secs(60);
const AGAIN: &str = "Nothing was imported. Try again.";

#[derive(Default)]
pub struct Fetched {
    pub mbox: String,
    pub messages: usize,
    pub too_large: usize,
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Debug + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Debug + Send> Stream for T {}

pub async fn fetch(address: &Address, password: &str, since: Date) -> Result<Fetched> {
    let mut session = sign_in(address, password).await?;
    let hint = "Check the folder's name, with its parents as in INBOX/Bank or INBOX.Bank.";
    step("open the folder", hint, session.examine(address.encoded_folder())).await?;
    let since = since.strftime("SINCE %d-%b-%Y").to_string();
    let all = step("search the folder", AGAIN, session.uid_search(&since)).await?.len();
    let small = format!("{since} SMALLER {LARGEST_MESSAGE}");
    let mut ids =
        Vec::from_iter(step("search the folder", AGAIN, session.uid_search(small)).await?);
    if ids.len() > MOST_MESSAGES {
        return Err(too_much(format!("{MOST_MESSAGES} messages")));
    }
    ids.sort_unstable();
    let mut fetched = Fetched { too_large: all.saturating_sub(ids.len()), ..Fetched::default() };
    for batch in ids.chunks(MESSAGES_PER_FETCH) {
        let set = Vec::from_iter(batch.iter().map(u32::to_string)).join(",");
        let mut messages =
            step("fetch messages", AGAIN, session.uid_fetch(set, "BODY.PEEK[]")).await?;
        while let Some(message) = step("fetch messages", AGAIN, messages.try_next()).await? {
            message.body().map_or(Ok(()), |bytes| fetched.add(bytes))?;
        }
    }
    // Everything has arrived, so a failure to part changes nothing.
    let _ = timeout(WAIT, session.logout()).await;
    Ok(fetched)
}

impl Fetched {
    fn add(&mut self, message: &[u8]) -> Result<()> {
        let text = crate::statement_file::text_of(message)?;
        self.mbox.push_str("From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n");
        for line in text.lines() {
            // Otherwise a message's own text could start another message.
            self.mbox.extend([if line.starts_with("From ") { ">" } else { "" }, line, "\n"]);
        }
        self.mbox.push('\n');
        self.messages += 1;
        match self.mbox.len() > balance_files::MAX_BYTES {
            true => Err(too_much(format!("{} MB", balance_files::MAX_BYTES >> 20))),
            false => Ok(()),
        }
    }
}

async fn sign_in(address: &Address, password: &str) -> Result<Session<Box<dyn Stream>>> {
    let Address { user, host, port, uses_tls, .. } = address;
    let check = "Check the host and the port.";
    let socket = step("connect", check, TcpStream::connect((host.as_str(), *port))).await?;
    let stream: Box<dyn Stream> = if *uses_tls {
        let name = ServerName::try_from(host.clone());
        let name =
            name.map_err(|_| Failure::invalid("The IMAP host is not a valid name.", check))?;
        let hint = "Check the host and the port. SSL_CERT_FILE names a private authority to trust.";
        let connector = TlsConnector::from(Arc::new(tls_settings(None)?));
        Box::new(step("start TLS", hint, connector.connect(name, socket)).await?)
    } else {
        Box::new(socket)
    };
    let mut client = Client::new(stream);
    step("read the greeting", check, client.read_response()).await?;
    let signing_in = async { client.login(user, password).await.map_err(|(error, _)| error) };
    let hint = "Check the user and the password. Many providers want an app password.";
    step("sign in", hint, signing_in).await
}

async fn step<T, E: Display>(
    what: &str,
    hint: &str,
    work: impl Future<Output = std::result::Result<T, E>>,
) -> Result<T> {
    let cause = match timeout(WAIT, work).await {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string().chars().take(300).collect(),
        Err(_) => "the server does not answer".to_owned(),
    };
    Err(Failure::new("mailbox_unavailable", format!("IMAP: cannot {what}: {cause}."), hint))
}

fn too_much(limit: String) -> Failure {
    let message = format!("The folder has more than {limit} since that day.");
    Failure::new(
        "too_large",
        message,
        "Give a later --since, or file the alerts in a folder of their own.",
    )
}
