//! Keeps this gateway off a database of another release.

use balance_core::release::{RELEASE, UPGRADE, is_later};
use tokio_postgres::Client;

use super::pool::failure_from;
use crate::failure::{Failure, Result};

pub const MISMATCH: &str = "version_mismatch";

/// Once for each connection is enough: an upgrade makes those that are open refuse every call.
pub async fn check(client: &Client) -> Result<()> {
    let row = client.query_typed_one("SELECT balance.version()", &[]).await;
    let row = row.map_err(|error| failure_from(&error))?;
    let database: &str = row.try_get(0).map_err(Failure::internal)?;
    if database == RELEASE {
        return Ok(());
    }
    let hint = match is_later(database) {
        true => {
            format!("Install `balance` {database} in place of this program, and start it again.")
        }
        false => format!(
            "Use `balance` {database}, or upgrade the server: run this program's `balance install` \
             there, then as a superuser: {UPGRADE}"
        ),
    };
    let message = format!("This program is Balance {RELEASE}, but the database is at {database}.");
    Err(Failure::new(MISMATCH, message, hint))
}
