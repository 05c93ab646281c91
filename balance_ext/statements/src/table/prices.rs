//! Price files: a row for each price, or the ECB's table with a column for each currency.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::grid::{Grid, Record};
use super::separated::{SEPARATORS, split};
use crate::DateOrder::{DayFirst, MonthFirst, YearFirst};
use crate::date::Written;
use crate::decimal_mark::Marks;
use crate::number::Number;
use crate::text::{quote, start};
use crate::{Context, DateOrder, DecimalMark, Problem};

/// The ECB's whole history has about a quarter of this.
const MAX_PRICES: usize = 1_000_000;
const DATE: &[&str] = &["date", "day", "datum"];
const COMMODITY: &[&str] = &["commodity", "symbol", "ticker", "security", "wertpapier"];
const PRICE: &[&str] = &["price", "close", "rate", "kurs", "preis"];
const NO_PRICE: &[&str] = &["", "N/A", "#N/A", "null"];
const CURRENCY: &[&str] = &["currency", "währung"];

/// One `commodity` costs `price` in `currency`. The codes are as written.
#[derive(Debug, PartialEq)]
pub struct PriceRow<'a> {
    pub line: u32,
    pub date: Date,
    pub commodity: &'a str,
    pub price: Decimal,
    pub currency: &'a str,
}

enum Layout {
    Rows {
        commodity: usize,
        price: usize,
        currency: usize,
    },
    /// Each column says what one euro costs in its currency.
    Euro {
        columns: Vec<(usize, String)>,
    },
}

/// A file whose layout is known.
pub struct PriceFile {
    grid: Grid,
    header: usize,
    date: usize,
    layout: Layout,
}

impl PriceFile {
    pub fn open(text: &str, context: &Context) -> Result<PriceFile, Problem> {
        let text = crate::tidied(text)?;
        for separator in SEPARATORS {
            let Ok(head) = split(start(&text, 40_000), separator, false, context) else { continue };
            let mut records = head.records().into_iter().enumerate();
            if let Some((header, (date, layout))) =
                records.find_map(|(index, record)| Some((index, layout(record)?)))
            {
                return Ok(PriceFile {
                    grid: split(&text, separator, true, context)?,
                    header,
                    date,
                    layout,
                });
            }
        }
        Err(Problem::unreadable(
            "No header names the columns date, commodity, price and currency, and the file is not the ECB's table of euro rates.",
            "Start it with the line date,commodity,price,currency. A row is then like 2026-03-31,ACME,51.20,USD.",
        ))
    }

    pub fn is_euro_table(&self) -> bool {
        matches!(self.layout, Layout::Euro { .. })
    }

    /// Visits every price, and returns how many cells have none, such as the ECB's `N/A`.
    pub fn each<'a, E: From<Problem>>(
        &'a self,
        context: &Context,
        mut visit: impl FnMut(PriceRow<'a>) -> Result<(), E>,
    ) -> Result<usize, E> {
        let mut records = self.grid.records().split_off(self.header);
        let header = records[0];
        let is_remark = |record: &Record| {
            record.filled().count() <= 1 && Written::parse(record.cell(self.date)).is_none()
        };
        records.retain(|record| !is_remark(record) && !record.cells().eq(header.cells()));
        let dates = dates(&records, self.date, context.mapping.date_order)?;
        let cells =
            records.iter().flat_map(|record| self.cells(*record)).map(|(_, price, _)| price);
        let mark = Marks::of(cells).settle(None, self.grid.separator == Some(','), context)?;

        let (mut count, mut blank) = (0, 0);
        for (record, date) in records.into_iter().zip(dates) {
            let line = record.line();
            if record.length() > header.length() {
                return Err(Problem::at_line(line, "it has more cells than the header").into());
            }
            for (commodity, cell, currency) in self.cells(record) {
                if NO_PRICE.iter().any(|none| cell.eq_ignore_ascii_case(none)) {
                    blank += 1;
                    continue;
                }
                count += 1;
                context.step(count);
                if count > MAX_PRICES {
                    return Err(Problem::too_large(format!("{MAX_PRICES} prices")).into());
                }
                let price = Number::parse(cell)
                    .and_then(|number| number.value(mark.unwrap_or(DecimalMark::Point)));
                let price = price.ok_or_else(|| Problem::bad_cell(line, cell, "a price"))?;
                visit(PriceRow { line, date, commodity, price, currency })?;
            }
        }
        Ok(blank)
    }

