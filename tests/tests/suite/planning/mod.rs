mod budgets;
mod forecast;
mod recurring;
mod spending;

use balance_tests::Book;
use serde_json::{Value, json};

/// Records an expense, income or refund on the checking account, and returns the entry's id.
#[track_caller]
fn record(book: &Book, kind: &str, date: &str, amount: &str, category: &str) -> Value {
    let arguments = json!({"kind": kind, "date": date, "amount": amount, "account": "Checking", "category": category});
    book.apply("record_transaction", arguments)["entry"]["id"].take()
}

#[track_caller]
fn spend(book: &Book, date: &str, amount: &str, category: &str) -> Value {
    record(book, "expense", date, amount, category)
}

/// Plans a monthly expense or income on the checking account.
#[track_caller]
fn plan(book: &Book, name: &str, kind: &str, amount: &str, category: &str, start: &str) -> Value {
    book.apply("save_recurring", json!({"name": name, "kind": kind, "amount": amount, "account": "Checking", "category": category, "every": "month", "start": start}))
}

/// A day of the month that is `months` from this one.
fn day(book: &Book, months: i32, day: u32) -> String {
    let today = book.call("list_accounts", json!({"limit": 1}))["as_of"].take();
    let today = today.as_str().unwrap();
    let month =
        today[..4].parse::<i32>().unwrap() * 12 + today[5..7].parse::<i32>().unwrap() - 1 + months;
    format!("{}-{:02}-{day:02}", month / 12, month % 12 + 1)
}
