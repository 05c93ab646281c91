//! What reports share: their periods, and rows of amounts by account.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::Days;
use super::values::*;

impl Book {
    pub fn parts(&self, arguments: &Value) -> Outcome<Vec<Days>> {
        let (mut from, to) = arguments.days()?.into_inner();
        let months = match arguments.text("by") {
            None => return Ok(vec![from..=to]),
            Some("month") => 1,
            Some("quarter") => 3,
            Some(_) => 12,
        };
        let mut parts = Vec::new();
        while from <= to {
            let next = from.start_of(months, self.fiscal_year_start).plus_months(months);
            parts.push(from..=next.plus(-1).min(to));
            from = next;
        }
        require(parts.len() <= 180, "too_large").map(|()| parts)
    }
}

pub struct Section {
    currency: Currency,
    columns: usize,
    rows: BTreeMap<(String, Currency), Vec<Decimal>>,
}

impl Section {
    pub fn new(currency: Currency, columns: usize) -> Section {
        Section { currency, columns, rows: BTreeMap::new() }
    }

    pub fn add(&mut self, name: &str, currency: Currency, column: usize, amount: Decimal) {
        if !amount.is_zero() {
            let row = self.rows.entry((name.to_owned(), currency));
            row.or_insert(vec![Decimal::ZERO; self.columns])[column] += amount;
        }
    }

    pub fn column(&self, column: usize) -> Decimal {
        let own = self.rows.iter().filter(|((_, currency), _)| *currency == self.currency);
        own.map(|(_, amounts)| amounts[column]).sum()
    }

    pub fn total(&self) -> Decimal {
        (0..self.columns).map(|column| self.column(column)).sum()
    }

    pub fn other_currencies(&self) -> impl Iterator<Item = &'static str> {
        self.rows.keys().filter(|key| key.1 != self.currency).map(|key| key.1.code)
    }

    pub fn rows(&self) -> Value {
        let row = |((name, currency), amounts): (&(String, Currency), &Vec<Decimal>)| {
            let each = amounts.iter().map(|amount| currency.show(*amount));
            json!({
                "account": name, "amount": currency.show(amounts.iter().sum()),
                "currency": (*currency != self.currency).then_some(currency.code),
                "by_period": (self.columns > 1).then(|| each.collect::<Value>()),
            })
        };
        self.rows.iter().map(row).collect()
    }
}
