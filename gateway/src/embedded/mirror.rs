//! A private copy of PostgreSQL's folder layout, which can take the extension without root.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::extension::{Extension, under};
use super::installation::Installation;
use crate::failure::{AtPath, Result};

pub struct Mirror {
    pub program: PathBuf,
    /// Options that the program needs to find the extension.
    pub options: Vec<String>,
}

/// Builds the mirror afresh under `root`.
pub fn build(root: &Path, postgres: &Installation, extension: &Extension) -> Result<Mirror> {
    remove(root)?;
    let extensions = postgres.shared.join("extension");
    let mut linked = vec![&extensions, &postgres.shared, &postgres.modules];
    // Relocatable builds load their own libraries from ../lib.
    if postgres.libraries.parent() == postgres.programs.parent() {
        linked.push(&postgres.libraries);
    }
    for folder in linked.iter().chain([&&postgres.programs]) {
        create_readable(root, &under(root, folder))?;
    }
    extension.install(postgres, root)?;

    // PostgreSQL finds its folders from its program's real path, so a link would not do.
    let original = postgres.programs.join("postgres");
    let program = under(root, &original);
    fs::copy(&original, &program).at(&program)?;

    for folder in linked {
        for entry in fs::read_dir(folder).at(folder)? {
            let original = entry.at(folder)?.path();
            let link = under(root, &original);
            if link.symlink_metadata().is_err() {
                symlink(&original, &link).at(&link)?;
            }
        }
    }
    let options = search_paths(root, postgres);
    Ok(Mirror { program, options })
}

/// conda-forge's build keeps to its original folders wherever its program is. From version 18 on
/// it can be told where to look, in lists that have no way to quote a colon.
fn search_paths(root: &Path, postgres: &Installation) -> Vec<String> {
    if postgres.major < 18 || root.to_str().is_none_or(|root| root.contains(':')) {
        return Vec::new();
    }
    let (shared, modules) = (under(root, &postgres.shared), under(root, &postgres.modules));
    vec![
        format!("--extension_control_path={}", shared.display()),
        format!("--dynamic_library_path={}", modules.display()),
    ]
}

pub fn remove(folder: &Path) -> Result<()> {
    match folder.exists() {
        true => fs::remove_dir_all(folder).at(folder),
        false => Ok(()),
    }
}

/// Whatever the umask, since the server may run as another user. Only `root` and below change.
pub fn create_readable(root: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    for folder in folder.ancestors().take_while(|path| path.starts_with(root)) {
        fs::set_permissions(folder, Permissions::from_mode(0o755)).at(folder)?;
    }
    Ok(())
}
