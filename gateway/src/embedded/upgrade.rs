//! Brings the embedded database to this release of Balance, and keeps an earlier release off it.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use balance_core::release::{RELEASE, is_later};

use super::home::Home;
use super::installation::Installation;
use super::{backup, cluster};
use crate::database::MISMATCH;
use crate::failure::{AtPath, Failure, Result};
use crate::folder;

fn backups(home: &Home) -> PathBuf {
    home.path().join("backups")
}

pub fn refuse_later(home: &Home, books: Option<&str>) -> Result<()> {
    let Some(books) = books.filter(|books| is_later(books)) else { return Ok(()) };
    Err(Failure::new(
        MISMATCH,
        format!(
            "The books in {} are from Balance {books}, and this program is only {RELEASE}.",
            home.path().display()
        ),
        format!(
            "Nothing was changed. Use Balance {books} or later. To go back instead, restore a \
             file from {} into another BALANCE_HOME.",
            backups(home).display()
        ),
    ))
}

/// The server runs this release's library, which refuses every call until the upgrade commits.
/// So the backup misses nothing.
pub async fn run(home: &Home, postgres: &Installation) -> Result<()> {
    let database = cluster::database(home).await?;
    let found = cluster::tables_release(&database).await?;
    refuse_later(home, found.as_deref())?;
    let Some(earlier) = found.filter(|found| found != RELEASE) else {
        return cluster::set_up(&database).await;
    };
    let upgrade = async {
        let backup = back_up(home, postgres)?;
        cluster::set_up(&database).await.map(|()| backup)
    };
    let backup = upgrade.await.map_err(|failure| {
        Failure::new(
            "upgrade_failed",
            format!("Could not upgrade the books from Balance {earlier} to {RELEASE}. {failure}"),
            format!("They are as they were, and Balance {earlier} still opens them."),
        )
    })?;
    let backup = backup.display();
    tracing::warn!("upgraded the books from {earlier} to {RELEASE}, after a backup to {backup}");
    Ok(())
}

/// One name for each release, so that an upgrade that fails at every launch fills no disk.
fn back_up(home: &Home, postgres: &Installation) -> Result<PathBuf> {
    folder::create_private(&backups(home))?;
    let path = backups(home).join(format!("before-{RELEASE}.dump"));
    let unfinished = home.file("unfinished.dump");
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(0o600);
    let draft = options.open(&unfinished).at(&unfinished)?;
    let written = backup::dump(home, postgres, draft.try_clone().at(&unfinished)?)
        .and_then(|()| draft.sync_all().and_then(|()| fs::rename(&unfinished, &path)).at(&path));
    if written.is_err() {
        let _ = fs::remove_file(&unfinished);
    }
    written.and_then(|()| folder::sync(&backups(home))).map(|()| path)
}
