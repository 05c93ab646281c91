//! `balance receipt`: files attached to entries.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::{Args, Subcommand};
use serde::Deserialize;
use serde_json::json;

use super::destination::Destination;
use super::output::Output;
use super::session::Session;
use crate::database;
use crate::failure::{AtPath, Failure, Result};

/// Attach, fetch and remove receipts. An assistant sees that one exists, never its content
#[derive(Args)]
pub struct Receipt {
    #[command(subcommand)]
    action: Action,
    /// The book's name or id, if you have several
    #[arg(long, global = true)]
    book: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Attach a file to an entry
    Add {
        /// The entry's id, as `balance call search_entries` shows it
        entry: i64,
        file: PathBuf,
    },
    /// Save a receipt as a file
    Get {
        /// The receipt's id, as `balance call search_entries` shows it
        receipt: i64,
        /// The file to write or replace, or - for standard output. Default: the receipt's own name
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Delete a receipt for good
    Remove { receipt: i64 },
}

#[derive(Deserialize)]
struct Stored {
    filename: PathBuf,
    content: String,
}

impl Receipt {
    pub async fn run(self, output: Output) -> Result<()> {
        let (session, book) = (Session::open().await?, self.book);
        match self.action {
            Action::Add { entry, file } => {
                let filename = file.file_name().unwrap_or_default().to_string_lossy();
                let content = BASE64_STANDARD.encode(read(&file)?);
                let arguments =
                    json!({"book": book, "entry": entry, "filename": filename, "content": content});
                output.result(&session.manage("attach_receipt", &arguments).await?)
            }
            Action::Get { receipt, output: path } => {
                let arguments = json!({"book": book, "receipt": receipt});
                let stored = database::parse(&session.manage("read_receipt", &arguments).await?)?;
                match save(stored, path)? {
                    Some(path) => output.result(&json!({"file": path.to_string_lossy()})),
                    None => Ok(()),
                }
            }
            Action::Remove { receipt } => {
                let arguments = json!({"book": book, "document": receipt});
                output.result(&session.manage("remove_document", &arguments).await?)
            }
        }
    }
}

/// Reads no more than it takes for the extension to refuse a file that is too large.
fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).at(path)?;
    file.take(balance_files::MAX_BYTES as u64).read_to_end(&mut bytes).at(path)?;
    Ok(bytes)
}

fn save(Stored { filename, content }: Stored, chosen: Option<PathBuf>) -> Result<Option<PathBuf>> {
    // Another member chose the name: it must neither replace a file nor make a hidden one.
    let own = Path::new(".").join(filename.to_string_lossy().trim_start_matches('.'));
    if chosen.is_none() && own.symlink_metadata().is_ok() {
        let message = format!("There is already a file {}.", own.display());
        return Err(Failure::new("already_exists", message, "Name another with --output."));
    }
    let path = chosen.unwrap_or(own);
    let destination = Destination::new(Some(&path))?;
    let bytes = BASE64_STANDARD.decode(content).map_err(Failure::internal)?;
    destination.draft().write_all(&bytes).at(&path)?;
    destination.deliver()
}
