//! Naming the prices that are missing.

use std::collections::BTreeMap;

use balance_core::{CurrencyCode, Date, Period, Result};
use serde::Serialize;

use super::Valuation;
use crate::attention::OpenWork;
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
    let changes = book.changes_except_in(book.currency.code, None, Period::through(end));
    book.load_accounts(changes.iter().map(|change| change.account));
    // A unit that had a rate keeps it, so each is tried until it has one, and again at the end.
    let mut priced = Vec::new();
    for change in changes {
        match book.account_with_id(change.account)?.r#type {
            AccountType::Asset | AccountType::Liability => {
                *held.entry((change.currency, change.account)).or_default() += change.amount
            }
            AccountType::Equity => {}
            _ if change.date < period.from || priced.contains(&change.currency) => {}
            _ => match valuation.flow(change.amount, change.currency, change.date) {
                Some(_) => priced.push(change.currency),
                None => *sums.entry(change.currency).or_default() += change.amount.abs(),
            },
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
