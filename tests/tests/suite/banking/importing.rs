use balance_tests::assert_has;
use serde_json::json;

use super::{Bank, csv};

const MARCH: &str = "03-02,Ferry,-4.20,95.80; 03-02,Ferry,-4.20,91.60; 03-20,Wages,900.00,991.60";

#[test]
fn a_preview_stores_nothing_and_a_second_import_adds_nothing() {
    let bank = Bank::new();
    let preview =
        bank.call("import_statement", json!({"account": "Checking", "content": csv(MARCH)}));
    let figures = json!({"rows": 3, "sum": "891.60", "first_date": "2026-03-02", "last_date": "2026-03-20",
        "new": 3, "duplicates": 0, "pending": 0, "closing_balance": "991.60", "balance_check": "passed"});
    assert_has(&preview["effect"], figures.clone());
    assert_eq!(bank.search(json!({}))["total"], 0);
    assert_has(&bank.import("Checking", MARCH), figures);
    assert_has(
        &bank.import("Checking", MARCH),
        json!({"rows": 3, "new": 0, "duplicates": 3, "import": null}),
    );
    assert_has(&bank.search(json!({})), json!({"total": 3, "sums": {"EUR": "891.60"}}));
    assert_has(
        &bank.call("list_statements", json!({"account": "Checking"})),
        json!({"total": 1, "imports": [{"from": "2026-03-02", "to": "2026-03-20", "added": 3, "undone": false}]}),
    );
}

#[test]
fn a_preview_goes_stale_when_its_rows_arrive_first() {
    let bank = Bank::new();
    let preview =
        bank.call("import_statement", json!({"account": "Checking", "content": csv(MARCH)}));
    bank.import("Checking", MARCH);
    bank.refuses("stale_preview", "confirm", json!({"proposal": preview["proposal"]}));
}

#[test]
fn overlapping_downloads_add_exactly_the_new_rows() {
    let bank = Bank::new();
    bank.import("Checking", "03-01,Rent,-500.00; 03-02,Ferry,-4.20");
    let second = bank.import("Checking", "03-02,Ferry,-4.20; 03-02,Ferry,-4.20; 03-03,Ferry,-4.20");
    assert_has(&second, json!({"new": 2, "duplicates": 1}));
}

#[test]
fn balances_show_that_a_file_continues_the_last_within_one_day() {
    let bank = Bank::new();
    bank.import("Checking", "03-01,Rent,-500.00,100.00; 03-02,Ferry,-4.20,95.80");
    let rest = "03-02,Ferry,-4.20,91.60; 03-03,Inn,-9.00,82.60";
    assert_has(&bank.import("Checking", rest), json!({"new": 2}));
    assert_has(&bank.import("Checking", rest), json!({"new": 0}));
}

#[test]
fn the_same_month_in_a_second_format_is_flagged_and_not_doubled() {
    let bank = Bank::new();
    bank.import("Checking", MARCH);
    let qif = "!Type:Bank\nD03/02/2026\nT-4.20\nPPOS 1\n^\nD03/03/2026\nT-4.20\nPPOS 2\n^\nD03/21/2026\nT900.00\nPCREDIT\n^\n";
    let file = json!({"account": "Checking", "content": qif});
    let preview = bank.call("import_statement", file);
    assert_has(
        &preview["effect"],
        json!({"new": 0, "likely_duplicates": [{"row": 1}, {"row": 2}, {"row": 3}]}),
    );
    assert!(preview["summary"].as_str().unwrap().contains("likely duplicates"));
    let kept = bank.apply(
        "import_statement",
        json!({"account": "Checking", "content": qif, "keep_rows": [2]}),
    );
    assert_has(&kept, json!({"new": 1, "duplicates": 2}));
}

