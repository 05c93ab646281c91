//! Converting for one report: balances at the rate of its date, flows at the rate of their own.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use balance_core::{Amount, Currency, CurrencyCode, Date, Ratio, Result};
use foldhash::HashMap;
use rust_decimal::Decimal;
use serde::Serialize;

use super::Gaps;
use super::quotes::Pair;
use super::rates::{Rate, Rates, Source};
use crate::ledger::Book;
use crate::pg::raise;

/// Reads no price until an amount needs one, so it costs a book in one currency nothing. It notes
/// each rate that it lacks; an answer flattens `gaps()` into itself to name them.
pub struct Valuation<'a> {
    pub book: &'a Book,
    /// What the report is in.
    pub currency: Currency,
    shared: Rc<Shared<'a>>,
}

#[derive(Default)]
struct Shared<'a> {
    rates: OnceCell<Rates<'a>>,
    found: RefCell<HashMap<(Pair, Date), Option<Rate>>>,
    /// The first day on which each unit lacked a rate, and in which currency.
    missing: RefCell<BTreeMap<CurrencyCode, (Date, CurrencyCode)>>,
    /// The day whose rate stood in for earlier ones.
    estimated: RefCell<BTreeMap<CurrencyCode, Date>>,
}

/// A rate as an answer shows it.
#[derive(Serialize)]
pub struct ShownPrice {
    commodity: CurrencyCode,
    pub price: Amount,
    currency: CurrencyCode,
    pub date: Date,
    pub age_days: i32,
    source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<CurrencyCode>,
}

impl<'a> Valuation<'a> {
    /// In the book's currency.
    pub fn new(book: &'a Book) -> Valuation<'a> {
        Valuation::in_currency(book, book.currency)
    }

    pub fn in_currency(book: &'a Book, currency: Currency) -> Valuation<'a> {
        Valuation { book, currency, shared: Rc::default() }
    }

    /// For a part of the same report that is in another currency.
    pub fn for_currency(&self, currency: Currency) -> Valuation<'a> {
        Valuation { book: self.book, currency, shared: self.shared.clone() }
    }

    /// A balance at the end of a day, rounded for display.
    pub fn convert(
        &self,
        amount: Amount,
        from: CurrencyCode,
        to: Currency,
        date: Date,
    ) -> Option<Amount> {
        if from == to.code || amount.is_zero() {
            return Some(to.round(amount.decimal()));
        }
        let rate =
            self.rate(from, to.code, date).or_else(|| self.for_currency(to).lacks(from, date))?;
        Some(to.round(times(rate.ratio, amount)))
    }

    /// A balance at the end of a day in the report's currency, rounded for display.
    pub fn value(&self, amount: Amount, from: CurrencyCode, date: Date) -> Option<Amount> {
        self.convert(amount, from, self.currency, date)
    }

    /// Something earned, spent or moved on a day, in the report's currency. Sum these, then round.
    pub fn flow(&self, amount: Amount, from: CurrencyCode, date: Date) -> Option<Decimal> {
        if from == self.currency.code {
            return Some(amount.decimal());
        }
        let ratio = self.flow_ratio(from, date).or_else(|| self.lacks(from, date))?;
        Some(times(ratio, amount))
    }

    /// As `flow`, but an amount from before any price takes the first one up to `until`, as an
    /// opening balance must. Returns the day of the rate too.
    pub fn flow_once_priced(
        &self,
        amount: Amount,
        from: CurrencyCode,
        date: Date,
        until: Date,
    ) -> Option<(Date, Decimal)> {
        let on = |day: Date| Some((day, times(self.flow_ratio(from, day)?, amount)));
        on(date).or_else(|| {
            let later = self.rates().firsts.range(date..).copied();
            let (day, value) = later.take_while(|day| *day <= until).find_map(on)?;
            self.shared.estimated.borrow_mut().insert(from, day);
            Some((day, value))
        })
    }

    /// Only a reversal can end a rate, and its own lines are taken back at the rate that it ends.
    fn flow_ratio(&self, from: CurrencyCode, date: Date) -> Option<Ratio> {
        if from == self.currency.code {
            return Some(Ratio::ONE);
        }
        let on = |day| self.rate(from, self.currency.code, day);
        on(date).or_else(|| on(date.plus_days(-1))).map(|rate| rate.ratio)
    }

    /// Whether each unit that has a rate for a flow on this day has one on every later day.
    pub(super) fn rates_last_from(&self, date: Date) -> bool {
        self.rates().last_reversal.is_none_or(|reversal| reversal < date)
    }

    /// The price that `convert` uses, with its age.
    pub fn price(
        &self,
        of: CurrencyCode,
        to: CurrencyCode,
        date: Date,
    ) -> Result<Option<ShownPrice>> {
        let Some(Rate { ratio, date: day, source, via }) = self.rate(of, to, date) else {
            return Ok(None);
        };
        let (price, age_days) = (ratio.shown()?, date.days_since(day));
        Ok(Some(ShownPrice {
            commodity: of,
            price,
            currency: to,
            date: day,
            age_days,
            source,
            via,
        }))
    }

    /// Notes that a rate is missing.
    pub fn lacks<T>(&self, unit: CurrencyCode, date: Date) -> Option<T> {
        let (mut missing, gap) = (self.shared.missing.borrow_mut(), (date, self.currency.code));
        missing.entry(unit).and_modify(|first| *first = gap.min(*first)).or_insert(gap);
        None
    }

    /// The rates that were lacking so far.
    pub fn gaps(&self) -> Gaps {
        Gaps::new(&self.shared.missing.borrow(), &self.shared.estimated.borrow())
    }

    fn rates(&self) -> &Rates<'a> {
        self.shared.rates.get_or_init(|| Rates::of(self.book))
    }

    fn rate(&self, from: CurrencyCode, to: CurrencyCode, date: Date) -> Option<Rate> {
        let mut found = self.shared.found.borrow_mut();
        *found.entry(((from, to), date)).or_insert_with(|| self.rates().find(from, to, date))
    }
}

fn times(ratio: Ratio, amount: Amount) -> Decimal {
    ratio.of(amount.decimal()).unwrap_or_else(|error| raise(error))
}
