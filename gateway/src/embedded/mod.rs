//! A private PostgreSQL under `BALANCE_HOME`, started when needed and shared by every launch.

mod backup;
mod cluster;
mod extension;
mod home;
mod installation;
mod mirror;
mod operator;
mod process;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tokio::runtime::Handle;

use self::extension::{Extension, replace_file};
pub use self::home::Home;
use self::installation::Installation;
use self::operator::Operator;
use crate::failure::{AtPath, Failure, Result};

const DATABASE: &str = "balance";
const SUPERUSER: &str = "postgres";
/// Holds the fingerprint of the extension that was last set up without error.
const INSTALLED: &str = "installed";

#[derive(Clone, Copy)]
pub enum Login {
    Gateway,
    Signin,
    Administrator,
}

impl Home {
    /// Makes sure that the server runs this binary's extension, and returns the login's URL.
    pub async fn start(&self, login: Login) -> Result<String> {
        let extension = Extension::built_in()?;
        home::create_private(&self.private())?;
        if !(self.is_current(extension) && process::is_ready(self)) {
            self.exclusively(|home| home.bring_up(extension)).await?;
        }
        let login = match login {
            Login::Gateway => "balance_gateway",
            Login::Signin => "balance_gateway_signin",
            Login::Administrator => SUPERUSER,
        };
        self.url(login, DATABASE)
    }

    /// Starts the server again under a gateway that lost it. A running server is left alone, or
    /// an old gateway and a newer binary would keep restarting it in turns.
    pub async fn revive(&self) -> Result<()> {
        let extension = Extension::built_in()?;
        self.exclusively(|home| match process::settle(home)? {
            true => Ok(()),
            false if !home.has_database() => Err(server_failure(home, "its data folder is gone")),
            false => home.bring_up(extension),
        })
        .await
    }

    /// Says whether the server was running.
    pub async fn stop(&self) -> Result<bool> {
        if !self.has_database() {
            return Ok(false);
        }
        self.exclusively(|home| {
            let was_running = process::stop(home)?;
            mirror::remove(&Operator::of(home)?.mirror(home)?)?;
            Ok(was_running)
        })
        .await
    }

    /// Launches take turns, so that two at once end up with one server.
    async fn exclusively<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let home = self.clone();
        tokio::task::spawn_blocking(move || {
            let path = home.file("launch.lock");
            let turn = File::create(&path).at(&path)?;
            turn.lock().at(&path)?;
            work(&home)
        })
        .await
        .map_err(Failure::internal)?
    }

    fn is_current(&self, extension: &Extension) -> bool {
        fs::read_to_string(self.file(INSTALLED)).is_ok_and(|found| found == extension.fingerprint())
    }

    fn bring_up(&self, extension: &Extension) -> Result<()> {
        let is_current = self.is_current(extension) && self.has_database();
        if process::settle(self)? && is_current {
            return Ok(());
        }
        let postgres = extension.installation()?;
        let operator = Operator::of(self)?;
        if !is_current {
            replace_file(&self.file(INSTALLED), b"", 0o600)?;
        }
        if !self.has_database() {
            cluster::create(self, &postgres, &operator)?;
        }
        cluster::check_version(self, &postgres)?;
        // Backends keep the library that they loaded, so a new one takes a restart.
        process::stop(self)?;
        operator.claim_mirror(self)?;
        let mirror = mirror::build(&operator.mirror(self)?, &postgres, extension)?;
        process::start(self, &mirror, &operator)?;
        if !is_current {
            Handle::current().block_on(cluster::set_up(self))?;
            let fingerprint = extension.fingerprint();
            replace_file(&self.file(INSTALLED), fingerprint.as_bytes(), 0o600)?;
        }
        Ok(())
    }
}

/// Copies the extension into a PostgreSQL installation, and returns the files written.
pub fn install(pg_config: Option<&Path>, root: Option<&Path>) -> Result<Vec<PathBuf>> {
    let extension = Extension::built_in()?;
    let postgres = match pg_config {
        Some(path) => Installation::at(path).map_err(|error| {
            let hint = "Give the path of the server's pg_config program.";
            Failure::invalid(format!("Cannot run {error}."), hint)
        })?,
        None => extension.installation()?,
    };
    if let Some(root) = root {
        for folder in [&postgres.modules, &postgres.shared.join("extension")] {
            fs::create_dir_all(extension::under(root, folder)).at(root)?;
        }
    }
    let installed = extension.install(&postgres, root.unwrap_or(Path::new("/")));
    installed.map_err(|failure| match failure.code.as_str() {
        "file_system" => Failure {
            hint: Some("Run this as a user who may write there, usually with sudo.".into()),
            ..failure
        },
        _ => failure,
    })
}

fn server_failure(home: &Home, cause: &str) -> Failure {
    Failure::new(
        "database_unavailable",
        format!("The embedded server failed: {cause}"),
        format!("Its log is {}.", home.file("server.log").display()),
    )
}
