//! `balance export`: the whole book, for another program.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::destination::Destination;
use super::output::Output;
use super::progress::while_showing;
use super::session::Session;
use crate::export::{self, Format};
use crate::failure::{Failure, Result};

const EXAMPLES: &str = "\
Examples:
  balance export --format xlsx --output books.xlsx
  balance export --format hledger | hledger -f- balancesheet";

/// Write the whole book as a journal, a CSV file or a workbook
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    #[arg(long, ignore_case = true)]
    format: Format,
    /// The book's name or id, if you have several
    #[arg(long)]
    book: Option<String>,
    /// The file to write or replace. Default: standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub async fn run(self, output: Output) -> Result<()> {
        if self.format == Format::Xlsx && self.output.is_none() && io::stdout().is_terminal() {
            let message = "A workbook cannot be shown in a terminal.";
            return Err(Failure::invalid(message, "Add --output books.xlsx."));
        }
        let Session { database, key, .. } = Session::open().await?;
        let destination = Destination::new(self.output.as_deref())?;
        let book = self.book.as_deref();
        let writing = export::write(&database, &key, book, self.format, destination.draft());
        let exported = while_showing("Exporting", writing).await?;
        let Some(path) = destination.deliver()? else { return Ok(()) };
        let mut result = json!(exported);
        result["file"] = path.to_string_lossy().into();
        output.result(&result)
    }
}
