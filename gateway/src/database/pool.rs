//! Connections, and one statement on one of them within a time limit.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use balance_core::Code;
use deadpool::managed::{self, Metrics, Object, PoolError, RecycleError, RecycleResult};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, NoTls, Row, Statement};

use super::address::Address;
use super::{describe, version};
use crate::embedded::Home;
use crate::failure::{Failure, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CANCEL_TIMEOUT: Duration = Duration::from_secs(10);
pub const UNAVAILABLE: &str = "database_unavailable";

pub struct Connector {
    pub address: Address,
    /// The embedded server, which is started again if it is lost.
    pub home: Option<Home>,
}

pub type Pool = managed::Pool<Connector>;

pub struct Connection {
    client: Client,
    /// `None` where a pooler may stand in between: there a statement must leave nothing behind.
    prepared: Option<Mutex<HashMap<String, Statement>>>,
}

impl std::ops::Deref for Connection {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Connection {
    async fn row(&self, text: &str, values: &[Option<String>]) -> std::result::Result<Row, Error> {
        let values = values.iter().map(|value| value as &(dyn ToSql + Sync));
        let Some(prepared) = &self.prepared else {
            let typed: Vec<_> = values.map(|value| (value, Type::TEXT)).collect();
            return self.query_typed_one(text, &typed).await;
        };
        let mut prepared = prepared.lock().await;
        if !prepared.contains_key(text) {
            let statement = self.prepare_typed(text, &vec![Type::TEXT; values.len()]).await?;
            prepared.insert(text.to_owned(), statement);
        }
        self.query_one(&prepared[text], &values.collect::<Vec<_>>()).await
    }
}

/// Whether the server process that greeted the client also answers it. A pooler that moves clients
/// between processes has to greet them with a number of its own, to route their cancel requests.
async fn is_direct(client: &Client) -> bool {
    // The library shows that number only in a cancel request, so one is written to memory.
    let mut request = Vec::new();
    let memory = tokio::io::join(tokio::io::empty(), &mut request);
    let _ = client.cancel_token().cancel_query_raw(memory, NoTls).await;
    let Some(greeted) = request.get(8..12) else { return false };
    let answer = timeout(CONNECT_TIMEOUT, client.query_typed_one("SELECT pg_backend_pid()", &[]));
    matches!(answer.await, Ok(Ok(row)) if row.get::<_, i32>(0).to_be_bytes() == greeted)
}

impl Connector {
    async fn connect(&self) -> Result<Client> {
        let connecting = self.address.config.connect(self.address.tls.clone());
        let cause = match timeout(CONNECT_TIMEOUT, connecting).await {
            Ok(Ok((client, connection))) => {
                tokio::spawn(connection);
                return version::check(&client).await.map(|()| client);
            }
            Ok(Err(error)) => describe(&error),
            Err(_) => "it does not answer".to_owned(),
        };
        let hint = if self.home.is_some() {
            "See postgres/server.log under BALANCE_HOME."
        } else if cause.contains("certificate") || cause.contains("TLS") {
            "Add sslrootcert=FILE to BALANCE_DATABASE_URL to trust the server's authority, \
             or sslmode=disable on a network that you trust."
        } else {
            "Check that the server runs, and BALANCE_DATABASE_URL."
        };
        let message = format!("Cannot connect to PostgreSQL: {cause}.");
        Err(Failure::new(UNAVAILABLE, message, hint))
    }
}

impl managed::Manager for Connector {
    type Type = Connection;
    type Error = Failure;

    async fn create(&self) -> Result<Connection> {
        let (started, mut has_mismatched) = (Instant::now(), false);
        loop {
            match (self.connect().await, &self.home) {
                // More than once, since a server that is recovering turns connections away.
                (Err(failure), Some(home))
                    if failure.code == UNAVAILABLE && started.elapsed() < CONNECT_TIMEOUT =>
                {
                    sleep(Duration::from_millis(50)).await;
                    home.revive().await?;
                }
                // An upgrade that was interrupted leaves its library on the earlier tables.
                (Err(failure), Some(home))
                    if failure.code == version::MISMATCH && !has_mismatched =>
                {
                    has_mismatched = true;
                    home.revive().await?;
                }
                (outcome, home) => {
                    let client = outcome?;
                    let is_direct = home.is_some() || is_direct(&client).await;
                    return Ok(Connection { client, prepared: is_direct.then(Mutex::default) });
                }
            }
        }
    }

    async fn recycle(&self, client: &mut Connection, _: &Metrics) -> RecycleResult<Failure> {
        match client.is_closed() {
            true => Err(RecycleError::message("closed")),
            false => Ok(()),
        }
    }
}

pub async fn connection(pool: &Pool, limit: Duration) -> Result<Object<Connector>> {
    match timeout(limit.max(CONNECT_TIMEOUT * 2), pool.get()).await {
        Ok(Ok(client)) => Ok(client),
        Ok(Err(PoolError::Backend(failure))) => Err(failure),
        Ok(Err(_)) | Err(_) => {
            let message = "Every connection to the database is busy. The call did not run.";
            Err(Failure::new(UNAVAILABLE, message, "Try again shortly."))
        }
    }
}

/// Runs a statement that takes text and returns one text.
pub async fn query(
    pool: &Pool,
    statement: &str,
    values: &[Option<String>],
    limit: Duration,
) -> Result<String> {
    let client = connection(pool, limit).await?;
    let mut is_reusable = true;
    let outcome = {
        let mut running = std::pin::pin!(client.row(statement, values));
        match timeout(limit, &mut running).await {
            Ok(outcome) => Ok(outcome),
            Err(_) => {
                // The cancellation could otherwise strike this connection's next statement.
                is_reusable = false;
                // Only the statement's own outcome says whether it committed after all.
                timeout(CANCEL_TIMEOUT, async {
                    let tls = pool.manager().address.tls.clone();
                    let _ = client.cancel_token().cancel_query(tls).await;
                    running.await
                })
                .await
            }
        }
    };
    let outcome = match outcome {
        Ok(Ok(row)) => row.try_get(0).map_err(Failure::internal),
        Ok(Err(error)) => Err(failure_from(&error)),
        Err(_) => Err(connection_lost("it does not answer")),
    };
    // After an upgrade, only a new connection loads the new library.
    let is_stale = |failure: &Failure| [UNAVAILABLE, version::MISMATCH].contains(&&*failure.code);
    if !is_reusable || outcome.as_ref().is_err_and(is_stale) {
        drop(Object::take(client));
    }
    outcome
}

pub fn connection_lost(cause: &str) -> Failure {
    Failure::new(
        UNAVAILABLE,
        format!("The database was lost during the call: {cause}."),
        "The call ran completely or not at all. Repeat it: a proposal is never applied twice.",
    )
}

pub fn failure_from(error: &Error) -> Failure {
    let raised = error.as_db_error();
    let Some(raised) = raised.filter(|raised| raised.parsed_severity() == Some(Severity::Error))
    else {
        return connection_lost(&describe(error));
    };
    let (code, hint) = match *raised.code() {
        SqlState::QUERY_CANCELED | SqlState::LOCK_NOT_AVAILABLE => {
            let message = "The call took too long and was cancelled. Nothing was changed.";
            let hint = "Try again, with a shorter date range or a smaller file.";
            return Failure::new("timeout", message, hint);
        }
        SqlState::UNTRANSLATABLE_CHARACTER => {
            let message = "The arguments hold a NUL character (\\u0000), which cannot be stored.";
            return Failure::invalid(message, "Remove it from the text.");
        }
        SqlState::INVALID_AUTHORIZATION_SPECIFICATION => ("unauthenticated", "Check the key."),
        SqlState::INSUFFICIENT_PRIVILEGE => (
            "forbidden",
            "The login needs GRANT balance_client, and for `init` and `--as` also balance_admin. \
             That of BALANCE_SIGNIN_URL needs balance_signin.",
        ),
        SqlState::INVALID_SCHEMA_NAME | SqlState::UNDEFINED_FUNCTION | SqlState::UNDEFINED_FILE => {
            (
                "not_installed",
                "Run `balance install` on the server, then as a superuser: \
             CREATE EXTENSION balance; SELECT balance.migrate();",
            )
        }
        ref state if state.code() == Code::VersionMismatch.sqlstate() => (version::MISMATCH, ""),
        SqlState::READ_ONLY_SQL_TRANSACTION => (
            UNAVAILABLE,
            "Every call writes an audit row, so connect to the primary, not a standby.",
        ),
        // Bad data, as when jsonb cannot hold the arguments.
        ref state if state.code().starts_with("22") => {
            ("invalid_argument", "Correct the arguments.")
        }
        ref state if state.code().starts_with("53") => {
            (Code::OutOfResources.name(), "Nothing was changed. Tell the database's administrator.")
        }
        ref state if state.code().starts_with("54") => ("too_large", "Send less at a time."),
        _ => ("internal", "See the database server's log."),
    };
    Failure::new(code, raised.message(), raised.hint().unwrap_or(hint))
}
