//! `balance install`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::output::Output;
use crate::embedded;
use crate::failure::Result;

const NEXT_STEPS: &str = "\
Next, as a superuser, in a UTF8 database:

  CREATE EXTENSION balance;
  SELECT balance.migrate();
  CREATE ROLE gateway LOGIN PASSWORD '…' IN ROLE balance_client;
  ALTER ROLE gateway SET log_parameter_max_length = 0;
  ALTER ROLE gateway SET log_parameter_max_length_on_error = 0;

Or, in each database that has an earlier release, after a backup:

  BEGIN; ALTER EXTENSION balance UPDATE; SELECT balance.migrate(); COMMIT;";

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

impl Install {
    pub fn run(self, output: Output) -> Result<()> {
        let files = embedded::install(self.pg_config.as_deref(), self.destdir.as_deref())?;
        let files = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
        output.result_as(&json!({"files": files}), || {
            format!("Installed:\n  {}\n\n{NEXT_STEPS}", files.join("\n  "))
        })
    }
}
