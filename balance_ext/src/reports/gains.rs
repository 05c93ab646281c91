//! Gains and losses on currencies and securities. They are derived, never posted.
//!
//! What is held is carried at its cost: a currency at its average, a security lot by lot. Whatever
//! that cost exceeds the income and equity that paid for it by has been realised; the rest of its
//! value has not. Each day's figure rests on nothing dated later.

use std::collections::BTreeMap;

use balance_core::lots::{Money, Sale};
use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use rust_decimal::Decimal;

use crate::access::Language;
use crate::investments::{History, Replay, securities};
use crate::ledger::daily::Change;
use crate::ledger::{AccountKind, Book};
use crate::pg::check_for_cancel;
use crate::prices::Valuation;

pub struct Gains {
    /// In each period, on currencies and on securities, in the book's currency.
    pub realised: Vec<[Amount; 2]>,
    /// What the holdings in each other unit cost, at the end.
    pub costs: BTreeMap<CurrencyCode, Decimal>,
}

pub fn names(book: &Book) -> [&'static str; 2] {
    match book.language {
        Language::English => ["Currency gains and losses", "Realised gains on securities"],
        Language::German => ["Währungsgewinne und -verluste", "Realisierte Wertpapiergewinne"],
    }
}

/// All that is owned less all that is owed in one currency.
#[derive(Default)]
struct Pool {
    held: Amount,
    cost: Decimal,
}

impl Pool {
    fn add(&mut self, change: Amount, worth: Decimal) {
        let after = self.held + change;
        if self.held.is_zero()
            || self.held.is_negative() == change.is_negative()
            || change.is_zero()
        {
            self.cost += worth;
        } else if after.is_negative() == self.held.is_negative() {
            self.cost *= after.decimal() / self.held.decimal();
        } else {
            self.cost = worth * (after.decimal() / change.decimal());
        }
        self.held = after;
    }
}

/// One day's changes in one unit, with their worth in the book's currency.
#[derive(Default)]
struct Day {
    held: Amount,
    held_worth: Decimal,
    /// Income, expenses and equity. A debit is positive.
    flowed: Decimal,
}

/// `changes` are all those in other currencies up to the end of `parts`, which are consecutive and
/// start with the beginning of time.
pub fn gains(valuation: &Valuation, changes: &[Change], parts: &[Period]) -> Result<Gains> {
    let book = valuation.book;
    let securities = securities(book);
    let histories = securities.iter().map(|security| History::of(book, security.unit));
    let histories = histories.collect::<Result<Vec<_>>>()?;
    let mut replays: Vec<_> = histories.iter().map(History::replay).collect();
    let in_lots =
        |unit| securities.binary_search_by_key(&unit, |security| security.unit.code).is_ok();
    let mut days = days(valuation, changes, parts, in_lots)?.into_iter().peekable();

    let mut converted = vec![Decimal::ZERO; parts.len()];
    book.each_sum_by_part(&book.equity_accounts().0, parts, |_, currency, part, amount| {
        if currency == book.currency.code {
            converted[part] += amount.decimal();
        }
    });

    let mut gains = Gains { realised: Vec::new(), costs: BTreeMap::new() };
    let mut pools: BTreeMap<CurrencyCode, Pool> = BTreeMap::new();
    let (mut flowed, mut before) = (Decimal::ZERO, [Decimal::ZERO; 2]);
    for (part, converted) in parts.iter().zip(converted) {
        while let Some(((_, unit), day)) = days.next_if(|((date, _), _)| *date <= part.to) {
            pools.entry(unit).or_default().add(day.held, day.held_worth);
            flowed += day.flowed;
        }
        flowed -= converted;
        gains.costs = pools.iter().map(|(unit, pool)| (*unit, pool.cost)).collect();
        let mut on_securities = Decimal::ZERO;
        for (history, replay) in histories.iter().zip(&mut replays) {
            replay.advance(part.to)?;
            let (cost, realised) = cost_and_gain(valuation, replay, part.to);
            gains.costs.insert(history.security.code, cost);
            on_securities += realised;
        }
        let so_far =
            [flowed + gains.costs.values().sum::<Decimal>() - on_securities, on_securities];
        gains.realised.push([0, 1].map(|kind| book.currency.round(so_far[kind] - before[kind])));
        before = so_far;
    }
    Ok(gains)
}

fn days(
    valuation: &Valuation,
    changes: &[Change],
    parts: &[Period],
    in_lots: impl Fn(CurrencyCode) -> bool,
) -> Result<BTreeMap<(Date, CurrencyCode), Day>> {
    let (book, end) = (valuation.book, parts[parts.len() - 1].to);
    book.load_accounts(changes.iter().map(|change| change.account));
    let mut days: BTreeMap<_, Day> = BTreeMap::new();
    for &Change { date, account, currency, amount } in changes {
        check_for_cancel();
        let account = book.account_with_id(account)?;
        let (is_held, converts) =
            (account.r#type.holds_money(), account.kind == Some(AccountKind::Conversion));
        if (is_held || converts) && in_lots(currency) {
            continue;
        }
        match valuation.flow_once_priced(amount, currency, date, end) {
            None if converts && date > parts[0].to => drop(valuation.lacks::<()>(currency, date)),
            Some((priced, worth)) if !converts => {
                let day = days.entry((priced, currency)).or_default();
                if is_held {
                    day.held += amount;
                    day.held_worth += worth;
                } else {
                    day.flowed += worth;
                }
            }
            _ => {}
        }
    }
    Ok(days)
}

fn cost_and_gain(valuation: &Valuation, replay: &Replay, until: Date) -> (Decimal, Decimal) {
    let worth = |(date, Money { amount, currency }): (Date, Money)| {
        let priced = valuation.flow_once_priced(amount, currency.code, date, until);
        priced.or_else(|| valuation.lacks(currency.code, date)).map(|(_, worth)| worth)
    };
    let costs = replay.position.lots().map(|(_, lot)| (lot.acquired, lot.cost));
    let gains = replay.position.sales.iter().flat_map(Sale::gain);
    (costs.filter_map(worth).sum(), gains.filter_map(worth).sum())
}
