//! The due dates of recurring items, and what they come to.

use balance_core::{Amount, Currency, Date, occurrences};
use serde::Serialize;

use super::actuals::Rates;
use super::item::{Item, Kind};
use crate::ledger::EntryId;

pub struct Due<'a> {
    pub item: &'a Item,
    pub date: Date,
    pub entry: Option<EntryId>,
}

#[derive(Serialize)]
pub struct ShownDue {
    date: Date,
    name: String,
    kind: Kind,
    amount: Amount,
    currency: Currency,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    overdue: bool,
}

impl Due<'_> {
    /// Whether a payment on this day could still stand for it, though it was due before. Dates
    /// from before the month in which the item was planned are history, and nobody is waiting for them.
    pub fn is_awaited_on(&self, day: Date) -> bool {
        let window = occurrences::window(self.item.schedule(), self.date);
        let since = self.item.added_on.first_of_month();
        self.entry.is_none() && (since..day).contains(&self.date) && day <= window.to
    }

    pub fn show(&self, today: Date) -> ShownDue {
        let Item { name, kind, amount, currency, .. } = self.item.clone();
        ShownDue { date: self.date, name, kind, amount, currency, overdue: self.date < today }
    }
}

/// Sums by kind, in one currency.
#[derive(Serialize)]
pub struct Totals {
    pub income: Amount,
    pub expenses: Amount,
    pub net: Amount,
    pub transfers: Amount,
}

impl Totals {
    pub fn of<'a>(rates: &Rates, amounts: impl Iterator<Item = (&'a Item, Amount)>) -> Totals {
        let [mut income, mut expenses, mut transfers] = [rates.currency.zero(); 3];
        for (item, amount) in amounts {
            *match item.kind {
                Kind::Income => &mut income,
                Kind::Expense => &mut expenses,
                Kind::Transfer => &mut transfers,
            } += rates.value(amount, item.currency.code);
        }
        Totals { income, expenses, net: income - expenses, transfers }
    }

    /// The monthly amounts of the items that have not ended before a day, without those that will
    /// only take over from one of them.
    pub fn smoothed<'a>(rates: &Rates, items: impl Iterator<Item = &'a Item>, day: Date) -> Totals {
        let running: Vec<_> = items.filter(|item| item.end.is_none_or(|end| end >= day)).collect();
        let current =
            running.iter().filter(|item| !running.iter().any(|other| item.follows(other)));
        Totals::of(rates, current.map(|item| (*item, item.monthly_amount())))
    }
}
