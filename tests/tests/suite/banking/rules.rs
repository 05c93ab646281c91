use balance_tests::assert_has;
use serde_json::json;

use super::Bank;

#[test]
fn the_first_rule_that_fits_posts_within_the_import_after_matching() {
    let bank = Bank::new();
    bank.spend("03-01", "7.00", "Market", "Office");
    for rule in [
        json!({"contains": "market", "account": "Food"}),
        json!({"pattern": "^market\\s+\\d+", "min_amount": "100", "account": "Office", "tax_rate": 19, "position": 1}),
        json!({"contains": "market", "bank_account": "Savings", "account": "Sales", "position": 1}),
        json!({"contains": "phone", "splits": [
            {"account": "Food", "amount": "10.00"}, {"account": "Office", "percent": 50}, {"account": "Savings"}]}),
    ] {
        bank.apply("save_rule", rule);
    }
    let rows = "03-01,MARKET,-7.00; 03-02,MARKET 1,-20.00; 03-03,Market 2,-119.00; 03-04,Phone,-30.01; 03-05,Phone fee,-2.00";
    assert_has(
        &bank.import("Checking", rows),
        json!({"matched": 1, "posted": 3, "uncategorized": 1}),
    );
    let balances =
        ["Food", "Office", "Input Tax", "Savings"].map(|account| bank.balance(account, "03-31"));
    assert_eq!(balances, ["30.00", "117.01", "19.00", "10.00"]);
}

#[test]
fn a_new_rule_shows_its_rows_and_posts_them_on_request() {
    let bank = Bank::new();
    bank.import("Checking", "03-01,Ferry,-4.20; 03-02,Ferry,-4.20; 03-03,Inn,-9.00");
    let saved = bank.apply("save_rule", json!({"contains": "FERRY", "account": "Food"}));
    assert_has(&saved, json!({"matches": 2, "rule": {"position": 1, "account": "Expenses:Food"}}));
    let second = bank.apply("save_rule", json!({"direction": "out", "account": "Food"}));
    assert_has(&second, json!({"matches": 1, "taken_by_earlier_rules": 2}));
    assert_eq!(bank.row("Inn")["suggestion"], "Expenses:Food");

    bank.apply("save_rule", json!({"rule": saved["rule"]["id"], "account": "Office"}));
    bank.apply("remove_rule", json!({"rule": second["rule"]["id"]}));
    assert_has(
        &bank.call("list_rules", json!({})),
        json!({"total": 1, "rules": [{"contains": "FERRY", "account": "Expenses:Office"}]}),
    );
    assert_eq!(bank.balance("Office", "03-31"), "0.00");
    assert_has(
        &bank.apply("categorize_transactions", json!({"apply_rules": true})),
        json!({"count": 2}),
    );
    assert_eq!(bank.balance("Office", "03-31"), "8.40");
}

#[test]
fn a_rule_whose_account_is_archived_rests() {
    let bank = Bank::new();
    bank.apply("save_rule", json!({"contains": "ferry", "account": "Food"}));
    assert_eq!(bank.apply("remove_account", json!({"account": "Food"}))["action"], "archived");
    assert_has(
        &bank.import("Checking", "03-01,Ferry,-4.20"),
        json!({"posted": 0, "uncategorized": 1}),
    );
    assert_has(&bank.call("list_rules", json!({})), json!({"rules": [{"paused": true}]}));
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    let bank = Bank::new();
    for (code, rule) in [
        ("invalid_argument", json!({"account": "Food"})),
        ("invalid_argument", json!({"contains": "a"})),
        ("invalid_argument", json!({"pattern": "(", "account": "Food"})),
        ("too_large", json!({"pattern": "(a{999}){999}", "account": "Food"})),
        ("invalid_argument", json!({"min_amount": 5, "max_amount": 1, "account": "Food"})),
        ("invalid_argument", json!({"contains": "a", "account": "Card", "tax_rate": 19})),
        (
            "invalid_argument",
            json!({"contains": "a", "splits": [{"account": "Food"}, {"account": "Office"}]}),
        ),
        ("not_found", json!({"rule": 0, "contains": "a"})),
    ] {
        bank.refuses(code, "save_rule", rule);
    }
}
