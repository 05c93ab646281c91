//! What the embedded server was last set up with. Every launch asks, so this starts no process.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use balance_core::release::RELEASE;

use super::extension::{Extension, replace_file};
use super::home::Home;
use super::installation::Installation;
use crate::failure::Result;

/// Two lines: a fingerprint, which is empty while a change is under way, and a pg_config.
const INSTALLED: &str = "installed";
/// In the data folder, so that it moves with the books.
const BOOKS_RELEASE: &str = "BALANCE_VERSION";

/// Changes when the extension is rebuilt or PostgreSQL is updated.
fn fingerprint(extension: &Extension, pg_config: &Path) -> String {
    let server = fs::metadata(pg_config.with_file_name("postgres"));
    let server = server.map(|file| (file.len(), file.mtime()));
    format!("{} {:?}", extension.digest, server.ok())
}

fn read(home: &Home) -> Option<(String, PathBuf)> {
    let text = fs::read_to_string(home.file(INSTALLED)).ok()?;
    let (fingerprint, pg_config) = text.split_once('\n')?;
    Some((fingerprint.to_owned(), pg_config.into()))
}

fn write(home: &Home, fingerprint: &str, pg_config: &Path) -> Result<()> {
    let text = format!("{fingerprint}\n{}", pg_config.display());
    replace_file(&home.file(INSTALLED), text.as_bytes(), 0o600)
}

pub fn is_current(home: &Home, extension: &Extension) -> bool {
    read(home).is_some_and(|(found, pg_config)| found == fingerprint(extension, &pg_config))
        && release(home).is_some_and(|release| release == RELEASE)
}

/// The PostgreSQL that last ran the books.
pub fn pg_config(home: &Home) -> Option<PathBuf> {
    read(home).map(|(_, pg_config)| pg_config)
}

/// A copy of `balance.schema_version` that can be read without a server. It may lag, never lead.
pub fn release(home: &Home) -> Option<String> {
    Some(fs::read_to_string(home.data().join(BOOKS_RELEASE)).ok()?.trim().to_owned())
}

/// If the change is interrupted, the next launch of any build then sets the server up again.
pub fn begin_change(home: &Home) -> Result<()> {
    write(home, "", &pg_config(home).unwrap_or_default())
}

/// For whoever has the launch lock, under which no change can still be going on.
pub fn was_interrupted(home: &Home) -> bool {
    read(home).is_some_and(|(fingerprint, _)| fingerprint.is_empty())
}

pub fn end_change(home: &Home, extension: &Extension, postgres: &Installation) -> Result<()> {
    let release = format!("{RELEASE}\n");
    replace_file(&home.data().join(BOOKS_RELEASE), release.as_bytes(), 0o644)?;
    write(home, &fingerprint(extension, &postgres.pg_config()), &postgres.pg_config())
}
