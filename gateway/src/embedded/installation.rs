//! Finds a PostgreSQL installation. The build script shares this file.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Where Debian, Red Hat and Homebrew keep one folder per major version.
const VERSIONED: [&str; 4] = [
    "/usr/lib/postgresql/",
    "/usr/pgsql-",
    "/opt/homebrew/opt/postgresql@",
    "/usr/local/opt/postgresql@",
];
const SUPPORTED: std::ops::RangeInclusive<u32> = 15..=18;

pub struct Installation {
    pub major: u32,
    pub programs: PathBuf,
    pub libraries: PathBuf,
    pub modules: PathBuf,
    pub shared: PathBuf,
    headers: PathBuf,
}

impl Installation {
    pub fn at(pg_config: &Path) -> io::Result<Self> {
        let fail = |cause: &str| io::Error::other(format!("{}: {cause}", pg_config.display()));
        let output = Command::new(pg_config)
            .args(["--version", "--bindir", "--libdir", "--pkglibdir"])
            .args(["--sharedir", "--includedir-server"])
            .stdin(Stdio::null())
            .output()
            .map_err(|error| fail(&error.to_string()))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let lines: Vec<&str> = text.lines().collect();
        let [version, programs, libraries, modules, shared, headers] = lines[..] else {
            return Err(fail("this is not PostgreSQL's pg_config"));
        };
        let major = version
            .split(|character: char| !character.is_ascii_digit())
            .find_map(|digits| digits.parse().ok())
            .ok_or_else(|| fail("it names no version"))?;
        Ok(Self {
            major,
            programs: programs.into(),
            libraries: libraries.into(),
            modules: modules.into(),
            shared: shared.into(),
            headers: headers.into(),
        })
    }

    /// The one on PATH, then the packaged ones, newest first.
    pub fn all() -> impl Iterator<Item = Self> {
        let packaged = SUPPORTED
            .rev()
            .flat_map(|major| VERSIONED.map(|prefix| format!("{prefix}{major}/bin/pg_config")));
        std::iter::once("pg_config".to_owned())
            .chain(packaged)
            .filter_map(|pg_config| Self::at(Path::new(&pg_config)).ok())
    }

    pub fn pg_config(&self) -> PathBuf {
        self.programs.join("pg_config")
    }

    pub fn has_server(&self) -> bool {
        self.programs.join("postgres").is_file()
    }

    #[allow(dead_code, reason = "only the build script asks")]
    pub fn can_build(&self) -> bool {
        SUPPORTED.contains(&self.major)
            && self.has_server()
            && fs::metadata(self.headers.join("postgres.h")).is_ok()
    }
}
