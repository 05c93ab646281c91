//! `search_entries`.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::page::{Page, by_date};
use super::posting::Line;
use super::values::*;

impl Book {
    pub fn search_entries(&self, arguments: &Value) -> Outcome {
        let page = Page::new(self, "entries", arguments, 50)?;
        let (tree, days) = (self.named_tree(&arguments["account"], |_| true)?, arguments.days()?);
        let (kind, text) = (arguments.text("kind"), arguments.text("text"));
        let (least, most) = (arguments.amount("min_amount"), arguments.amount("max_amount"));
        let stands = |index: &usize| !self.reversed_by.contains_key(index);
        let fits = |index: &usize| {
            let entry = &self.entries[*index];
            let mut texts = [&entry.payee, &entry.memo, &entry.reference].into_iter().flatten();
            days.contains(&entry.date)
                && tree.as_ref().is_none_or(|tree| entry.touches(tree))
                && kind.is_none_or(|kind| kind == entry.kind && stands(index))
                && text.is_none_or(|part| texts.any(|text| contains(text, part)))
                && least.is_none_or(|least| entry.size().1 >= least)
                && most.is_none_or(|most| entry.size().1 <= most)
        };
        let found: Vec<_> = (0..self.entries.len()).filter(fits).collect();

        let mut by_kind = serde_json::Map::new();
        let sums = match &tree {
            Some(tree) => {
                Some(show_sums(found.iter().flat_map(|index| self.changes(*index, tree))))
            }
            None if kind.or(text).is_none() && least.or(most).is_none() => None,
            None => {
                let standing =
                    found.iter().filter(|index| stands(index)).map(|index| &self.entries[*index]);
                let counting =
                    standing.filter(|entry| entry.reverses.is_none() || kind == Some("reversal"));
                for kind in counting.clone().map(|entry| entry.kind.as_str()) {
                    let own = counting.clone().filter(|entry| entry.kind == kind);
                    by_kind.insert(kind.into(), show_sums(own.map(|entry| entry.size())));
                }
                (by_kind.len() < 2).then(|| show_sums(counting.map(|entry| entry.size())))
            }
        };
        let show = |index: usize| {
            let reversed_by = self.reversed_by.get(&index).map(|by| self.id("entry", *by));
            let step = tree.as_ref().map_or(Value::Null, |tree| self.step(index, tree));
            with(with(self.show_entry(index), json!({"reversed_by": reversed_by})), step)
        };
        let page = page.descending(found, |index| by_date(self.entries[index].date, index), show);
        Ok(with(
            page,
            json!({"sums": sums, "sums_by_kind": (by_kind.len() > 1).then_some(by_kind)}),
        ))
    }

    /// An entry's lines on these accounts, in their natural sign.
    fn changes(&self, index: usize, tree: &[usize]) -> impl Iterator<Item = (Currency, Decimal)> {
        let own = self.entries[index].lines.iter().filter(|line| tree.contains(&line.account));
        own.map(|line: &Line| (line.currency, self.accounts[line.account].natural(line.amount)))
    }

    fn step(&self, index: usize, tree: &[usize]) -> Value {
        let (currency, _) = self.changes(index, tree).next().unwrap();
        let change = |index| -> Decimal {
            self.changes(index, tree)
                .filter(|change| change.0 == currency)
                .map(|change| change.1)
                .sum()
        };
        let place = |index: usize| (self.entries[index].date, index);
        let so_far = (0..self.entries.len()).filter(|other| place(*other) <= place(index));
        json!({
            "amount": currency.show(change(index)), "currency": currency.code,
            "running_balance": currency.show(so_far.map(change).sum()),
        })
    }
}
