//! What the book's own entries say about prices: its exchanges, trades and stock splits.
//!
//! A reversed entry counts until the day of its reversal, as its amounts do. So one reversed on its
//! own day never counts, and a later reversal changes no earlier report.

use balance_core::breakdown::Facet;
use balance_core::{Amount, CurrencyCode, Date, Period, Ratio};
use foldhash::{HashMap, HashSet};

use super::Split;
use super::quotes::Pair;
use crate::ledger::{AccountId, Book, EntryId};
use crate::pg::sql;

struct Dated<T> {
    /// The day that it tells of. For a late correction, that of the entry which it corrects.
    date: Date,
    posted_on: Date,
    reversed_on: Option<Date>,
    what: T,
}

impl<T> Dated<T> {
    fn counts_on(&self, date: Date) -> bool {
        self.posted_on <= date && self.reversed_on.is_none_or(|reversed| date < reversed)
    }
}

#[derive(Default)]
pub struct Exchanges {
    /// The two amounts, oldest first. A pair's codes are in order.
    amounts: HashMap<Pair, Vec<Dated<(Amount, Amount)>>>,
    splits: HashMap<CurrencyCode, Vec<Dated<Ratio>>>,
}

type ConversionLine = (EntryId, Date, CurrencyCode, Amount);

impl Exchanges {
    pub fn of(book: &Book) -> Exchanges {
        let (conversion, other_equity) = book.equity_accounts();
        let mut exchanges = Exchanges::default();
        if conversion.is_empty() {
            return exchanges;
        }
        let (plain, lines) = read_days(book, &conversion);
        for ((pair, date), what) in plain {
            let exchange = Dated { date, posted_on: date, reversed_on: None, what };
            exchanges.amounts.entry(pair).or_default().push(exchange);
        }
        let entries = || lines.chunk_by(|one, next| one.0 == next.0);
        let reversed_by = book.reversals_of(&entries().map(|lines| lines[0].0).collect::<Vec<_>>());
        let reversals: HashSet<_> = reversed_by.values().collect();
        let date_of = |id: &EntryId| {
            lines.binary_search_by_key(id, |line| line.0).ok().map(|found| lines[found].1)
        };
        let reversed_on = |id: EntryId| date_of(reversed_by.get(&id)?);

        // Correcting a locked trade must not make its old price the price of the first open day.
        let reversal_days: HashSet<_> = reversals.iter().filter_map(|id| date_of(id)).collect();
        let candidates = entries().filter(|entry| reversal_days.contains(&entry[0].1));
        let mut corrected_dates = HashMap::default();
        for entry in book.entries(&candidates.map(|entry| entry[0].0).collect::<Vec<_>>()) {
            if let Some(original) = entry.replaces.filter(|id| reversed_on(*id) == Some(entry.date))
            {
                let date = corrected_dates.get(&original).copied().or(date_of(&original));
                corrected_dates.extend(date.map(|date| (entry.id, date)));
            }
        }
        let contributions = HashSet::from_iter(book.long_entries_on(&other_equity));

        let mut one_sided = HashMap::default();
        for entry in entries().filter(|entry| !reversals.contains(&entry[0].0)) {
            let (id, posted_on, ..) = entry[0];
            let (date, reversed_on) =
                (*corrected_dates.get(&id).unwrap_or(&posted_on), reversed_on(id));
            match *entry {
                _ if reversed_on == Some(posted_on) => {}
                [(_, _, symbol, _)] => drop(one_sided.insert(id, (symbol, date, reversed_on))),
                // Shares brought into the book carry what they once cost, not that day's price.
                [(_, _, one, _), (_, _, other, _)]
                    if contributions.contains(&id) && !(one.is_money() && other.is_money()) => {}
                [(_, _, one, given), (_, _, other, received)]
                    if given.is_negative() != received.is_negative() =>
                {
                    let exchange =
                        Dated { date, posted_on, reversed_on, what: (given.abs(), received.abs()) };
                    exchanges.amounts.entry((one, other)).or_default().push(exchange);
                }
                _ => {}
            }
        }
        exchanges.amounts.values_mut().for_each(|all| all.sort_by_key(|exchange| exchange.date));
        for entry in book.entries(&one_sided.keys().copied().collect::<Vec<_>>()) {
            let (symbol, date, reversed_on) = one_sided[&entry.id];
            let split = Split::of(&entry).map(|what| Dated {
                date,
                posted_on: entry.date,
                reversed_on,
                what,
            });
            exchanges.splits.entry(symbol).or_default().extend(split);
        }
        exchanges
    }

