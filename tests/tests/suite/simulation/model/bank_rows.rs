//! Bank rows, their status, and `search_bank_transactions`.

use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::book::Book;
use super::day::{Day, Days, through};
use super::page::{Page, by_date};
use super::posting::Line;
use super::values::*;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Open,
    Ignored,
    Voided,
    /// `posted` if the entry was made for the row, and goes with it.
    Linked {
        entry: usize,
        posted: bool,
    },
}

#[derive(Clone)]
pub struct Row {
    pub account: usize,
    pub import: usize,
    pub date: Day,
    pub amount: Decimal,
    pub currency: Currency,
    pub description: Rc<str>,
    pub state: State,
}

impl Row {
    pub fn line(&self) -> Line {
        Line::new(self.account, self.amount, self.currency)
    }

    pub fn brief(&self) -> Value {
        json!({"date": self.date.json(), "amount": self.currency.show(self.amount), "description": *self.description})
    }

    /// Whether it meets the `min_amount`, `max_amount` and `direction` of a filter or a rule.
    pub fn is_within(&self, bounds: &Value) -> bool {
        let (least, most) = (bounds.amount("min_amount"), bounds.amount("max_amount"));
        let signed = least.is_some_and(|least| least < Decimal::ZERO)
            || most.is_some_and(|most| most <= Decimal::ZERO)
            || (least, most) == (Some(Decimal::ZERO), None);
        let amount = if signed { self.amount } else { self.amount.abs() };
        least.is_none_or(|least| amount >= least)
            && most.is_none_or(|most| amount <= most)
            && bounds
                .text("direction")
                .is_none_or(|way| (way == "in") == (self.amount > Decimal::ZERO))
    }
}

pub fn check_bounds(bounds: &Value) -> Outcome<()> {
    let both = bounds.amount("min_amount").zip(bounds.amount("max_amount"));
    require(both.is_none_or(|(least, most)| least <= most), INVALID)
}

impl Book {
    pub fn live_rows(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().enumerate().filter(|(_, row)| row.state != State::Voided)
    }

    pub fn entry_of(&self, row: &Row) -> Option<usize> {
        match row.state {
            State::Linked { entry, .. } if !self.reversed_by.contains_key(&entry) => Some(entry),
            _ => None,
        }
    }

    /// The model links at most one row to an entry.
    pub fn row_of(&self, entry: usize) -> Option<usize> {
        self.rows.iter().position(|row| self.entry_of(row) == Some(entry))
    }

    pub fn status(&self, row: &Row) -> &'static str {
        match self.entry_of(row) {
            Some(_) => "categorized",
            None if row.state == State::Ignored => "ignored",
            None => "uncategorized",
        }
    }

    /// Whether the row is one of the entry's lines on its account, or all of them together.
    pub fn covers(&self, entry: usize, row: usize) -> bool {
        let (row, lines) = (&self.rows[row], self.entries[entry].lines.iter());
        let own = lines.filter(|line| (line.account, line.currency) == (row.account, row.currency));
        let amounts: Vec<_> = own.map(|line| line.amount).collect();
        amounts.contains(&row.amount) || amounts.iter().sum::<Decimal>() == row.amount
    }

    /// What a preview depends on of a row that keeps its link.
    pub fn mention(&self, row: usize) -> Value {
        let row = &self.rows[row];
        json!([
            row.date.json(),
            row.currency.show(row.amount),
            matches!(row.state, State::Linked { posted: true, .. })
        ])
    }

    /// Rows of a locked period would be booked on the first open day.
    pub fn uncategorized(&self, days: Days) -> Option<Value> {
        let days = if days.contains(&self.first_open_day()) { through(*days.end()) } else { days };
        let waiting = self
            .live_rows()
            .filter(|(_, row)| days.contains(&row.date) && self.status(row) == "uncategorized");
        let amounts: Vec<_> = waiting.map(|(_, row)| (row.currency, row.amount)).collect();
        (!amounts.is_empty()).then(
            || json!({"kind": "uncategorized", "count": amounts.len(), "sums": show_sums(amounts)}),
        )
    }

    pub fn not_included(&self, days: Days) -> Option<[Value; 1]> {
        self.uncategorized(days).map(|work| [work])
    }

    /// The rows that fit a filter, oldest first.
    pub fn filtered(
        &self,
        account: &Value,
        status: Option<&str>,
        filter: &Value,
    ) -> Outcome<Vec<usize>> {
        let tree = self.named_tree(account, Account::is_money)?;
        let days = check_bounds(filter).and(filter.days())?;
        let found = self.live_rows().filter(|(_, row)| {
            tree.as_ref().is_none_or(|tree| tree.contains(&row.account))
                && status.is_none_or(|status| status == self.status(row))
                && filter.text("text").is_none_or(|text| contains(&row.description, text))
                && days.contains(&row.date)
                && row.is_within(filter)
        });
        let mut found: Vec<_> = found.map(|(index, _)| index).collect();
        found.sort_by_key(|index| self.rows[*index].date);
        Ok(found)
    }

    pub fn search_bank_transactions(&self, arguments: &Value) -> Outcome {
        let found = self.filtered(&arguments["account"], arguments.text("status"), arguments)?;
        let sums = show_sums(
            found.iter().map(|index| (self.rows[*index].currency, self.rows[*index].amount)),
        );
        let show = |index: usize| {
            let row = &self.rows[index];
            let more = json!({
                "id": self.id("row", index), "currency": row.currency.code, "status": self.status(row),
                "account": self.accounts[row.account].name, "entry": self.entry_of(row).map(|entry| self.id("entry", entry)),
            });
            with(row.brief(), more)
        };
        let page = Page::new(self, "transactions", arguments, 50)?;
        Ok(with(
            page.descending(found, |index| by_date(self.rows[index].date, index), show),
            json!({"sums": sums}),
        ))
    }
}
