//! The extension's files, as the build script put them into this binary.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use balance_core::release::RELEASE;
use tempfile::NamedTempFile;

use super::installation::Installation;
use crate::failure::{AtPath, Failure, Result};

pub struct Extension {
    pub digest: &'static str,
    /// The releases that it can upgrade, between spaces.
    earlier: &'static str,
    major: &'static str,
    pg_config: &'static str,
    library: &'static [u8],
    control: &'static [u8],
    script: &'static [u8],
}

#[cfg(feature = "extension")]
static BUILT_IN: Option<Extension> = Some(Extension {
    digest: env!("EXTENSION_DIGEST"),
    earlier: env!("EXTENSION_EARLIER"),
    major: env!("EXTENSION_MAJOR"),
    pg_config: env!("EXTENSION_PG_CONFIG"),
    library: include_bytes!(concat!(env!("OUT_DIR"), "/library")),
    control: include_bytes!(concat!(env!("OUT_DIR"), "/control")),
    script: include_bytes!(concat!(env!("OUT_DIR"), "/script")),
});

#[cfg(not(feature = "extension"))]
static BUILT_IN: Option<Extension> = None;

impl Extension {
    pub fn built_in() -> Result<&'static Self> {
        BUILT_IN.as_ref().ok_or_else(|| {
            Failure::new(
                "unsupported",
                "This build of Balance carries no extension, so it has no embedded server.",
                "Set BALANCE_DATABASE_URL, or build with the default features.",
            )
        })
    }

    pub fn major(&self) -> u32 {
        self.major.parse().expect("the build script wrote a number")
    }

    /// The PostgreSQL that this was built for, or another of the same major version.
    pub fn installation(&self) -> Result<Installation> {
        let built_for = Installation::at(Path::new(self.pg_config)).ok();
        let mut candidates = built_for.into_iter().chain(Installation::all());
        candidates.find(|postgres| self.fits(postgres) && postgres.has_server()).ok_or_else(|| {
            Failure::new(
                "unsupported",
                format!("PostgreSQL {} is not installed.", self.major),
                "Install it and put its pg_config on PATH, or build Balance again.",
            )
        })
    }

    fn fits(&self, postgres: &Installation) -> bool {
        postgres.major == self.major()
    }

    /// Writes the files where `postgres` would look for them if it lay under `root`.
    pub fn install(&self, postgres: &Installation, root: &Path) -> Result<Vec<PathBuf>> {
        if !self.fits(postgres) {
            let pg_config = postgres.pg_config();
            return Err(Failure::new(
                "unsupported",
                format!(
                    "This build of Balance is for PostgreSQL {}, not {}.",
                    self.major, postgres.major
                ),
                format!("Build it again with PG_CONFIG={}.", pg_config.display()),
            ));
        }
        let library = match cfg!(target_os = "macos") && postgres.major >= 16 {
            true => "balance.dylib",
            false => "balance.so",
        };
        let extensions = postgres.shared.join("extension");
        // One script serves for all of these. `any` is for another build of the same release.
        let updates = self.earlier.split_whitespace().chain(["any"]);
        let scripts = updates
            .map(|earlier| format!("balance--{earlier}--{RELEASE}.sql"))
            .chain([format!("balance--{RELEASE}.sql")])
            .map(|name| (&extensions, name, self.script, 0o644));
        [(&postgres.modules, library.to_owned(), self.library, 0o755)]
            .into_iter()
            .chain(scripts)
            .chain([(&extensions, "balance.control".to_owned(), self.control, 0o644)])
            .map(|(folder, name, bytes, mode)| {
                let path = under(root, folder).join(name);
                replace_file(&path, bytes, mode).map(|()| path)
            })
            .collect()
    }
}

pub fn under(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}

/// Replaces by renaming: writing into a library that a server has loaded would crash it.
pub fn replace_file(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path)).at(path)?;
    file.write_all(bytes).at(path)?;
    let permissions = Permissions::from_mode(mode);
    file.as_file().set_permissions(permissions).at(path)?;
    file.as_file().sync_all().at(path)?;
    file.persist(path).at(path).map(drop)
}
