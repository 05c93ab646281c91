use balance_tests::assert_has;
use serde_json::json;

use super::Bank;

const MARCH: &str = "03-02,Rent,-500.00,8500.00; 03-20,Customer,1500.00,10000.00";

fn post_items_in_transit(bank: &Bank) -> [i64; 3] {
    [
        bank.post("2026-03-25", "1000.00", "Checking", "Office"),
        bank.post("2026-03-28", "250.00", "Checking", "Office"),
        bank.post("2026-03-31", "800.00", "Sales", "Checking"),
    ]
}

fn book_all(bank: &Bank) {
    bank.apply("categorize_transactions", json!({"bank_account": "Checking", "account": "Sales"}));
}

#[test]
fn outstanding_items_carry_forward_and_clear_after_a_lock() {
    let bank = Bank::new();
    bank.open("9000.00", "03-01");
    bank.import("Checking", MARCH);
    book_all(&bank);
    post_items_in_transit(&bank);
    let march = json!({"book_balance": "9550.00", "difference": "0.00", "reconciled": true,
        "outstanding": [{"amount": "-1000.00"}, {"amount": "-250.00"}, {"amount": "800.00"}]});
    assert_has(&bank.reconcile("03-31", "10000.00"), march.clone());
    bank.lock("03-31");

    let april = bank.import(
        "Checking",
        "04-01,Counter credit,800.00,10800.00; 04-24,Cheque 101,-1000.00,9800.00",
    );
    assert_has(&april, json!({"matched": 2, "posted": 0}));
    assert_has(
        &bank.reconcile("04-30", "9800.00"),
        json!({"difference": "0.00", "outstanding": [{"amount": "-250.00"}]}),
    );
    bank.categorize("Rent", json!({"account": "Office"}));
    assert_has(&bank.reconcile("03-31", "10000.00"), march);
    assert_has(&bank.call("list_statements", json!({})), json!({"reconciliation_count": 3}));
}

#[test]
fn works_from_a_paper_statement() {
    let bank = Bank::new();
    bank.open("10000.00", "03-01");
    let [cheque, ..] = post_items_in_transit(&bank);
    assert_has(
        &bank.reconcile("03-31", "10000.00"),
        json!({"reconciled": true, "outstanding_sum": "-450.00"}),
    );
    let april = json!({"account": "Checking", "date": "2026-04-30", "closing_balance": "10550.00", "outstanding": [cheque]});
    assert_has(
        &bank.apply("reconcile_account", april),
        json!({"reconciled": true, "cleared_without_bank_row": 2}),
    );
    assert_has(
        &bank.reconcile("05-31", "10550.00"),
        json!({"reconciled": true, "outstanding": [{"entry": cheque}]}),
    );
    assert_has(&bank.reconcile("06-30", "9550.00"), json!({"reconciled": true, "outstanding": []}));
    assert_has(
        &bank.reconcile("07-31", "9551.00"),
        json!({"reconciled": false, "difference": "1.00"}),
    );
}

#[test]
fn a_difference_is_explained_and_never_posted() {
    let bank = Bank::new();
    let causes = |day, balance, expected| {
        assert_has(
            &bank.reconcile(day, balance),
            json!({"reconciled": false, "explanation": expected}),
        )
    };
    bank.import("Checking", MARCH);
    causes(
        "03-31",
        "10000.00",
        json!([{"kind": "uncategorized", "amount": "1000.00"}, {"kind": "opening_balance", "amount": "9000.00"}]),
    );
    bank.open("9000.00", "03-01");
    bank.categorize("Rent", json!({"ignore": true}));
    book_all(&bank);
    causes("03-31", "10000.00", json!([{"kind": "ignored", "amount": "-500.00"}]));
    bank.categorize("Rent", json!({"account": "Office"}));
    causes("03-31", "10009.00", json!([{"kind": "closing_balance", "amount": "9.00"}]));
    bank.import("Checking", "05-02,Inn,-30.00,9900.00; 05-03,Ferry,-4.00,9896.00");
    book_all(&bank);
    causes("05-31", "9896.00", json!([{"kind": "missing_rows", "amount": "-70.00"}]));
    assert_eq!(bank.balance("Checking", "05-31"), "9966.00");
}

