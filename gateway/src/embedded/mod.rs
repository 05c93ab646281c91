//! A private PostgreSQL under `BALANCE_HOME`, started when needed and shared by every launch.

mod backup;
mod client;
mod cluster;
mod extension;
mod home;
mod installation;
mod installed;
mod major;
mod mirror;
mod operator;
mod process;
mod upgrade;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

use self::extension::Extension;
pub use self::home::Home;
use self::installation::Installation;
use self::operator::Operator;
use crate::failure::{AtPath, Failure, Result};
use crate::folder;

const DATABASE: &str = "balance";
const SUPERUSER: &str = "postgres";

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
        folder::create_private(&self.private())?;
        if !(installed::is_current(self, extension) && process::is_ready(self)) {
            self.exclusively(|home| home.bring_up(extension)).await?;
        }
        let login = match login {
            Login::Gateway => "balance_gateway",
            Login::Signin => "balance_gateway_signin",
            Login::Administrator => SUPERUSER,
        };
        self.url(login, DATABASE)
    }

    /// Starts the server again under a gateway that lost it, or after an abandoned change. Else a
    /// running one is left alone: an old gateway and a newer binary would restart it in turns.
    pub async fn revive(&self) -> Result<()> {
        let extension = Extension::built_in()?;
        self.exclusively(|home| match process::settle(home)? {
            true if !installed::was_interrupted(home) => Ok(()),
            false if !home.has_database() => Err(server_failure(home, "its data folder is gone")),
            _ => home.bring_up(extension),
        })
        .await
    }

    /// Says whether the server was running.
    pub async fn stop(&self) -> Result<bool> {
        if !self.has_database() {
            return Ok(false);
        }
        self.exclusively(Self::shut_down).await
    }

    fn shut_down(&self) -> Result<bool> {
        let was_running = process::stop(self)?;
        major::discard(self)?;
        mirror::remove(&Operator::of(self)?.mirror(self)?)?;
        Ok(was_running)
    }

    /// Launches take turns, so that two at once end up with one server. This one's turn lasts
    /// until the file is closed.
    async fn take_turn(&self) -> Result<File> {
        let path = self.file("launch.lock");
        let turn = File::create(&path).at(&path)?;
        let waiting = spawn_blocking(move || turn.lock().map(|()| turn).at(&path));
        waiting.await.map_err(Failure::internal)?
    }

    async fn exclusively<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (home, turn) = (self.clone(), self.take_turn().await?);
        // The turn goes with the work, which continues if the caller stops waiting.
        let working = spawn_blocking(move || (work(&home), turn).0);
        working.await.map_err(Failure::internal)?
    }

    fn bring_up(&self, extension: &Extension) -> Result<()> {
        major::discard(self)?;
        major::finish(self)?;
        let is_current = installed::is_current(self, extension);
        if process::settle(self)? && is_current {
            return Ok(());
        }
        upgrade::refuse_later(self, installed::release(self).as_deref())?;
        let (postgres, older) = major::choose(self, extension)?;
        let operator = Operator::of(self)?;
        if is_current && older.is_none() {
            return self.restart(&postgres, extension, &operator, &[]);
        }

        installed::begin_change(self)?;
        if !self.has_database() {
            cluster::create(self, &postgres, &operator)?;
        }
        if let Some(older) = older {
            major::move_books(self, extension, [&older, &postgres], &operator)?;
        }
        self.restart(&postgres, extension, &operator, &[])?;
        if let Err(failure) = Handle::current().block_on(upgrade::run(self, &postgres)) {
            // A gateway of the books' own release then starts the server again, with its library.
            let _ = process::stop(self);
            return Err(failure);
        }
        installed::end_change(self, extension, &postgres)
    }

    /// Backends keep the library that they loaded, so a new one takes a restart.
    fn restart(
        &self,
        postgres: &Installation,
        extension: &Extension,
        operator: &Operator,
        options: &[&str],
    ) -> Result<()> {
        process::stop(self)?;
        operator.claim_mirror(self)?;
        let mirror = mirror::build(&operator.mirror(self)?, postgres, extension)?;
        process::start(self, &mirror, operator, options)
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
