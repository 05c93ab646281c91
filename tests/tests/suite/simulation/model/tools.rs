//! The modelled tools that work on one book.

use serde_json::Value;

use super::access::Right;
use super::book::Book;
use super::values::Outcome;

macro_rules! tools {
    ($list:ident: $handler:ty = $($name:ident),*) => {
        pub const $list: &[(&str, $handler)] = &[$((stringify!($name), Book::$name)),*];
    };
}

type Writer = fn(&mut Book, &Value) -> Outcome;
type Reader = fn(&Book, &Value) -> Outcome;

tools!(WRITERS: Writer =
    save_account, remove_account, record_transaction, post_entry, correct_entry, reverse_entry,
    lock_period, import_statement, undo_import, categorize_transactions, save_rule, remove_rule,
    set_prices, set_budget, add_shared_expense, record_settlement, remove_shared
);

tools!(READERS: Reader =
    list_accounts, search_entries, search_bank_transactions, list_statements, list_rules,
    trial_balance, balance_sheet, income_statement, cash_flow, net_worth, tax_summary,
    spending_by_category, monthly_overview, budget_status, shared_balances, verify_book
);

pub fn writer(tool: &str) -> Option<Writer> {
    WRITERS.iter().find(|(name, _)| *name == tool).map(|(_, writer)| *writer)
}

pub fn reader(tool: &str) -> Option<Reader> {
    READERS.iter().find(|(name, _)| *name == tool).map(|(_, reader)| *reader)
}

/// Of a tool that writes, or a SQL function that does.
pub fn right_for(name: &str) -> Right {
    if name == "lock_period" { Right::Lock } else { Right::Write }
}