    /// Each pair that was exchanged, with the days on which it can get a rate after having none.
    pub fn firsts(&self) -> Vec<(Pair, Date)> {
        let mut firsts = Vec::new();
        for (pair, exchanges) in &self.amounts {
            let lasts = |exchange: &Dated<_>| {
                exchange.reversed_on.is_none() && exchange.posted_on == exchange.date
            };
            let lasting = exchanges.iter().position(lasts);
            let early = exchanges.iter().take(lasting.map_or(usize::MAX, |index| index + 1));
            firsts.extend(early.map(|exchange| (*pair, exchange.posted_on)));
        }
        firsts
    }

    pub fn last_reversal(&self) -> Option<Date> {
        self.amounts.values().flatten().filter_map(|exchange| exchange.reversed_on).max()
    }

    /// The days on which an exchange or a split of the book's own can change a pair's rate.
    pub fn days(&self, (one, other): Pair) -> impl Iterator<Item = Date> {
        let exchanges = self.amounts.get(&(one.min(other), one.max(other))).into_iter().flatten();
        let splits = [one, other].into_iter().filter_map(|unit| self.splits.get(&unit)).flatten();
        let days = exchanges.map(|exchange| (exchange.date, exchange.reversed_on));
        let days = days.chain(splits.map(|split| (split.date, split.reversed_on)));
        days.flat_map(|(date, reversed_on)| [Some(date), reversed_on]).flatten()
    }

    /// The average rate of the last day with an exchange, on or before `date`.
    pub fn latest(&self, (from, to): Pair, date: Date) -> Option<(Date, Ratio)> {
        let all = self.amounts.get(&(from.min(to), from.max(to)))?;
        let earlier = &all[..all.partition_point(|exchange| exchange.date <= date)];
        let mut counting = earlier.iter().rev().filter(|exchange| exchange.counts_on(date));
        let Dated { date: day, what: (mut one, mut other), .. } = *counting.next()?;
        for exchange in counting.take_while(|exchange| exchange.date == day) {
            one += exchange.what.0;
            other += exchange.what.1;
        }
        Some((day, if from < to { Ratio::new(other, one)? } else { Ratio::new(one, other)? }))
    }

    /// The splits after the day of a price, up to `date`. A split's own day has the new price.
    pub fn splits(
        &self,
        symbol: CurrencyCode,
        priced: Date,
        date: Date,
    ) -> impl Iterator<Item = Ratio> {
        let all = self.splits.get(&symbol).into_iter().flatten();
        all.filter(move |split| priced < split.date && split.counts_on(date))
            .map(|split| split.what)
    }
}

type Plain = HashMap<(Pair, Date), (Amount, Amount)>;

/// The sums of the days that have only plain exchanges, none since reversed; and the other days' lines.
fn read_days(book: &Book, conversion: &[AccountId]) -> (Plain, Vec<ConversionLine>) {
    let (mut plain, mut other_days) = (Plain::default(), HashSet::default());
    let wanted = |facet| matches!(facet, Facet::Exchanged(_) | Facet::Converted);
    book.each_facet(Some(conversion), Period::ALWAYS, wanted, |facet, monthly| {
        let one = monthly.currency;
        for (date, amount) in monthly.days_in(Period::ALWAYS) {
            match facet {
                Facet::Exchanged(other) if one < other => {
                    plain.entry(((one, other), date)).or_default().0 += amount
                }
                Facet::Exchanged(other) => {
                    plain.entry(((other, one), date)).or_default().1 += amount
                }
                _ => drop(other_days.insert(date)),
            }
        }
    });
    if other_days.is_empty() {
        return (plain, Vec::new());
    }
    let mut lines = conversion_lines(conversion, &other_days);
    let reversed_days = book.days_of_originals(
        &lines.chunk_by(|one, next| one.0 == next.0).map(|entry| entry[0].0).collect::<Vec<_>>(),
    );
    if !reversed_days.iter().all(|day| other_days.contains(day)) {
        other_days.extend(reversed_days);
        lines = conversion_lines(conversion, &other_days);
    }
    plain.retain(|(_, date), _| !other_days.contains(date));
    (plain, lines)
}

/// One for each entry and currency, in that order.
fn conversion_lines(accounts: &[AccountId], days: &HashSet<Date>) -> Vec<ConversionLine> {
    let mut lines: Vec<ConversionLine> = Vec::new();
    sql(
        "SELECT entry_id, date, currency, amount FROM balance.lines WHERE account_id = ANY ($1) AND date = ANY ($2)",
        &[&accounts, &days.iter().copied().collect::<Vec<_>>()],
    )
    .each(|line| lines.push(line));
    lines.sort_unstable_by_key(|line| (line.0, line.2));
    let summed = |same: &[ConversionLine]| {
        (same[0].0, same[0].1, same[0].2, same.iter().map(|line| line.3).sum::<Amount>())
    };
    let groups = lines.chunk_by(|one, next| (one.0, one.2) == (next.0, next.2));
    groups.map(summed).filter(|line| !line.3.is_zero()).collect()
}
