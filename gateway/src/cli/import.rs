//! `balance import`: statement files.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::alerts::Alerts;
use super::file_options::FileOptions;
use super::output::Output;
use super::progress::while_showing;
use super::session::Session;
use crate::failure::Result;
use crate::statement_file::{IMPORT_TOOL, StatementFile, unreadable};

const EXAMPLES: &str = "\
Examples:
  balance import march.csv --account Checking
  balance import statements/*.ofx --account Checking --yes
  balance import --imap imaps://me@example.com@imap.example.com/Bank --account Card

Each file is imported whole or not at all, and the first failure stops the rest.
Rows that are already in the book are skipped, so a file can safely be imported again.
`balance call import_statement --describe` lists what --mapping can say.";

/// Import bank statements into an account
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Import {
    #[arg(required_unless_present = "imap", value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    alerts: Alerts,
    /// The bank or card account: its path, its code or the last part of its name
    #[arg(long)]
    account: String,
    /// Post the opening balance that the first file implies, or never move the one that the account has
    #[arg(long, value_parser = ["set", "keep"])]
    opening: Option<String>,
    #[command(flatten)]
    options: FileOptions,
}

#[derive(Serialize)]
struct Arguments<'a> {
    account: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    book: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mapping: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    opening: Option<&'a str>,
    #[serde(flatten)]
    file: StatementFile,
}

impl Import {
    pub async fn run(self, output: Output) -> Result<()> {
        let mapping = self.options.mapping()?;
        let session = Session::open().await?;
        let import = async |file: Result<StatementFile>, is_first: bool| {
            let file = match file {
                Ok(file) => file,
                Err(failure) => {
                    let Session { database, key } = &session;
                    return Err(database.record_failure(key, IMPORT_TOOL, failure).await);
                }
            };
            let step = format!("Checking {}", file.filename);
            let arguments = Arguments {
                account: &self.account,
                book: self.options.book.as_deref(),
                mapping: mapping.as_deref(),
                opening: self.opening.as_deref().filter(|choice| is_first || *choice == "keep"),
                file,
            };
            let preview = while_showing(&step, session.call(IMPORT_TOOL, &arguments)).await?;
            session.conclude(&preview, self.options.yes, output).await
        };
        if let Some(url) = &self.alerts.imap {
            return match self.alerts.fetch(url, output).await.transpose() {
                Some(file) => import(file, true).await,
                None => output.result_as(&json!({"messages": 0}), || "Nothing to import.".into()),
            };
        }
        for (index, path) in self.files.iter().enumerate() {
            if self.files.len() > 1 {
                let gap = if index == 0 { "" } else { "\n" };
                output.say(&format!("{gap}== {}", path.display()))?;
            }
            import(read(path), index == 0).await?;
        }
        Ok(())
    }
}

pub fn read(path: &Path) -> Result<StatementFile> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    StatementFile::read(file, path)
}
