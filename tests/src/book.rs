//! A tenant for one test: an owner, a book, and keys to call tools with.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::{Server, Sql};

/// Calls tools through `balance.call`, on an unprivileged login.
#[derive(Clone)]
pub struct Key {
    pub secret: String,
    connection: Rc<RefCell<Sql>>,
}

impl Key {
    pub fn new(server: &Server, secret: &str) -> Key {
        Key { secret: secret.to_owned(), connection: Rc::new(RefCell::new(server.client())) }
    }

    fn envelope(&self, query: &str, name: &str, arguments: &Value) -> Result<Value, Value> {
        let row =
            self.connection.borrow_mut().0.query_one(query, &[&self.secret, &name, arguments]);
        let mut envelope: Value =
            row.unwrap_or_else(|error| panic!("{name} raised {error:?}")).get(0);
        if envelope["ok"] == true {
            Ok(envelope["result"].take())
        } else {
            Err(envelope["error"].take())
        }
    }

    /// The result, or the error object.
    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<Value, Value> {
        self.envelope("SELECT balance.call($1, $2, $3)", tool, &arguments)
    }

    /// As an MCP gateway calls, with a person's answer if they gave one.
    pub fn over_mcp(
        &self,
        tool: &str,
        arguments: Value,
        answer: Option<&str>,
    ) -> Result<Value, Value> {
        let answer = answer.map_or("NULL".to_owned(), |answer| format!("'{answer}'"));
        self.envelope(&format!("SELECT balance.mcp_call($1, $2, $3, {answer})"), tool, &arguments)
    }

    pub fn manage(&self, action: &str, arguments: Value) -> Result<Value, Value> {
        self.envelope("SELECT balance.manage($1, $2, $3)", action, &arguments)
    }

    pub fn tools(&self) -> Vec<Value> {
        let row =
            self.connection.borrow_mut().0.query_one("SELECT balance.tools($1)", &[&self.secret]);
        serde_json::from_value(row.unwrap().get(0)).unwrap()
    }

    /// A read's result, or a write's preview.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        match self.attempt(tool, arguments.clone()) {
            Ok(result) => result,
            Err(error) => panic!("{tool} {arguments}\nfailed: {error:#}"),
        }
    }

    /// Previews and confirms a write, and returns its effect.
    #[track_caller]
    pub fn apply(&self, tool: &str, arguments: Value) -> Value {
        let preview = self.call(tool, arguments);
        self.call(
            "confirm",
            json!({"proposal": preview["proposal"], "summary": preview["summary"]}),
        )["effect"]
            .take()
    }

    /// Asserts the error's code, and returns its message and hint.
    #[track_caller]
    pub fn refuses(&self, code: &str, tool: &str, arguments: Value) -> String {
        match self.attempt(tool, arguments.clone()) {
            Err(error) if error["code"] == code => format!(
                "{} {}",
                error["message"].as_str().unwrap(),
                error["hint"].as_str().unwrap()
            ),
            other => panic!("{tool} {arguments}\nshould fail with {code}, but gave {other:#?}"),
        }
    }
}

/// It calls tools as its owner, with a `person` key.
pub struct Book<'a> {
    pub server: &'a Server,
    pub id: i64,
    pub owner: String,
    key: Key,
}

impl Deref for Book<'_> {
    type Target = Key;

    fn deref(&self) -> &Key {
        &self.key
    }
}

impl Book<'static> {
    /// A book in euros on the shared server, with the chart `business`, `household` or `empty`.
    pub fn new(chart: &str) -> Book<'static> {
        Book::on(Server::shared(), json!({"name": "Books", "currency": "EUR", "chart": chart}))
    }
}

impl<'a> Book<'a> {
    /// Takes `create_book`'s arguments.
    pub fn on(server: &'a Server, arguments: Value) -> Book<'a> {
        let owner = format!("owner-{}@example.com", fastrand::u64(..));
        let secret = server.admin().value(&format!("SELECT balance.add_person('{owner}'); SELECT balance.create_key('{owner}', 'person', 'write')"));
        let key = Key::new(server, &secret);
        let id = key.call("create_book", arguments)["book"]["id"].as_i64().unwrap();
        Book { server, id, owner, key }
    }

    /// Another key of the owner's. Takes `create_key`'s arguments.
    pub fn key(&self, arguments: Value) -> Key {
        self.key_of(&self.owner, arguments)
    }

    pub fn key_of(&self, email: &str, arguments: Value) -> Key {
        let made = self.server.admin().value(&format!(
            "SELECT balance.administer('{email}', 'create_key', '{arguments}') ->> 'key'"
        ));
        Key { secret: made, connection: self.key.connection.clone() }
    }

    /// Adds a member, and returns their address.
    pub fn member(&self, role: &str) -> String {
        let email = format!("{role}-{}@example.com", fastrand::u64(..));
        self.manage("add_member", json!({"book": self.id, "email": email, "role": role})).unwrap();
        email
    }

    /// Runs `balance --json` as the owner, and returns the result or the error object.
    pub fn run(&self, arguments: &[&str]) -> Result<Value, Value> {
        self.run_with(&[], arguments)
    }

    pub fn run_with(
        &self,
        environment: &[(&str, &str)],
        arguments: &[&str],
    ) -> Result<Value, Value> {
        let mut command = self.server.command();
        command.env("BALANCE_KEY", &self.secret).envs(environment.iter().copied());
        let output = command.arg("--json").args(arguments).output().unwrap();
        let mut envelope: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        if output.status.success() {
            Ok(envelope["result"].take())
        } else {
            Err(envelope["error"].take())
        }
    }

    pub fn switch(&self, level: &str) {
        self.manage("set_access", json!({"book": self.id, "assistant": level})).unwrap();
    }

    /// The name of a new login that is bound to an app key of the owner's.
    pub fn application_login(&self) -> String {
        let (login, key) = (
            format!("app_{}", fastrand::u64(..)),
            self.key(json!({"kind": "app", "scope": "write", "book": self.id})),
        );
        let set_up = format!(
            "CREATE ROLE {login} LOGIN IN ROLE balance_client; SELECT balance.bind_role('{login}', '{}')",
            key.secret
        );
        self.server.admin().run(&set_up);
        login
    }

    pub fn application(&self) -> Sql {
        Sql::connect(&self.server.url(&self.application_login()))
    }

    /// Posts `amount` from one account to another, and returns the entry's id.
    #[track_caller]
    pub fn post(&self, date: &str, amount: &str, from: &str, to: &str) -> i64 {
        let lines = json!([{"account": to, "amount": amount}, {"account": from, "amount": format!("-{amount}")}]);
        self.apply("post_entry", json!({"book": self.id, "date": date, "lines": lines}))["entry"]["id"].as_i64().unwrap()
    }

    /// An account's balances by currency at the end of a day.
    #[track_caller]
    pub fn balances(&self, account: &str, as_of: &str) -> Value {
        let accounts = self.call("list_accounts", json!({"book": self.id, "as_of": as_of}));
        crate::find(&accounts["accounts"], json!({"name": account}))["balances"].clone()
    }

    #[track_caller]
    pub fn assert_verifies(&self) {
        crate::assert_has(
            &self.call("verify_book", json!({"book": self.id})),
            json!({"ok": true, "problems": []}),
        );
    }
}
