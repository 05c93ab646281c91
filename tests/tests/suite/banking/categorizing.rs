use balance_tests::assert_has;
use serde_json::json;

use super::Bank;

const ROWS: &str =
    "03-02,Pinecone Bakery 17,-11.90; 03-05,Paper Supply,-119.00; 03-20,Invoice 4411,238.00";

fn imported() -> Bank {
    let bank = Bank::new();
    bank.import("Checking", ROWS);
    bank
}

#[test]
fn reports_name_uncategorized_rows_and_a_lock_waits_for_them() {
    let bank = imported();
    let report =
        || bank.call("income_statement", json!({"from": "2026-03-01", "to": "2026-03-10"}));
    assert_has(
        &report(),
        json!({"not_included": [{"kind": "uncategorized", "count": 2, "sums": {"EUR": "-130.90"}}]}),
    );
    bank.refuses("open_work", "lock_period", json!({"through": "2026-03-10"}));
    let done =
        bank.apply("categorize_transactions", json!({"direction": "out", "account": "Food"}));
    assert_has(
        &done,
        json!({"count": 2, "by_account": [{"account": "Expenses:Food", "amount": "130.90"}]}),
    );
    assert_has(&report(), json!({"total_expenses": "130.90"}));
    bank.apply("lock_period", json!({"through": "2026-03-10"}));
}

#[test]
fn searches_by_text_amount_day_and_status_in_pages() {
    let bank = imported();
    bank.categorize("Paper Supply", json!({"ignore": true}));
    for (filter, total, sum) in [
        (json!({"text": "BAKERY"}), 1, "-11.90"),
        (json!({"text": "441"}), 1, "238.00"),
        (json!({"min_amount": "100"}), 2, "119.00"),
        (json!({"max_amount": "-100"}), 1, "-119.00"),
        (json!({"from": "2026-03-03", "status": "uncategorized"}), 1, "238.00"),
        (json!({"account": "Assets", "status": "ignored"}), 1, "-119.00"),
    ] {
        let found = bank.search(filter);
        assert_has(&found, json!({"total": total, "sums": {"EUR": sum}}));
        assert_eq!(found["transactions"].as_array().unwrap().len(), total);
    }
    let first = bank.search(json!({"limit": 2}));
    let rest = bank.search(json!({"limit": 2, "cursor": first["next_cursor"]}));
    assert_has(
        &rest,
        json!({"total": 3, "transactions": [{"amount": "-11.90"}], "next_cursor": null}),
    );
}

#[test]
fn splits_take_amounts_of_either_sign_percents_and_the_rest() {
    let bank = imported();
    for (food, office, expected) in [
        (json!({"amount": "19.00"}), json!({"amount": "100.00"}), "19.00"),
        (json!({"amount": "-20.00"}), json!({"amount": "-99.00"}), "20.00"),
        (json!({"percent": "33.3"}), json!({}), "39.63"),
        (json!({}), json!({"amount": "130.00"}), ""),
        (json!({"percent": "30"}), json!({"percent": "60"}), ""),
        (json!({"amount": "19.001"}), json!({}), ""),
    ] {
        let mut splits = json!([food, office]);
        (splits[0]["account"], splits[1]["account"]) = ("Food".into(), "Office".into());
        let item = bank.item("Paper Supply", json!({"splits": splits}));
        if expected.is_empty() {
            bank.refuses("invalid_argument", "categorize_transactions", item);
        } else {
            bank.apply("categorize_transactions", item);
            assert_eq!(
                [bank.balance("Food", "03-31"), bank.balance("Checking", "03-31")],
                [expected, "-119.00"]
            );
        }
    }
}

#[test]
fn tax_comes_out_of_purchases_sales_and_refunds() {
    let bank = imported();
    bank.import("Checking", "03-25,Paper refund,11.90");
    for (row, account) in
        [("Paper Supply", "Office"), ("Invoice 4411", "Sales"), ("Paper refund", "Office")]
    {
        bank.categorize(row, json!({"account": account, "tax_rate": 19}));
    }
    let balances = ["Office", "Input Tax", "Income:Sales", "Sales Tax"]
        .map(|account| bank.balance(account, "03-31"));
    assert_eq!(balances, ["90.00", "17.10", "200.00", "38.00"]);
}

#[test]
fn recategorizing_and_correcting_keep_the_link_and_a_reversal_frees_the_row() {
    let bank = imported();
    let row = || bank.row("Paper Supply");
    bank.categorize("Paper Supply", json!({"account": "Food"}));
    assert_has(
        &bank.categorize("Paper Supply", json!({"account": "Food"})),
        json!({"unchanged": 1, "posted": 0}),
    );
    assert_has(
        &bank.categorize("Paper Supply", json!({"account": "Office"})),
        json!({"reversed": 1, "posted": 1}),
    );
    assert_eq!(
        [bank.balance("Food", "03-31"), bank.balance("Office", "03-31")],
        ["0.00", "119.00"]
    );

    bank.apply("correct_entry", json!({"entry": row()["entry"], "category": "Food"}));
    assert_has(&row(), json!({"status": "categorized", "booked_to": "Expenses:Food"}));
    let changed = bank.apply("correct_entry", json!({"entry": row()["entry"], "amount": "5.00"}));
    assert_has(&changed, json!({"bank_rows_unlinked": 1}));
    assert_eq!(row()["status"], "uncategorized");

    bank.categorize("Paper Supply", json!({"account": "Office"}));
    bank.application().run(&format!(
        "SELECT balance.reverse_entry({}, {})",
        bank.id,
        row()["entry"]
    ));
    assert_has(
        &bank.search(json!({"status": "uncategorized"})),
        json!({"total": 3, "sums": {"EUR": "107.10"}}),
    );
    assert_eq!(bank.search(json!({"status": "categorized"}))["total"], 0);
}

