use balance_tests::assert_has;
use serde_json::json;

use super::Bank;

const MARCH: &str = "03-02,Rent,-500.00,500.00; 03-20,Wages,900.00,1400.00";

fn book_all(bank: &Bank) {
    bank.apply("categorize_transactions", json!({"bank_account": "Checking", "account": "Food"}));
}

#[test]
fn the_first_import_suggests_an_opening_balance_and_sets_it_on_request() {
    let bank = Bank::new();
    let suggested =
        json!({"action": "suggested", "opening_balance": "1000.00", "opening_date": "2026-03-02"});
    assert_has(&bank.import("Checking", MARCH), json!({"opening": suggested}));
    assert_eq!(bank.balance("Checking", "03-31"), "0.00");
    let set = bank.import_with("Checking", MARCH, json!({"opening": "set"}));
    assert_has(
        &bank.import_with("Checking", MARCH, json!({"opening": "set"})),
        json!({"opening": null}),
    );
    book_all(&bank);
    assert_eq!(bank.balance("Checking", "03-31"), "1400.00");
    bank.undo(&set);
    assert_eq!(bank.balance("Checking", "03-31"), "400.00");
}

#[test]
fn older_rows_move_the_opening_balance_back_even_across_a_gap() {
    let bank = Bank::new();
    bank.open("1400.00", "04-01");
    let january = bank.import("Checking", "01-05,Inn,-40.00");
    assert_has(
        &january,
        json!({"opening": {"action": "moved", "opening_balance": "1440.00", "opening_date": "2026-01-05"}}),
    );
    let march = bank.import("Checking", MARCH);
    book_all(&bank);
    assert_eq!(
        ["01-05", "03-02", "04-01"].map(|day| bank.balance("Checking", day)),
        ["1000.00", "500.00", "1400.00"]
    );
    bank.undo(&january);
    assert_eq!(["03-02", "04-01"].map(|day| bank.balance("Checking", day)), ["500.00", "1400.00"]);
    bank.undo(&march);
    assert_eq!(["03-31", "04-01"].map(|day| bank.balance("Checking", day)), ["0.00", "1400.00"]);
}

#[test]
fn an_opening_balance_with_the_files_figure_only_changes_its_date() {
    let bank = Bank::new();
    bank.apply("save_account", json!({"account": "Checking", "opening_balance": "1000.00"}));
    assert_has(
        &bank.import("Checking", MARCH),
        json!({"opening": {"opening_balance": "1000.00", "opening_date": "2026-03-02"}}),
    );
}

#[test]
fn rows_inside_an_opening_balance_that_stays_are_never_booked() {
    for locked in [false, true] {
        let bank = Bank::new();
        bank.open("500.00", "03-10");
        locked.then(|| bank.lock("03-10"));
        let arguments = if locked { json!({}) } else { json!({"opening": "keep"}) };
        assert_has(
            &bank.import_with("Checking", MARCH, arguments),
            json!({"ignored": 1, "opening": {"action": "kept"}}),
        );
        bank.refuses(
            "invalid_argument",
            "categorize_transactions",
            bank.item("Rent", json!({"account": "Food"})),
        );
        book_all(&bank);
        assert_has(&bank.reconcile("03-31", "1400.00"), json!({"reconciled": true}));
    }
}

#[test]
fn an_opening_balance_cannot_be_given_after_imported_rows() {
    let bank = Bank::new();
    bank.import("Checking", MARCH);
    let late =
        json!({"account": "Checking", "opening_balance": "1400.00", "opening_date": "2026-03-31"});
    assert!(bank.refuses("invalid_argument", "save_account", late).contains("2026-03-02"));
}

#[test]
fn an_entry_that_stands_for_the_opening_balance_is_not_doubled() {
    for (amount, source) in [("1000.00", "Owner"), ("990.00", "Owner"), ("1000.00", "Sales")] {
        let bank = Bank::new();
        bank.apply("save_account", json!({"name": "Equity:Owner", "type": "equity"}));
        bank.post("2026-03-02", amount, source, "Checking");
        let set = json!({"account": "Checking", "content": super::csv(MARCH), "opening": "set"});
        assert!(bank.refuses("invalid_argument", "import_statement", set).contains("stand for it"));
        assert_has(&bank.import("Checking", MARCH), json!({"opening": null}));
    }
}

