//! Crashes, a full disk, hostile input, tampering, and what the logs may not hold.

mod cancelling;
mod crashes;
mod examples;
mod hostile_calls;
mod hostile_sql;
mod limits;
mod logs;
mod tampering;
mod workbooks;
mod workload;

use std::time::{Duration, Instant};

use balance_tests::{Book, Server};
use serde_json::{Value, json};

use crate::mcp::Gateway;

/// Long enough for any machine: reaching it means that the condition will never hold.
const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn household(server: &Server) -> Book<'_> {
    Book::on(server, json!({"name": "Books", "currency": "EUR", "chart": "household"}))
}

/// An assistant's key that confirms its own previews.
fn assistant_key(book: &Book) -> String {
    book.switch("write");
    book.key(json!({"scope": "write", "approval": "client", "book": book.id})).secret
}

/// A tool's result or error through a gateway, or `None` if no answer of the tool's came.
fn call(gateway: &Gateway, key: &str, tool: &str, arguments: Value) -> Option<Value> {
    let response = gateway.call(key, tool, arguments);
    let answer: Value = response.lines().find_map(|line| line[line.find('{')?..].parse().ok())?;
    answer["result"]["content"][0]["text"].as_str()?.parse().ok()
}

fn server_log(server: &Server) -> String {
    let bytes = std::fs::read(server.home.join("postgres/server.log")).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
