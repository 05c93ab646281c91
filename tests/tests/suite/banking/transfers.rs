use balance_tests::assert_has;
use serde_json::json;

use super::Bank;

const OUT: &str = "03-10,To savings,-500.00";
const IN: &str = "03-13,From checking,500.00";

#[track_caller]
fn assert_one_transfer(bank: &Bank) {
    for (day, expected) in [
        ("03-09", ["0.00", "0.00", "0.00"]),
        ("03-10", ["-500.00", "500.00", "0.00"]),
        ("03-12", ["-500.00", "500.00", "0.00"]),
        ("03-13", ["-500.00", "0.00", "500.00"]),
    ] {
        assert_eq!(
            ["Checking", "Transit", "Savings"].map(|account| bank.balance(account, day)),
            expected,
            "{day}"
        );
        let flow =
            bank.call("cash_flow", json!({"from": "2026-03-01", "to": format!("2026-{day}")}));
        assert_has(&flow, json!({"inflow": "0.00", "outflow": "0.00"}));
    }
    assert_has(&bank.search(json!({"status": "categorized"})), json!({"total": 2}));
    assert_has(&bank.row("To savings"), json!({"booked_to": "Assets:Savings"}));
    assert_has(&bank.reconcile("03-11", "-500.00"), json!({"reconciled": true, "outstanding": []}));
}

#[test]
fn a_transfer_on_two_statements_is_one_in_any_order() {
    let sides =
        [("Checking", OUT, "To savings", "Savings"), ("Savings", IN, "From checking", "Checking")];
    for [first, second] in [sides, [sides[1], sides[0]]] {
        for way in ["between", "after", "both at once", "by rules", "recorded first"] {
            let bank = Bank::new();
            let item = |(_, _, row, to): (&str, &str, &str, &str)| json!({"transaction": bank.row(row)["id"], "account": to});
            let categorize = |items| bank.apply("categorize_transactions", json!({"items": items}));
            match way {
                "by rules" => sides.iter().for_each(|side| {
                    drop(bank.apply("save_rule", json!({"contains": side.2, "account": side.3})))
                }),
                "recorded first" => drop(bank.post("2026-03-09", "500.00", "Checking", "Savings")),
                _ => {}
            }
            bank.import(first.0, first.1);
            if way == "between" {
                categorize(vec![item(first)]);
            }
            bank.import(second.0, second.1);
            match way {
                "after" => drop(categorize(vec![item(first)])),
                "both at once" => drop(categorize(vec![item(first), item(second)])),
                _ => {}
            }
            assert_one_transfer(&bank);
            assert_has(&categorize(vec![item(second)]), json!({"unchanged": 1}));
        }
    }
}

#[test]
fn a_card_payment_is_no_expense_and_on_one_day_needs_no_transit() {
    let bank = Bank::new();
    bank.import("Card", "03-02,Inn,-80.00; 03-10,Thank you,80.00");
    bank.import("Checking", "03-10,Card bill,-80.00");
    bank.categorize("Inn", json!({"account": "Food"}));
    assert_has(
        &bank.categorize("Card bill", json!({"account": "Card"})),
        json!({"matched": 1, "entries": [{"kind": "transfer"}]}),
    );
    assert_eq!(
        ["Card", "Checking", "Food"].map(|account| bank.balance(account, "03-10")),
        ["0.00", "-80.00", "80.00"]
    );
}

#[test]
fn undoing_either_import_leaves_the_books_as_without_it() {
    let bank = Bank::new();
    let first = bank.import("Checking", OUT);
    bank.categorize("To savings", json!({"account": "Savings"}));
    bank.undo(&bank.import("Savings", IN));
    assert_eq!(
        ["Checking", "Transit", "Savings"].map(|account| bank.balance(account, "03-10")),
        ["-500.00", "0.00", "500.00"]
    );
    bank.import("Savings", IN);
    assert_one_transfer(&bank);
    bank.undo(&first);
    assert_eq!(
        ["Checking", "Transit", "Savings"].map(|account| bank.balance(account, "03-31")),
        ["0.00"; 3]
    );
    assert_eq!(bank.row("From checking")["status"], "uncategorized");
}

#[test]
fn a_side_whose_entry_was_reversed_joins_the_transfer_again() {
    let bank = Bank::new();
    bank.import("Checking", OUT);
    bank.import("Savings", IN);
    for (row, to) in [("To savings", "Savings"), ("From checking", "Checking")] {
        bank.categorize("To savings", json!({"account": "Savings"}));
        bank.apply("reverse_entry", json!({"entry": bank.row(row)["entry"]}));
        bank.categorize(row, json!({"account": to}));
        assert_one_transfer(&bank);
    }
}

#[test]
fn an_exchange_links_to_both_statements() {
    let bank = Bank::new();
    bank.apply(
        "save_account",
        json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"}),
    );
    bank.import("Checking", OUT);
    let refusal = bank.refuses(
        "invalid_argument",
        "categorize_transactions",
        bank.item("To savings", json!({"account": "Dollars"})),
    );
    assert!(refusal.contains("record_transaction"));
    let exchange = json!({"kind": "transfer", "date": "2026-03-10", "amount": "500", "account": "Checking", "to_account": "Dollars", "to_amount": "540"});
    bank.categorize(
        "To savings",
        json!({"entry": bank.apply("record_transaction", exchange)["entry"]["id"]}),
    );
    assert_has(&bank.import("Dollars", "03-12,Arrived,540.00"), json!({"matched": 1}));
    assert_eq!(bank.balances("Assets:Dollars", "2026-03-11"), json!({"USD": "0.00"}));
    assert_eq!(bank.balances("Assets:Dollars", "2026-03-12"), json!({"USD": "540.00"}));
}
