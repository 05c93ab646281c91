//! `balance import --imap`: a bank's alerts from a mail folder.

use std::io::{self, IsTerminal};

use clap::Args;
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::output::Output;
use super::progress::while_showing;
use crate::failure::{Failure, Result};
use crate::mailbox::{self, Address, PASSWORD_VARIABLE};
use crate::statement_file::StatementFile;

const USUAL_DAYS: i64 = 30;

#[derive(Args)]
pub struct Alerts {
    /// Fetch alerts from imaps://USER@HOST/FOLDER instead. The password is asked for, or taken
    /// from BALANCE_IMAP_PASSWORD
    #[arg(long, value_name = "URL", conflicts_with = "files")]
    pub imap: Option<String>,
    /// Fetch the messages that arrived from this day on. Default: 30 days ago
    #[arg(long, value_name = "DATE", requires = "imap", conflicts_with = "files")]
    since: Option<Date>,
}

impl Alerts {
    /// `None` if the folder has no messages in that time.
    pub async fn fetch(&self, url: &str, output: Output) -> Result<Option<StatementFile>> {
        let address = Address::parse(url)?;
        let password = password(&address, output)?;
        let usual = Timestamp::now() - SignedDuration::from_hours(24 * USUAL_DAYS);
        let since = self.since.unwrap_or(Offset::UTC.to_datetime(usual).date());
        let fetching = mailbox::fetch(&address, &password, since);
        let fetched = while_showing("Fetching alerts", fetching).await?;
        output.note(&format!("Messages since {since}: {}.", fetched.messages));
        if fetched.too_large > 0 {
            output.note(&format!("Left out as over 1 MB: {}.", fetched.too_large));
        }
        let filename = format!("{} on {}", address.folder, address.host);
        Ok((fetched.messages > 0).then(|| StatementFile::of_text(fetched.mbox, filename)))
    }
}

fn password(address: &Address, output: Output) -> Result<String> {
    let hint = format!("Set {PASSWORD_VARIABLE}, or run this in a terminal to be asked.");
    let missing = || Failure::invalid("There is no password for the mailbox.", &hint);
    match std::env::var(PASSWORD_VARIABLE) {
        Ok(password) if !password.is_empty() => Ok(password),
        _ if output.json || !io::stdin().is_terminal() => Err(missing()),
        _ => {
            let prompt = format!("Password of {} at {}: ", address.user, address.host);
            rpassword::prompt_password(super::render::printable(&prompt)).map_err(|_| missing())
        }
    }
}
