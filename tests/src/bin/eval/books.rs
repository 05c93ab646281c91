//! The books that questions are about: those of `balance demo`, with `setup.jsonl` applied.
//!
//! They are only ever copied. Each conversation has a database of its own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use balance_tests::{Key, Server, Sql, program};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::facts::Facts;
use crate::{Result, data_file, read_json_lines};

const OWNER: &str = "demo@example.com";
/// What a question's `book` can be, and the one book that its key is tied to.
pub const CONNECTIONS: [(&str, Option<&str>); 4] = [
    ("household", Some("Household")),
    ("business", Some("Studio")),
    ("demo", Some("Demo")),
    ("all", None),
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Books {
    folder: PathBuf,
    home: PathBuf,
    admin_url: String,
    pub keys: BTreeMap<String, String>,
    pub facts: Facts,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetupCall {
    tool: String,
    arguments: Value,
    /// Names for ids in the result, each with its JSON pointer.
    #[serde(default)]
    keep: BTreeMap<String, String>,
}

impl Books {
    /// Their server ends with the handle, or with the process.
    pub fn start() -> Result<(Books, Server)> {
        let folder = tempfile::Builder::new().prefix("balance-eval-").tempdir()?.keep();
        // Under root the server runs as another user, who must get through.
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o711))?;
        let mut demo = Command::new(program());
        demo.args(["--json", "demo"]).env("HOME", &folder).env("XDG_CACHE_HOME", &folder);
        let demo = demo.output()?.stdout;
        let demo: Value = serde_json::from_slice(&demo)?;
        let home = demo["result"]["settings"]["mcpServers"]["balance"]["env"]["BALANCE_HOME"]
            .as_str()
            .ok_or_else(|| format!("The demo failed: {demo}"))?;
        let server = Server::start_in(program(), home.into(), &folder);
        server.skip_flushes();
        let (keys, facts) = extend(&server)?;
        let admin_url = server.admin_url.clone();
        Ok((Books { folder, home: home.into(), admin_url, keys, facts }, server))
    }

    pub fn remove(&self) -> Result<()> {
        self.command().args(["db", "stop"]).output()?;
        Ok(fs::remove_dir_all(&self.folder)?)
    }

    /// `balance`, on these books' server.
    pub fn command(&self) -> Command {
        let mut command = Command::new(program());
        command.env("BALANCE_HOME", &self.home).env_remove("BALANCE_DATABASE_URL");
        command
    }

    /// The gateway's URL for the copy with this name, which is made at its first use.
    pub fn copy(&self, name: &str) -> String {
        let mut admin = self.maintenance();
        if admin.run(&format!("SELECT FROM pg_database WHERE datname = '{name}'")).is_empty() {
            admin.run(&format!("CREATE DATABASE {name} TEMPLATE balance STRATEGY FILE_COPY"));
        }
        self.url(name).replacen("//postgres@", "//balance_gateway@", 1)
    }

    pub fn discard(&self, name: &str) {
        self.maintenance().run(&format!("DROP DATABASE IF EXISTS {name} (FORCE)"));
    }

    /// A database cannot be copied while anyone is connected to it.
    fn maintenance(&self) -> Sql {
        Sql::connect(&self.url("postgres"))
    }

    fn url(&self, database: &str) -> String {
        format!("{}/{database}", self.admin_url.rsplit_once('/').unwrap_or_default().0)
    }
}

fn extend(server: &Server) -> Result<(BTreeMap<String, String>, Facts)> {
    let secret =
        server.admin().value(&format!("SELECT balance.create_key('{OWNER}', 'person', 'write')"));
    let owner = Key::new(server, &secret);
    let business = json!({"name": "Studio", "currency": "EUR", "chart": "business"});
    owner.call("create_book", business);
    let today = owner.call("list_accounts", json!({"book": "Studio"}))["as_of"].take();
    let mut facts = Facts { today: serde_json::from_value(today)?, ids: BTreeMap::new() };

    for SetupCall { tool, mut arguments, keep } in read_json_lines(&data_file("setup.jsonl"))? {
        facts.fill(&mut arguments)?;
        let mut result = owner.call(&tool, arguments);
        if result["status"] == "preview" {
            result = owner.call("confirm", json!({"proposal": result["proposal"]}));
        }
        for (name, pointer) in keep {
            let id = result.pointer(&pointer).and_then(Value::as_i64);
            facts.ids.insert(name, id.ok_or_else(|| format!("No id at {pointer} in {result}"))?);
        }
    }

    let manage =
        |action, arguments| owner.manage(action, arguments).map_err(|error| error.to_string());
    manage("set_access", json!({"book": "Studio", "assistant": "write"}))?;
    let mut keys = BTreeMap::new();
    for (name, book) in CONNECTIONS {
        let key = json!({"kind": "assistant", "scope": "write", "book": book});
        let key = manage("create_key", key)?["key"].take();
        keys.insert(name.to_owned(), serde_json::from_value(key)?);
    }
    Ok((keys, facts))
}
