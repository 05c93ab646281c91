//! Sending a sign-in link.

use std::fmt::Display;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use url::Url;

use super::Link;
use crate::failure::{Failure, Result};

pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Mailer {
    pub fn new(url: &str, from: &str) -> Result<Self> {
        // Not the URL itself, which may hold a password.
        let unusable = |cause: &dyn Display| {
            let hint = "Write it as smtps://LOGIN:PASSWORD@HOST, or smtp://… for STARTTLS.";
            Failure::invalid(format!("BALANCE_SMTP_URL is not usable: {cause}."), hint)
        };
        let url = encrypted(url.parse().map_err(|error| unusable(&error))?);
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str());
        let from = from.parse().map_err(|_| {
            let hint = "Set it to the sender, such as \"Balance <books@example.com>\".";
            Failure::invalid("BALANCE_MAIL_FROM is not an email address.", hint)
        })?;
        Ok(Self { transport: transport.map_err(|error| unusable(&error))?.build(), from })
    }

    pub async fn send(&self, link: &Link, origin: &str) -> Result<()> {
        let text = format!(
            "Open this link to sign in to Balance:\n\n{}\n\n\
             It works once, within {} minutes. Do not pass it on, not even to an assistant.\n\
             If you did not ask for it, you need do nothing.\n",
            link.url(origin),
            link.minutes
        );
        let message = Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, link.email.parse().map_err(Failure::internal)?))
            .subject("Sign in to Balance")
            .message_id(None)
            .header(ContentType::TEXT_PLAIN)
            .body(text);
        let sent = self.transport.send(message.map_err(Failure::internal)?).await;
        sent.map(drop).map_err(Failure::internal)
    }
}

/// A link is as good as a password, so beyond this machine it never travels in clear.
fn encrypted(mut url: Url) -> Url {
    let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    if url.scheme() == "smtp" && !is_local {
        url.set_query(Some("tls=required"));
    }
    url
}

#[cfg(test)]
mod tests {
    use super::encrypted;

    #[test]
    fn only_this_machine_gets_mail_in_clear() {
        for (given, used) in [
            ("smtp://localhost:25", "smtp://localhost:25"),
            ("smtps://mail.example.com", "smtps://mail.example.com"),
            ("smtp://mail.example.com", "smtp://mail.example.com?tls=required"),
            ("smtp://mail.example.com?tls=opportunistic", "smtp://mail.example.com?tls=required"),
        ] {
            assert_eq!(encrypted(given.parse().unwrap()).as_str(), used);
        }
    }
}
