//! The financial statements.

mod balance_sheet;
mod cash_flow;
mod gains;
mod income_statement;
mod rows;
mod trial_balance;

pub use balance_sheet::BalanceSheet;
pub use cash_flow::CashFlow;
pub use income_statement::IncomeStatement;
pub use trial_balance::TrialBalance;
