//! Folders that are private, and whose changes last.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use nix::unistd::geteuid;

use crate::failure::{AtPath, Failure, Result};

/// Makes the renames in a folder survive a power cut.
pub fn sync(folder: &Path) -> Result<()> {
    fs::File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}

/// Creates a folder that only this user can enter, or checks that it is one.
pub fn create_private(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700);
    builder.create(folder).at(folder)?;
    let found = folder.symlink_metadata().at(folder)?;
    let shown = folder.display();
    if !found.is_dir() || found.uid() != geteuid().as_raw() {
        return Err(Failure::new(
            "file_system",
            format!("{shown} is not a folder of your own."),
            "Run Balance as the user who owns it, or choose another BALANCE_HOME.",
        ));
    }
    if found.mode() & 0o077 != 0 {
        return Err(Failure::new(
            "file_system",
            format!("Other users can enter {shown}, and so could reach your books."),
            format!("Run: chmod 700 '{shown}'"),
        ));
    }
    Ok(())
}
