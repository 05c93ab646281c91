//! Turns a template, or a failure, into a page.

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

use crate::database::{MISMATCH, UNAVAILABLE};
use crate::failure::Failure;

pub fn render(page: &impl Template) -> Response {
    match page.render() {
        Ok(html) => Html(html).into_response(),
        Err(cause) => {
            tracing::error!(%cause, "a page could not be rendered");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

/// A failure as a whole page. A handler that returns `Result<Response, Problem>` can use `?`.
#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem {
    status: StatusCode,
    heading: &'static str,
    failure: Box<Failure>,
    /// The session's token, on a page that offers to sign out.
    csrf: Option<String>,
}

impl Problem {
    pub fn offering_sign_out(self, csrf: String) -> Self {
        Self { csrf: Some(csrf), ..self }
    }
}

/// An address or a form that axum cannot read is answered in plain text. This makes that a page.
pub async fn explain_rejection(response: Response) -> Response {
    let (status, kind) = (response.status(), response.headers().get(header::CONTENT_TYPE));
    let is_plain = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if !is_plain || ![StatusCode::BAD_REQUEST, StatusCode::UNPROCESSABLE_ENTITY].contains(&status) {
        return response;
    }
    let cause = axum::body::to_bytes(response.into_body(), 2_000).await.unwrap_or_default();
    let cause = String::from_utf8_lossy(&cause).into_owned();
    let failure =
        Failure::new("invalid_argument", "The address or the form was not understood.", cause);
    Problem { status, ..failure.into() }.into_response()
}

impl From<Failure> for Problem {
    fn from(mut failure: Failure) -> Self {
        let (status, heading) = verdict(&failure);
        // The cause can name the database's address, and the reader may be anyone.
        if status.is_server_error() {
            tracing::error!(cause = %failure, "a page failed");
            let hint = "Try again shortly. The gateway's log has the cause.";
            failure = Failure::new(&failure.code, "Balance could not answer.", hint);
        }
        Self { status, heading, failure: Box::new(failure), csrf: None }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, render(&self)).into_response()
    }
}

pub fn verdict(failure: &Failure) -> (StatusCode, &'static str) {
    match &*failure.code {
        "unauthenticated" => (StatusCode::UNAUTHORIZED, "Not signed in"),
        "forbidden" => (StatusCode::FORBIDDEN, "Not allowed"),
        "not_found" => (StatusCode::NOT_FOUND, "Not found"),
        "rate_limited" => (StatusCode::TOO_MANY_REQUESTS, "Too many requests"),
        "too_large" => (StatusCode::PAYLOAD_TOO_LARGE, "Too large"),
        UNAVAILABLE | MISMATCH | "not_installed" | "out_of_resources" => {
            (StatusCode::SERVICE_UNAVAILABLE, "Unavailable")
        }
        "internal" => (StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong"),
        _ => (StatusCode::BAD_REQUEST, "That did not work"),
    }
}

/// Splits off a failure that the person can put right, to be shown beside their form.
pub fn correctable<T>(
    outcome: Result<T, Failure>,
) -> Result<(Option<T>, Option<Failure>), Problem> {
    match outcome {
        Ok(value) => Ok((Some(value), None)),
        Err(failure) if verdict(&failure).0.is_server_error() => Err(failure.into()),
        Err(failure) => Ok((None, Some(failure))),
    }
}

/// A page that may be showing a failure, with the status to match.
pub fn render_with(page: &impl Template, failure: Option<&Failure>) -> Response {
    match failure {
        Some(failure) => (verdict(failure).0, render(page)).into_response(),
        None => render(page),
    }
}

pub type Page = Result<Response, Problem>;
