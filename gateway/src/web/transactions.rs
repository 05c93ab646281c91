//! Searching posted entries, and what the bank reported.

use askama::Template;
use axum::extract::Query;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::desk::Desk;
use super::money::{Money, Sums};
use super::respond::{Page, correctable, render_with};
use crate::failure::Failure;

/// The search form's fields, named as the tools name them.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Search {
    text: String,
    account: String,
    from: String,
    to: String,
    status: String,
    cursor: String,
}

impl Search {
    fn link(&self, desk: &Desk, path: &str, cursor: &str) -> String {
        let Search { text, account, from, to, status, .. } = self;
        let fields =
            [("text", text), ("account", account), ("from", from), ("to", to), ("status", status)];
        let fields = fields.map(|(name, value)| (name, value.as_str()));
        desk.link_with(path, &[&fields[..], &[("cursor", cursor)]].concat())
    }
}

#[derive(Deserialize)]
struct Found<T> {
    total: i64,
    #[serde(default)]
    sums: Sums,
    #[serde(alias = "entries", alias = "transactions")]
    items: Vec<T>,
    next_cursor: Option<String>,
}

#[derive(Template)]
#[template(path = "entries.html")]
struct Entries {
    desk: Desk,
    search: Search,
    found: Option<Found<Entry>>,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Entry {
    id: i64,
    date: Date,
    payee: Option<String>,
    memo: Option<String>,
    reference: Option<String>,
    lines: Vec<Line>,
    lines_not_shown: Option<usize>,
    reverses: Option<i64>,
    reversed_by: Option<i64>,
    running_balance: Option<Money>,
    currency: Option<String>,
    #[serde(default)]
    receipts: Vec<Receipt>,
}

#[derive(Deserialize)]
struct Line {
    account: String,
    amount: Money,
    currency: String,
}

#[derive(Deserialize)]
struct Receipt {
    receipt: i64,
    filename: String,
}

#[derive(Template)]
#[template(path = "bank.html")]
struct Bank {
    desk: Desk,
    search: Search,
    found: Option<Found<Transaction>>,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Transaction {
    date: Date,
    account: String,
    booked_to: Option<String>,
    amount: Money,
    currency: String,
    description: String,
    status: String,
}

impl Entries {
    const PATH: &str = "/transactions";
}

impl Bank {
    const PATH: &str = "/transactions/bank";
}

pub async fn entries(desk: Desk, Query(mut search): Query<Search>) -> Page {
    search.status.clear();
    let (found, failure) = correctable(desk.call("search_entries", json!(search)).await)?;
    let page = Entries { desk, search, found, failure };
    Ok(render_with(&page, page.failure.as_ref()))
}

pub async fn bank(desk: Desk, Query(search): Query<Search>) -> Page {
    let (found, failure) = correctable(desk.call("search_bank_transactions", json!(search)).await)?;
    let page = Bank { desk, search, found, failure };
    Ok(render_with(&page, page.failure.as_ref()))
}
