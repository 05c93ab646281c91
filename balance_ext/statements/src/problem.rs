//! Why a file was not read.

use std::fmt;

use crate::text::quote;

const DOWNLOAD_INSTEAD: &str =
    "Download the transactions from the bank as CSV, XLSX, OFX, QFX, CAMT, MT940 or QIF.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The file allows more than one reading. The hint names the `mapping` to pass.
    Ambiguous,
    Unreadable,
    TooLarge,
    InvalidMapping,
    WrongCurrency,
}

/// A message quotes at most one short cell, never a whole row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    pub hint: String,
}

impl Problem {
    pub(crate) fn new(
        kind: ProblemKind,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }

    pub(crate) fn ambiguous(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ProblemKind::Ambiguous, message, hint)
    }

    pub(crate) fn unreadable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ProblemKind::Unreadable, message, hint)
    }

    pub(crate) fn at_line(line: u32, fault: impl fmt::Display) -> Self {
        Self::unreadable(
            format!("Line {line}: {fault}."),
            "Correct or remove that line, or download the file again.",
        )
    }

    /// `expected` reads after "is not": "a date", "an amount".
    pub(crate) fn bad_cell(line: u32, cell: &str, expected: &str) -> Self {
        if cell.is_empty() {
            return Self::at_line(line, format!("{expected} is missing"));
        }
        Self::at_line(line, format!("{} is not {expected}", quote(cell)))
    }

    pub(crate) fn cut_short() -> Self {
        Self::unreadable(
            "The file ends in the middle of the statement.",
            "Download it again and pass the whole file.",
        )
    }

    pub(crate) fn no_transactions() -> Self {
        Self::unreadable(
            "No transactions were found: nothing in the file has both a date and an amount.",
            DOWNLOAD_INSTEAD,
        )
    }

    pub(crate) fn pdf() -> Self {
        Self::unreadable(
            "The file is a PDF, whose figures cannot be read reliably.",
            DOWNLOAD_INSTEAD,
        )
    }

    pub(crate) fn securities(line: u32) -> Self {
        Self::unreadable(
            format!(
                "Line {line}: the file holds trades in securities, which a bank statement cannot carry."
            ),
            "Download the account's cash transactions alone, and record the trades separately.",
        )
    }

    pub(crate) fn too_large(limit: String) -> Self {
        Self::new(
            ProblemKind::TooLarge,
            format!("The file is over the limit of {limit}."),
            "Download shorter periods and import them one by one.",
        )
    }

    pub(crate) fn wrong_currency(found: &str, account: &str) -> Self {
        Self::new(
            ProblemKind::WrongCurrency,
            format!("The file's currency is {}, but the account's is {account}.", quote(found)),
            "Import it into an account in the file's currency.",
        )
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.message, self.hint)
    }
}

impl std::error::Error for Problem {}
