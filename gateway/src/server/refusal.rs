//! A request that is turned away before, or instead of, its handler's answer.

use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};

use crate::failure::Failure;
use crate::web::respond::Problem;

pub struct Refusal {
    pub status: StatusCode,
    pub failure: Box<Failure>,
    /// And the seconds to wait.
    limit: Option<(Limit, u64)>,
}

/// The limit that turned a request away. It is in the response's extensions.
#[derive(Clone, Copy)]
pub enum Limit {
    Calls,
    Attempts,
    Connections,
}

impl Refusal {
    pub fn new(status: StatusCode, failure: Failure) -> Self {
        Self { status, failure: failure.into(), limit: None }
    }

    pub fn forbidden(message: &str, hint: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, Failure::new("forbidden", message, hint))
    }

    pub fn too_many(limit: Limit, message: impl Into<String>, wait: Duration) -> Self {
        let seconds = wait.as_secs() + 1;
        let failure =
            Failure::new("rate_limited", message, format!("Try again in {seconds} seconds."));
        Self { limit: Some((limit, seconds)), ..Self::new(StatusCode::TOO_MANY_REQUESTS, failure) }
    }

    pub fn into_page(self) -> Response {
        let failure = *self.failure.clone();
        self.with_body(Problem::from(failure))
    }

    pub fn with_body(self, body: impl IntoResponse) -> Response {
        let limit =
            self.limit.map(|(limit, seconds)| (Extension(limit), [(header::RETRY_AFTER, seconds)]));
        (self.status, limit, body).into_response()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let (status, _) = crate::web::respond::verdict(&failure);
        // Sign-in takes no arguments that the person could make smaller.
        if !status.is_server_error() && failure.code != "timeout" {
            return Self::new(status, failure);
        }
        // It names only releases, and waiting does not mend it.
        if failure.code == crate::database::MISMATCH {
            tracing::error!(cause = %failure, fix = failure.hint, "versions differ");
            return Self::new(status, failure);
        }
        // The cause goes to the log only: it can name the database, and the caller may be anyone.
        tracing::error!(cause = %failure, "the database is unavailable");
        let message = "The database is unavailable.";
        let failure = Failure::new(crate::database::UNAVAILABLE, message, "Try again shortly.");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, failure)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = Json(self.failure.clone());
        self.with_body(body)
    }
}
