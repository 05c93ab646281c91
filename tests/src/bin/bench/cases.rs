//! What is timed: every tool as it is usually called, the common filters, and every page.

use balance_tests::Book;
use serde_json::{Value, json};

use crate::household::{BANK, trade};
use crate::importing::payee;

pub struct Case {
    pub tool: &'static str,
    pub name: String,
    pub arguments: Value,
    /// Its job is to read every row in a range, so it may grow with that range.
    pub reads_range: bool,
}

fn case(tool: &'static str, variant: &str, arguments: Value) -> Case {
    let name = format!("`{tool}`{}{variant}", if variant.is_empty() { "" } else { ", " });
    Case { tool, name, arguments, reads_range: false }
}

fn range(tool: &'static str, variant: &str, arguments: Value) -> Case {
    Case { reads_range: true, ..case(tool, variant, arguments) }
}

/// These work on any book with the household chart. Days that default to today are given, since
/// the history ends in 2026.
pub fn reads() -> Vec<Case> {
    let (none, day, month) =
        (json!({}), json!({"as_of": "2026-09-17"}), json!({"month": "2026-11"}));
    let year = json!({"from": "2025-09-18", "to": "2026-09-17"});
    let by_month = json!({"from": "2017-01-01", "to": "2026-12-31", "by": "month"});
    vec![
        case("list_books", "", none.clone()),
        case("list_accounts", "", none.clone()),
        case("search_entries", "", none.clone()),
        case("search_entries", "a register", json!({"account": "Checking"})),
        range(
            "search_entries",
            "a category's year",
            json!({"account": "Food", "from": "2026-01-01"}),
        ),
        case("search_entries", "a text that none has", json!({"text": "quiz"})),
        range("search_entries", "a kind", json!({"kind": "income"})),
        range("search_entries", "an amount", json!({"min_amount": "790"})),
        case("list_statements", "", none.clone()),
        case("search_bank_transactions", "", none.clone()),
        case("search_bank_transactions", "uncategorized", json!({"status": "uncategorized"})),
        case("list_rules", "", none.clone()),
        case("trial_balance", "", day.clone()),
        case("balance_sheet", "", day.clone()),
        case("income_statement", "a year", year.clone()),
        case("income_statement", "ten years by month", by_month.clone()),
        case("cash_flow", "a year", year.clone()),
        case("tax_summary", "a year", year.clone()),
        case("spending_by_category", "a year", year),
        case("spending_by_category", "ten years by month", by_month),
        case("monthly_overview", "", month.clone()),
        case("budget_status", "", month),
        case("list_recurring", "", day.clone()),
        case("forecast", "", json!({"months": 12})),
        case("shared_balances", "", none.clone()),
        range("scan_anomalies", "", none.clone()),
        case("net_worth", "", day.clone()),
        case(
            "net_worth",
            "ten years by month",
            json!({"from": "2017-01-01", "as_of": "2026-12-31"}),
        ),
        case("list_holdings", "", day),
        case("upcoming_vesting", "", json!({"from": "2025-01-01"})),
        case("read_audit_log", "", none.clone()),
        case("read_audit_log", "failures", json!({"outcome": "error"})),
        range("verify_book", "", none),
    ]
}

/// Those reads, the ones that name what only the full household has, and a preview of every write.
pub fn of_household(book: &Book) -> Vec<Case> {
    let first = |tool, arguments, list: &str| book.call(tool, arguments)[list][0]["id"].take();
    let entry = first("search_entries", json!({"account": "Savings"}), "entries");
    let row = first("search_bank_transactions", json!({"status": "uncategorized"}), "transactions");
    let rule = first("list_rules", json!({}), "rules");
    let import = first("list_statements", json!({}), "imports");
    let record = first("shared_balances", json!({}), "records");
    let date = "2026-12-20";
    let lines = json!([{"account": "Food", "amount": 5}, {"account": "Cash", "amount": -5}]);
    let statement: String =
        (0..50).map(|row| format!("2026-12-31,{} LATE,-{row}.37\n", payee(row))).collect();
    let mut cases = reads();
    // With recurring items these are scans: a date is still due only if no entry of its weeks fits.
    for case in &mut cases {
        case.reads_range |= ["monthly_overview", "list_recurring", "forecast"].contains(&case.tool);
    }
    cases.extend([
        range("search_entries", "a payee", json!({"text": payee(9)})),
        case("search_entries", "a trip", json!({"group": "Trip 3"})),
        range("search_bank_transactions", "a payee", json!({"text": payee(9)})),
        case("shared_balances", "a trip", json!({"group": "Trip 3"})),
        case("save_account", "", json!({"name": "Expenses:Garden", "type": "expense"})),
        case("remove_account", "", json!({"account": "Income:Interest Earned"})),
        case("record_transaction", "", expense()),
        case("post_entry", "", json!({"date": date, "lines": lines})),
        case("correct_entry", "", json!({"entry": entry, "amount": "7"})),
        case("reverse_entry", "", json!({"entry": entry})),
        case(
            "import_statement",
            "50 rows",
            json!({"account": BANK, "content": format!("Date,Text,Amount\n{statement}")}),
        ),
        range("undo_import", "a year", json!({"import": import})),
        case(
            "categorize_transactions",
            "",
            json!({"items": [{"transaction": row, "account": "Food"}]}),
        ),
        range("save_rule", "", json!({"contains": payee(49), "account": "Food"})),
        case("remove_rule", "", json!({"rule": rule})),
        range(
            "reconcile_account",
            "",
            json!({"account": BANK, "date": date, "closing_balance": 0}),
        ),
        range("lock_period", "a year", json!({"through": "2017-12-31", "accept_open_work": true})),
        case("set_budget", "", json!({"category": "Food", "amount": "1"})),
        case("save_recurring", "", json!({"recurring": "Food week", "amount": "1"})),
        case("remove_recurring", "", json!({"recurring": "Food week"})),
        case(
            "add_shared_expense",
            "",
            json!({
                "date": date, "description": "Taxi", "amount": "30", "category": "Travel",
                "paid_by": "Ann", "participants": ["us", "Ann", "Ben"],
            }),
        ),
        case(
            "record_settlement",
            "",
            json!({"date": date, "from": "us", "to": "Ann", "amount": "3", "account": "Cash"}),
        ),
        case("remove_shared", "", json!({"record": record})),
        case(
            "set_prices",
            "",
            json!({"prices": [{"date": date, "commodity": "USD", "price": "1"}]}),
        ),
        case("record_trade", "", trade("sell", date, "ACME")),
        case("save_grant", "", json!({"name": "Hire", "shares": 960})),
        // These two get new arguments for each run.
        case("confirm", "", Value::Null),
        case("create_book", "", Value::Null),
    ]);
    cases
}

pub fn expense() -> Value {
    json!({"kind": "expense", "date": "2026-12-20", "amount": "5", "account": "Cash", "category": "Food"})
}

/// Each with whether it reads every row in a range. `PROPOSAL` stands for an open one.
pub const PAGES: &[(&str, bool)] = &[
    ("/", false),
    ("/approvals", false),
    ("/approvals/PROPOSAL", false),
    ("/transactions", false),
    ("/transactions/bank", false),
    ("/reports/balance-sheet", false),
    ("/reports/trial-balance", false),
    ("/reports/income-statement?from=2026-01-01&to=2026-12-31", false),
    ("/reports/cash-flow?from=2026-01-01&to=2026-12-31", false),
    ("/files", false),
    ("/settings", false),
    ("/audit", false),
    ("/passkeys", false),
];
