//! The options of every command that reads a file into a book.

use clap::Args;
use serde_json::value::RawValue;

use super::call::json_object;
use crate::failure::Result;

#[derive(Args)]
pub struct FileOptions {
    /// The book's name or id, if you have several
    #[arg(long)]
    pub book: Option<String>,
    /// How to read the file, such as its date_order or decimal_mark, if an error asks for that
    #[arg(long, value_name = "JSON")]
    mapping: Option<String>,
    /// Apply without asking. This never approves for an assistant's key
    #[arg(short, long)]
    pub yes: bool,
}

impl FileOptions {
    pub fn mapping(&self) -> Result<Option<Box<RawValue>>> {
        self.mapping.as_deref().map(json_object).transpose()
    }
}
