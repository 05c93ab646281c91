//! The calls that every round starts with: three books, their members, keys and accounts.

use fastrand::Rng;
use serde_json::json;

use super::call;
use crate::simulation::model::values::{CURRENCIES, placeholder};
use crate::simulation::model::{Call, Door, PEOPLE};

pub const BOOKS: [&str; 3] = ["Home", "Shop", "Home"];

const ACCOUNTS: [(&str, &str, Option<&str>); 9] = [
    ("Assets:Bank", "asset", None),
    ("Assets:Bank:Savings", "asset", Some("0")),
    ("Liabilities:Charge", "liability", None),
    ("Wallets:Buyer", "liability", Some("0")),
    ("Wallets:Seller", "liability", Some("-50")),
    ("Income:Sales", "income", None),
    ("Expenses:Food", "expense", None),
    ("Expenses:Food:Other", "expense", None),
    ("Equity:Capital", "equity", None),
];

/// The last person starts with no book.
pub fn calls(random: &mut Rng) -> Vec<Call> {
    let mut calls = Vec::new();
    // One of the first two books has a second currency, and the other has not.
    let currencies = [random.usize(..2), random.usize(2..4), random.usize(..4)];
    let turn = random.usize(..2);
    for (owner, name) in BOOKS.into_iter().enumerate() {
        let currency = CURRENCIES[currencies[if owner < 2 { owner ^ turn } else { owner }]].code;
        let start = random.choice([1, 1, 2, 4, 12]);
        let new = json!({"name": name, "currency": currency, "chart": "empty", "time_zone": "#zone", "fiscal_year_start": start});
        calls.push(call(Door::Tool, owner, "create_book", new));
    }
    for owner in 0..BOOKS.len() {
        let (book, application) = (placeholder("book", owner), PEOPLE + 3 * owner);
        let mut manage = |name, arguments| calls.push(call(Door::Manage, owner, name, arguments));
        manage(
            "create_key",
            json!({"kind": "app", "scope": "write", "book": random.bool().then_some(&book)}),
        );
        manage("create_key", json!({"scope": "write", "approval": "client"}));
        manage(
            "create_key",
            json!({"scope": "write", "book": book, "approval": random.choice(["prompt", "prompt", "signed-in"])}),
        );
        manage(
            "set_access",
            json!({"book": book, "assistant": random.choice(["read", "write", "write"])}),
        );
        for (distance, role) in [(1, "editor"), (2, "viewer")] {
            let email = placeholder("person", (owner + distance) % BOOKS.len());
            manage("add_member", json!({"book": book, "email": email, "role": role}));
        }
        for (name, r#type, min_balance) in ACCOUNTS {
            let new =
                json!({"book": book, "name": name, "type": r#type, "min_balance": min_balance});
            calls.push(call(Door::Sql, application, "create_account", new));
        }
        calls.push(call(Door::Tool, owner, "list_accounts", json!({"book": book})));
    }
    calls
}
