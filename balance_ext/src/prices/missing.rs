//! Naming the prices that are missing.

use std::collections::BTreeMap;

use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use serde::Serialize;

use super::Valuation;
use crate::attention::OpenWork;
use crate::ledger::daily::Monthly;
use crate::ledger::register::Sums;
use crate::ledger::{AccountType, Book};

const MOST_DATED: usize = 20;

/// What an answer says of the rates that it lacked.
#[derive(Default, Serialize)]
pub struct Gaps {
    pub missing_prices: Vec<CurrencyCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated: Option<String>,
}

impl Gaps {
    pub(super) fn new(
        missing: &BTreeMap<CurrencyCode, (Date, CurrencyCode)>,
        estimated: &BTreeMap<CurrencyCode, Date>,
    ) -> Gaps {
        let lacking = missing
            .iter()
            .map(|(unit, (date, currency))| format!("{unit} on {date} in {currency}"));
        let late = estimated.iter().map(|(unit, date)| format!("{unit} on {date}"));
        Gaps {
            missing_prices: missing.keys().copied().collect(),
            incomplete: listed(lacking).map(|list| {
                format!(
                    "Totals leave out what has no price, first {list}. Add prices with set_prices."
                )
            }),
            estimated: listed(late).map(|list| {
                format!(
                    "Equity and gains count amounts from before any price at the first one: {list}."
                )
            }),
        }
    }
}

fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.take(MOST_DATED).collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
}

/// Income and spending in the period, and balances at its end, that no report can value.
pub fn open_work(book: &Book, period: Period) -> Result<Option<OpenWork>> {
    if !book.has_other_currencies() {
        return Ok(None);
    }
    let valuation = Valuation::new(book);
    let end = period.to.min(book.today.max(period.from));
    let mut sums = Sums::new();
    let mut held = BTreeMap::new();
    let mut months = Vec::new();
    book.each_monthly(None, Some(book.currency.code), Period::through(end), |one| months.push(one));
    months.sort_unstable_by_key(|monthly| monthly.month);
    book.load_accounts(months.iter().map(|monthly| monthly.account));
    // Each unit is tried until it has a rate that lasts, and again at the end.
    let mut priced = Vec::new();
    for month in months.chunk_by(|one, next| one.month == next.month) {
        let mut flows = BTreeMap::<_, Amount>::new();
        for monthly @ &Monthly { account, currency, .. } in month {
            match book.account_with_id(account)?.r#type {
                AccountType::Asset | AccountType::Liability => {
                    for (_, sum) in monthly.sums(&[Period::through(end)]) {
                        *held.entry((currency, account)).or_default() += sum;
                    }
                }
                AccountType::Equity => {}
                _ if priced.contains(&currency) => {}
                _ => {
                    for (date, amount) in monthly.days_in(Period { to: end, ..period }) {
                        *flows.entry((date, account, currency)).or_default() += amount;
                    }
                }
            }
        }
        for ((date, _, currency), amount) in flows {
            if !amount.is_zero() && !priced.contains(&currency) {
                match valuation.flow(amount, currency, date) {
                    Some(_) => priced.extend(valuation.rates_last_from(date).then_some(currency)),
                    None => *sums.entry(currency).or_default() += amount.abs(),
                }
            }
        }
    }
    let mut unvalued = Sums::new();
    for ((unit, _), amount) in held {
        if valuation.value(amount, unit, end).is_none() {
            *unvalued.entry(unit).or_default() += amount;
        }
    }
    sums.extend(unvalued);
    let Gaps { missing_prices, incomplete, .. } = valuation.gaps();
    let count = missing_prices.len() as i64;
    Ok(incomplete.map(|message| OpenWork { kind: "missing_prices", count, sums, message }))
}
