use balance_tests::assert_has;
use serde_json::json;

use super::Bank;

#[test]
fn what_a_reconciliation_found_outstanding_clears_with_the_first_import() {
    for (text, category) in [("CHECK 5", "Office"), ("CHECK 5", "Food"), ("ELM ESTATES", "Office")]
    {
        let bank = Bank::new();
        bank.open("10000.00", "03-01");
        bank.spend("03-28", "1250.00", "Landlord", category);
        bank.post("2026-03-31", "800.00", "Sales", "Checking");
        bank.reconcile("03-31", "10000.00");
        bank.lock("03-31");
        bank.rule("check", "Office");
        let april =
            bank.import("Checking", &format!("04-02,DEPOSIT,800.00; 04-20,{text},-1250.00"));
        assert_has(&april, json!({"matched": 2, "posted": 0}));
        assert_eq!(bank.balance("Checking", "04-30"), "9550.00");
    }
}

#[test]
fn categorizing_links_a_late_row_of_the_same_name_and_category_and_warns_of_another() {
    let bank = Bank::new();
    let entry = bank.spend("05-28", "300.00", "Acme Plumbing", "Office");
    bank.import("Checking", "06-20,ACME PLUMBING,-300.00");
    let elsewhere = bank.item("ACME PLUMBING", json!({"account": "Food"}));
    bank.assert_says("categorize_transactions", elsewhere, "1 posted row may COUNT TWICE");
    bank.categorize("ACME PLUMBING", json!({"account": "Office"}));
    assert_eq!(bank.row("ACME PLUMBING")["entry"], entry);
    assert_eq!(bank.balance("Checking", "06-30"), "-300.00");
}

#[test]
fn last_months_rent_does_not_take_this_months() {
    let bank = Bank::new();
    let may = bank.spend("05-01", "900.00", "Elm Estates", "Office");
    bank.rule("elm", "Office");
    assert_has(
        &bank.import("Checking", "06-01,ELM ESTATES,-900.00"),
        json!({"posted": 1, "possible_duplicates": [{"matching_entry": may}]}),
    );
}

#[test]
fn a_transfer_is_one_when_the_banks_are_up_to_a_week_apart() {
    for day in ["03-04", "03-02"] {
        let bank = Bank::new();
        bank.rule("from x1", "Checking");
        bank.rule("to x2", "Savings");
        bank.import("Savings", "03-09,from x1,100.00");
        bank.import("Checking", &format!("{day},to x2,-100.00"));
        let balances = ["Checking", "Savings"].map(|account| bank.balance(account, "03-31"));
        assert_eq!(balances, ["-100.00", "100.00"]);
    }
}

#[test]
fn the_amount_alone_links_only_within_days_and_never_against_a_rule() {
    for (day, has_rule, matched) in
        [("05-12", false, 1), ("05-12", true, 0), ("05-18", false, 0), ("05-18", true, 0)]
    {
        let bank = Bank::new();
        let entry = bank.spend("05-10", "50.00", "Luigi", "Food");
        let row = format!("{day},SHELL OIL,-50.00");
        if has_rule {
            bank.rule("shell", "Office");
            bank.assert_import_says(&row, "may COUNT TWICE");
        }
        let imported = bank.import("Checking", &row);
        assert_has(&imported, json!({"matched": matched, "posted": u8::from(has_rule)}));
        if matched == 0 && !has_rule {
            assert_eq!(bank.row("SHELL OIL")["matching_entry"], entry);
        }
    }
}
