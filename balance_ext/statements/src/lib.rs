//! Readers for bank statements. [`read`] tells the format from the content and
//! returns the rows, or a [`Problem`] that names the cause and the fix.
#![forbid(unsafe_code)]

mod currency;
mod mapping;
mod markup;
mod number;
mod ofx;
mod problem;
mod section;
mod statement;
mod text;

pub use mapping::{Column, DateOrder, DecimalMark, Mapping, Sign};
pub use problem::{Problem, ProblemKind};
pub use statement::{BalanceCheck, Context, Format, Row, Statement};

/// The most text that is read, in bytes.
pub const MAX_BYTES: usize = 32 * 1024 * 1024;
/// The most transactions in one file.
pub const MAX_ROWS: usize = 250_000;

/// Reads the transactions and balances of one account from a bank's file.
pub fn read(text: &str, context: &Context) -> Result<Statement, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::too_large(format!("{} MB", MAX_BYTES >> 20)));
    }
    section::assemble(Format::Ofx, ofx::read(text, context)?, context)
}
