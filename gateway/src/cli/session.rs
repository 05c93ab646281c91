//! Who a command acts as, and the preview-then-confirm exchange that every write goes through.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::output::{self, Output};
use super::progress::while_showing;
use super::render;
use crate::database::{self, Database, Limits, Server};
use crate::embedded::Login;
use crate::failure::{Failure, Result};

/// A person at a terminal can wait, and can interrupt.
pub const LIMITS: Limits = Limits { connections: 1, timeout: Duration::from_secs(60 * 60) };

pub struct Session {
    pub database: Database,
    pub key: String,
}

#[derive(Deserialize)]
struct Preview {
    proposal: String,
}

pub fn key_from_environment() -> Option<String> {
    let key = std::env::var("BALANCE_KEY").ok()?;
    Some(key.trim().to_owned()).filter(|key| !key.is_empty())
}

/// `BALANCE_KEY`, or else the key of the embedded server's owner.
pub fn find_key(server: &Server) -> Result<Option<String>> {
    match (key_from_environment(), server) {
        (None, Server::Embedded(home)) => home.owner_key(),
        (key, _) => Ok(key),
    }
}

/// Keeps a mistyped `BALANCE_HOME` from quietly becoming a second, empty database.
pub fn require_books(server: &Server) -> Result<()> {
    match server {
        Server::Embedded(home) if !home.has_database() => Err(Failure::new(
            "not_found",
            format!("There are no books in {}.", home.path().display()),
            "Run `balance init --book NAME --currency CUR`, \
             or set BALANCE_HOME or BALANCE_DATABASE_URL to where they are.",
        )),
        _ => Ok(()),
    }
}

impl Session {
    pub async fn open() -> Result<Self> {
        let server = Server::from_environment()?;
        require_books(&server)?;
        let key = find_key(&server)?.ok_or_else(|| {
            let hint = "Set BALANCE_KEY. An administrator makes one with `balance key create --kind person \
                        --scope write --as EMAIL`, or for the first book with `balance init`.";
            Failure::new("unauthenticated", "There is no key to act with.", hint)
        })?;
        let database = server.open(Login::Gateway, LIMITS).await?;
        Ok(Self { database, key })
    }

    pub async fn call(&self, tool: &str, arguments: &impl Serialize) -> Result<Value> {
        self.database.call(&self.key, tool, arguments).await
    }

    pub async fn manage(&self, action: &str, arguments: &impl Serialize) -> Result<Value> {
        self.database.manage(&self.key, action, arguments).await
    }

    pub async fn confirm(&self, preview: &Value) -> Result<Value> {
        let Preview { proposal } = database::parse(preview)?;
        while_showing("Applying", self.call("confirm", &json!({"proposal": proposal}))).await
    }

    /// Prints a tool's result. A preview is applied if `yes` is set or the person agrees.
    pub async fn conclude(&self, result: &Value, yes: bool, output: Output) -> Result<()> {
        if result["status"] != "preview" {
            return output.result(result);
        }
        if yes {
            return output.result(&self.confirm(result).await?);
        }
        output.result(result)?;
        if output.json {
            return Ok(());
        }
        let Preview { proposal } = database::parse(result)?;
        let hint = match output::ask("Apply this? [y/N]") {
            Some(true) => return output.say(&render::applied(&self.confirm(result).await?)),
            Some(false) => {
                // Only a person's key may deny. Any other's proposal expires by itself.
                let _ = self.manage("deny", &json!({"proposal": proposal})).await;
                "Run the command again if you change your mind.".to_owned()
            }
            None => format!("Add --yes to apply it, or run `balance approve {proposal}`."),
        };
        Err(Failure::new("not_applied", "Nothing was changed.", hint))
    }
}
