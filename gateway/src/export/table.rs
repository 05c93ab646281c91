//! The journal as a table with a row for each line, and that table as CSV.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::Writer;
use super::book::{Account, Entry, Head, Price};

/// Each with its width in a workbook. `import-journal` reads these names.
pub const COLUMNS: [(&str, u8); 15] = [
    ("entry", 9),
    ("date", 11),
    ("account", 40),
    ("debit", 14),
    ("credit", 14),
    ("currency", 10),
    ("payee", 28),
    ("memo", 36),
    ("reference", 14),
    ("kind", 10),
    ("reverses", 10),
    ("tax_rate", 10),
    ("account_type", 14),
    ("account_kind", 14),
    ("account_code", 14),
];

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Empty,
    Id(i64),
    Date(&'a str),
    Decimal(&'a str),
    Text(&'a str),
}

impl<'a> Cell<'a> {
    pub fn optional(text: &'a Option<String>) -> Self {
        text.as_deref().map_or(Cell::Empty, Cell::Text)
    }

    pub fn debit_and_credit(amount: &'a str) -> (Self, Self) {
        match amount.strip_prefix('-') {
            Some(credit) => (Cell::Empty, Cell::Decimal(credit)),
            None => (Cell::Decimal(amount), Cell::Empty),
        }
    }
}

pub struct Accounts(HashMap<i64, Account>);

impl Accounts {
    pub fn of(head: Head) -> Self {
        Self(head.accounts.into_iter().map(|account| (account.id, account)).collect())
    }

    pub fn rows<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = [Cell<'a>; COLUMNS.len()]> {
        entry.lines.iter().map(|line| {
            let account = &self.0[&line.account];
            let (debit, credit) = Cell::debit_and_credit(line.amount);
            [
                Cell::Id(entry.id),
                Cell::Date(entry.date),
                Cell::Text(&account.name),
                debit,
                credit,
                Cell::Text(line.currency),
                Cell::optional(&entry.payee),
                Cell::optional(&entry.memo),
                Cell::optional(&entry.reference),
                Cell::Text(entry.kind),
                entry.reverses.map_or(Cell::Empty, Cell::Id),
                line.tax_rate.map_or(Cell::Empty, Cell::Decimal),
                Cell::Text(account.r#type.name()),
                Cell::optional(&account.kind),
                Cell::optional(&account.code),
            ]
        })
    }
}

pub struct Csv {
    out: csv::Writer<BufWriter<File>>,
    accounts: Accounts,
}

impl Csv {
    pub fn new(head: Head, mut out: BufWriter<File>) -> io::Result<Self> {
        // Without this mark, Excel reads UTF-8 as the system's code page.
        out.write_all("\u{feff}".as_bytes())?;
        let mut out = csv::Writer::from_writer(out);
        out.write_record(COLUMNS.map(|(name, _)| name))?;
        Ok(Self { out, accounts: Accounts::of(head) })
    }
}

impl Writer for Csv {
    fn entry(&mut self, entry: &Entry) -> io::Result<()> {
        for row in self.accounts.rows(entry) {
            for cell in row {
                match cell {
                    Cell::Empty => self.out.write_field(""),
                    Cell::Id(id) => self.out.write_field(id.to_string()),
                    Cell::Date(text) | Cell::Decimal(text) => self.out.write_field(text),
                    Cell::Text(text) => self.out.write_field(as_text(text).as_bytes()),
                }?;
            }
            self.out.write_record(None::<&str>)?;
        }
        Ok(())
    }

    /// They have no place in a table of lines.
    fn price(&mut self, _: &Price) -> io::Result<()> {
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.flush()
    }
}

/// Puts an apostrophe before whatever a spreadsheet could run as a formula. One that splits at
/// semicolons or tabs ignores these quotes, and starts a cell after each of them and each line.
fn as_text(text: &str) -> Cow<'_, str> {
    let is_formula = |part: &str| {
        let start = part.trim_start_matches(|found: char| found.is_whitespace() || found == '"');
        start.starts_with(['=', '+', '-', '@', '\''])
    };
    let parts = text.split_inclusive([';', '\t', '\r', '\n']);
    if !parts.clone().any(is_formula) {
        return text.into();
    }
    parts.flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}
