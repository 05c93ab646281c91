//! Catches rows whose cells have slid, as they do after a separator that lacks its quotes.

use std::collections::BTreeMap;

use super::Table;
use super::grid::Record;
use super::money::{Amounts, Money, Signs};
use crate::Problem;

pub struct Widths {
    /// The header's count of cells, or the usual one if there is no header.
    named: usize,
    usual: usize,
    /// The fewest cells of any row but the last, if there are enough rows to tell.
    narrowest: Option<usize>,
    has_header: bool,
    amounts: Vec<usize>,
    flag: Option<usize>,
    is_pair: bool,
    /// Extra cells are harmless where text follows all figures.
    ends_in_text: bool,
    splits_numbers: bool,
}

impl Widths {
    pub fn new(table: &Table, money: &Money) -> Self {
        let mut counts = BTreeMap::new();
        table.sample().iter().for_each(|row| *counts.entry(row.width()).or_insert(0) += 1);
        let usual =
            counts.into_iter().rev().max_by_key(|(_, count)| *count).map_or(0, |(width, _)| width);
        let amounts: Vec<usize> = money.amounts.columns().collect();
        let first_text = table.columns.description.iter().chain(&table.columns.recipients).min();
        Self {
            named: table.parts.header.map_or(usual, Record::length),
            usual: if table.separator.is_some() {
                usual.max(table.parts.header.map_or(0, Record::width))
            } else {
                usize::MAX
            },
            flag: if let Signs::Flagged(flags) = &money.signs { Some(flags.column) } else { None },
            narrowest: table
                .sample()
                .split_last()
                .and_then(|(_, rows)| rows.iter().map(|row| row.width()).min())
                .filter(|_| table.separator.is_some()),
            has_header: table.parts.header.is_some(),
            is_pair: matches!(money.amounts, Amounts::Pair { .. }),
            ends_in_text: first_text.is_some_and(|text| amounts.iter().all(|amount| amount < text)),
            splits_numbers: table.separator == Some(','),
            amounts,
        }
    }

    /// Fails on a row that has slid. Returns a doubt about one that may have.
    pub fn check(&self, record: Record, is_last: bool) -> Result<Option<Problem>, Problem> {
        let problem = || {
            Problem::unreadable(
                format!(
                    "Line {}: the row has more cells than the table has columns.",
                    record.line()
                ),
                "Put quotation marks around a cell that contains the separator, or download the file again.",
            )
        };
        // `1,234.56` and `12,50` without quotes.
        let is_split = |column: &usize| {
            let (cell, next) = (record.cell(*column), record.cell(column + 1));
            let digits = next.bytes().take_while(u8::is_ascii_digit).count();
            let goes_on = (digits == 3 && next[3..].starts_with('.'))
                || (digits == next.len() && (1..=3).contains(&digits));
            goes_on
                && cell.ends_with(|last: char| last.is_ascii_digit())
                && (digits < 3 || !cell.contains('.'))
                && cell.rsplit_once('.').is_none_or(|(_, last)| last.len() == 3)
        };
        let is_long = record.length() > self.named || record.width() > self.usual;
        if self.splits_numbers && is_long && self.amounts.iter().any(is_split) {
            return Err(problem());
        }
        // A download that broke off within the amount, or a closing balance without a label.
        let missing = self
            .narrowest
            .filter(|_| is_last)
            .map_or(0, |narrowest| narrowest.saturating_sub(record.width()));
        let is_cut = missing > 0 && self.amounts == [record.width() - 1];
        if is_cut || (missing > 2 && !self.has_header) {
            return Ok(Some(Problem::at_line(
                record.line(),
                "the last row has fewer cells than the others, so it may be cut short or be a balance",
            )));
        }
        let has_extra = record.length() > self.usual && self.flag != Some(record.length() - 1);
        Ok((!self.ends_in_text
            && (has_extra
                || (self.is_pair
                    && record.width() == self.usual.saturating_add(1)
                    && self.flag.is_none())))
        .then(problem))
    }
}
