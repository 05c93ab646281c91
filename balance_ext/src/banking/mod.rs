//! Bank statements: importing them, booking their rows, and reconciling.
//!
//! A row is evidence and is never changed. Events say what was done with it, and its status follows
//! from the latest one and from whether the entry that it names was reversed.

mod booking;
mod categorize;
mod differences;
mod events;
mod import;
mod imported;
mod intake;
mod links;
mod opening;
mod opening_evidence;
mod outstanding;
mod parts;
mod reading;
mod reconcile;
mod release;
mod row;
mod rule_list;
mod rule_saving;
mod rules;
mod search;
mod statements;
mod suggest;
mod tally;
mod transfers;
mod undo;
mod waiting;

pub use categorize::CategorizeTransactions;
pub use import::ImportStatement;
pub use links::keep_links;
pub use links::link;
pub use opening::check_opening_date;
pub use reading::refusal;
pub use reconcile::ReconcileAccount;
pub use row::{BankRow, TransactionId, check_change, uncategorized_row};
pub use rule_list::{ListRules, RemoveRule};
pub use rule_saving::SaveRule;
pub use search::{SearchBankTransactions, uncategorized};
pub use statements::ListStatements;
pub use suggest::suggested_categories;
pub use tally::{open_work, rebuild_tally, verify};
pub use undo::UndoImport;

/// How many rows or entries an effect lists of each kind.
const MOST_SHOWN: usize = 12;
