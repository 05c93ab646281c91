//! A long call stops when it is cancelled, wherever it has got to, and leaves nothing behind.

use balance_tests::{Book, Sql};
use serde_json::{Value, json};

const CANCELLED: &str = "57014";

fn statement(rows: usize, row: impl Fn(usize) -> String) -> String {
    format!("Date,Description,Amount\n{}", String::from_iter((0..rows).map(row)))
}

fn tool(book: &Book, name: &str, arguments: Value) -> String {
    format!("SELECT balance.call('{}', '{name}', '{arguments}') -> 'ok'", book.secret)
}

fn attempt_within(sql: &mut Sql, milliseconds: u64, call: &str) -> Option<Vec<String>> {
    match sql.attempt(&format!("SET LOCAL statement_timeout = {milliseconds}; {call}")) {
        Ok(rows) => Some(rows),
        Err((state, message)) => {
            assert_eq!(state, CANCELLED, "{call:.100}: {message}");
            None
        }
    }
}

/// Cancels each call later and later, until it is left enough time to finish.
#[test]
fn a_call_cancelled_at_any_point_changes_nothing_and_can_be_repeated() {
    const ROWS: usize = 1_500;
    let book = Book::new("household");
    let mut sql = book.application();
    let mut finish = |call: &str| {
        let mut limits =
            std::iter::successors(Some(1), |limit| Some(limit + 1 + limit / 2)).enumerate();
        let (cancels, rows) = limits
            .find_map(|(tried, limit)| Some((tried, attempt_within(&mut sql, limit, call)?)))
            .unwrap();
        assert!(
            cancels > 0 && rows.iter().all(|row| row != "false"),
            "{call:.100}: {cancels} {rows:?}"
        );
    };
    let day = |row: usize| format!("2026-{:02}-{:02}", row % 12 + 1, row % 28 + 1);
    let rows = statement(ROWS, |row| format!("{},Kiosk {row},-{}.00\n", day(row), row % 90 + 1));
    let lines =
        |row: usize| format!("{0},Expenses:Health,{1}\n{0},Assets:Cash,-{1}\n", day(row), row + 1);
    let journal = format!("date,account,amount\n{}", String::from_iter((0..ROWS).map(lines)));
    book.apply("save_recurring", json!({"name": "Kiosk", "kind": "expense", "amount": 9, "account": "Checking", "category": "Leisure", "every": "day", "start": "2026-01-01"}));
    for (name, arguments) in [
        ("import_statement", json!({"account": "Checking", "content": rows})),
        ("save_rule", json!({"pattern": "^kiosk [0-9]+$", "account": "Leisure"})),
        ("categorize_transactions", json!({"apply_rules": true})),
        ("import_journal", json!({"content": journal})),
    ] {
        finish(&tool(&book, name, arguments.clone()));
        let proposal = book.call(name, arguments)["proposal"].take();
        // A rule is saved before any cancel can arrive.
        match name {
            "save_rule" => drop(book.call("confirm", json!({"proposal": proposal}))),
            _ => finish(&tool(&book, "confirm", json!({"proposal": proposal}))),
        }
    }
    finish(&format!(
        "SELECT balance.transfer_many({0}, array_agg(balance.account_id({0}, 'Assets:Savings')), array_agg(balance.account_id({0}, 'Income:Salary')),
             array_agg(1.00), idempotency_keys => array_agg(item::text)) FROM generate_series(1, {ROWS}) item",
        book.id
    ));
    finish(&tool(&book, "scan_anomalies", json!({"from": "2026-01-01", "to": "2026-12-31"})));
    finish(&tool(&book, "forecast", json!({"months": 120})));
    finish(&tool(&book, "verify_book", json!({})));
    assert_eq!(book.call("search_entries", json!({}))["total"], 3 * ROWS);
    assert_eq!(
        book.call("search_bank_transactions", json!({"status": "categorized"}))["total"],
        ROWS
    );
    book.assert_verifies();
}
