//! Usual spending that no recurring item plans.

use balance_core::{Amount, Month, Result};
use foldhash::HashSet;
use serde::Serialize;

use super::actuals::Rates;
use super::due::Due;
use crate::ledger::{AccountType, Book, Entry, EntryKind};

pub const MONTHS_LOOKED_AT: i32 = 6;

#[derive(Serialize)]
pub struct Habit {
    /// The median, which one large purchase does not move.
    pub monthly_amount: Amount,
    pub from_months: usize,
}

/// From the whole months before `next`, leaving out those before the first with any spending.
pub fn unscheduled_spending(
    book: &Book,
    rates: &Rates,
    entries: &[(Entry, bool)],
    dues: &[Due],
    next: Month,
) -> Result<Habit> {
    let planned: HashSet<_> = dues.iter().filter_map(|due| due.entry).collect();
    let first = next.plus(-MONTHS_LOOKED_AT);
    let mut months = [None; MONTHS_LOOKED_AT as usize];
    for (entry, _) in entries.iter().filter(|(_, stands)| *stands) {
        let month = usize::try_from(Month::of(entry.date).since(first)).ok();
        let Some(spent) = month.and_then(|month| months.get_mut(month)) else { continue };
        if !matches!(entry.kind, Some(EntryKind::Expense | EntryKind::Refund)) {
            continue;
        }
        let spent = spent.get_or_insert(Amount::ZERO);
        for line in entry.lines.iter().filter(|_| !planned.contains(&entry.id)) {
            if book.account_with_id(line.account)?.r#type == AccountType::Expense {
                *spent += rates.value(line.amount, line.currency.code);
            }
        }
    }
    let months = months.into_iter().skip_while(Option::is_none).map(Option::unwrap_or_default);
    let mut months: Vec<_> = months.collect();
    months.sort_unstable();
    let count = months.len();
    let middle = months.get(count / 2).map(|upper| *upper + months[(count - 1) / 2]);
    let median =
        middle.unwrap_or_default().max(Amount::ZERO).decimal() / rust_decimal::Decimal::TWO;
    Ok(Habit { monthly_amount: rates.currency.round(median), from_months: count })
}
