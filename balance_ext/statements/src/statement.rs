//! What a reader is told and what it returns.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;

use crate::{MAX_ROWS, Mapping, Problem};

/// What is known about the account that a file is read for.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The account's currency code.
    pub currency: &'a str,
    /// That currency's decimal places.
    pub places: u32,
    /// Whether the account is a card or a loan.
    pub is_liability: bool,
    pub today: Date,
    /// What the caller passed. It wins over all evidence.
    pub mapping: &'a Mapping,
    /// From the account's last import. Evidence, used only if it fits this file.
    pub remembered: Option<&'a Mapping>,
    /// Called every few thousand rows, so that the caller can cancel by unwinding.
    pub keep_going: &'a dyn Fn(),
}

impl Context<'_> {
    /// Marks one step of a loop whose length the file decides.
    pub(crate) fn step(&self, index: usize) {
        if index.is_multiple_of(4096) {
            (self.keep_going)();
        }
    }

    /// Marks that `count` statements or pages have been read so far.
    pub(crate) fn count_sections(&self, count: usize) -> Result<(), Problem> {
        const MAX_SECTIONS: usize = 20_000;
        self.step(count);
        if count > MAX_SECTIONS {
            return Err(Problem::too_large(format!("{MAX_SECTIONS} statements")));
        }
        Ok(())
    }

    /// Marks that `count` transactions have been read so far.
    pub(crate) fn count_rows(&self, count: usize) -> Result<(), Problem> {
        self.step(count);
        if count > MAX_ROWS {
            return Err(Problem::too_large(format!("{MAX_ROWS} rows")));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Ofx,
    Camt,
    Mt940,
    Qif,
    Alert,
}

/// One account's part of a file. Balances are signed like rows: money held is
/// positive and debt is negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub format: Format,
    /// Oldest first, pending rows included.
    pub rows: Vec<Row>,
    /// The currency, if the file states it. It is then the account's.
    pub currency: Option<String>,
    /// The account number in the file.
    pub bank_account: Option<String>,
    /// The first and last day covered, if the file states them.
    pub period: Option<(Date, Date)>,
    /// Before the first booked row: stated, or derived from running or closing balances.
    pub opening_balance: Option<Decimal>,
    pub closing_balance: Option<Decimal>,
    pub closing_date: Option<Date>,
    pub check: BalanceCheck,
    /// The mapping used. Passing it back gives the same result, except that a `sign` that settled
    /// only single rows is left out: it says nothing about the next file.
    pub mapping: Mapping,
    /// Short notes on what was deliberately left out.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Where the row starts in the file, from 1.
    pub line: u32,
    /// The booking date as written, with no time-zone shift.
    pub date: Date,
    /// Money in is positive. It has exactly the currency's places and is never rounded.
    pub amount: Decimal,
    /// The payee, then the memo.
    pub description: String,
    pub payee: Option<String>,
    /// The bank's reference, which banks reuse and share, or what identifies an alert's message.
    pub bank_id: Option<String>,
    pub pending: bool,
}

/// Whether opening balance + booked rows = closing balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BalanceCheck {
    Passed,
    /// The rows lead to `expected`, but the file states `found`.
    Mismatch {
        expected: Decimal,
        found: Decimal,
        line: Option<u32>,
    },
    /// The file does not give two independent balances.
    NoBalances,
}
