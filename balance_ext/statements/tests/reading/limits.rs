use std::cell::Cell;

use balance_statements::{Context, MAX_BYTES, MAX_ROWS, Mapping, read};

use crate::{alerts, check, plain};

#[test]
#[rustfmt::skip]
fn refuses_what_is_past_a_limit() {
    check(&[
        ("bytes", "USD", &" ".repeat(MAX_BYTES + 1), "!TooLarge 32 MB"),
        ("rows", "USD", &"2025-01-13,-1\n".repeat(MAX_ROWS + 200), "!TooLarge 250000 rows"),
        ("columns", "USD", &format!("Date,Amount\n2025-01-13,-1{}", ",x".repeat(200)), "!TooLarge 200 columns"),
        ("nested XML", "USD", &"<BkToCstmrStmt>".repeat(100_000), "!TooLarge nested"),
        ("nested mail", "USD", &alerts::mail("1", &"Content-Type: message/rfc822\n\n".repeat(100_000), ""), "!TooLarge parts"),
    ]);
}

#[test]
fn a_long_file_lets_the_caller_cancel() {
    let calls = Cell::new(0);
    let count = |rows| {
        let (today, mapping) = (jiff::civil::date(2026, 1, 1), &Mapping::default());
        let keep_going = &|| calls.set(calls.get() + 1);
        let context = Context {
            currency: "USD",
            places: 2,
            is_liability: false,
            today,
            mapping,
            remembered: None,
            keep_going,
        };
        assert_eq!(read(&"2025-01-13,-1\n".repeat(rows), &context).unwrap().rows.len(), rows);
        calls.take()
    };
    assert!(count(20_000) >= count(1) + 4);
}

#[test]
fn a_message_quotes_only_the_start_of_a_cell() {
    let problem = plain(
        "USD",
        &format!("Date,Memo,Amount\n2025-01-13,A,-1\n2025-01-14,private,{}", "x".repeat(5000)),
    )
    .unwrap_err();
    assert!(problem.message.len() < 100 && !problem.message.contains("private"), "{problem}");
}
