//! The gateway's calls into the extension: one method for each SQL function.

mod address;
mod pool;
mod snapshot;
mod version;

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::address::Address;
pub use self::address::tls_settings;
pub use self::pool::UNAVAILABLE;
use self::pool::{Connector, Pool};
pub use self::snapshot::Snapshot;
pub use self::version::MISMATCH;
use crate::embedded::{Home, Login};
use crate::failure::{Failure, Result};

/// Which server to use.
#[derive(Clone)]
pub enum Server {
    Embedded(Home),
    External(String),
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    pub timeout: Duration,
}

#[derive(Clone)]
pub struct Database {
    pool: Pool,
    timeout: Duration,
    observer: Option<Arc<Observer>>,
}

/// Is told each call's tool, outcome and duration.
type Observer = dyn Fn(&str, &Result<Value>, Duration) + Send + Sync;

/// A person's answer to the MCP client's question.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Accept,
    Decline,
}

#[derive(Deserialize)]
pub struct Identity {
    pub kind: String,
    pub person: String,
    pub credential: i64,
    pub scope: String,
    pub book: Option<i64>,
    pub tools: Option<Vec<String>>,
    pub expires_at: Option<jiff::Timestamp>,
    /// What an OAuth access token is bound to.
    pub resource: Option<String>,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    result: Value,
    error: Option<Failure>,
}

impl Server {
    pub fn from_environment() -> Result<Self> {
        match std::env::var("BALANCE_DATABASE_URL") {
            Ok(url) if !url.is_empty() => Ok(Self::External(url)),
            _ => Home::from_environment().map(Self::Embedded),
        }
    }

    /// An external server has the one login of its URL, whichever is asked for.
    pub async fn open(&self, login: Login, limits: Limits) -> Result<Database> {
        let (url, home) = match self {
            Self::Embedded(home) => (home.start(login).await?, Some(home.clone())),
            Self::External(url) => (url.clone(), None),
        };
        let address = Address::parse(&url)?;
        let pool = Pool::builder(Connector { address, home }).max_size(limits.connections);
        let pool = pool.build().map_err(Failure::internal)?;
        Ok(Database { pool, timeout: limits.timeout, observer: None })
    }

    /// The `balance_signin` login, which an external server need not give.
    pub async fn open_signin(&self, limits: Limits) -> Result<Option<Database>> {
        let server = match (self, std::env::var("BALANCE_SIGNIN_URL")) {
            (Self::Embedded(_), _) => self.clone(),
            (Self::External(_), Ok(url)) if !url.is_empty() => Self::External(url),
            (Self::External(_), _) => return Ok(None),
        };
        server.open(Login::Signin, limits).await.map(Some)
    }
}

impl Database {
    pub fn connections(&self) -> usize {
        self.pool.status().max_size
    }

    pub fn pool_status(&self) -> deadpool::Status {
        self.pool.status()
    }

    pub fn observe(&mut self, observer: Arc<Observer>) {
        self.observer = Some(observer);
    }

    pub async fn signin<T: DeserializeOwned>(
        &self,
        step: &str,
        arguments: &impl Serialize,
    ) -> Result<T> {
        let statement = "SELECT balance.signin($1, $2::jsonb)::text";
        let answer = self.query(statement, vec![text(step), Some(json(arguments)?)]);
        parse(&unwrap_envelope(&answer.await?)?)
    }

    pub async fn call(&self, key: &str, tool: &str, arguments: &impl Serialize) -> Result<Value> {
        let statement = "SELECT balance.call($1, $2, $3::jsonb)::text";
        self.audited(statement, key, tool, json(arguments)?, []).await
    }

    pub async fn mcp_call(
        &self,
        key: &str,
        tool: &str,
        arguments: &impl Serialize,
        answer: Option<Answer>,
    ) -> Result<Value> {
        let answer = answer.map(|answer| match answer {
            Answer::Accept => "accept".to_owned(),
            Answer::Decline => "decline".to_owned(),
        });
        let statement = "SELECT balance.mcp_call($1, $2, $3::jsonb, $4)::text";
        self.audited(statement, key, tool, json(arguments)?, [answer]).await
    }

    pub async fn manage(
        &self,
        key: &str,
        action: &str,
        arguments: &impl Serialize,
    ) -> Result<Value> {
        let statement = "SELECT balance.manage($1, $2, $3::jsonb)::text";
        self.audited(statement, key, action, json(arguments)?, []).await
    }

    pub async fn manage_as(
        &self,
        email: &str,
        action: &str,
        arguments: &impl Serialize,
    ) -> Result<Value> {
        let statement = "SELECT balance.manage_as($1, $2, $3::jsonb)::text";
        let values = vec![text(email), text(action), Some(json(arguments)?)];
        unwrap_envelope(&self.query(statement, values).await?)
    }

