//! Reads a statement from disk into the arguments of `import_statement`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Serialize;

use crate::failure::{Failure, Result};

pub const IMPORT_TOOL: &str = "import_statement";

#[derive(Serialize)]
pub struct StatementFile {
    pub content: String,
    pub filename: String,
    /// Tells the extension that no model retyped the figures.
    from_file: bool,
}

impl StatementFile {
    pub fn read(file: File, path: &Path) -> Result<Self> {
        // One byte more than the limit is enough for it to be refused.
        let mut limited = file.take(balance_files::MAX_BYTES as u64 + 1);
        let mut bytes = Vec::new();
        let read = limited.read_to_end(&mut bytes);
        read.map_err(|error| unreadable(path, &error))?;
        let content = text_of(&bytes)?;
        let filename = path.file_name().unwrap_or_default();
        Ok(Self::of_text(content, filename.to_string_lossy().into_owned()))
    }

    pub fn of_text(content: String, filename: String) -> Self {
        Self { content, filename, from_file: true }
    }
}

pub fn text_of(bytes: &[u8]) -> Result<String> {
    match balance_files::is_workbook(bytes) {
        true => crate::workbook::text_of(bytes),
        false => balance_files::to_text(bytes).map_err(crate::workbook::refusal),
    }
}

pub fn unreadable(path: &Path, error: &std::io::Error) -> Failure {
    Failure::new(
        "unreadable_file",
        format!("Cannot read {}: {error}.", path.display()),
        "Check the file's name and its permissions.",
    )
}
