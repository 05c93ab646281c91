//! Expenses shared with friends who have no login.
//!
//! Each record adds to the debts between pairs of people. A debt with us is also a line on that
//! friend's receivable or payable account, so the ledger and these tools always agree.

mod balances;
mod debts;
mod expense;
mod friends;
mod groups;
mod payment;
mod record;
mod settlement;

pub use balances::SharedBalances;
pub use expense::AddSharedExpense;
pub use record::{RemoveShared, check_amount_can_change, entries_of_group, follow_correction};
pub use settlement::RecordSettlement;
