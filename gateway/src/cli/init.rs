//! `balance init`: the first owner, a book, and the settings for an MCP client.

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::manage::CreatedKey;
use super::output::Output;
use super::render::blocks;
use super::session::{LIMITS, Session, find_key, key_from_environment};
use crate::database::{self, Server};
use crate::embedded::Login;
use crate::failure::{Failure, Result};
use crate::mcp::Folder;

const EXAMPLES: &str = "\
Examples:
  balance init --book Home --currency EUR --chart household --assistant write --files ~/Statements
  balance init --book Firma --currency EUR --chart business --language de

Run it again to add another book. On your own server, the first run needs a login with
balance_admin and balance_client in BALANCE_DATABASE_URL, and prints the owner's key.";

/// Start a book, and connect an assistant to it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {
    #[command(flatten)]
    book: NewBook,
    /// Who owns the book [default: owner@localhost]
    #[arg(long)]
    email: Option<String>,
    /// Let assistants in, and print MCP client settings with a key for this book
    #[arg(long, value_parser = ["read", "write"])]
    assistant: Option<String>,
    /// The folder that the assistant may import statements from. It is created if missing
    #[arg(long, value_name = "DIR", requires = "assistant")]
    files: Option<PathBuf>,
}

#[derive(Args, Serialize)]
struct NewBook {
    /// The book's name
    #[arg(long = "book")]
    name: String,
    /// The currency of its reports, such as EUR or USD
    #[arg(long)]
    currency: String,
    /// The accounts to start with [default: business]
    #[arg(long, value_parser = ["business", "household", "empty"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    chart: Option<String>,
    /// The language of those accounts: en or de
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<String>,
    /// Where "today" is, such as Europe/Berlin [default: this machine's]
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    time_zone: Option<String>,
}

#[derive(Deserialize)]
struct Created {
    book: Book,
}

#[derive(Deserialize)]
struct Book {
    id: i64,
    name: String,
}

impl Init {
    pub async fn run(mut self, output: Output) -> Result<()> {
        let files = self.files.as_deref().map(Folder::create).transpose()?;
        self.book.time_zone = self.book.time_zone.or_else(machine_time_zone);
        let server = Server::from_environment()?;
        let (session, unsaved) = owner(&server, self.email.as_deref()).await?;
        let mut result = match session.call("create_book", &self.book).await {
            Ok(result) => result,
            Err(failure) => {
                // Nobody will ever see that key.
                if let Some(id) = unsaved {
                    let _ = session.manage("revoke_key", &json!({"id": id})).await;
                }
                return Err(failure);
            }
        };

        let Created { book } = database::parse(&result)?;
        let mut text = vec![match &server {
            Server::Embedded(home) => {
                format!("Created the book {} in {}.", book.name, home.path().display())
            }
            Server::External(_) => format!("Created the book {}.", book.name),
        }];
        if unsaved.is_some() {
            result["owner_key"] = json!(session.key);
            let intro =
                "This is the owner's key. It cannot be shown again, and is not for assistants.";
            text.push(format!("{intro}\n\n  export BALANCE_KEY={}", session.key));
        }
        if let Some(scope) = &self.assistant {
            let settings =
                admit_assistant(&session, &server, book.id, scope, files.as_ref()).await?;
            text.push(format!("Paste this into your MCP client's settings:\n\n{settings:#}"));
            result["settings"] = settings;
        }
        text.push(format!(
            r#"`balance call list_accounts '{{"book": {}}}'` shows its accounts."#,
            book.id
        ));
        output.result_as(&result, || blocks(text))
    }
}

fn machine_time_zone() -> Option<String> {
    let chosen = std::env::var("TZ").ok();
    let named =
        chosen.filter(|zone| zone == "UTC" || zone.contains('/') && !zone.starts_with([':', '/']));
    named.or_else(|| iana_time_zone::get_timezone().ok())
}

/// A session as the owner, made if there is none yet, and the id of a key that is kept nowhere.
async fn owner(server: &Server, email: Option<&str>) -> Result<(Session, Option<i64>)> {
    let database = server.open(Login::Gateway, LIMITS).await?;
    if let Some(key) = find_key(server)? {
        match database.whoami(&key).await {
            Ok(found) if email.is_some_and(|email| !email.eq_ignore_ascii_case(&found.person)) => {
                return Err(Failure::invalid(
                    format!("You are acting as {}, who would own the book.", found.person),
                    "Leave out --email, and add the other person with `balance member add`.",
                ));
            }
            Ok(_) => return Ok((Session { database, key }, None)),
            // The saved key was revoked, or outlived its database.
            Err(failure) if failure.is_unauthenticated() && key_from_environment().is_none() => {}
            Err(failure) => return Err(failure),
        }
    }
    let CreatedKey { id, key } = create_owner(server, email.unwrap_or("owner@localhost")).await?;
    let unsaved = matches!(server, Server::External(_)).then_some(id);
    Ok((Session { database, key }, unsaved))
}

pub async fn create_owner(server: &Server, email: &str) -> Result<CreatedKey> {
    let administrator = server.open(Login::Administrator, LIMITS).await?;
    administrator.add_person(email).await?;
    let key = json!({"kind": "person", "scope": "write", "name": "command line"});
    let created = administrator.manage_as(email, "create_key", &key).await?;
    let created: CreatedKey = database::parse(&created)?;
    if let Server::Embedded(home) = server {
        home.save_owner_key(&created.key)?;
    }
    Ok(created)
}

/// Turns the book's switches on, and returns an MCP client's settings with a key for it.
pub async fn admit_assistant(
    session: &Session,
    server: &Server,
    book: i64,
    scope: &str,
    files: Option<&Folder>,
) -> Result<Value> {
    session.manage("set_access", &json!({"book": book, "assistant": scope})).await?;
    let key = json!({"kind": "assistant", "scope": scope, "book": book, "name": "MCP client"});
    let CreatedKey { key, .. } = database::parse(&session.manage("create_key", &key).await?)?;

    let mut arguments = vec!["stdio".into()];
    if let Some(folder) = files {
        arguments.extend(["--files".into(), folder.path().to_string_lossy()]);
    }
    let (variable, value) = match server {
        Server::Embedded(home) => ("BALANCE_HOME", home.path().to_string_lossy()),
        // Not the URL in use: that is an administrator's, and may hold a password.
        Server::External(_) => ("BALANCE_DATABASE_URL", "<a balance_client login's URL>".into()),
    };
    let program = std::env::current_exe().map_err(Failure::internal)?;
    Ok(json!({"mcpServers": {"balance": {
        "command": program.to_string_lossy(),
        "args": arguments,
        "env": {"BALANCE_KEY": key, variable: value},
    }}}))
}
