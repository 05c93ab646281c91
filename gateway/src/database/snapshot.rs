//! Several calls that see the books as they stood at one moment.

use deadpool::managed::Object;
use serde::Serialize;
use serde_json::Value;
use tokio::time::timeout;
use tokio_postgres::types::Type;

use super::pool::{self, Connector, connection_lost, failure_from};
use super::{Database, json, unwrap_envelope};
use crate::failure::{Failure, Result};

pub struct Snapshot {
    /// Present while the transaction is open.
    client: Option<Object<Connector>>,
    database: Database,
}

impl Database {
    pub async fn snapshot(&self) -> Result<Snapshot> {
        let client = pool::connection(&self.pool, self.timeout).await?;
        let snapshot = Snapshot { client: Some(client), database: self.clone() };
        snapshot.run("BEGIN ISOLATION LEVEL REPEATABLE READ").await?;
        Ok(snapshot)
    }
}

impl Snapshot {
    pub async fn manage(
        &self,
        key: &str,
        action: &str,
        arguments: &impl Serialize,
    ) -> Result<Value> {
        let arguments = json(arguments)?;
        let texts = [key, action, &arguments];
        let values = texts.each_ref().map(|value| (value as _, Type::TEXT));
        let statement = "SELECT balance.manage($1, $2, $3::jsonb)::text";
        let row = self.in_time(self.client().query_typed_one(statement, &values)).await?;
        unwrap_envelope(row.try_get(0).map_err(Failure::internal)?)
    }

    /// Commits the calls' audit rows, and gives the connection back.
    pub async fn end(mut self) -> Result<()> {
        self.run("COMMIT").await?;
        self.client = None;
        Ok(())
    }

    async fn run(&self, statement: &str) -> Result<()> {
        self.in_time(self.client().batch_execute(statement)).await
    }

    async fn in_time<T>(
        &self,
        statement: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let outcome = timeout(self.database.timeout, statement).await;
        let outcome = outcome.map_err(|_| connection_lost("it does not answer"))?;
        outcome.map_err(|error| failure_from(&error))
    }

    fn client(&self) -> &tokio_postgres::Client {
        self.client.as_ref().expect("the transaction is open")
    }
}

impl Drop for Snapshot {
    /// A connection in the middle of a transaction must not serve another caller.
    fn drop(&mut self) {
        drop(self.client.take().map(Object::take));
    }
}
