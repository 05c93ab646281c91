//! `balance db`: the embedded PostgreSQL.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;

use super::destination::Destination;
use super::output::Output;
use crate::database::Server;
use crate::embedded::{Home, Login};
use crate::failure::{AtPath, Failure, Result};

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
