//! Where the embedded server keeps its files.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use sha2::{Digest, Sha256};

use super::extension::replace_file;
use crate::failure::{AtPath, Failure, Result};
use crate::folder;

const LONGEST_SOCKET_NAME: &str = ".s.PGSQL.65535";
/// The shortest limit on a socket's path among the supported systems, macOS's.
const LONGEST_SOCKET_PATH: usize = 103;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `BALANCE_HOME`, or else the platform's data folder.
    pub fn from_environment() -> Result<Self> {
        let chosen = std::env::var_os("BALANCE_HOME").filter(|path| !path.is_empty());
        let path = chosen
            .map(PathBuf::from)
            .or_else(|| Some(dirs::data_dir()?.join("balance")))
            .ok_or_else(|| Failure::invalid("You have no home folder.", "Set BALANCE_HOME."))?;
        Self::at(&path)
    }

    pub fn at(path: &Path) -> Result<Self> {
        std::path::absolute(path).at(path).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Only its owner can enter this folder, which is what keeps other users off the socket.
    pub(super) fn private(&self) -> PathBuf {
        self.0.join("postgres")
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.private().join(name)
    }

    pub(super) fn data(&self) -> PathBuf {
        self.file("data")
    }

    /// The books in a newer PostgreSQL's format, just before they become the data folder.
    pub(super) fn moved_data(&self) -> PathBuf {
        self.file("data-moved")
    }

    pub fn has_database(&self) -> bool {
        // The data folder again, as the other may have just been renamed to it.
        [self.data(), self.moved_data(), self.data()]
            .iter()
            .any(|folder| folder.try_exists().unwrap_or(true))
    }

    pub fn owner_key(&self) -> Result<Option<String>> {
        let path = self.0.join("owner.key");
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            key => Ok(Some(key.at(&path)?.trim().to_owned())),
        }
    }

    pub fn save_owner_key(&self, key: &str) -> Result<()> {
        let line = format!("{key}\n");
        replace_file(&self.0.join("owner.key"), line.as_bytes(), 0o600)
    }

    /// A short name for this home, for what has to be kept outside it.
    pub(super) fn short_name(&self) -> Result<String> {
        let path = self.0.canonicalize().at(&self.0)?;
        Ok(hex::encode(&Sha256::digest(path.as_os_str().as_bytes())[..8]))
    }

    /// The socket's folder, by a path that every client can use.
    pub(super) fn socket_folder(&self) -> Result<PathBuf> {
        let folder = self.file("socket");
        // libpq takes a comma as the start of another host.
        let usable = folder.to_str().is_some_and(|path| !path.contains(','));
        if usable && folder.join(LONGEST_SOCKET_NAME).as_os_str().len() <= LONGEST_SOCKET_PATH {
            return Ok(folder);
        }
        let links = PathBuf::from(format!("/tmp/balance-{}", geteuid()));
        folder::create_private(&links)?;
        let link = links.join(self.short_name()?);
        let home = Self(self.0.canonicalize().at(&self.0)?);
        match symlink(home.file("socket"), &link) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error).at(&link),
            _ => Ok(link),
        }
    }

    pub(super) fn url(&self, login: &str, database: &str) -> Result<String> {
        let folder = self.socket_folder()?;
        let host = percent_encode(folder.as_os_str().as_bytes(), ESCAPED);
        let port = self.port();
        Ok(format!("postgresql://{login}@{host}:{port}/{database}"))
    }

    /// It only names the socket, unless the owner has made the server listen on a network.
    pub(super) fn port(&self) -> String {
        self.status_line(3).unwrap_or_else(|| "5432".to_owned())
    }

    pub(super) fn status_line(&self, index: usize) -> Option<String> {
        let status = fs::read_to_string(self.data().join("postmaster.pid")).ok()?;
        Some(status.lines().nth(index)?.trim().to_owned())
    }
}