#[test]
fn figures_that_cannot_be_checked_or_do_not_add_up_are_marked() {
    let bank = Bank::new();
    let check = |rows, from_file| {
        let file = json!({"account": "Checking", "content": csv(rows), "from_file": from_file});
        bank.call("import_statement", file)["effect"]["balance_check"].take()
    };
    assert_eq!(check("03-02,Ferry,-4.20", false), "unverified");
    assert_eq!(check("03-02,Ferry,-4.20", true), "no_balances");
    assert_eq!(
        check(
            "03-02,A,-1.00,9.00; 03-03,B,-1.00,8.00; 03-04,C,-1.00,7.00; 03-05,D,-1.00,2.00",
            true
        ),
        "mismatch"
    );
    let tools = bank.tools();
    let schema =
        &tools.iter().find(|tool| tool["name"] == "import_statement").unwrap()["inputSchema"];
    assert!(
        schema["properties"]["from_file"].is_null() && schema["properties"]["content"].is_object()
    );
}

#[test]
fn a_bad_file_is_refused_whole_with_its_cause() {
    let bank = Bank::new();
    for (code, cause, content) in [
        (
            "unreadable_file",
            "Line 3",
            csv("03-01,A,-1.00; 03-02,B,one; 03-03,C,-3.00; 03-04,D,-3.00"),
        ),
        ("unreadable_file", "PDF", "%PDF-1.7".to_owned()),
        (
            "invalid_argument",
            "USD",
            "Date,Description,Amount,Currency\n2026-03-01,A,-1.00,USD\n".to_owned(),
        ),
    ] {
        let refusal = bank.refuses(
            code,
            "import_statement",
            json!({"account": "Checking", "content": content}),
        );
        assert!(refusal.contains(cause), "{refusal}");
    }
    bank.refuses("invalid_argument", "import_statement", json!({"account": "Checking"}));
    bank.refuses(
        "invalid_argument",
        "import_statement",
        json!({"account": "Food", "content": csv(MARCH)}),
    );
    assert_eq!(bank.search(json!({}))["total"], 0);
}

#[test]
fn a_cards_closing_balance_is_the_debt() {
    let bank = Bank::new();
    let imported = bank.import("Card", "03-02,Inn,-40.00,-40.00; 03-03,Ferry,-4.20,-44.20");
    assert_has(&imported, json!({"sum": "-44.20", "closing_balance": "44.20"}));
}

#[test]
fn a_row_in_a_locked_period_is_booked_on_the_first_open_day() {
    let bank = Bank::new();
    bank.lock("02-28");
    assert_has(
        &bank.import("Checking", "02-20,Late,-5.00"),
        json!({"new": 1, "in_locked_period": 1}),
    );
    bank.refuses("open_work", "lock_period", json!({"through": "2026-03-31"}));
    let booked = bank.categorize("Late", json!({"account": "Food"}));
    assert_has(
        &booked,
        json!({"entries": [{"date": "2026-03-01", "memo": "Bank date 2026-02-20."}]}),
    );
    assert_has(&bank.row("Late"), json!({"date": "2026-02-20", "status": "categorized"}));
    assert_has(
        &bank.reconcile("02-28", "-5.00"),
        json!({"difference": "0.00", "outstanding": [{"amount": "5.00"}]}),
    );
}

#[test]
fn undoing_repairs_a_wrong_account_and_spares_entries_that_were_there() {
    let bank = Bank::new();
    bank.post("2026-03-19", "900.00", "Sales", "Savings");
    let imported = bank.import("Savings", MARCH);
    bank.apply("categorize_transactions", json!({"text": "ferry", "account": "Food"}));
    assert_has(&bank.undo(&imported), json!({"voided": 3, "reversed": 2}));
    assert_eq!(bank.search(json!({}))["total"], 0);
    assert_eq!(
        [bank.balance("Savings", "03-31"), bank.balance("Food", "03-31")],
        ["900.00", "0.00"]
    );
    bank.refuses("already_reversed", "undo_import", json!({"import": imported["import"]["id"]}));
    assert_has(&bank.import("Savings", MARCH), json!({"new": 3, "matched": 1}));
    bank.assert_verifies();
}

