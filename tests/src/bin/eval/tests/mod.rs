//! The eval's own tests, which share one set of books.

mod conversations;
mod labels;
mod scoring;

use std::sync::LazyLock;

use balance_tests::Server;
use serde_json::{Value, json};

use crate::books::Books;
use crate::questions::Question;

fn books() -> &'static Books {
    static BOOKS: LazyLock<(Books, Server)> = LazyLock::new(|| Books::start().unwrap());
    &BOOKS.0
}

/// About the household unless `fields` say otherwise. Its id names its database.
fn question(fields: Value) -> Question {
    let id = format!("test_{}", fastrand::u64(..));
    let mut question =
        json!({"id": id, "kind": "write", "language": "en", "book": "household", "ask": "Well?"});
    question.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(question).unwrap()
}

fn call(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

fn reply() -> Value {
    json!({"reply": "Is that right?"})
}

fn filled(mut value: Value) -> Value {
    books().facts.fill(&mut value).unwrap();
    value
}

fn bread() -> Value {
    json!({"kind": "expense", "date": "{today}", "amount": "12.50", "account": "Cash", "category": "Groceries"})
}
