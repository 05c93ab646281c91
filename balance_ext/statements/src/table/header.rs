//! Parts a table into its titles, its header and its body.

use super::grid::Record;
use super::names;
use crate::date::Written;
use crate::labels::label;
use crate::number::Number;
use crate::words::{Folded, Words};

/// How far down a header is looked for.
const MAX_TITLES: usize = 100;

pub struct Parts<'a> {
    pub titles: &'a [Record<'a>],
    pub header: Option<Record<'a>>,
    /// A second line that parts a column such as "Amount" into debit and credit.
    pub subheader: Option<Record<'a>>,
    pub body: &'a [Record<'a>],
}

/// Whether the record has a date and, in another cell, a number.
pub fn is_transaction(record: Record) -> bool {
    let date = record.cells().position(|cell| Written::parse(cell).is_some());
    date.is_some_and(|date| {
        record
            .cells()
            .enumerate()
            .any(|(column, cell)| column != date && Number::parse(cell).is_some())
    })
}

fn is_all_words(record: Record) -> bool {
    record.filled().count() >= 2
        && record
            .filled()
            .all(|cell| Written::parse(cell).is_none() && Number::parse(cell).is_none())
}

/// Whether the record names a date column and, in another cell, a money column.
pub fn is_named_header(record: Record) -> bool {
    if !is_all_words(record) {
        return false;
    }
    let cells: Vec<Folded> =
        record.filled().filter(|cell| cell.chars().count() <= 50).map(Folded::name).collect();
    let is_money = |name: &Folded| {
        [&names::AMOUNT, &names::MONEY_OUT, &names::MONEY_IN].iter().any(|words| words.are_in(name))
    };
    let date = cells.iter().position(|name| names::DATE.are_in(name));
    date.is_some_and(|date| {
        cells.iter().enumerate().any(|(column, name)| column != date && is_money(name))
    })
}

pub fn split<'a>(records: &'a [Record<'a>]) -> Parts<'a> {
    let top = &records[..records.len().min(MAX_TITLES)];
    let named: Vec<usize> = (0..top.len()).filter(|at| is_named_header(top[*at])).collect();
    // A summary above the transactions can have a header of its own, over a single row.
    let is_summary = |at: usize, next: usize| {
        let has_rows =
            records[at + 1..next].iter().filter(|record| is_transaction(**record)).count();
        let has_text =
            records[at].filled().any(|cell| names::DESCRIPTION.are_in(&Folded::name(cell)));
        has_rows == 0
            || (has_rows == 1 && !has_text && !records[at].cells().eq(records[next].cells()))
    };
    let by_name = named
        .windows(2)
        .find(|pair| !is_summary(pair[0], pair[1]))
        .map(|pair| pair[0])
        .or(named.last().copied());
    let by_place = || {
        let is_row = |at: &usize| {
            is_transaction(top[*at]) && !top[*at].cells().any(|cell| label(cell).is_some())
        };
        let first = (0..top.len()).find(is_row)?;
        let is_wide = |record: Record| {
            record.filled().count() + 1 >= top[first].filled().count()
                && record.length() + 1 >= top[first].length()
        };
        (first.saturating_sub(3)..first)
            .rev()
            .find(|at| is_all_words(top[*at]) && is_wide(top[*at]))
    };
    // Rows above a header are a table without one, and the header starts a second.
    let has_rows_above = |at: &usize| {
        top[..*at]
            .iter()
            .filter(|record| {
                is_transaction(**record)
                    && record.length() == top[*at].length()
                    && record.length() > 2
            })
            .count()
            > 2
    };
    let Some(at) = by_name.filter(|at| !has_rows_above(at)).or_else(by_place) else {
        let (titles, body) = records.split_at(count_titles(top));
        return Parts { titles, header: None, subheader: None, body };
    };
    let subheader = records
        .get(at + 1)
        .copied()
        .filter(|record| is_subheader(*record) && !record.cells().eq(records[at].cells()));
    let body = &records[at + 1 + usize::from(subheader.is_some())..];
    Parts { titles: &records[..at], header: Some(records[at]), subheader, body }
}

fn is_subheader(record: Record) -> bool {
    let names = |words: &Words| record.filled().any(|cell| words.are_in(&Folded::name(cell)));
    is_all_words(record) && names(&names::MONEY_OUT) && names(&names::MONEY_IN)
}

/// Without a header, the titles are the first lines that are not built like the last row.
fn count_titles(records: &[Record]) -> usize {
    let is_row = |record: &&Record| {
        is_transaction(**record) && record.cells().all(|cell| label(cell).is_none())
    };
    let Some(row) = records.iter().rfind(is_row) else {
        return 0;
    };
    let shares = |record: &Record, test: &dyn Fn(&str) -> bool| {
        row.cells().zip(record.cells()).any(|(own, other)| test(own) && test(other))
    };
    let is_title = |record: &&Record| {
        let has_date = shares(record, &|cell| Written::parse(cell).is_some());
        let has_figure =
            shares(record, &|cell| Number::parse(cell).is_some() && Written::parse(cell).is_none());
        let is_short = record.length() < row.length() && record.filled().count() <= 2;
        (!has_date && !has_figure) || (is_short && !is_transaction(**record))
    };
    records.iter().take_while(is_title).count()
}
