//! The gateway's calls into the extension.

use std::error::Error;

/// An error with its causes, which tokio-postgres leaves out of its own text.
pub fn describe(error: &tokio_postgres::Error) -> String {
    match error.source() {
        Some(cause) => cause.to_string(),
        None => error.to_string(),
    }
}
