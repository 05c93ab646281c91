//! Copies of the embedded database, as `pg_dump` archives that any PostgreSQL with Balance can load.

use std::fs::File;
use std::process::Stdio;
use std::time::Duration;

use balance_core::release::{RELEASE, is_later};

use super::client::{Client, connect, run_program};
use super::extension::Extension;
use super::installation::Installation;
use super::{DATABASE, Home, Login, SUPERUSER, cluster, major};
use crate::database::MISMATCH;
use crate::failure::{Failure, Result};

const RESTORING: &str = "balance_restoring";
const DROP_RESTORING: &str = "DROP DATABASE IF EXISTS balance_restoring WITH (FORCE)";
const ANY_CONTENT: &str = include_str!("content.sql");

pub fn dump(home: &Home, postgres: &Installation, archive: File) -> Result<()> {
    let url = home.url(SUPERUSER, DATABASE)?;
    run_program(postgres, "pg_dump", &["--format=custom", &url], Stdio::null(), archive)
}

impl Home {
    /// Writes one consistent copy of every book.
    pub async fn back_up(&self, archive: File) -> Result<()> {
        // An empty backup would take the place of a good one.
        if !self.has_content().await? {
            let message = format!("There are no books in {}.", self.path().display());
            return Err(Failure::invalid(message, "Set BALANCE_HOME to where they are."));
        }
        dump(self, &self.postgres()?, archive)
    }

    async fn has_content(&self) -> Result<bool> {
        if !self.has_database() {
            return Ok(false);
        }
        self.start(Login::Administrator).await?;
        connect(self, DATABASE).await?.finds(ANY_CONTENT).await
    }

    fn postgres(&self) -> Result<Installation> {
        major::choose(self, Extension::built_in()?).map(|(postgres, _)| postgres)
    }

    /// Loads the archive beside the current database, and swaps the two only when it is whole.
    /// What was here is kept in another database, whose name is returned.
    pub async fn restore(&self, archive: File, replace: bool) -> Result<Option<String>> {
        self.start(Login::Administrator).await?;
        let _turn = self.take_turn().await?;
        if !replace && connect(self, DATABASE).await?.finds(ANY_CONTENT).await? {
            return Err(Failure::new(
                "already_exists",
                format!("{} already has books.", self.path().display()),
                "Restore into another BALANCE_HOME, or pass --replace to set these aside.",
            ));
        }

        let server = connect(self, "postgres").await?;
        server.run(DROP_RESTORING).await?;
        server.run("CREATE DATABASE balance_restoring").await?;
        server.run("REVOKE ALL ON DATABASE balance_restoring FROM PUBLIC").await?;
        let swapped: Result<_> = async {
            self.load(archive).await?;
            self.keep_revoked(DATABASE, RESTORING).await?;
            Ok((self.renew_owner_key().await?, self.swap(&server).await?))
        }
        .await;
        if swapped.is_err() {
            // Otherwise the next restore drops it.
            let _ = server.run(DROP_RESTORING).await;
        }
        let (owner_key, kept): (Option<String>, String) = swapped?;
        if let Some(key) = owner_key {
            self.save_owner_key(&key)?;
        }
        // Again, for a key that was revoked just before the swap.
        self.keep_revoked(&kept, DATABASE).await?;
        // Asked only now, since a book may have been made while the archive was loading.
        if connect(self, &kept).await?.finds(ANY_CONTENT).await? {
            return Ok(Some(kept));
        }
        server.run(&format!("DROP DATABASE {kept} WITH (FORCE)")).await.map(|()| None)
    }

    async fn load(&self, archive: File) -> Result<()> {
        let postgres = self.postgres()?;
        let arguments = ["--single-transaction", "--dbname", &self.url(SUPERUSER, RESTORING)?];
        run_program(&postgres, "pg_restore", &arguments, archive, Stdio::null())
            .map_err(with_restore_hint)?;

        let restored = connect(self, RESTORING).await?;
        match cluster::tables_release(&restored).await? {
            Some(release) if is_later(&release) => {
                return Err(Failure::new(
                    MISMATCH,
                    format!("The backup is from Balance {release}, and this is only {RELEASE}."),
                    format!("Nothing was changed. Restore it with Balance {release} or later."),
                ));
            }
            Some(_) => cluster::set_up(&restored).await?,
            None => {
                let hint = "Give a file from balance db backup.";
                return Err(Failure::invalid("The archive holds no Balance database.", hint));
            }
        }
        restored.run("ANALYZE").await
    }

    async fn keep_revoked(&self, replaced: &str, restored: &str) -> Result<()> {
        let replaced = connect(self, replaced).await?;
        // A dropped extension is one reason to restore, and must not prevent it.
        if !replaced.finds("SELECT FROM pg_extension WHERE extname = 'balance'").await? {
            tracing::warn!(
                "the extension was dropped, so keys revoked since the backup work again"
            );
            return Ok(());
        }
        let revocations = replaced.text("SELECT balance.revocations()::text", &[]).await?;
        let restored = connect(self, restored).await?;
        restored.run("SET default_transaction_read_only = off").await?;
        restored
            .text("SELECT balance.keep_revoked($1::text::jsonb)::text", &[&revocations])
            .await?;
        Ok(())
    }

    /// The archive has only hashes of keys. If the owner's does not work, this returns a new one.
    async fn renew_owner_key(&self) -> Result<Option<String>> {
        let renew = "SELECT balance.create_key(owner, 'person', 'write') \
                     FROM (SELECT owner FROM balance.all_books() LIMIT 1) first \
                     WHERE balance.whoami($1) -> 'ok' = 'false'";
        connect(self, RESTORING).await?.text(renew, &[&self.owner_key()?]).await
    }

    /// Returns the new name of the database that was in use.
    async fn swap(&self, server: &Client) -> Result<String> {
        let kept =
            format!("balance_before_{}", jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S_%3f"));
        let find = "SELECT oid::text FROM pg_database WHERE datname = 'balance'";
        let (in_use, other) = (server.text(find, &[]).await?, connect(self, "postgres").await?);
        // Gateways reconnect at once. Only while the rename waits for them are they kept out.
        let disconnect = async {
            let all = "SELECT count(pg_terminate_backend(pid))::text FROM pg_stat_activity \
                       WHERE datid::text = $1";
            while other.text(all, &[&in_use]).await.is_ok() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            std::future::pending().await
        };
        // The names are this program's own, and one transaction swaps them.
        let swap = format!(
            "{} ALTER DATABASE {DATABASE} RENAME TO {kept}; \
             ALTER DATABASE {RESTORING} RENAME TO {DATABASE}",
            include_str!("carry_over.sql")
        );
        tokio::select! {
            swapped = server.run(&swap) => swapped.map(|()| kept),
            never = disconnect => never,
        }
    }
}

fn with_restore_hint(failure: Failure) -> Failure {
    let has = |text: &str| failure.message.contains(text);
    let fix = if has("role \"") && has("\" does not exist") {
        "A backup holds no logins. Make that one first, with CREATE ROLE in \
         psql \"$(balance db url --admin)\"."
    } else if has("unsupported version") {
        "A newer PostgreSQL wrote the backup. Restore it with a Balance that was built for that one."
    } else {
        "Give a whole file from balance db backup, of this release or an earlier one."
    };
    Failure { hint: Some(format!("The books are as they were. {fix}")), ..failure }
}
