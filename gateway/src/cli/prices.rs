//! `balance prices`: exchange rates and prices of securities from a file.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;

use super::file_options::FileOptions;
use super::output::Output;
use super::session::Session;
use crate::failure::Result;

const TOOL: &str = "set_prices";

const EXAMPLES: &str = "\
Examples:
  balance prices eurofxref-hist.csv        the ECB's history of euro rates, unzipped
  balance prices quotes.csv --yes          with the columns date,commodity,price,currency

A file is read whole or not at all. It replaces the book's prices of the same days, except on
locked days, so it can safely be read again.";

/// Read exchange rates and prices of securities from a file
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Prices {
    file: PathBuf,
    #[command(flatten)]
    options: FileOptions,
}

#[derive(Serialize)]
struct Arguments {
    content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    book: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mapping: Option<Box<RawValue>>,
}

impl Prices {
    pub async fn run(self, output: Output) -> Result<()> {
        let mapping = self.options.mapping()?;
        let session = Session::open().await?;
        let content = match super::import::read(&self.file) {
            Ok(file) => file.content,
            Err(failure) => {
                return Err(session.database.record_failure(&session.key, TOOL, failure).await);
            }
        };
        let preview =
            session.call(TOOL, &Arguments { content, book: self.options.book, mapping }).await?;
        session.conclude(&preview, self.options.yes, output).await
    }
}
