//! Usual spending that no recurring item plans.

use balance_core::{Amount, Currency, Date, Month};
use foldhash::HashSet;
use rust_decimal::Decimal;
use serde::Serialize;

use super::due::Due;
use crate::ledger::{Entry, EntryId, EntryKind};

const MONTHS_LOOKED_AT: usize = 6;

#[derive(Serialize)]
pub struct Habit {
    /// The median, which one large purchase does not move.
    pub monthly_amount: Amount,
    pub from_months: usize,
}

/// The expenses and refunds of some whole months.
pub struct PastSpending {
    /// The first day of each month, and of the one after them.
    starts: [Date; MONTHS_LOOKED_AT + 1],
    months: [Vec<(EntryId, Amount)>; MONTHS_LOOKED_AT],
}

impl PastSpending {
    pub fn before(next: Month) -> PastSpending {
        let start = |place: usize| next.plus(place as i32 - MONTHS_LOOKED_AT as i32).first_day();
        PastSpending { starts: std::array::from_fn(start), months: Default::default() }
    }

    pub fn first_day(&self) -> Date {
        self.starts[0]
    }

    pub fn add(&mut self, entry: &Entry, spent: Amount) {
        let month =
            self.starts.windows(2).position(|month| (month[0]..month[1]).contains(&entry.date));
        if let (Some(month), Some(EntryKind::Expense | EntryKind::Refund)) = (month, entry.kind) {
            self.months[month].push((entry.id, spent));
        }
    }

    /// Leaves out the entries that paid a due date, and the months before the first with any spending.
    pub fn unscheduled(&self, dues: &[Due], currency: Currency) -> Habit {
        let planned: HashSet<_> = dues.iter().filter_map(|due| due.entry).collect();
        let sum = |month: &Vec<(EntryId, Amount)>| -> Amount {
            month
                .iter()
                .filter(|(entry, _)| !planned.contains(entry))
                .map(|(_, spent)| *spent)
                .sum()
        };
        let mut months: Vec<_> =
            self.months.iter().skip_while(|month| month.is_empty()).map(sum).collect();
        months.sort_unstable();
        let count = months.len();
        let middle = months.get(count / 2).map(|upper| *upper + months[(count - 1) / 2]);
        let median = middle.unwrap_or_default().max(Amount::ZERO).decimal() / Decimal::TWO;
        Habit { monthly_amount: currency.round(median), from_months: count }
    }
}
