//! `balance key`, `member` and `access`. Their arguments go to `balance.manage` as they are.

use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::output::Output;
use super::session::{LIMITS, Session, require_books};
use crate::database::{self, Server};
use crate::embedded::Login;
use crate::failure::Result;

const KEY_EXAMPLES: &str = "\
Examples:
  balance key create --scope write --book Home --name laptop
  balance key create --tools list_books,balance_sheet --expires 90d
  balance key create --kind person --scope write --as partner@example.com";

/// Make, list and revoke keys
#[derive(Subcommand)]
pub enum Key {
    /// Make a key and print it. It cannot be shown again
    #[command(after_help = KEY_EXAMPLES)]
    Create(NewKey),
    /// List your keys
    List,
    /// Revoke a key, from its next call on
    Revoke {
        /// The key's id, as `balance key list` shows it
        id: i64,
    },
}

#[derive(Args, Serialize)]
pub struct NewKey {
    /// assistant: MCP tools. app: tools and SQL functions. person: this command line
    #[arg(long, default_value = "assistant", value_parser = ["assistant", "app", "person"])]
    kind: String,
    #[arg(long, default_value = "read", value_parser = ["read", "write"])]
    scope: String,
    /// Who approves an assistant's write. prompt (default): you, in the MCP client or here.
    /// signed-in: you, only here. client: the MCP client's own permission prompt
    #[arg(long, value_parser = ["prompt", "signed-in", "client"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<String>,
    /// Tie the key to one book
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    book: Option<String>,
    /// Allow only these tools
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Vec<String>>,
    /// How long the key lasts, such as 90d or 12h
    #[arg(long = "expires", value_name = "TIME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_in: Option<String>,
    /// A name to know the key by, in lists and the audit log
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Make the key for this person. Takes the embedded server or a balance_admin login
    #[arg(long = "as", value_name = "EMAIL")]
    #[serde(skip)]
    person: Option<String>,
}

#[derive(Deserialize)]
pub struct CreatedKey {
    pub id: i64,
    pub key: String,
}

/// Add, list and remove the people of a book
#[derive(Subcommand, Serialize)]
#[serde(untagged)]
pub enum Member {
    /// Add a person, or change their role
    Add {
        email: String,
        /// A viewer reads, an editor also writes, an owner also locks and manages access
        #[arg(long, value_parser = ["owner", "editor", "viewer"])]
        role: String,
        #[command(flatten)]
        #[serde(flatten)]
        book: InBook,
    },
    /// List the people and their roles
    List(InBook),
    /// Take a person out of the book
    Remove {
        email: String,
        #[command(flatten)]
        #[serde(flatten)]
        book: InBook,
    },
}

/// Set what assistants may do in a book, whatever their keys allow
#[derive(Args, Serialize)]
pub struct Access {
    /// With write, each write still needs approval
    #[arg(long, value_parser = ["off", "read", "write"])]
    assistant: String,
    #[command(flatten)]
    #[serde(flatten)]
    book: InBook,
}

#[derive(Args, Serialize)]
pub struct InBook {
    /// The book's name or id, if you have several
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    book: Option<String>,
}

impl Key {
    pub async fn run(self, output: Output) -> Result<()> {
        match self {
            Self::Create(key) => key.create(output).await,
            Self::List => output.result(&manage("list_keys", &json!({})).await?),
            Self::Revoke { id } => {
                let result = manage("revoke_key", &json!({"id": id})).await?;
                output.result_as(&result, || format!("Revoked key {id}."))
            }
        }
    }
}

impl NewKey {
    async fn create(self, output: Output) -> Result<()> {
        let result = match &self.person {
            None => manage("create_key", &self).await?,
            Some(email) => {
                let server = Server::from_environment()?;
                require_books(&server)?;
                let database = server.open(Login::Administrator, LIMITS).await?;
                database.manage_as(email, "create_key", &self).await?
            }
        };
        let CreatedKey { id, key } = database::parse(&result)?;
        output.result_as(&result, || key)?;
        let Self { kind, scope, .. } = self;
        output.note(&format!("That is key {id} ({kind}, {scope}). It cannot be shown again."));
        Ok(())
    }
}

impl Member {
    pub async fn run(self, output: Output) -> Result<()> {
        let (action, text) = match &self {
            Self::Add { email, role, .. } => ("add_member", format!("{email} is now {role}.")),
            Self::Remove { email, .. } => ("remove_member", format!("Removed {email}.")),
            Self::List(_) => return output.result(&manage("list_members", &self).await?),
        };
        output.result_as(&manage(action, &self).await?, || text)
    }
}

impl Access {
    pub async fn run(self, output: Output) -> Result<()> {
        output.result(&manage("set_access", &self).await?)
    }
}

async fn manage(action: &str, arguments: &impl Serialize) -> Result<Value> {
    Session::open().await?.manage(action, arguments).await
}
