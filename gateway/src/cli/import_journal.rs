//! `balance import-journal`: existing books.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::file_options::FileOptions;
use super::import::read;
use super::output::Output;
use super::progress::while_showing;
use super::session::Session;
use crate::failure::Result;

const TOOL: &str = "import_journal";

const EXAMPLES: &str = "\
Examples:
  hledger print -O csv > books.csv && balance import-journal books.csv
  balance import-journal ledger.csv --type '1*=asset' --type '4*=income' --type Loan=liability

The file is imported whole or not at all. Entries that the book has already are skipped.";

/// Bring existing books in from a general-ledger CSV, such as `hledger print -O csv` writes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ImportJournal {
    file: PathBuf,
    /// The type of an account and those below it, or with * of every name or code that starts so
    #[arg(long = "type", value_name = "ACCOUNT=TYPE", value_parser = pair)]
    types: Vec<(String, String)>,
    /// The code that a symbol or commodity stands for, as in '$=CAD'
    #[arg(long = "currency", value_name = "SYMBOL=CODE", value_parser = pair)]
    currencies: Vec<(String, String)>,
    /// What to do with entries that differ from the book's only in text or only in accounts
    #[arg(long, value_parser = ["skip", "post"])]
    similar: Option<String>,
    #[command(flatten)]
    options: FileOptions,
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.rsplit_once('=').ok_or("it has no =")?;
    Ok((name.trim().to_owned(), value.trim().to_lowercase()))
}

impl ImportJournal {
    pub async fn run(self, output: Output) -> Result<()> {
        let mapping = self.options.mapping()?;
        let session = Session::open().await?;
        let file = match read(&self.file) {
            Ok(file) => file,
            Err(failure) => {
                return Err(session.database.record_failure(&session.key, TOOL, failure).await);
            }
        };
        let mut arguments = json!({
            "book": self.options.book,
            "filename": file.filename,
            "types": BTreeMap::from_iter(self.types),
            "currencies": BTreeMap::from_iter(self.currencies),
            "similar": self.similar,
            "mapping": mapping,
        });
        arguments["content"] = file.content.into();
        let step = format!("Checking {}", self.file.display());
        let preview = while_showing(&step, session.call(TOOL, &arguments)).await?;
        session.conclude(&preview, self.options.yes, output).await
    }
}
