//! Copies of the embedded database, as `pg_dump` archives that any PostgreSQL with Balance can load.

use std::fs::File;
use std::process::Stdio;

use super::cluster::connect;
use super::extension::Extension;
use super::{DATABASE, Home, Login, SUPERUSER, server_failure};
use crate::failure::{AtPath, Failure, Result};

const RESTORING: &str = "balance_restoring";

impl Home {
    /// Writes one consistent copy of every book.
    pub async fn back_up(&self, archive: File) -> Result<()> {
        if !self.has_database() {
            let message = format!("There are no books in {}.", self.path().display());
            return Err(Failure::invalid(message, "Set BALANCE_HOME to where they are."));
        }
        let url = self.start(Login::Administrator).await?;
        run("pg_dump", &["--format=custom", &url], Stdio::null(), archive.into())
    }

    /// Loads the archive beside the current database, and swaps the two only when it is whole.
    /// Books that were here are kept in another database, whose name is returned.
    pub async fn restore(&self, archive: File, replace: bool) -> Result<Option<String>> {
        let failed = |error| server_failure(self, &crate::database::describe(&error));
        let current = connect(&self.start(Login::Administrator).await?).await.map_err(failed)?;
        let state = "SELECT EXISTS (SELECT FROM balance.book), \
                     'balance_before_' || to_char(clock_timestamp(), 'YYYYMMDD_HH24MISS_MS')";
        let state = current.query_one(state, &[]).await.map_err(failed)?;
        let (has_books, kept): (bool, String) = (state.get(0), state.get(1));
        drop(current);
        if has_books && !replace {
            return Err(Failure::new(
                "already_exists",
                format!("{} already has books.", self.path().display()),
                "Restore into another BALANCE_HOME, or pass --replace to set these aside.",
            ));
        }

        let server = connect(&self.url(SUPERUSER, "postgres")?).await.map_err(failed)?;
        for step in [
            "DROP DATABASE IF EXISTS balance_restoring WITH (FORCE)",
            "CREATE DATABASE balance_restoring",
        ] {
            server.batch_execute(step).await.map_err(failed)?;
        }
        let url = self.url(SUPERUSER, RESTORING)?;
        run(
            "pg_restore",
            &["--single-transaction", "--dbname", &url],
            archive.into(),
            Stdio::null(),
        )?;
        let restored = connect(&url).await.map_err(failed)?;
        restored.batch_execute("SELECT FROM balance.book LIMIT 1").await.map_err(|_| {
            Failure::invalid(
                "The archive holds no Balance database.",
                "Give a file from balance db backup.",
            )
        })?;
        restored.batch_execute(include_str!("setup.sql")).await.map_err(failed)?;
        // The names are this program's own, and one transaction swaps them.
        let swap = format!(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname IN ('{DATABASE}', '{RESTORING}');
             ALTER DATABASE {DATABASE} RENAME TO {kept}; ALTER DATABASE {RESTORING} RENAME TO {DATABASE}"
        );
        server.batch_execute(&swap).await.map_err(failed)?;
        if !has_books {
            server.batch_execute(&format!("DROP DATABASE {kept}")).await.map_err(failed)?;
        }
        self.renew_owner_key().await?;
        Ok(has_books.then_some(kept))
    }

    /// The archive has only hashes of keys, so the first owner gets a new one if theirs is not in it.
    async fn renew_owner_key(&self) -> Result<()> {
        let failed = |error| server_failure(self, &crate::database::describe(&error));
        let database = connect(&self.url(SUPERUSER, DATABASE)?).await.map_err(failed)?;
        let renew = "SELECT balance.create_key(owner, 'person', 'write') FROM (SELECT owner FROM balance.all_books() LIMIT 1) first
                     WHERE balance.whoami($1) -> 'ok' = 'false'";
        match database.query_opt(renew, &[&self.owner_key()?]).await.map_err(failed)? {
            Some(row) => self.save_owner_key(row.get(0)),
            None => Ok(()),
        }
    }
}

fn run(name: &str, arguments: &[&str], input: Stdio, output: Stdio) -> Result<()> {
    let program = Extension::built_in()?.installation()?.programs.join(name);
    let mut command = std::process::Command::new(&program);
    let ended = command.args(arguments).stdin(input).stdout(output).output().at(&program)?;
    if ended.status.success() {
        return Ok(());
    }
    let cause = String::from_utf8_lossy(&ended.stderr);
    Err(Failure::invalid(
        cause.trim(),
        "The books are as they were. Fix that and run the command again.",
    ))
}
