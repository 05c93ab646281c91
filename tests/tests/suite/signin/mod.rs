//! Sign-in, OAuth and the gateway's limits. A browser goes through them in `tests/clients`.

mod grants;
mod limits;
mod pages;
mod protocol;
mod sessions;

use balance_tests::{Book, Key, Server, Sql};
use serde_json::{Value, json};

use crate::mcp::Gateway;
use crate::program::Program;

/// The example of RFC 7636, appendix B.
pub const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
pub const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// The `balance_signin` login.
struct Signin(Sql);

impl Signin {
    fn new() -> Self {
        Self(Sql::connect(&Server::shared().url("balance_gateway_signin")))
    }

    fn attempt(&mut self, step: &str, arguments: &Value) -> Result<Value, String> {
        let row = self.0.0.query_one("SELECT balance.signin($1, $2)", &[&step, arguments]);
        let mut envelope: Value = row.unwrap().get(0);
        match envelope["error"]["code"].as_str() {
            Some(code) => Err(code.to_owned()),
            None => Ok(envelope["result"].take()),
        }
    }

    #[track_caller]
    fn step(&mut self, step: &str, arguments: Value) -> Value {
        self.attempt(step, &arguments).unwrap()
    }

    #[track_caller]
    fn refuses(&mut self, code: &str, step: &str, arguments: Value) {
        assert_eq!(self.attempt(step, &arguments), Err(code.to_owned()), "{step} {arguments}");
    }

    fn session(&mut self, email: &str) -> Key {
        let link = self.step("issue_link", json!({"email": email}));
        key(&self.step("use_link", link)["session"])
    }
}

fn key(secret: &Value) -> Key {
    Key::new(Server::shared(), secret.as_str().unwrap())
}

/// Moves a secret's end into the past.
fn expire(table: &str, secret: &Value) {
    let secret = secret.as_str().unwrap();
    let expire = format!(
        "UPDATE balance.{table} SET expires_at = now() WHERE hash = sha256('{secret}') RETURNING 1"
    );
    assert_eq!(Server::shared().admin().value(&expire), "1");
}

fn with(mut object: Value, field: &str, value: impl Into<Value>) -> Value {
    object[field] = value.into();
    object
}

fn audited(book: &Book, deed: &str) -> Value {
    book.call("read_audit_log", json!({"tool": deed}))["total"].clone()
}

/// The first header of that name in a raw response.
fn header<'a>(response: &'a str, name: &str) -> &'a str {
    let found = response.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    found.unwrap_or_else(|| panic!("no {name} in {response}"))
}

fn form(gateway: &Gateway, path: &str, headers: &str, body: &str) -> String {
    let kind = "Content-Type: application/x-www-form-urlencoded";
    gateway.send(&format!("POST {path} HTTP/1.1\r\n{kind}\r\n{headers}"), body)
}

fn get(gateway: &Gateway, path: &str, headers: &str) -> String {
    gateway.send(&format!("GET {path} HTTP/1.1\r\n{headers}"), "")
}

/// Signs the owner in, and returns the `Cookie` header.
fn sign_in(program: &Program, gateway: &Gateway) -> String {
    let link = program.text("login-link");
    let response = form(gateway, "/sign-in/link", "", link.split_once('?').unwrap().1);
    format!("Cookie: {}\r\n", header(&response, "set-cookie").split(';').next().unwrap())
}
