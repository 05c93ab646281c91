//! `set_prices`, and the rate between a book's two currencies.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::{Day, Days};
use super::values::*;

/// So much of the book's currency for so much of the foreign one.
type Rate = (Decimal, Decimal);

struct Exchange {
    /// The day that it tells of, which for a correction is the corrected entry's.
    day: Day,
    counts: std::ops::Range<Day>,
    rate: Rate,
}

pub struct Rates<'a> {
    book: &'a Book,
    exchanges: Vec<Exchange>,
}

impl Book {
    pub fn set_prices(&mut self, arguments: &Value) -> Outcome {
        let mut given = BTreeMap::new();
        for item in arguments.list("prices") {
            let commodity = self.currency_named(&item["commodity"])?.unwrap();
            let currency = self.currency_named(&item["currency"])?.unwrap_or(self.currency);
            require(commodity != currency, INVALID)?;
            let price = item.amount("price").map(positive).transpose()?;
            require(
                given.insert((item.day("date").unwrap(), commodity), price).is_none(),
                UNMODELLED,
            )?;
        }
        let (mut effect, mut overwritten) =
            (json!({"added": 0, "replaced": 0, "removed": 0, "unchanged": 0}), Vec::new());
        for (key, price) in given {
            let was = self.prices.remove(&key);
            self.prices.extend(price.map(|price| (key, price)));
            require(price == was || key.0 >= self.first_open_day(), "period_locked")?;
            let count = match (price, was) {
                _ if price == was => "unchanged",
                (_, None) => "added",
                (Some(_), _) => "replaced",
                (None, _) => "removed",
            };
            effect[count] = json!(effect[count].as_u64().unwrap() + 1);
            overwritten.push(was.map(|was| was.to_string()));
        }
        Ok(with(effect, json!({"$overwritten": overwritten})))
    }

    /// What the entry leaves on conversion accounts, by currency.
    fn converted(&self, index: usize) -> BTreeMap<Currency, Decimal> {
        let lines = self.entries[index].lines.iter();
        let own = lines.filter(|line| self.accounts[line.account].is(&["conversion"]));
        totals(own.map(|line| (line.currency, line.amount)))
            .into_iter()
            .filter(|(_, sum)| !sum.is_zero())
            .collect()
    }

    fn reversed_on(&self, index: usize) -> Option<Day> {
        self.reversed_by.get(&index).map(|by| self.entries[*by].date)
    }

    fn day_told(&self, index: usize) -> Day {
        let entry = &self.entries[index];
        let corrected = entry.replaces.filter(|old| {
            self.reversed_on(*old) == Some(entry.date) && !self.converted(*old).is_empty()
        });
        corrected.map_or(entry.date, |old| self.day_told(old))
    }
}

impl Rates<'_> {
    pub fn of(book: &Book) -> Rates<'_> {
        let exchange = |index: usize| {
            let (foreign, entry) = (book.foreign()?, &book.entries[index]);
            let sums = book.converted(index);
            let (own, other) = (*sums.get(&book.currency)?, *sums.get(&foreign)?);
            (entry.reverses.is_none() && own.is_sign_negative() != other.is_sign_negative()).then(
                || Exchange {
                    day: book.day_told(index),
                    counts: entry.date..book.reversed_on(index).unwrap_or(Day::LAST.plus(1)),
                    rate: (own.abs(), other.abs()),
                },
            )
        };
        Rates { book, exchanges: (0..book.entries.len()).filter_map(exchange).collect() }
    }

    /// The freshest. On one day a price beats an inverse price, and that the book's own exchanges.
    fn on(&self, day: Day) -> Option<Rate> {
        let counting =
            || self.exchanges.iter().filter(|one| one.day <= day && one.counts.contains(&day));
        let exchanged = counting().map(|one| one.day).max().map(|last| {
            let rates = counting().filter(|one| one.day == last).map(|one| one.rate);
            (last, 0, rates.reduce(|sum, rate| (sum.0 + rate.0, sum.1 + rate.1)).unwrap())
        });
        let set = self.book.prices.iter().filter(|((date, _), _)| *date <= day);
        let set = set.map(|(&(date, commodity), &price)| match commodity == self.book.currency {
            true => (date, 1, (Decimal::ONE, price)),
            false => (date, 2, (price, Decimal::ONE)),
        });
        set.chain(exchanged).max().map(|(_, _, rate)| rate)
    }

    /// A balance in the book's currency, at the end of a day.
    pub fn value(&self, currency: Currency, amount: Decimal, day: Day) -> Option<Decimal> {
        if currency == self.book.currency {
            return Some(amount);
        }
        self.on(day).map(|(own, other)| self.book.currency.round(amount * own / other))
    }

    /// What went through the accounts at each day's rate, rounded once. What has no rate stays in
    /// its currency.
    pub fn flows(&self, accounts: &[usize], days: Days) -> BTreeMap<(usize, Currency), Decimal> {
        let book = self.book;
        let lines = book.lines(days).filter(|(_, line)| accounts.contains(&line.account));
        let daily = totals(
            lines.map(|(entry, line)| ((entry.date, line.account, line.currency), line.amount)),
        );
        let valued = daily.into_iter().filter(|(_, sum)| !sum.is_zero()).map(
            |((day, account, currency), sum)| {
                // A reversal is taken back at the rate that it ends.
                let rate = || self.on(day).or_else(|| self.on(day.plus(-1)));
                match (currency != book.currency).then(rate).flatten() {
                    Some((own, other)) => ((account, book.currency), sum * own / other),
                    None => ((account, currency), sum),
                }
            },
        );
        totals(valued).into_iter().map(|(key, sum)| (key, key.1.round(sum))).collect()
    }
}
