//! Choosing a rate among the prices that were set and the book's own exchanges.
//!
//! The rate of a day depends on nothing dated later, which is what keeps locked periods still.

use std::collections::BTreeSet;

use balance_core::{CurrencyCode, Date, Ratio};
use foldhash::HashMap;
use serde::Serialize;

use super::exchanges::Exchanges;
use super::quotes::Quotes;
use crate::ledger::Book;
use crate::pg::raise;

/// On one day, a later one of these wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    OwnEntry,
    InvertedPrice,
    Price,
}

#[derive(Clone, Copy)]
pub struct Rate {
    pub ratio: Ratio,
    /// Of the oldest price that went into it.
    pub date: Date,
    /// Of its first step.
    pub source: Source,
    pub via: Option<CurrencyCode>,
}

impl Rate {
    fn then(self, via: CurrencyCode, next: Rate) -> Rate {
        let ratio = self.ratio.then(next.ratio).unwrap_or_else(|error| raise(error));
        Rate { ratio, date: self.date.min(next.date), via: Some(via), ..self }
    }
}

pub struct Rates<'a> {
    book: &'a Book,
    quotes: Quotes,
    exchanges: Exchanges,
    /// What each unit has a price in, or is the price of.
    partners: HashMap<CurrencyCode, BTreeSet<CurrencyCode>>,
    /// The days on which some unit can get a rate after having none.
    pub firsts: BTreeSet<Date>,
    /// The last day on which some unit can lose its rate.
    pub last_reversal: Option<Date>,
}

impl<'a> Rates<'a> {
    pub fn of(book: &'a Book) -> Rates<'a> {
        let (quotes, exchanges) = (Quotes::of(book), Exchanges::of(book));
        let mut partners: HashMap<_, BTreeSet<_>> = HashMap::default();
        let mut firsts = BTreeSet::new();
        for ((one, other), first) in quotes.firsts().into_iter().chain(exchanges.firsts()) {
            partners.entry(one).or_default().insert(other);
            partners.entry(other).or_default().insert(one);
            firsts.insert(first);
        }
        Rates {
            book,
            quotes,
            last_reversal: exchanges.last_reversal(),
            exchanges,
            partners,
            firsts,
        }
    }

    /// The freshest rate on or before a day.
    pub fn find(&self, from: CurrencyCode, to: CurrencyCode, date: Date) -> Option<Rate> {
        match (from.is_money(), to.is_money()) {
            (true, true) => self.of_currency(from, to, date),
            (true, false) => {
                let rate = self.of_security(to, from, date)?;
                Some(Rate { ratio: rate.ratio.inverted(), ..rate })
            }
            (false, _) => self.of_security(from, to, date),
        }
    }

    /// The prices that follow from the book's own entries, on days that have none set.
    pub fn implied(&self) -> Vec<(Date, CurrencyCode, Ratio, CurrencyCode)> {
        // Other programs ignore a pair's inverse prices once it has a direct one.
        let quoted: BTreeSet<_> = self.quotes.firsts().into_iter().map(|(pair, _)| pair).collect();
        let rank = |unit, other| {
            (
                quoted.contains(&(unit, other)),
                !unit.is_money(),
                unit != self.book.currency.code,
                unit,
            )
        };
        let mut prices = Vec::new();
        for (&from, partners) in &self.partners {
            for &to in partners.iter().filter(|to| rank(from, **to) > rank(**to, from)) {
                for day in BTreeSet::from_iter(self.exchanges.days((from, to))) {
                    let rate = self.direct(from, to, day);
                    let own =
                        rate.filter(|rate| rate.source == Source::OwnEntry || rate.date < day);
                    prices.extend(own.map(|rate| (day, from, rate.ratio, to)));
                }
            }
        }
        prices.sort_by_key(|(day, from, _, to)| (*from, *to, *day));
        prices
    }

    /// Directly or through one other currency, whose two prices are as old as the older.
    fn of_currency(&self, from: CurrencyCode, to: CurrencyCode, date: Date) -> Option<Rate> {
        let direct = self.direct(from, to, date);
        if direct.is_some_and(|rate| rate.date == date) {
            return direct;
        }
        let shared = self.partners.get(&from)?.intersection(self.partners.get(&to)?);
        let crossed = shared.filter(|via| via.is_money()).filter_map(|&via| {
            Some(self.direct(from, via, date)?.then(via, self.direct(via, to, date)?))
        });
        crossed.chain(direct).max_by_key(|rate| rate.date)
    }

    /// Its freshest price in any currency that has a rate: shares move more than currencies do.
    fn of_security(&self, from: CurrencyCode, to: CurrencyCode, date: Date) -> Option<Rate> {
        let routes = self.partners.get(&from)?.iter().filter_map(|&via| {
            let own = self.direct(from, via, date)?;
            if via == to {
                return Some((own.date, own));
            }
            let rate = own.then(via, self.of_currency(via, to, date)?);
            Some((if via.is_money() { own.date } else { rate.date }, rate))
        });
        let best =
            routes.max_by_key(|(day, rate)| (*day, rate.source, rate.via.is_none(), rate.date));
        best.map(|(_, rate)| rate)
    }

    fn direct(&self, from: CurrencyCode, to: CurrencyCode, date: Date) -> Option<Rate> {
        let quoted = |pair| self.quotes.latest(self.book, pair, date);
        let known = [
            (Source::Price, quoted((from, to))),
            (Source::InvertedPrice, quoted((to, from)).map(|(day, ratio)| (day, ratio.inverted()))),
            (Source::OwnEntry, self.exchanges.latest((from, to), date)),
        ];
        let known = known.into_iter().filter_map(|(source, found)| Some((source, found?)));
        let (source, (day, ratio)) = known.max_by_key(|(source, (day, _))| (*day, *source))?;
        let splits = |symbol| self.exchanges.splits(symbol, day, date);
        let ratio =
            splits(from).map(Ratio::inverted).chain(splits(to)).try_fold(ratio, Ratio::then);
        Some(Rate {
            ratio: ratio.unwrap_or_else(|error| raise(error)),
            date: day,
            source,
            via: None,
        })
    }
}
