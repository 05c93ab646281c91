//! The one error type, shaped like the extension's own errors.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// What is wrong, then what to do.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Failure {
    pub code: String,
    pub message: String,
    #[serde(default)]
    pub hint: Option<String>,
    /// What to ask the person, when the MCP client may ask for approval. Never shown to a model.
    #[serde(default, skip_serializing)]
    pub question: Option<String>,
}

impl Failure {
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            hint: Some(hint.into()),
            question: None,
        }
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("invalid_argument", message, hint)
    }

    pub fn internal(cause: impl Display) -> Self {
        let hint = "This is a fault in Balance. Please report it.";
        Self::new("internal", cause.to_string(), hint)
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub fn is_unauthenticated(&self) -> bool {
        self.code == "unauthenticated"
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Names the file that an operating system error is about.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Failure::new(
                "file_system",
                format!("Cannot use {}: {}.", path.display(), error.into()),
                "Check the path, its permissions and the free space on its disk.",
            )
        })
    }
}
