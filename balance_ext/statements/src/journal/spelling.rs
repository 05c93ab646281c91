//! How one file writes its dates and amounts.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::columns::{Columns, Money};
use crate::date::{self, Evidence, Written};
use crate::decimal_mark::Marks;
use crate::number::{Number, Shape};
use crate::table::grid::Record;
use crate::words::{Folded, Words};
use crate::{Context, DateOrder, DecimalMark, Problem};

static DEBIT: Words = Words::new("d|dr|debit|s|soll");
static CREDIT: Words = Words::new("c|cr|credit|h|haben");

pub struct Spelling {
    order: Option<DateOrder>,
    mark: Option<DecimalMark>,
    /// hledger writes each commodity in a style of its own.
    is_mixed: bool,
}

/// A line's amount, a debit positive, and the currency that is written in its cell.
pub type Figure<'a> = (Decimal, Option<&'a str>);

impl Spelling {
    pub fn of(
        rows: &[Record],
        columns: &Columns,
        is_comma_separated: bool,
        context: &Context,
    ) -> Result<Self, Problem> {
        let money = columns.money_columns();
        let marks = Marks::of(rows.iter().flat_map(|row| money.iter().map(|at| row.cell(*at))));
        let mark = match columns.is_ungrouped() {
            true => context.mapping.decimal_mark.or(marks.needed()),
            false => marks.settle(None, is_comma_separated, context)?,
        };
        let mut cells: Vec<_> = rows.iter().map(|row| row.cell(columns.date)).collect();
        cells.dedup();
        let evidence = Evidence {
            dates: cells.into_iter().filter_map(Written::parse_known).collect(),
            has_decimal_comma: mark == Some(DecimalMark::Comma),
            ..Evidence::default()
        };
        Ok(Self { order: date::settle(&evidence, context)?, mark, is_mixed: columns.is_hledger })
    }

    pub fn date(&self, line: u32, cell: &str) -> Result<Date, Problem> {
        let date = Written::parse_known(cell).and_then(|written| written.resolve(self.order));
        date.ok_or_else(|| Problem::bad_cell(line, cell, "a date"))
    }

    pub fn figure<'a>(&self, row: Record<'a>, money: Money) -> Result<Figure<'a>, Problem> {
        let read = |column: usize| self.number(row.line(), row.cell(column));
        match money {
            Money::Split { debit, credit } => {
                let (debit, credit) = (read(debit)?, read(credit)?);
                Ok((debit.0 - credit.0, debit.1.or(credit.1)))
            }
            Money::Signed { amount, side: None } => read(amount),
            Money::Signed { amount, side: Some(side) } => {
                let ((amount, currency), name) = (read(amount)?, Folded::new(row.cell(side)));
                match (DEBIT.equal(&name) || amount.is_zero(), CREDIT.equal(&name)) {
                    (true, _) => Ok((amount, currency)),
                    (_, true) => Ok((-amount, currency)),
                    _ => {
                        Err(Problem::bad_cell(row.line(), row.cell(side), "a debit or credit mark"))
                    }
                }
            }
        }
    }

    fn number<'a>(&self, line: u32, cell: &'a str) -> Result<Figure<'a>, Problem> {
        if cell.is_empty() {
            return Ok((Decimal::ZERO, None));
        }
        let read = Number::parse(cell).and_then(|number| {
            let mark = match number.shape {
                Shape::Needs(mark) if self.is_mixed => mark,
                _ => self.mark.unwrap_or(number.own_mark()),
            };
            // A bank's CR is money in, but a ledger's is a credit.
            let value = number.value(mark)?;
            let value = if number.direction.is_some() { -value } else { value };
            Some((value, number.currency.and_then(|_| symbol_in(cell))))
        });
        read.ok_or_else(|| Problem::bad_cell(line, cell, "an amount"))
    }
}

fn symbol_in(cell: &str) -> Option<&str> {
    let is_gap =
        |found: char| found.is_ascii_digit() || found.is_whitespace() || "+-−().,'".contains(found);
    cell.split(is_gap).find(|word| crate::currency::Currency::parse(word).is_some())
}
