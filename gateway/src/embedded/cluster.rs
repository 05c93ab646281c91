//! Creates the data folder and the database in it.

use std::fs::{self, File};
use std::io::Write;

use tokio_postgres::{Client, NoTls};

use super::home::Home;
use super::installation::Installation;
use super::operator::Operator;
use super::{DATABASE, SUPERUSER, mirror, server_failure};
use crate::failure::{AtPath, Failure, Result};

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
    File::open(home.private()).and_then(|folder| folder.sync_all()).at(&home.private())
}

pub fn check_version(home: &Home, postgres: &Installation) -> Result<()> {
    let path = home.data().join("PG_VERSION");
    let found = fs::read_to_string(&path).at(&path)?;
    let found = found.trim();
    if found == postgres.major.to_string() {
        return Ok(());
    }
    Err(Failure::new(
        "unsupported",
        format!(
            "The books in {} are in PostgreSQL {found}'s format, and this build is for {}.",
            home.path().display(),
            postgres.major
        ),
        format!("Build Balance with PG_CONFIG set to PostgreSQL {found}'s pg_config."),
    ))
}

/// Creates or updates the database, the extension, its tables and the gateway's login.
pub async fn set_up(home: &Home) -> Result<()> {
    let failed = |error| server_failure(home, &crate::database::describe(&error));
    let server = connect(&home.url(SUPERUSER, "postgres")?).await;
    let server = server.map_err(failed)?;
    let find = "SELECT FROM pg_database WHERE datname = 'balance'";
    if server.execute(find, &[]).await.map_err(failed)? == 0 {
        let create = server.batch_execute("CREATE DATABASE balance");
        create.await.map_err(failed)?;
    }
    let database = connect(&home.url(SUPERUSER, DATABASE)?).await;
    let database = database.map_err(failed)?;
    let setup =
        database.batch_execute(concat!(include_str!("update.sql"), include_str!("setup.sql")));
    setup.await.map_err(failed)
}

pub async fn connect(url: &str) -> std::result::Result<Client, tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}
