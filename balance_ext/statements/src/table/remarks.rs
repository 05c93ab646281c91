//! The body's lines that have no amount: headings, notes and rows that lost theirs.

use rust_decimal::Decimal;

use super::body::{Line, Reader};
use super::chain::Step;
use super::grid::Record;
use super::header::{is_named_header, is_transaction};
use super::values::{self, Status};
use crate::Problem;
use crate::date::Written;
use crate::labels::mentions_total;
use crate::number::{Number, Shape};
use crate::text::start;

/// The status that a line such as "Pending transactions" gives the rows below it.
pub fn heading(record: Record) -> Option<Status> {
    let text =
        Some(record.cell(0)).filter(|text| record.length() == 1 && text.split(' ').count() <= 4)?;
    values::status(text).filter(|status| *status != Status::Void)
}

impl Reader<'_, '_> {
    /// A line with neither a date nor an amount in their columns.
    pub fn read_remark(&mut self, &Line { at, record, .. }: &Line) -> Result<(), Problem> {
        let line = record.line();
        // Any other heading ends the pending rows.
        if record.length() == 1 {
            self.heading = heading(record);
        }
        let rows_follow = self.table.profiles.rows.last().is_some_and(|last| last.line() > line);
        if rows_follow && !self.body.rows.is_empty() && is_named_header(record) {
            return Err(Problem::unreadable(
                format!("Line {line}: a second table with other columns starts here."),
                "Save each table as a file of its own and import them one by one.",
            ));
        }
        let has_other_separator = record.filled().next().is_some_and(|cell| {
            let first = Written::find_all(start(cell, 40)).next();
            first.is_some_and(|(range, _)| {
                range.start == 0 && cell[range.end..].starts_with([',', ';', '\t', '|'])
            })
        });
        let has_amount =
            record.filled().filter_map(Number::parse).any(|number| number.shape != Shape::Whole);
        let is_title = self.body.rows.is_empty() && record.filled().count() < 3;
        let has_slid = is_transaction(record) && has_amount && !is_title;
        // A download that broke off within the date.
        let is_stub = at + 1 == self.table.parts.body.len() && self.starts_like_date(record);
        if has_other_separator || has_slid || is_stub {
            self.body.doubts.add(
                line,
                Problem::at_line(line, "the date and the amount are not in their columns"),
            );
        }
        Ok(())
    }

    fn starts_like_date(&self, record: Record) -> bool {
        let cell = record.cell(self.table.columns.date);
        cell.len() >= 5
            && cell.starts_with(|letter: char| letter.is_ascii_digit())
            && cell.bytes().all(|byte| byte.is_ascii_digit() || b"./-".contains(&byte))
            && Number::parse(cell).is_none()
    }

    /// A dated line whose amount is empty.
    pub fn read_without_amount(&mut self, &Line { record, date, .. }: &Line, status: Status) {
        let (table, line) = (self.table, record.line());
        let is_alone = record.filled().count() == 1;
        if is_alone && table.profiles.rows.len() * 2 < table.parts.body.len() {
            self.day = date;
            return;
        }
        let balance = self.money.balance(record).filter(|_| status == Status::Booked);
        if balance.is_some() {
            self.body.steps.push(Step { line, date, amount: Decimal::ZERO, balance });
        }
        let is_balance = balance.is_some() && record.filled().any(mentions_total);
        if status == Status::Booked && !is_balance {
            self.body.doubts.add(line, Problem::bad_cell(line, "", "an amount"));
        }
        self.body.notes.push((line, "no amount"));
    }
}
