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

/// A database too damaged to say may well have some.
async fn has_content(database: &Client) -> bool {
    database.finds(include_str!("content.sql")).await.unwrap_or(true)
}

pub fn dump(home: &Home, postgres: &Installation, archive: File) -> Result<()> {
    let url = home.url(SUPERUSER, DATABASE)?;
    run_program(postgres, "pg_dump", &["--format=custom", &url], Stdio::null(), archive)
}

impl Home {
    /// Writes one consistent copy of every book. An empty one, or one that would not restore, is
    /// refused: it could take the place of a good one.
    pub async fn back_up(&self, archive: File) -> Result<()> {
        let no_books = || {
            let message = format!("There are no books in {}.", self.path().display());
            Err(Failure::invalid(message, "Set BALANCE_HOME to where they are."))
        };
        if !self.has_database() {
            return no_books();
        }
        self.start(Login::Administrator).await?;
        let database = connect(self, DATABASE).await?;
        if !has_content(&database).await {
            return no_books();
        }
        database.run("SELECT balance.version()").await.map_err(|damage| {
            Failure::invalid(
                format!("A backup of this database would not restore: {}", damage.message),
                "Restore an earlier one, or rescue the rows as docs/upgrades.md describes.",
            )
        })?;
        dump(self, &self.postgres()?, archive)
    }

    fn postgres(&self) -> Result<Installation> {
        major::choose(self, Extension::built_in()?).map(|(postgres, _)| postgres)
    }

    /// Loads the archive beside the current database, and swaps the two only when it is whole.
    /// What was here is kept in another database, whose name is returned.
    pub async fn restore(&self, archive: File, replace: bool) -> Result<Option<String>> {
        self.start(Login::Administrator).await?;
        let _turn = self.take_turn().await?;
        // The swap needs one to set aside, so a missing database is created.
        let current = cluster::database(self).await?;
        if !replace && has_content(&current).await {
            return Err(Failure::new(
                "already_exists",
                format!("{} already has books.", self.path().display()),
                "Restore into another BALANCE_HOME, or pass --replace to set these aside.",
            ));
        }
        drop(current);

        let server = connect(self, "postgres").await?;
        server.run(DROP_RESTORING).await?;
        server.run("CREATE DATABASE balance_restoring").await?;
        server.run("REVOKE ALL ON DATABASE balance_restoring FROM PUBLIC").await?;
        let swapped: Result<_> = async {
            self.load(archive).await?;
            // A key that an earlier restore took away is known only to the books that it set aside.
            let earlier = "SELECT string_agg(datname, ' ') FROM pg_database \
                           WHERE datname ~ '^balance(_before_[0-9_]+)?$'";
            for replaced in server.text(earlier, &[]).await?.unwrap_or_default().split(' ') {
                self.keep_revoked(replaced, RESTORING).await?;
            }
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
        if has_content(&connect(self, &kept).await?).await {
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

    async fn keep_revoked(&self, name: &str, restored: &str) -> Result<()> {
        let replaced = connect(self, name).await?;
        // Damage is one reason to restore, and must not prevent it.
        let is_whole = "SELECT WHERE to_regproc('balance.revocations') IS NOT NULL \
                        AND to_regclass('balance.credential') IS NOT NULL";
        if !replaced.finds(is_whole).await? {
            tracing::warn!(
                "{name} has lost Balance, so keys that were revoked in it may work again"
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