    pub async fn add_person(&self, email: &str) -> Result<()> {
        let statement = "SELECT balance.add_person($1)::text";
        self.query(statement, vec![text(email)]).await.map(drop)
    }

    pub async fn tools<T: DeserializeOwned>(&self, key: &str) -> Result<Vec<T>> {
        let tools = self.query("SELECT balance.tools($1)::text", vec![text(key)]);
        serde_json::from_str(&tools.await?).map_err(Failure::internal)
    }

    pub async fn whoami(&self, key: &str) -> Result<Identity> {
        let answer = self.query("SELECT balance.whoami($1)::text", vec![text(key)]);
        parse(&unwrap_envelope(&answer.await?)?)
    }

    pub async fn proposal_card(&self, key: &str, proposal: &str) -> Result<Value> {
        let statement = "SELECT balance.proposal_card($1, $2)::text";
        unwrap_envelope(&self.query(statement, vec![text(key), text(proposal)]).await?)
    }

    pub async fn check_login(&self) -> Result<()> {
        let statement = "SELECT '' FROM balance.check_login()";
        self.query(statement, Vec::new()).await.map(drop)
    }

    /// Whether a call could succeed. Each writes its audit row, so even a read needs a primary.
    pub async fn check_ready(&self) -> Result<()> {
        let statement =
            "SELECT current_setting('transaction_read_only') FROM balance.check_login()";
        if self.query(statement, Vec::new()).await? == "off" {
            return Ok(());
        }
        let hint = "Point BALANCE_DATABASE_URL at the primary.";
        Err(Failure::new("read_only", "The database is read-only, as a standby is.", hint))
    }

    /// Audits a call that failed outside the extension's handler, and hands the failure back.
    pub async fn record_failure(&self, key: &str, tool: &str, failure: Failure) -> Failure {
        let statement = "SELECT '' FROM balance.record_failure($1, $2, $3, $4)";
        let values = [key, tool, &failure.code, &failure.message].map(text);
        if let Err(cause) = self.query(statement, values.into()).await {
            tracing::error!(?tool, code = failure.code, %cause, "a failed call was not audited");
        }
        failure
    }

    /// A statement that raises takes its audit row with it, so that takes a second call.
    async fn audited<const MORE: usize>(
        &self,
        statement: &'static str,
        key: &str,
        tool: &str,
        arguments: String,
        more: [Option<String>; MORE],
    ) -> Result<Value> {
        let values = [text(key), text(tool), Some(arguments)];
        let started = Instant::now();
        let outcome = match self.query(statement, values.into_iter().chain(more).collect()).await {
            Ok(envelope) => unwrap_envelope(&envelope),
            Err(failure)
                if [UNAVAILABLE, MISMATCH, "not_installed", "forbidden"]
                    .contains(&&*failure.code) =>
            {
                Err(failure)
            }
            Err(failure) => Err(self.record_failure(key, tool, failure).await),
        };
        if let Some(observer) = &self.observer {
            observer(tool, &outcome, started.elapsed());
        }
        outcome
    }

    /// In a task of its own, so that a caller who leaves cannot put a busy connection back.
    async fn query(&self, statement: &'static str, values: Vec<Option<String>>) -> Result<String> {
        let (pool, timeout) = (self.pool.clone(), self.timeout);
        let query = async move { pool::query(&pool, statement, &values, timeout).await };
        tokio::spawn(query).await.map_err(Failure::internal)?
    }
}

/// Whether a call can fail this way before the extension has seen its key.
pub fn may_precede_key_check(failure: &Failure) -> bool {
    [UNAVAILABLE, "invalid_argument", "too_large", "out_of_resources", "internal"]
        .contains(&&*failure.code)
}

/// PostgreSQL's text cannot hold NUL, and a name with one must still fail as an unknown name.
fn text(value: &str) -> Option<String> {
    Some(value.replace('\0', "\u{fffd}"))
}

/// jsonb refuses a NUL and logs the text before it, which may be a secret. So a NUL goes alone.
fn json(arguments: &impl Serialize) -> Result<String> {
    const NUL: &str = r"\u0000";
    let json = serde_json::to_string(arguments).map_err(Failure::internal)?;
    let has_nul = json.contains(NUL) && json.replace(r"\\", "").contains(NUL);
    Ok(if has_nul { format!("\"{NUL}\"") } else { json })
}

fn unwrap_envelope(answer: &str) -> Result<Value> {
    let envelope: Envelope = serde_json::from_str(answer).map_err(Failure::internal)?;
    envelope.error.map_or(Ok(envelope.result), Err)
}

/// The part of a result that the gateway acts on.
pub fn parse<T: DeserializeOwned>(result: &Value) -> Result<T> {
    T::deserialize(result).map_err(Failure::internal)
}

/// An error's cause, which tokio-postgres leaves out of its own text.
pub fn describe(error: &tokio_postgres::Error) -> String {
    match error.source() {
        Some(cause) => cause.to_string(),
        None => error.to_string(),
    }
}
