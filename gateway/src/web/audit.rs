//! The audit log.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::Query;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::desk::Desk;
use super::respond::{Page, render};

/// Changes come first, because every page that is opened adds reads.
const OUTCOMES: [(&str, &str); 4] = [
    ("applied", "Changes"),
    ("preview", "Proposals"),
    ("error", "Refusals"),
    ("all", "Everything"),
];

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit {
    desk: Desk,
    outcome: String,
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    total: i64,
    events: Vec<Event>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Event {
    at: Timestamp,
    credential: Option<i64>,
    person: Option<String>,
    tool: String,
    outcome: String,
    approved_by: Option<String>,
    summary: Option<String>,
    arguments: Option<Value>,
    #[serde(default)]
    touched: BTreeMap<String, Value>,
}

impl Event {
    fn tone(&self) -> &'static str {
        match &*self.outcome {
            "applied" => "good",
            "ok" | "preview" => "",
            _ => "bad",
        }
    }
}

#[derive(Deserialize)]
pub struct Filter {
    outcome: Option<String>,
    cursor: Option<String>,
}

pub async fn show(desk: Desk, Query(Filter { outcome, cursor }): Query<Filter>) -> Page {
    let outcome = outcome.unwrap_or(OUTCOMES[0].0.to_owned());
    let only = (outcome != "all").then_some(&outcome);
    let log = desk.call("read_audit_log", json!({"outcome": only, "cursor": cursor})).await?;
    Ok(render(&Audit { desk, outcome, log }))
}
