//! Creates the data folder and the database in it.

use std::fs::{self, File};
use std::io::Write;

use super::client::{Client, connect};
use super::home::Home;
use super::installation::Installation;
use super::operator::Operator;
use super::{DATABASE, SUPERUSER, mirror};
use crate::failure::{AtPath, Failure, Result};
use crate::folder;

/// Letter case beyond ASCII, for search. Sorting stays bytewise, which no system update changes.
const CHARACTER_TYPES: &str = match cfg!(target_os = "macos") {
    true => "--lc-ctype=en_US.UTF-8",
    false => "--lc-ctype=C.UTF-8",
};

/// Works under another name, so that an interrupted run leaves no half-made data folder.
pub fn create(home: &Home, postgres: &Installation, operator: &Operator) -> Result<()> {
    let unfinished = home.file("unfinished");
    mirror::remove(&unfinished)?;
    let folder = operator.hand_over(&unfinished)?;
    let initdb = postgres.programs.join("initdb");
    let output = operator
        .command(&initdb)
        .args(["--encoding=UTF8", "--locale=C", CHARACTER_TYPES])
        .args(["--auth-local=trust", "--auth-host=scram-sha-256"])
        .args(["--data-checksums", "--username", SUPERUSER, "--pgdata"])
        .arg(&folder.path)
        .env("TZ", "UTC")
        .output()
        .at(&initdb)?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::new(
            "database_unavailable",
            format!("Could not create the embedded database: {}", cause.trim()),
            "Fix that and run the command again.",
        ));
    }
    let settings = unfinished.join("postgresql.conf");
    let mut file = File::options().append(true).open(&settings).at(&settings)?;
    file.write_all(include_bytes!("settings.conf")).and_then(|()| file.sync_all()).at(&settings)?;
    fs::rename(&unfinished, home.data()).at(&unfinished)?;
    folder::sync(&home.private())
}

/// Connects to the database of the books, which it creates if need be.
pub async fn database(home: &Home) -> Result<Client> {
    let server = connect(home, "postgres").await?;
    if !server.finds("SELECT FROM pg_database WHERE datname = 'balance'").await? {
        server.run("CREATE DATABASE balance").await?;
    }
    connect(home, DATABASE).await
}

/// Read directly, since the extension's functions refuse another release's tables.
pub async fn tables_release(database: &Client) -> Result<Option<String>> {
    match database.finds("SELECT WHERE to_regclass('balance.schema_version') IS NOT NULL").await? {
        true => database.text("SELECT version::text FROM balance.schema_version", &[]).await,
        false => Ok(None),
    }
}

/// Creates or updates the extension, its tables and the gateway's logins, in one transaction.
/// A standby gets all that from its primary.
pub async fn set_up(database: &Client) -> Result<()> {
    if database.finds("SELECT WHERE pg_is_in_recovery()").await? {
        return Ok(());
    }
    let begin = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;";
    database.run(&[begin, include_str!("update.sql"), include_str!("setup.sql")].concat()).await
}