#[test]
fn an_opening_balance_that_contradicts_the_first_statement_is_in_the_summary() {
    for (given, day) in [("990.00", "03-01"), ("990.00", "03-02"), ("490.00", "03-10")] {
        let bank = Bank::new();
        bank.open(given, day);
        bank.assert_import_says(MARCH, "DIFFERS from the file by 10.00");
    }
    let bank = Bank::new();
    bank.open("1000.00", "03-01");
    assert_has(&bank.import("Checking", MARCH), json!({"opening": null}));
    let april = bank.import("Checking", "04-02,Inn,-40.00,1360.00; 04-03,Ferry,-4.00,1356.00");
    assert_has(&april, json!({"opening": null}));
}

#[test]
fn an_opening_balance_corrected_after_a_lock_is_still_for_its_own_day() {
    let bank = Bank::new();
    bank.open("1000.00", "01-01");
    bank.post("2026-02-05", "300.00", "Checking", "Food");
    for (through, balance) in [("02-28", "1050.00"), ("03-31", "1100.00")] {
        bank.lock(through);
        let arguments = json!({"account": "Checking", "opening_balance": balance});
        let summary = bank.call("save_account", arguments.clone())["summary"].to_string();
        assert!(summary.contains("locked opening balance of 2026-01-01"), "{summary}");
        bank.apply("save_account", arguments);
    }
    let contradicting =
        bank.import("Checking", "04-01,Shop,-100.00,900.00; 04-02,Inn,-1.00,899.00");
    assert_has(&contradicting, json!({"opening": {"action": "differs"}}));
    bank.undo(&contradicting);
    let imported = bank.import("Checking", "02-20,Missed,-50.00,750.00; 04-15,Shop,-100.00,650.00");
    assert_has(&imported, json!({"opening": null}));
    book_all(&bank);
    assert_eq!(bank.balance("Checking", "04-30"), "650.00");
}

#[test]
fn an_entry_and_an_opening_balance_that_contains_it_do_not_meet_unnoticed() {
    let bank = Bank::new();
    bank.post("2026-02-05", "300.00", "Checking", "Food");
    let late = json!({"account": "Checking", "opening_balance": "2000.00"});
    let refusal = bank.refuses("invalid_argument", "save_account", late);
    assert!(refusal.contains("-300.00 EUR"), "{refusal}");
    bank.open("2300.00", "02-05");
    for (date, warns) in [("2026-02-04", true), ("2026-02-05", false)] {
        let expense = json!({"kind": "expense", "date": date, "amount": "1", "account": "Checking", "category": "Food"});
        let summary = bank.call("record_transaction", expense)["summary"].to_string();
        assert_eq!(summary.contains("counts TWICE"), warns, "{summary}");
    }
    let later = bank.post("2026-03-01", "5.00", "Checking", "Food");
    let moved = bank.call("correct_entry", json!({"entry": later, "date": "2026-01-20"}));
    assert!(moved["summary"].to_string().contains("counts TWICE"), "{moved}");

    bank.lock("02-28");
    let after_lock =
        json!({"account": "Checking", "opening_balance": "2000.00", "opening_date": "2026-03-01"});
    let summary = bank.call("save_account", after_lock)["summary"].to_string();
    assert!(summary.contains("Locked entries of -300.00 EUR come on top"), "{summary}");
}

#[test]
fn an_opening_balance_given_for_the_first_open_day_contains_the_locked_rows() {
    let bank = Bank::new();
    bank.open("1000.00", "01-01");
    bank.lock("01-31");
    bank.open("900.00", "02-01");
    bank.import("Checking", "01-10,Inn,-100.00,900.00; 02-10,Shop,-50.00,850.00");
    book_all(&bank);
    assert_eq!(bank.balance("Checking", "02-28"), "850.00");
}
