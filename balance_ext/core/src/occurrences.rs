//! Which real payment stands for which due date of a recurring item.

use std::collections::HashSet;

use rust_decimal::Decimal;

use crate::schedule::Schedule;
use crate::{Amount, Date, Period, cancel};

pub const MOST_DAYS_EARLY: i32 = 15;
pub const MOST_DAYS_LATE: i32 = 45;
/// How far a payment that does not name the item may be from its amount: a quarter.
const TOLERANCE: Decimal = Decimal::from_parts(25, 0, 0, false, 2);

/// The days on which a payment can stand for the one due on `due`.
pub fn window(schedule: Schedule, due: Date) -> Period {
    let gap = schedule.gap();
    Period {
        from: due.plus_days(-(gap / 2).min(MOST_DAYS_EARLY)),
        to: due.plus_days((gap - 1).min(MOST_DAYS_LATE)),
    }
}

/// How well a payment fits an item, whatever its date. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    unnamed: bool,
    deviation: Decimal,
    other_account: bool,
}

impl Fit {
    /// `None` if the payment is something else.
    pub fn new(planned: Amount, paid: Amount, named: bool, same_account: bool) -> Option<Fit> {
        let off = || (paid - planned).abs().decimal();
        let fits = match (named, same_account) {
            (true, _) => paid + paid > planned && paid <= planned + planned,
            (false, true) => off() <= planned.decimal() * TOLERANCE,
            (false, false) => paid == planned,
        };
        fits.then(|| Fit {
            unnamed: !named,
            deviation: off() / planned.decimal(),
            other_account: !same_account,
        })
    }
}

pub struct Item<Payment> {
    pub schedule: Schedule,
    /// The payments that fit it, in order of date.
    pub candidates: Vec<(Date, Fit, Payment)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence<Payment> {
    /// The item's place in the list.
    pub item: usize,
    pub due: Date,
    pub paid_by: Option<Payment>,
}

/// Every due date in the period, by item and date. Payments go first to the dates that they are
/// nearest to, and then late to the ones left open; each time the best fits first. None is used twice.
pub fn pair<Payment: Copy + Ord + std::hash::Hash>(
    items: &[Item<Payment>],
    period: Period,
) -> Vec<Occurrence<Payment>> {
    let (mut occurrences, mut pairs) = (Vec::new(), Vec::new());
    for (item, Item { schedule, candidates }) in items.iter().enumerate() {
        for due in schedule.within(period) {
            cancel::check();
            let window = window(*schedule, due);
            let first = candidates.partition_point(|(date, ..)| *date < window.from);
            for (date, fit, payment) in
                candidates[first..].iter().take_while(|(date, ..)| *date <= window.to)
            {
                let days = date.days_since(due).abs();
                pairs.push((days > schedule.gap() / 2, *fit, days, occurrences.len(), *payment));
            }
            occurrences.push(Occurrence { item, due, paid_by: None });
        }
    }
    pairs.sort_unstable();
    let mut used = HashSet::new();
    for (.., place, payment) in pairs {
        if occurrences[place].paid_by.is_none() && used.insert(payment) {
            occurrences[place].paid_by = Some(payment);
        }
    }
    occurrences
}

/// Lets unused payments that add up to exactly an item's amount, such as rent in two halves, stand
/// for a date that is still open. `parts` are in order of date; the last one used names the payment.
pub fn pair_parts<Payment: Copy + Eq + std::hash::Hash>(
    occurrence: &mut Occurrence<Payment>,
    (schedule, planned): (Schedule, Amount),
    parts: &[(Date, Amount, Payment)],
    used: &mut HashSet<Payment>,
) {
    cancel::check();
    let window = window(schedule, occurrence.due);
    let from = parts.partition_point(|(date, ..)| *date < window.from);
    let near = parts[from..].iter().take_while(|(date, ..)| *date <= window.to);
    let (mut taken, mut sum) = (Vec::new(), Amount::ZERO);
    for &(_, amount, payment) in near.filter(|(.., payment)| !used.contains(payment)) {
        sum += amount;
        taken.push(payment);
        if sum >= planned {
            break;
        }
    }
    if sum == planned {
        occurrence.paid_by = taken.last().copied();
        used.extend(taken);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::Step;
    use proptest::prelude::*;

    fn day(number: i32) -> Date {
        Date::from_number(number).unwrap()
    }

    fn item(step: Step, planned: i128, payments: &[(i32, i128)]) -> Item<usize> {
        let amount = |units| Amount::from_units(units, 2);
        let candidate = |(place, &(date, paid)): (usize, &(i32, i128))| {
            Some((day(date), Fit::new(amount(planned), amount(paid), false, true)?, place))
        };
        let mut candidates: Vec<_> = payments.iter().enumerate().filter_map(candidate).collect();
        candidates.sort();
        Item {
            schedule: Schedule { step, during: Period { from: day(0), to: Date::LAST } },
            candidates,
        }
    }

    #[test]
    fn a_payment_goes_to_the_item_that_it_fits_best() {
        let payments = [(1, 1099)];
        let items = [1299, 1099].map(|planned| item(Step::Months(1), planned, &payments));
        let paid: Vec<_> =
            pair(&items, Period::through(day(20))).iter().map(|due| due.paid_by).collect();
        assert_eq!(paid, [None, Some(0)]);
    }

    proptest! {
        #[test]
        fn payments_a_few_days_off_each_find_their_own_date(
            offsets in prop::collection::vec(prop::option::of((-10..=10, 900..1_100_i128)), 12),
        ) {
            let due = |month: usize| day(0).plus_months(month as i32).number();
            let payments: Vec<_> = offsets.iter().enumerate()
                .map(|(month, paid)| paid.map_or((due(month), 1), |(days, amount)| (due(month) + days, amount)))
                .collect();
            let found = pair(&[item(Step::Months(1), 1_000, &payments)], Period::through(day(360)));
            for (month, occurrence) in found.iter().enumerate() {
                prop_assert_eq!(occurrence.paid_by, offsets[month].map(|_| month));
            }
        }

        #[test]
        fn no_payment_counts_twice_and_none_is_left_beside_an_open_date(
            plans in prop::collection::vec((1..40, 80..120_i128), 1..4),
            payments in prop::collection::vec((0..200, 50..150_i128), 0..40),
        ) {
            let items: Vec<_> = plans.iter().map(|&(days, amount)| item(Step::Days(days), amount, &payments)).collect();
            let found = pair(&items, Period::through(day(200)));
            let used: Vec<_> = found.iter().filter_map(|occurrence| occurrence.paid_by).collect();
            prop_assert_eq!(used.iter().collect::<HashSet<_>>().len(), used.len());
            for Occurrence { item, due, paid_by } in found {
                let mut near = items[item].candidates.iter()
                    .filter(|(date, ..)| window(items[item].schedule, due).contains(*date));
                let sound = match paid_by {
                    Some(payment) => near.any(|candidate| candidate.2 == payment),
                    None => near.all(|candidate| used.contains(&candidate.2)),
                };
                prop_assert!(sound);
            }
        }
    }
}
