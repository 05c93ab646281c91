//! `/healthz`: whether this gateway can answer calls.

use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::time::timeout;

use crate::database::{Database, Limits, Server, UNAVAILABLE};
use crate::embedded::Login;
use crate::failure::{Failure, Result};

/// A connection of its own: a busy gateway is not a sick one, and anyone may ask.
const LIMITS: Limits = Limits { connections: 1, timeout: Duration::from_secs(5) };

#[derive(Clone)]
pub struct Health(Database);

impl Health {
    pub async fn open(server: &Server) -> Result<Self> {
        server.open(Login::Gateway, LIMITS).await.map(Self)
    }

    pub async fn check(&self) -> Result<()> {
        let outcome = timeout(LIMITS.timeout, self.0.check_ready()).await.unwrap_or_else(|_| {
            Err(Failure::new(UNAVAILABLE, "The database does not answer.", "Check its server."))
        });
        outcome.inspect_err(|cause| tracing::error!(%cause, hint = cause.hint, "not healthy"))
    }

    /// Under any host name, since a load balancer asks by address.
    pub fn added_to(self, routes: Router) -> Router {
        let answer = async move || {
            // Only the code: the message can name the database and its login.
            let (status, word) = match self.check().await {
                Ok(()) => (StatusCode::OK, "ok".to_owned()),
                Err(failure) => (StatusCode::SERVICE_UNAVAILABLE, failure.code),
            };
            (status, [(header::CACHE_CONTROL, "no-store")], word + "\n")
        };
        routes.route("/healthz", get(answer))
    }
}