    /// A record's commodities, prices and currencies.
    fn cells<'a>(&'a self, record: Record<'a>) -> Vec<(&'a str, &'a str, &'a str)> {
        match &self.layout {
            &Layout::Rows { commodity, price, currency } => {
                vec![(record.cell(commodity), record.cell(price), record.cell(currency))]
            }
            Layout::Euro { columns } => columns
                .iter()
                .map(|(column, code)| ("EUR", record.cell(*column), code.as_str()))
                .collect(),
        }
    }
}

/// The date's column and the rest, if the record is a header.
fn layout(record: Record) -> Option<(usize, Layout)> {
    let names: Vec<_> = record.cells().map(str::to_lowercase).collect();
    let column = |wanted: &[&str]| {
        wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted))
    };
    let date = column(DATE)?;
    if let (Some(commodity), Some(price), Some(currency)) =
        (column(COMMODITY), column(PRICE), column(CURRENCY))
    {
        return Some((date, Layout::Rows { commodity, price, currency }));
    }
    let others =
        names.iter().enumerate().filter(|(index, name)| *index != date && !name.is_empty());
    let columns: Vec<_> = others.map(|(index, name)| (index, name.to_uppercase())).collect();
    let is_code = |name: &str| {
        name.len() == 3 && name != "EUR" && name.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    // The dollar tells the ECB's table from a table of tickers such as BND.
    (columns.iter().any(|(_, name)| name == "USD") && columns.iter().all(|(_, name)| is_code(name)))
        .then_some((date, Layout::Euro { columns }))
}

/// A statement's dates can be told apart by how close they lie, but prices may be daily or monthly.
/// So the order must be the only one that reads them all.
fn dates(
    records: &[Record],
    column: usize,
    given: Option<DateOrder>,
) -> Result<Vec<Date>, Problem> {
    let not_a_date =
        |record: &Record| Problem::bad_cell(record.line(), record.cell(column), "a date");
    let written = records
        .iter()
        .map(|record| Written::parse_known(record.cell(column)).ok_or_else(|| not_a_date(record)));
    let written = written.collect::<Result<Vec<_>, _>>()?;
    let read = |order: DateOrder| -> Result<Vec<Date>, Problem> {
        let dates = written.iter().zip(records);
        dates
            .map(|(date, record)| date.resolve(Some(order)).ok_or_else(|| not_a_date(record)))
            .collect()
    };
    let has_points = written.iter().all(|date| date.has_points);
    let orders = [DayFirst, MonthFirst, YearFirst].into_iter();
    let orders = orders
        .filter(|order| given.map_or(*order != MonthFirst || !has_points, |given| given == *order));
    let mut readings = orders.filter_map(|order| read(order).ok());
    let Some(first) = readings.next() else { return read(given.unwrap_or(DayFirst)) };
    let differing = readings.find_map(|other| {
        (0..first.len())
            .find(|&index| first[index] != other[index])
            .map(|index| (index, other[index]))
    });
    let Some((index, other)) = differing else { return Ok(first) };
    Err(Problem::ambiguous(
        format!(
            "Line {}: {} is either {} or {other}.",
            records[index].line(),
            quote(records[index].cell(column)),
            first[index]
        ),
        "Pass mapping {\"date_order\": \"day_first\"}, or \"month_first\" or \"year_first\".",
    ))
}
