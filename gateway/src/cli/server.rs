//! `balance db` and `balance install`: the PostgreSQL underneath.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::destination::Destination;
use super::output::Output;
use crate::database::Server;
use crate::embedded::{self, Home, Login};
use crate::failure::{AtPath, Failure, Result};

const NEXT_STEPS: &str = "\
Next, as a superuser, in a UTF8 database:

  CREATE EXTENSION balance;
  SELECT balance.migrate();
  CREATE ROLE balance_gateway LOGIN PASSWORD '…' IN ROLE balance_client;
  ALTER ROLE balance_gateway SET log_parameter_max_length = 0;
  ALTER ROLE balance_gateway SET log_parameter_max_length_on_error = 0;

Or, in each database that has an earlier release, after a backup:

  BEGIN; ALTER EXTENSION balance UPDATE; SELECT balance.migrate(); COMMIT;";

const ACCESS_AS_IT_WAS: &str = "\
Members, the switches for assistants, passkeys and all other access are as they were at the backup.
Only keys that had been revoked in this BALANCE_HOME stay revoked. Repeat any other change made since.";

/// Reach, stop, back up or restore the embedded PostgreSQL under BALANCE_HOME
#[derive(Subcommand)]
pub enum Db {
    /// Print its URL, starting it if needed
    #[command(after_help = "Example:\n  psql \"$(balance db url --admin)\"")]
    Url {
        /// The superuser's URL instead of the gateway's
        #[arg(long)]
        admin: bool,
    },
    /// Stop it. The next command starts it again
    Stop,
    /// Write every book to one file, while it keeps running
    Backup { file: PathBuf },
    /// Load a backup, whole or not at all
    Restore {
        file: PathBuf,
        /// Set aside the books that are here. They are kept in another database
        #[arg(long)]
        replace: bool,
    },
}

/// Copy the extension into your own PostgreSQL installation
#[derive(Args)]
#[command(after_help = NEXT_STEPS)]
pub struct Install {
    /// That installation's pg_config [default: the one this was built with]
    #[arg(long, value_name = "PATH")]
    pg_config: Option<PathBuf>,
    /// Write the files under this folder instead of /, to build a package
    #[arg(long, value_name = "DIR")]
    destdir: Option<PathBuf>,
}

impl Db {
    pub async fn run(self, output: Output) -> Result<()> {
        let home = Home::from_environment()?;
        let is_copy = matches!(self, Self::Backup { .. } | Self::Restore { .. });
        if is_copy && matches!(Server::from_environment()?, Server::External(_)) {
            return Err(Failure::invalid(
                "This command is for the embedded server, but BALANCE_DATABASE_URL names another.",
                "Use pg_dump and pg_restore for that one, or unset the variable.",
            ));
        }
        let login = match self {
            Self::Url { admin: true } => Login::Administrator,
            Self::Url { admin: false } => Login::Gateway,
            Self::Backup { file } => {
                let destination = Destination::new(Some(&file))?;
                home.back_up(destination.draft().try_clone().at(&file)?).await?;
                let Some(file) = destination.deliver()? else { return Ok(()) };
                let text = || format!("Backed up to {}.", file.display());
                return output.result_as(&json!({"file": file.to_string_lossy()}), text);
            }
            Self::Restore { file, replace } => {
                let kept = home.restore(std::fs::File::open(&file).at(&file)?, replace).await?;
                return output.result_as(&json!({"earlier_books": kept}), || {
                    let earlier = kept.as_ref().map_or(String::new(), |kept| {
                        format!(" The earlier books are in the database {kept}.")
                    });
                    format!("Restored.{earlier}\n{ACCESS_AS_IT_WAS}")
                });
            }
            Self::Stop => {
                let stopped = home.stop().await?;
                let text = if stopped { "Stopped." } else { "It was not running." };
                return output.result_as(&json!({"stopped": stopped}), || text.to_owned());
            }
        };
        let url = home.start(login).await?;
        output.result_as(&json!({"url": url}), || url)
    }
}

impl Install {
    pub fn run(self, output: Output) -> Result<()> {
        let files = embedded::install(self.pg_config.as_deref(), self.destdir.as_deref())?;
        let files = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
        output.result_as(&json!({"files": files}), || {
            format!("Installed:\n  {}\n\n{NEXT_STEPS}", files.join("\n  "))
        })
    }
}
