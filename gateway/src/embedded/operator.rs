//! The operating system user that the server runs as. PostgreSQL refuses to run as root.

use std::fs::{self, DirBuilder};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use nix::unistd::{User, geteuid};

use super::home::Home;
use super::mirror;
use crate::failure::{AtPath, Failure, Result};

/// Root's mirrors. They hold programs only, and the server must reach them by their real path.
const ROOT_MIRRORS: &str = "/var/cache/balance";

pub enum Operator {
    Caller,
    Service { user: u32, group: u32 },
}

/// A folder as the server names it.
pub struct Handle {
    pub path: PathBuf,
    _inherited: Option<OwnedFd>,
}

impl Operator {
    pub fn of(home: &Home) -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self::Caller);
        }
        let existing = fs::metadata(home.data()).ok();
        let existing = existing.map(|data| (data.uid(), data.gid()));
        let service = existing.filter(|(user, _)| *user != 0).or_else(|| {
            let user = User::from_name("postgres").ok()??;
            Some((user.uid.as_raw(), user.gid.as_raw()))
        });
        match service {
            Some((user, group)) if cfg!(target_os = "linux") => Ok(Self::Service { user, group }),
            _ => Err(Failure::new(
                "unsupported",
                "PostgreSQL does not run as root, and there is no user to run it as.",
                "Run Balance as an ordinary user, or on Linux: useradd --system postgres",
            )),
        }
    }

    /// A command with none of the caller's environment: keys, PG* settings and RUST_BACKTRACE
    /// must not reach the server.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/bin:/bin");
        command.env("LC_ALL", "C").current_dir("/");
        command.stdin(Stdio::null());
        if let Some(libraries) = std::env::var_os("LD_LIBRARY_PATH") {
            command.env("LD_LIBRARY_PATH", libraries);
        }
        if let Self::Service { user, group } = *self {
            command.uid(user).gid(group);
        }
        command
    }

    /// Creates a folder for the server if it is missing, and names it for the next command.
    ///
    /// Root's home may lie where the service user cannot go. An inherited descriptor lets the
    /// server into this one folder without opening any above it.
    pub fn hand_over(&self, folder: &Path) -> Result<Handle> {
        let mut builder = DirBuilder::new();
        builder.recursive(true).mode(0o700);
        builder.create(folder).at(folder)?;
        let Self::Service { user, group } = *self else {
            return Ok(Handle { path: folder.to_owned(), _inherited: None });
        };
        // Everything inside too, since a copy made by root belongs to root.
        if fs::metadata(folder).at(folder)?.uid() != user {
            give(folder, user, group)?;
        }
        let descriptor = open(folder, OFlag::O_DIRECTORY, Mode::empty()).at(folder)?;
        Ok(Handle {
            path: format!("/proc/self/fd/{}", descriptor.as_raw_fd()).into(),
            _inherited: Some(descriptor),
        })
    }

    pub fn mirror(&self, home: &Home) -> Result<PathBuf> {
        Ok(match self {
            Self::Caller => home.file("programs"),
            Self::Service { .. } => {
                Path::new(ROOT_MIRRORS).join(home.short_name()?).join("programs")
            }
        })
    }

    /// Records whose mirror this is, and clears away those of homes that are gone.
    pub fn claim_mirror(&self, home: &Home) -> Result<()> {
        if let Self::Caller = self {
            return Ok(());
        }
        let mirrors = Path::new(ROOT_MIRRORS);
        let own = mirrors.join(home.short_name()?);
        mirror::remove(&own)?;
        mirror::create_readable(mirrors, &own)?;
        symlink(home.private(), own.join("home")).at(&own)?;
        for entry in fs::read_dir(mirrors).at(mirrors)?.flatten() {
            let link = entry.path().join("home");
            if link.is_symlink() && matches!(link.try_exists(), Ok(false)) {
                // Another launch may be clearing the same one.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}

fn give(path: &Path, user: u32, group: u32) -> Result<()> {
    let kind = path.symlink_metadata().at(path)?.file_type();
    if kind.is_dir() {
        for entry in fs::read_dir(path).at(path)? {
            give(&entry.at(path)?.path(), user, group)?;
        }
    }
    match kind.is_symlink() {
        true => Ok(()),
        false => chown(path, Some(user), Some(group)).at(path),
    }
}
