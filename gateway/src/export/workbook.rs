//! A workbook for the accountant: the accounts with their balances, the journal and the prices.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, XlsxError};

use super::Writer;
use super::book::{Entry, Head, Price};
use super::table::{Accounts, COLUMNS, Cell};

const ROWS_PER_SHEET: u32 = 1_048_576;
/// A spreadsheet's number holds no more, so a longer amount is written as text.
const MOST_DIGITS: usize = 15;

struct Table {
    name: &'static str,
    columns: &'static [(&'static str, u8)],
}

const BALANCES: Table = Table {
    name: "Balances",
    columns: &[
        ("account", 40),
        ("code", 10),
        ("type", 10),
        ("debit", 16),
        ("credit", 16),
        ("currency", 10),
    ],
};
const JOURNAL: Table = Table { name: "Journal", columns: &COLUMNS };
const PRICES: Table = Table {
    name: "Prices",
    columns: &[("date", 11), ("commodity", 14), ("price", 16), ("currency", 10)],
};

pub struct Sheets {
    out: BufWriter<File>,
    accounts: Accounts,
    rows: Rows,
}

/// Rows go straight to a temporary file, so each table is written whole before the next.
struct Rows {
    workbook: Workbook,
    sheets: usize,
    /// The table being written, how many sheets it has, and the next row of the last.
    place: (&'static str, u32, u32),
    date: Format,
    /// By decimal places.
    numbers: Vec<Format>,
}

impl Sheets {
    pub fn new(head: Head, out: BufWriter<File>) -> Result<Self, XlsxError> {
        let number = |places: usize| {
            let pattern = format!("#,##0.{}", "0".repeat(places));
            Format::new().set_num_format(pattern.trim_end_matches('.'))
        };
        let mut rows = Rows {
            workbook: Workbook::new(),
            sheets: 0,
            place: ("", 0, 0),
            date: Format::new().set_num_format("yyyy-mm-dd"),
            numbers: (0..=MOST_DIGITS).map(number).collect(),
        };
        rows.add_sheet(&BALANCES)?;
        for account in &head.accounts {
            for (currency, balance) in &account.balances {
                let (name, code) = (Cell::Text(&account.name), Cell::optional(&account.code));
                let (debit, credit) = Cell::debit_and_credit(balance);
                let r#type = Cell::Text(account.r#type.name());
                rows.add(&BALANCES, &[name, code, r#type, debit, credit, Cell::Text(currency)])?;
            }
        }
        rows.add_sheet(&JOURNAL)?;
        Ok(Self { out, accounts: Accounts::of(head), rows })
    }
}

impl Rows {
    fn add_sheet(&mut self, table: &Table) -> Result<(), XlsxError> {
        let part = if self.place.0 == table.name { self.place.1 + 1 } else { 1 };
        let sheet = self.workbook.add_worksheet_with_constant_memory()?;
        match part {
            1 => sheet.set_name(table.name)?,
            _ => sheet.set_name(format!("{} {part}", table.name))?,
        };
        sheet.set_freeze_panes(1, 0)?;
        for (column, (name, width)) in (0..).zip(table.columns) {
            sheet.set_column_width(column, *width)?;
            sheet.write_string_with_format(0, column, *name, &Format::new().set_bold())?;
        }
        self.sheets += 1;
        self.place = (table.name, part, 1);
        Ok(())
    }

    fn add(&mut self, table: &Table, cells: &[Cell]) -> Result<(), XlsxError> {
        if self.place.0 != table.name || self.place.2 == ROWS_PER_SHEET {
            self.add_sheet(table)?;
        }
        let (sheet, row) = (self.workbook.worksheet_from_index(self.sheets - 1)?, self.place.2);
        for (column, cell) in (0..).zip(cells) {
            match *cell {
                Cell::Empty => continue,
                Cell::Id(id) => sheet.write(row, column, id),
                Cell::Text(text) => sheet.write_string(row, column, text),
                Cell::Date(date) => {
                    let date = ExcelDateTime::parse_from_str(date)?;
                    sheet.write_datetime_with_format(row, column, date, &self.date)
                }
                Cell::Decimal(text) => match number(text) {
                    Some((number, places)) => {
                        sheet.write_number_with_format(row, column, number, &self.numbers[places])
                    }
                    None => sheet.write_string(row, column, text),
                },
            }?;
        }
        self.place.2 += 1;
        Ok(())
    }
}

/// The number and its decimal places, if a spreadsheet keeps all its digits.
fn number(decimal: &str) -> Option<(f64, usize)> {
    let digits = decimal.bytes().filter(u8::is_ascii_digit).count();
    let places = decimal.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    decimal.parse().ok().filter(|_| digits <= MOST_DIGITS).map(|number| (number, places))
}

impl Writer for Sheets {
    fn entry(&mut self, entry: &Entry) -> io::Result<()> {
        let mut lines = self.accounts.rows(entry);
        lines.try_for_each(|cells| self.rows.add(&JOURNAL, &cells)).map_err(io::Error::other)
    }

    fn price(&mut self, Price { date, commodity, price, currency }: &Price) -> io::Result<()> {
        let cells =
            [Cell::Date(date), Cell::Text(commodity), Cell::Decimal(price), Cell::Text(currency)];
        self.rows.add(&PRICES, &cells).map_err(io::Error::other)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.rows.workbook.save_to_writer(&mut self.out).map_err(io::Error::other)?;
        self.out.flush()
    }
}
