//! Tells the body's balances and totals from its transactions.

use rust_decimal::Decimal;

use super::body::{Line, Reader, VOID};
use super::chain::Step;
use super::header::{is_named_header, is_transaction};
use crate::labels::{Label, is_plain_total, label, mentions_total};
use crate::number::{Number, exact};
use crate::section::Balance;

/// How near to the end a dated total can stand.
const EDGE: usize = 6;

impl Reader<'_, '_> {
    /// Takes a balance or a total. Returns whether the line was one.
    pub fn read_summary(&mut self, line: &Line) -> bool {
        let Line { at, record, date, amount } = *line;
        let is_total = match (self.label(line), amount) {
            // A shop can be called Total.
            (Some(Label::Total), Some(amount)) if date.is_some() => {
                at + EDGE >= self.last_dated && self.body.rows.len() > 1 && self.is_sum(amount)
            }
            (Some(Label::Total | Label::Aside), _) => true,
            (Some(label), _) => {
                self.read_balance(line, label);
                return true;
            }
            (None, _) => date.is_none() && (self.in_footer || self.is_unlabelled_total(line)),
        };
        if is_total {
            self.in_footer = at > self.last_dated;
            if date.is_none() {
                self.body.titles.read_balances(self.table, record);
            }
            match self.difference(line) {
                Some(note) => self.body.wrong_total = Some(note),
                None => self.body.notes.push((record.line(), "a total")),
            }
            self.has_total = !self.body.rows.is_empty();
        }
        is_total
    }

    /// A note with both figures, if the line can only be the sum of all rows and is not.
    fn difference(&self, &Line { at, record, amount, .. }: &Line) -> Option<String> {
        let total = amount.filter(|total| !self.has_total && !self.is_sum(*total))?;
        let is_of_all_rows = at > self.last_dated
            && record.filled().any(is_plain_total)
            && self.money.amounts.columns().all(|column| !record.cell(column).is_empty())
            && self.body.left_out == 0
            && !self.body.rows.is_empty()
            && self.body.rows.iter().all(|row| !row.pending)
            && self.body.notes.iter().all(|(_, reason)| *reason != VOID);
        is_of_all_rows.then(|| {
            let [total, sum] = [total, self.received - self.paid]
                .map(|figure| exact(figure, self.table.context.places).unwrap_or(figure));
            format!(
                "line {}: a total of {total}, which differs from the rows' sum of {sum}",
                record.line()
            )
        })
    }

    fn label(&self, &Line { record, date, amount, .. }: &Line) -> Option<Label> {
        let columns = &self.table.columns;
        let texts = columns
            .description
            .iter()
            .chain(&columns.recipients)
            .map(|column| record.cell(*column));
        let mut texts = texts.filter(|cell| cell.contains(char::is_alphabetic));
        match texts.next().filter(|_| date.is_some() && amount.is_some()) {
            // "Opening balance" as a memo beside a payee is no label.
            Some(first) => label(first).filter(|_| texts.all(|cell| label(cell).is_some())),
            None => record.filled().find_map(label),
        }
    }

    fn read_balance(&mut self, &Line { at, record, date, amount }: &Line, label: Label) {
        let line = record.line();
        match self.money.balance(record).or(amount) {
            Some(balance) if label == Label::Balance && date.is_some() => {
                self.body.steps.push(Step {
                    line,
                    date,
                    amount: Decimal::ZERO,
                    balance: Some(balance),
                });
            }
            Some(amount) => {
                let date = date.or_else(|| {
                    super::titles::dates(record)
                        .find_map(|date| date.resolve(self.table.date_order))
                });
                self.body.titles.balances.push((label, Balance { amount, date, line }));
            }
            None => self.body.titles.read_balances(self.table, record),
        }
        self.in_footer = at > self.last_dated;
        self.body.notes.push((line, "a balance"));
    }

    /// Above or below the rows, a line that speaks of sums or holds one.
    fn is_unlabelled_total(&self, &Line { at, record, amount, .. }: &Line) -> bool {
        let is_outside = at > self.last_dated || self.body.rows.is_empty();
        let has_date = is_transaction(record)
            || record
                .cell(self.table.columns.date)
                .starts_with(|letter: char| letter.is_ascii_digit());
        if !is_outside || has_date || is_named_header(record) {
            return false;
        }
        let is_bare = record.filled().all(|cell| Number::parse(cell).is_some());
        let can_be_sum =
            is_bare || (self.body.rows.len() > 1 && self.money.balance(record).is_none());
        let holds_sum = can_be_sum && amount.is_some_and(|amount| self.is_sum(amount));
        holds_sum || record.filled().any(mentions_total)
    }

    /// Whether a figure is the sum of the rows so far, of those going out or of those coming in.
    fn is_sum(&self, figure: Decimal) -> bool {
        let (paid, received) = (self.paid, self.received);
        !self.body.rows.is_empty()
            && [paid, received, received - paid, received + paid]
                .iter()
                .any(|sum| sum.abs() == figure.abs())
    }
}
