//! Reads a row's amount and balance from the chosen columns.

use std::collections::HashMap;

use rust_decimal::Decimal;

use super::grid::Record;
use crate::currency::Currency;
use crate::number::{Direction, Number, negate};
use crate::{DecimalMark, Problem};

/// A column of figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figures {
    pub column: usize,
    pub mark: DecimalMark,
    /// Whether most of its figures have a minus.
    pub is_negative: bool,
}

impl Figures {
    pub fn read(self, record: Record) -> Result<Option<(Decimal, Number)>, Problem> {
        let cell = record.cell(self.column);
        // An accounting format shows zero as "$ -".
        if cell.is_empty()
            || (cell.ends_with('-') && Currency::parse(cell.trim_end_matches(['-', ' '])).is_some())
        {
            return Ok(None);
        }
        let number = Number::parse(cell)
            .ok_or_else(|| Problem::bad_cell(record.line(), cell, "an amount"))?;
        let value = number.value(self.mark).ok_or_else(|| {
            Problem::bad_cell(
                record.line(),
                cell,
                "an amount with the same decimal mark as the others",
            )
        })?;
        Ok(Some((value, number)))
    }

    /// Positive, unless the figure has the column's rarer sign and so reverses an earlier one.
    fn size(self, record: Record) -> Result<Option<(Decimal, Number)>, Problem> {
        let size = |(value, number): (Decimal, Number)| {
            (
                if number.minus == self.is_negative { value.abs() } else { negate(value.abs()) },
                number,
            )
        };
        Ok(self.read(record)?.map(size))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amounts {
    Single(Figures),
    Pair { money_out: Option<Figures>, money_in: Option<Figures> },
}

impl Amounts {
    pub fn has(self, column: usize) -> bool {
        self.columns().any(|own| own == column)
    }

    pub fn columns(self) -> impl Iterator<Item = usize> {
        let figures = match self {
            Self::Single(amount) => [Some(amount), None],
            Self::Pair { money_out, money_in } => [money_out, money_in],
        };
        figures.into_iter().flatten().map(|figures| figures.column)
    }
}

/// A column that says which way each unsigned amount went.
#[derive(Clone, Debug)]
pub struct Flags<'a> {
    pub column: usize,
    pub meanings: Vec<(&'a str, Direction)>,
}

impl Flags<'_> {
    pub fn read(&self, record: Record) -> Option<Direction> {
        self.meanings
            .iter()
            .find(|(value, _)| *value == record.written(self.column))
            .map(|(_, direction)| *direction)
    }
}

/// Which way the unsigned amount on each line went.
pub type Directions = HashMap<u32, Direction>;

/// How a single column of amounts shows direction.
#[derive(Clone, Debug)]
pub enum Signs<'a> {
    AsWritten,
    /// A positive amount is money out.
    Reversed,
    /// An amount is money out unless it has a plus.
    PlusIsIn,
    Flagged(Flags<'a>),
    ByLine(Directions),
}

#[derive(Clone, Debug)]
pub struct Money<'a> {
    pub amounts: Amounts,
    pub signs: Signs<'a>,
    pub fee: Option<Figures>,
    pub balance: Option<Figures>,
}

impl Money<'_> {
    /// The amount, with money in positive, and the currency written beside it.
    pub fn amount(&self, record: Record) -> Result<Option<(Decimal, Option<Currency>)>, Problem> {
        let size =
            |figures: Option<Figures>| figures.map_or(Ok(None), |figures| figures.size(record));
        let read = match self.amounts {
            Amounts::Single(amount) => match amount.read(record)? {
                Some((value, number)) => Some((self.sign(record, value, number)?, number)),
                None => None,
            },
            Amounts::Pair { money_out, money_in } => match (size(money_out)?, size(money_in)?) {
                (Some((paid, number)), Some((received, _))) => Some((received - paid, number)),
                (Some((paid, number)), None) => Some((negate(paid), number)),
                (None, received) => received,
            },
        };
        let fee = size(self.fee)?.map_or(Decimal::ZERO, |(fee, _)| fee);
        Ok(read.map(|(amount, number)| {
            (if fee.is_zero() { amount } else { amount - fee }, number.currency)
        }))
    }

    fn sign(&self, record: Record, value: Decimal, number: Number) -> Result<Decimal, Problem> {
        let direction = match &self.signs {
            _ if number.direction.is_some() || value.is_zero() => Direction::In,
            Signs::AsWritten => Direction::In,
            Signs::PlusIsIn if number.plus => Direction::In,
            Signs::Reversed | Signs::PlusIsIn => Direction::Out,
            Signs::ByLine(lines) => lines.get(&record.line()).copied().unwrap_or(Direction::In),
            Signs::Flagged(flags) => flags
                .read(record)
                .or_else(|| super::values::direction_word(record.cell(flags.column)))
                .ok_or_else(|| {
                    Problem::bad_cell(
                        record.line(),
                        record.written(flags.column),
                        "a debit or credit mark",
                    )
                })?,
        };
        Ok(if direction == Direction::Out { negate(value) } else { value })
    }

    /// The balance as written. Some banks put its `Dr` into the next cell.
    pub fn balance(&self, record: Record) -> Option<Decimal> {
        let figures = self.balance?;
        let (value, _) = figures.read(record).ok()??;
        let next = figures.column + 1;
        let is_flag = matches!(&self.signs, Signs::Flagged(flags) if flags.column == next);
        Some(if record.cell(next).eq_ignore_ascii_case("dr") && !is_flag {
            Direction::Out.of(value)
        } else {
            value
        })
    }
}