#[test]
fn a_row_links_to_an_entry_instead_of_posting_again() {
    let bank = Bank::new();
    let before = bank.post("2026-03-01", "11.90", "Checking", "Food");
    assert_has(&bank.import("Checking", ROWS), json!({"matched": 1, "uncategorized": 2}));
    assert_eq!(bank.row("Pinecone Bakery 17")["entry"], before);

    let after = bank.post("2026-03-04", "119.00", "Checking", "Office");
    assert_eq!(bank.row("Paper Supply")["matching_entry"], after);
    assert_has(
        &bank.categorize("Paper Supply", json!({"account": "Office"})),
        json!({"matched": 1, "posted": 0}),
    );
    bank.refuses(
        "invalid_argument",
        "categorize_transactions",
        bank.item("Invoice 4411", json!({"entry": after})),
    );

    bank.categorize("Paper Supply", json!({"uncategorize": true}));
    assert_eq!(bank.balance("Checking", "03-31"), "-130.90");
    assert_has(&bank.categorize("Paper Supply", json!({"entry": after})), json!({"matched": 1}));
}

#[test]
fn an_entry_is_linked_once_and_two_rows_may_make_up_its_line() {
    let bank = Bank::new();
    bank.import("Checking", "03-02,Wire,-100.00; 03-02,Wire fee,-2.50; 03-03,Again,-102.50");
    let entry = bank.post("2026-03-02", "102.50", "Checking", "Office");
    let item = |row| json!({"transaction": bank.row(row)["id"], "entry": entry});
    bank.refuses("invalid_argument", "categorize_transactions", json!({"items": [item("Wire")]}));
    bank.apply("categorize_transactions", json!({"items": [item("Wire"), item("Wire fee")]}));
    bank.refuses("invalid_argument", "categorize_transactions", json!({"items": [item("Again")]}));
}

#[test]
fn suggests_what_similar_payees_got() {
    let bank = imported();
    bank.categorize("Pinecone Bakery 17", json!({"account": "Office"}));
    bank.categorize("Pinecone Bakery 17", json!({"account": "Food"}));
    bank.import(
        "Card",
        "04-02,CARD PAYMENT PINECONE BAKERY 2291,-3.10; 04-03,CARD PAYMENT GARAGE,-60.00",
    );
    assert_eq!(bank.row("CARD PAYMENT PINECONE BAKERY 2291")["suggestion"], "Expenses:Food");
    assert!(bank.row("CARD PAYMENT GARAGE")["suggestion"].is_null());
}

#[test]
fn one_bad_item_fails_the_whole_call_and_is_named() {
    let bank = imported();
    let id = |row| bank.row(row)["id"].take();
    let good = json!({"transaction": id("Paper Supply"), "account": "Office"});
    for (code, bad) in [
        ("invalid_argument", good.clone()),
        ("invalid_argument", json!({"transaction": id("Invoice 4411"), "account": "Checking"})),
        (
            "invalid_argument",
            json!({"transaction": id("Invoice 4411"), "account": "Sales", "ignore": true}),
        ),
        ("invalid_argument", json!({"transaction": id("Invoice 4411")})),
        ("not_found", json!({"transaction": id("Invoice 4411"), "account": "Sails"})),
    ] {
        assert!(
            bank.refuses(code, "categorize_transactions", json!({"items": [good, bad]}))
                .starts_with("item 2")
        );
    }
    bank.refuses("invalid_argument", "categorize_transactions", json!({"account": "Food"}));
    assert_eq!(bank.search(json!({"status": "uncategorized"}))["total"], 3);
}

#[test]
fn sums_name_only_the_currencies_of_the_rows_found() {
    let bank = Bank::new();
    bank.apply(
        "save_account",
        json!({"name": "Assets:Abroad", "type": "asset", "currency": "USD"}),
    );
    bank.import("Checking", "03-01,Bakery,-4.20");
    bank.import("Abroad", "03-02,Diner,-9.00");
    bank.apply("categorize_transactions", json!({"to": "2026-03-31", "account": "Food"}));
    let freed = bank.search(json!({"account": "Abroad"}))["transactions"][0]["entry"].take();
    bank.apply("reverse_entry", json!({"entry": freed}));
    assert_eq!(bank.search(json!({"status": "categorized"}))["sums"], json!({"EUR": "-4.20"}));
}

#[test]
fn a_balance_says_that_uncategorized_rows_are_not_in_it() {
    let bank = Bank::new();
    bank.import("Checking", "03-02,Inn,-50.00");
    let left_out =
        || bank.call("list_accounts", json!({"text": "Checking"}))["not_included"].take();
    assert_has(&left_out(), json!([{"count": 1, "sums": {"EUR": "-50.00"}}]));
    bank.categorize("Inn", json!({"account": "Food"}));
    assert!(left_out().is_null());
}
