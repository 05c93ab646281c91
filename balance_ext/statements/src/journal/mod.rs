//! A general ledger as a table: what hledger, Balance and accounting programs export.

mod columns;
mod grouping;
mod names;
mod spelling;

use jiff::civil::Date;
use rust_decimal::Decimal;

use self::columns::Columns;
pub use self::names::{Class, currencies_of_symbol};
use self::spelling::Spelling;
use crate::table::{separated, sheets};
use crate::{Context, MAX_BYTES, Problem};

pub struct Journal {
    pub accounts: Vec<Account>,
    /// As written, and empty where the file names none.
    pub currencies: Vec<String>,
    /// Whether each amount has all its currency's decimal places, as in Balance's own export.
    pub has_exact_places: bool,
    /// In the order of their first lines.
    pub transactions: Vec<Transaction>,
}

pub struct Account {
    pub line: u32,
    pub name: String,
    /// From a column of the file.
    pub class: Option<Class>,
    pub kind: Option<String>,
    pub code: Option<String>,
}

pub struct Transaction {
    pub line: u32,
    pub date: Date,
    /// The file's own number. Without one, lines belong together until they balance.
    pub id: Option<String>,
    pub payee: Option<String>,
    pub memo: Option<String>,
    pub reference: Option<String>,
    pub kind: Option<String>,
    /// The `id` of the transaction that this one cancels.
    pub reverses: Option<String>,
    /// None is zero.
    pub postings: Vec<Posting>,
}

pub struct Posting {
    pub line: u32,
    /// Its place in `Journal::accounts`.
    pub account: usize,
    /// Its place in `Journal::currencies`.
    pub currency: usize,
    /// A debit is positive.
    pub amount: Decimal,
    pub tax_rate: Option<Decimal>,
}

/// Of the context's mapping, only the order of dates and the decimal mark are used.
pub fn read(text: &str, context: &Context) -> Result<Journal, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::too_large(format!("{} MB", MAX_BYTES >> 20)));
    }
    let text = crate::with_line_feeds(text.trim_start_matches('\u{feff}'));
    let sheets: Vec<&str> = match sheets::is_workbook(&text) {
        true => text.split(sheets::MARKER).take(sheets::MAX_SHEETS).collect(),
        false => vec![&text],
    };
    let mut journal = None;
    for sheet in sheets {
        let Some(grid) = separated::read(sheet, context)? else { continue };
        let records = grid.records();
        let Some((columns, body)) = Columns::find(&records) else { continue };
        if journal.is_some() {
            return Err(Problem::ambiguous(
                "More than one sheet of the workbook holds a journal.",
                "Save each as a file of its own, and import those.",
            ));
        }
        let rows = columns.rows(body)?;
        let spelling = Spelling::of(&rows, &columns, grid.separator == Some(','), context)?;
        journal = Some(grouping::group(&rows, &columns, &spelling, context)?);
    }
    match journal {
        Some(journal) if journal.transactions.is_empty() => Err(Problem::no_entries()),
        Some(journal) => Ok(journal),
        None => Err(Problem::unreadable(
            "No header was found that names a date, an account, and an amount or a debit and a credit.",
            "Export the journal as CSV with those columns, as `hledger print -O csv` does. \
             A bank's statement goes to `balance import` instead.",
        )),
    }
}

impl Problem {
    fn no_entries() -> Self {
        Self::unreadable(
            "The file has a header, but no entries below it.",
            "Export the journal again, over dates that have entries.",
        )
    }
}
