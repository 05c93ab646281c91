//! Where a command puts a file. Nothing arrives there until the file is whole.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::{AtPath, Result};
use crate::folder;

pub enum Destination {
    /// Written beside its path, then renamed.
    Path(NamedTempFile, PathBuf),
    /// A pipe or a device, which a rename would replace. `None` is standard output.
    Stream(File, Option<PathBuf>),
}

impl Destination {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|path| *path != Path::new("-"));
        match path {
            Some(path) if path.is_dir() => Err(io::ErrorKind::IsADirectory).at(path),
            Some(path) if path.is_file() || !path.exists() => {
                let real = path.canonicalize().or_else(|_| std::path::absolute(path)).at(path)?;
                let draft = NamedTempFile::with_prefix_in(".balance-", real.with_file_name(""));
                Ok(Self::Path(draft.map_err(|error| error.kind()).at(path)?, real))
            }
            _ => {
                let draft = tempfile::tempfile().at(&std::env::temp_dir())?;
                Ok(Self::Stream(draft, path.map(Path::to_owned)))
            }
        }
    }

    pub fn draft(&self) -> &File {
        match self {
            Self::Path(draft, _) => draft.as_file(),
            Self::Stream(draft, _) => draft,
        }
    }

    /// Returns the path, if the file now has one.
    pub fn deliver(self) -> Result<Option<PathBuf>> {
        match self {
            Self::Path(draft, path) => {
                draft.as_file().sync_all().at(&path)?;
                draft.persist(&path).at(&path)?;
                folder::sync(&path.with_file_name(""))?;
                Ok(Some(path))
            }
            Self::Stream(mut draft, path) => {
                let copied = draft.rewind().and_then(|()| match &path {
                    Some(path) => io::copy(&mut draft, &mut File::create(path)?),
                    None => io::copy(&mut draft, &mut io::stdout().lock()),
                });
                match copied {
                    // A reader such as `head` may leave early.
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(None),
                    copied => copied.map(|_| None).at(&path.unwrap_or("standard output".into())),
                }
            }
        }
    }
}
