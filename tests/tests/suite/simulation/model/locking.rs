//! `lock_period` and `verify_book`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value, json};

use super::book::Book;
use super::day::{Day, Days, through};
use super::rates::Rates;
use super::values::*;

impl Book {
    /// A placeholder that differs exactly when what is sealed does. Entries are only ever added, so
    /// their number tells them apart.
    pub fn seal(&self, day: Day) -> Value {
        let entries = self.entries.iter().filter(|entry| entry.date <= day).count();
        let prices: Vec<_> = self.prices.iter().filter(|((date, _), _)| *date <= day).collect();
        let locks: Vec<_> = self.locks.iter().filter(|lock| **lock < day).collect();
        let rest = BuildHasherDefault::<DefaultHasher>::default().hash_one((prices, locks));
        json!(format!("#seal {}.{day}.{entries}.{rest:x}", self.number))
    }

    fn lacks_prices(&self, days: Days) -> bool {
        let (rates, end) = (Rates::of(self), *days.end());
        let flows = rates.flows(&self.accounts_where(|account| account.is_category()), days);
        let unvalued = |((account, currency), amount): ((usize, Currency), _)| {
            self.accounts[account].is_money() && rates.value(currency, amount, end).is_none()
        };
        flows.keys().any(|(_, currency)| *currency != self.currency)
            || self.sums(through(end)).into_iter().any(unvalued)
    }

    pub fn lock_period(&mut self, arguments: &Value) -> Outcome {
        let day = arguments.day("through").unwrap();
        let days = self.first_open_day()..=day;
        require(!days.is_empty(), "period_locked")?;
        require(day < self.today, INVALID)?;
        let mut open_work = Vec::from_iter(self.uncategorized(days.clone()));
        open_work
            .extend(self.lacks_prices(days.clone()).then(|| json!({"kind": "missing_prices"})));
        require(open_work.is_empty() || arguments["accept_open_work"] == true, "open_work")?;
        let sealed = self.entries.iter().filter(|entry| days.contains(&entry.date)).count();
        let was = self.locks.last().map(|lock| lock.json());
        self.locks.push(day);
        Ok(json!({
            "locked_through": day.json(), "was_locked_through": was, "seal": self.seal(day),
            "checklist": {"entries_sealed": sealed, "open_work": open_work},
        }))
    }

    pub fn verify_book(&self, arguments: &Value) -> Outcome {
        let (seals, kept): (Vec<_>, _) =
            (self.locks.iter().map(|day| self.seal(*day)).collect(), &arguments["seal"]);
        let ok = kept.is_null() || seals.contains(kept);
        Ok(
            json!({"ok": ok, "problems": if ok { json!([]) } else { json!([{}]) }, "last_seal": seals.last()}),
        )
    }
}
