use balance_tests::assert_has;
use serde_json::{Value, json};

use super::Bank;

fn alert(bank: &Bank, text: &str) -> Value {
    bank.apply("import_statement", json!({"account": "Checking", "content": text}))
}

const DINNER: &str = "You spent EUR 50.00 at Harbour Bistro on 2026-03-14.";

#[test]
fn the_statement_supersedes_an_alert_and_keeps_its_category_with_a_tip() {
    let bank = Bank::new();
    assert_has(&alert(&bank, DINNER), json!({"rows": 0, "pending": 1}));
    assert_has(&alert(&bank, DINNER), json!({"pending": 0, "pending_known": 1}));
    let held = bank.search(json!({"status": "pending"}))["transactions"][0]["id"].take();
    bank.apply(
        "categorize_transactions",
        json!({"items": [{"transaction": held, "account": "Food", "tax_rate": 25}]}),
    );
    assert_eq!(bank.balance("Food", "03-31"), "40.00");

    let statement =
        bank.import("Checking", "03-16,HARBOUR BISTRO 4471,-56.00; 03-16,GARAGE,-52.00");
    assert_has(&statement, json!({"new": 2, "superseded": 1, "uncategorized": 1}));
    assert_eq!(
        ["Food", "Input Tax", "Checking"].map(|account| bank.balance(account, "03-31")),
        ["44.80", "11.20", "-56.00"]
    );
    assert_has(&bank.search(json!({})), json!({"total": 2, "sums": {"EUR": "-108.00"}}));
    assert_has(&alert(&bank, DINNER), json!({"pending": 0}));

    assert_has(&bank.undo(&statement), json!({"pending_again": 1}));
    assert_has(
        &bank.search(json!({})),
        json!({"transactions": [{"status": "pending", "amount": "-50.00"}]}),
    );
    assert_eq!(bank.balance("Food", "03-31"), "40.00");
}

#[test]
fn alerts_and_booked_rows_pair_one_to_one_in_either_order() {
    let bank = Bank::new();
    bank.import("Checking", "03-15,HARBOUR BISTRO,-50.00");
    assert_has(&alert(&bank, DINNER), json!({"pending": 0}));
    assert_has(
        &alert(&bank, "You spent EUR 50.00 at Harbour Bistro on 2026-03-15."),
        json!({"pending": 1}),
    );
    assert_has(
        &bank.import("Checking", "03-17,HARBOUR BISTRO,-50.00"),
        json!({"new": 1, "superseded": 1}),
    );
    assert_has(&bank.search(json!({})), json!({"total": 2, "sums": {"EUR": "-100.00"}}));
}

#[test]
fn declines_and_codes_add_nothing_and_rules_wait_for_the_statement() {
    let bank = Bank::new();
    bank.apply("save_rule", json!({"contains": "bistro", "account": "Food"}));
    for text in [
        "Your payment of EUR 50.00 at Harbour Bistro was declined.",
        "Your one-time code for the payment of EUR 50.00 is 481516.",
    ] {
        assert_has(&alert(&bank, text), json!({"new": 0, "pending": 0}));
    }
    assert_has(&alert(&bank, DINNER), json!({"pending": 1, "posted": 0}));
    assert_has(
        &bank.import("Checking", "03-16,HARBOUR BISTRO,-50.00"),
        json!({"superseded": 1, "posted": 1}),
    );
}

#[test]
fn a_row_that_a_rule_sends_elsewhere_leaves_another_payees_alert() {
    let bank = Bank::new();
    bank.rule("shell", "Office");
    alert(&bank, DINNER);
    assert_has(
        &bank.import("Checking", "03-15,SHELL,-50.00"),
        json!({"superseded": null, "posted": 1}),
    );
    assert_has(&bank.import("Checking", "03-16,HARBOUR BISTRO,-70.00"), json!({"superseded": 1}));
}
