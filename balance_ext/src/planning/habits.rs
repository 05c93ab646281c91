//! Usual spending that no recurring item plans.

use std::collections::BTreeSet;

use balance_core::breakdown::Facet;
use balance_core::{Amount, Month, Period};
use rust_decimal::Decimal;
use serde::Serialize;

use super::actuals::Rates;
use super::due::Due;
use super::purse::Purse;
use crate::ledger::daily::Monthly;
use crate::ledger::{Book, EntryId};

const MONTHS_LOOKED_AT: usize = 6;

#[derive(Serialize)]
pub struct Habit {
    /// The median, which one large purchase does not move.
    pub monthly_amount: Amount,
    pub from_months: usize,
}

/// The spending, less refunds, of some whole months.
pub struct PastSpending {
    pub months: [Period; MONTHS_LOOKED_AT],
    spent: [Amount; MONTHS_LOOKED_AT],
}

impl PastSpending {
    pub fn before(next: Month) -> PastSpending {
        let month = |place: usize| next.plus(place as i32 - MONTHS_LOOKED_AT as i32).days();
        PastSpending { months: std::array::from_fn(month), spent: Default::default() }
    }

    pub fn add(&mut self, rates: &Rates, spent: &Monthly) {
        for (month, sum) in spent.sums(&self.months) {
            self.spent[month] += rates.value(sum, spent.currency);
        }
    }

    /// Leaves out the entries that were reversed or paid a due date, and the months before the first
    /// with any spending.
    pub fn unscheduled(mut self, book: &Book, purse: &Purse, rates: &Rates, dues: &[Due]) -> Habit {
        let mut leave_out = |ids: Vec<EntryId>| {
            for entry in ids.chunks(5_000).flat_map(|ids| book.entries(ids)) {
                let month = self.months.iter().position(|month| month.contains(entry.date));
                book.each_facet_of(&entry, &purse.accounts, |line, facet, amount| {
                    if let (Some(month), Facet::Spent) = (month, facet) {
                        self.spent[month] -= rates.value(amount, line.currency.code);
                    }
                });
            }
            self.spent
        };
        let whole = Period { from: self.months[0].from, to: self.months[MONTHS_LOOKED_AT - 1].to };
        let standing = leave_out(book.cancelled_in(whole));
        let idle = standing.iter().take_while(|spent| spent.is_zero()).count();
        let paid: BTreeSet<_> = dues.iter().filter_map(|due| due.entry).collect();
        leave_out(paid.into_iter().collect());
        let months = &mut self.spent[idle..];
        months.sort_unstable();
        let count = months.len();
        let middle = months.get(count / 2).map(|upper| *upper + months[(count - 1) / 2]);
        let median = middle.unwrap_or_default().max(Amount::ZERO).decimal() / Decimal::TWO;
        Habit { monthly_amount: purse.currency.round(median), from_months: count }
    }
}
