//! Reaches the embedded server as its superuser, directly or through PostgreSQL's own programs.

use std::process::Stdio;

use tokio_postgres::NoTls;
use tokio_postgres::types::ToSql;

use super::home::Home;
use super::installation::Installation;
use super::operator::Operator;
use super::{SUPERUSER, server_failure};
use crate::database::describe;
use crate::failure::{AtPath, Failure, Result};

pub struct Client {
    client: tokio_postgres::Client,
    home: Home,
}

pub async fn connect(home: &Home, database: &str) -> Result<Client> {
    let connected = tokio_postgres::connect(&home.url(SUPERUSER, database)?, NoTls).await;
    let (client, connection) = connected.map_err(|error| failure(home, &error))?;
    tokio::spawn(connection);
    Ok(Client { client, home: home.clone() })
}

impl Client {
    /// Several statements are one transaction.
    pub async fn run(&self, statements: &str) -> Result<()> {
        self.client.batch_execute(statements).await.map_err(|error| failure(&self.home, &error))
    }

    /// The one value of a statement, if it has one.
    pub async fn text(
        &self,
        statement: &str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<Option<String>> {
        let row = self.client.query_opt(statement, values).await;
        Ok(row.map_err(|error| failure(&self.home, &error))?.and_then(|row| row.get(0)))
    }

    pub async fn finds(&self, statement: &str) -> Result<bool> {
        let rows = self.client.execute(statement, &[]).await;
        Ok(rows.map_err(|error| failure(&self.home, &error))? > 0)
    }
}

fn failure(home: &Home, error: &tokio_postgres::Error) -> Failure {
    match error.as_db_error() {
        Some(raised) => {
            let usual = server_failure(home, "");
            let hint = raised.hint().map(str::to_owned).or(usual.hint);
            Failure { message: raised.message().to_owned(), hint, ..usual }
        }
        None => server_failure(home, &describe(error)),
    }
}

/// Runs pg_dump or one of its kind, without the caller's PG* variables: they could name another server.
pub fn run_program(
    postgres: &Installation,
    name: &str,
    arguments: &[&str],
    input: impl Into<Stdio>,
    output: impl Into<Stdio>,
) -> Result<()> {
    let program = postgres.programs.join(name);
    let mut command = Operator::Caller.command(&program);
    let ended = command.args(arguments).stdin(input).stdout(output).output().at(&program)?;
    if ended.status.success() {
        return Ok(());
    }
    let cause = match String::from_utf8_lossy(&ended.stderr).trim() {
        "" => format!("{name} ended with {}.", ended.status),
        cause => cause.to_owned(),
    };
    Err(Failure::invalid(cause, "The books are as they were. Fix that and run the command again."))
}