#[test]
fn a_card_reconciles_in_debt_owed() {
    let bank = Bank::new();
    bank.import("Card", "03-02,Inn,-40.00");
    bank.categorize("Inn", json!({"account": "Food"}));
    bank.post("2026-03-30", "5.00", "Card", "Food");
    let reconciled = bank.apply(
        "reconcile_account",
        json!({"account": "Card", "date": "2026-03-31", "closing_balance": "40.00"}),
    );
    assert_has(
        &reconciled,
        json!({"book_balance": "45.00", "difference": "0.00", "outstanding": [{"amount": "5.00"}]}),
    );
}

#[test]
fn an_outstanding_item_that_repeats_a_booked_row_is_marked() {
    let bank = Bank::new();
    bank.import("Checking", "06-01,VENDOR,-300.00");
    bank.categorize("VENDOR", json!({"account": "Office"}));
    bank.spend("06-01", "300.00", "Vendor", "Office");
    bank.spend("06-29", "300.00", "Plumber", "Office");
    let june = json!({"account": "Checking", "date": "2026-06-30", "closing_balance": "-300.00"});
    bank.assert_says("reconcile_account", june, "1 outstanding item may be recorded TWICE");
    assert_has(
        &bank.reconcile("06-30", "-300.00"),
        json!({"outstanding": [{"possible_duplicate_of": bank.row("VENDOR")["entry"]}, {"possible_duplicate_of": null}]}),
    );
}

#[test]
fn without_a_statement_the_oldest_entries_clear_if_one_cut_off_fits() {
    let bank = Bank::new();
    bank.open("9000.00", "03-01");
    bank.post("2026-03-05", "1000.00", "Sales", "Checking");
    post_items_in_transit(&bank);
    let march = json!({"account": "Checking", "date": "2026-03-31", "closing_balance": "10000.00"});
    bank.assert_says("reconcile_account", march, "through 2026-03-05 are taken as cleared");
    assert_has(
        &bank.reconcile("03-31", "10000.00"),
        json!({"reconciled": true, "outstanding_sum": "-450.00", "cleared_without_bank_row": 1}),
    );
    bank.post("2026-03-26", "1000.00", "Sales", "Checking");
    assert_has(&bank.reconcile("03-31", "10000.00"), json!({"reconciled": false}));
}

#[test]
fn without_a_statement_a_difference_is_the_smaller_of_all_cleared_and_all_outstanding() {
    let bank = Bank::new();
    bank.open("1000.00", "01-01");
    for (date, amount) in [("2026-01-05", "300.00"), ("2026-02-05", "40.00")] {
        bank.post(date, amount, "Checking", "Food");
    }
    for (at_bank, difference) in [("625.00", "-35.00"), ("990.00", "-10.00")] {
        let arguments =
            json!({"account": "Checking", "date": "2026-03-31", "closing_balance": at_bank});
        assert_has(
            &bank.call("reconcile_account", arguments)["effect"],
            json!({"reconciled": false, "difference": difference}),
        );
    }
}

#[test]
fn an_opening_balance_corrected_after_a_lock_counts_once_in_an_explanation() {
    let bank = Bank::new();
    bank.open("1000.00", "01-01");
    bank.lock("02-28");
    bank.apply("save_account", json!({"account": "Checking", "opening_balance": "1100.00"}));
    bank.import("Checking", "03-01,Customer,100.00,1300.00; 03-20,Customer,50.00,1350.00");
    book_all(&bank);
    assert_has(
        &bank.reconcile("03-31", "1350.00"),
        json!({"difference": "100.00", "explanation": [{"kind": "opening_balance", "amount": "100.00"}]}),
    );
}