#[test]
fn undoing_keeps_rows_that_another_import_has_too() {
    let bank = Bank::new();
    let first = bank.import("Checking", "03-01,Rent,-500.00; 03-02,Ferry,-4.20");
    let second = bank.import("Checking", "03-02,Ferry,-4.20; 03-03,Inn,-9.00");
    assert_has(&bank.undo(&first), json!({"voided": 1, "kept": 1}));
    assert_has(&bank.undo(&second), json!({"voided": 2}));
    assert_eq!(bank.search(json!({}))["total"], 0);
}

#[test]
fn an_upload_is_imported_by_its_id() {
    let bank = Bank::new();
    bank.manage("upload_statement", json!({"filename": "march.csv", "content": csv(MARCH)}))
        .unwrap();
    let document = bank.call("list_statements", json!({}))["uploads"][0]["document"].take();
    let imported =
        bank.apply("import_statement", json!({"account": "Checking", "document": document}));
    assert_has(&imported, json!({"new": 3, "filename": "march.csv"}));
    assert_has(&bank.call("list_statements", json!({})), json!({"uploads": []}));
}

#[test]
fn an_account_with_bank_rows_keeps_its_currency_and_is_not_deleted() {
    let bank = Bank::new();
    bank.import("Checking", MARCH);
    bank.refuses("in_use", "save_account", json!({"account": "Checking", "currency": "USD"}));
    assert_eq!(bank.apply("remove_account", json!({"account": "Checking"}))["action"], "archived");
}

#[test]
fn bank_records_cannot_be_changed_and_stay_within_their_book() {
    let (bank, other) = (Bank::new(), Bank::new());
    let imported = bank.import("Checking", MARCH);
    for table in [
        "bank_transaction",
        "bank_event",
        "bank_import",
        "bank_undo",
        "bank_opening",
        "reconciliation",
    ] {
        for statement in [
            "UPDATE balance.% SET book_id = 0",
            "DELETE FROM balance.%",
            "TRUNCATE balance.% CASCADE",
        ] {
            let statement = format!(
                "SET session_replication_role = replica; {}",
                statement.replace('%', table)
            );
            bank.server.admin().refuses("23B06", &statement);
        }
    }
    let count = "SELECT count(*) FROM balance.bank_transactions WHERE status = 'uncategorized'";
    assert_eq!([bank.application().value(count), other.application().value(count)], ["3", "0"]);
    other.refuses(
        "not_found",
        "categorize_transactions",
        bank.item("Wages", json!({"account": "Sales"})),
    );
    other.refuses("not_found", "undo_import", json!({"import": imported["import"]["id"]}));
}

#[test]
fn a_large_import_has_a_small_preview() {
    let bank = Bank::new();
    bank.apply("save_rule", json!({"contains": "shop", "account": "Food"}));
    let rows: Vec<_> =
        (1..=3_000).map(|row| format!("03-{:02},Shop {row},-{row}.00", 1 + row / 120)).collect();
    let preview = bank
        .call("import_statement", json!({"account": "Checking", "content": csv(&rows.join("; "))}));
    assert_has(
        &preview["effect"],
        json!({"new": 3_000, "posted": 3_000, "by_account": [{"amount": "4501500.00"}]}),
    );
    assert!(preview.to_string().len() < 20_000);
}

#[test]
fn verifying_finds_a_tally_that_was_changed() {
    let bank = Bank::new();
    bank.import("Checking", MARCH);
    bank.server.admin().run(&format!("DELETE FROM balance.bank_tally WHERE book_id = {}", bank.id));
    assert_has(&bank.call("verify_book", json!({})), json!({"ok": false, "problem_count": 1}));
}

#[test]
fn a_row_that_outlives_its_import_is_not_taken_for_another_format() {
    let bank = Bank::new();
    let first = bank.import("Checking", "03-07,Bakery,-4.20");
    bank.import("Checking", "03-01,Kiosk,-1.00; 03-07,Bakery,-4.20; 03-20,Wages,900.00");
    assert_has(&bank.undo(&first), json!({"kept": 1}));
    let later = bank.import("Checking", "03-05,Ferry,-9.00; 03-10,Bakery,-4.20; 03-12,Kiosk,-2.00");
    assert_has(&later, json!({"new": 3, "duplicates": 0}));
}
