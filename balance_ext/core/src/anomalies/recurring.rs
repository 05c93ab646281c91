//! Charges that kept a rhythm, and then changed or stayed away.

use super::{Charge, Outlier, reaches, spread};
use crate::Date;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cadence {
    Weeks(i32),
    Months(i32),
}

impl Cadence {
    const ALL: [Cadence; 4] =
        [Cadence::Weeks(1), Cadence::Weeks(2), Cadence::Months(1), Cadence::Months(3)];

    pub fn after(self, date: Date) -> Date {
        match self {
            Cadence::Weeks(weeks) => date.plus_days(7 * weeks),
            Cadence::Months(months) => date.plus_months(months),
        }
    }

    /// Weekends and holidays move a charge by a few days.
    fn parts(self, one: &Charge, next: &Charge) -> bool {
        let days = match self {
            Cadence::Weeks(weeks) => 7 * weeks - 1..=7 * weeks + 1,
            Cadence::Months(months) => 30 * months - 4..=31 * months + 4,
        };
        days.contains(&next.date.days_since(one.date))
    }

    fn days_of_grace(self) -> i32 {
        match self {
            Cadence::Weeks(_) => 4,
            Cadence::Months(_) => 7,
        }
    }

    fn of(charges: &[Charge]) -> Option<Cadence> {
        let keeps =
            |cadence: &Cadence| charges.windows(2).all(|pair| cadence.parts(&pair[0], &pair[1]));
        Cadence::ALL.into_iter().find(keeps)
    }

    /// Of the last charges: three equal ones a month or more apart, or else four that are equal
    /// or, as a utility's monthly bills, within a quarter of each other.
    fn at_end_of(charges: &[Charge]) -> Option<Cadence> {
        let steady = |count: usize, percent: i128| {
            let last = &charges[charges.len().checked_sub(count)?..];
            let cadence = Cadence::of(last)?;
            let [least, _, most] = spread(last.iter().map(|charge| charge.amount));
            reaches(least, percent, most).then_some(cadence)
        };
        let is_long = |cadence: &Cadence| matches!(cadence, Cadence::Months(_));
        steady(3, 100).or_else(|| steady(4, 75)).filter(is_long).or_else(|| steady(4, 100))
    }
}

/// Charges that came on time after three equal ones, with another amount.
pub fn changed_charges(charges: &[Charge]) -> Vec<Outlier> {
    let changed = |(start, four): (usize, &[Charge])| {
        let usual = four[0].amount;
        let was_steady = four[1].amount == usual && four[2].amount == usual;
        let is_changed = was_steady && four[3].amount != usual && Cadence::of(four).is_some();
        is_changed.then_some(Outlier { index: start + 3, usual, compared: 3 })
    };
    charges.windows(4).enumerate().filter_map(changed).collect()
}

/// The last charges before one that had not come by `known_through`, each with its due date.
pub fn missing_charges(charges: &[Charge], known_through: Date) -> Vec<(usize, Date)> {
    let missing = |last: usize| {
        let cadence = Cadence::at_end_of(&charges[..=last])?;
        let due = cadence.after(charges[last].date);
        let late = due.plus_days(cadence.days_of_grace());
        // One that came late, but nearer to this date than to the next, did come.
        let half_way = due.plus_days(cadence.after(due).days_since(due) / 2);
        let is_missing = match charges.get(last + 1) {
            Some(next) => next.date > half_way,
            None => known_through > late,
        };
        is_missing.then_some((last, due))
    };
    (0..charges.len()).filter_map(missing).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Amount;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_monthly_charge_is_missed_exactly_when_it_is_left_out(
            first in 9_000..9_400, delays in prop::collection::vec(0..3, 12), gone in 3..12_usize,
        ) {
            let first = Date::from_number(first).unwrap();
            let charge = |(month, delay)| Charge {
                date: first.plus_months(month).plus_days(delay),
                amount: Amount::from_units(999, 2),
            };
            let mut charges: Vec<_> = (0..).zip(delays).map(charge).collect();
            let end = first.plus_months(12);
            prop_assert_eq!(missing_charges(&charges, end), []);
            prop_assert_eq!(changed_charges(&charges), []);
            let left_out = charges.remove(gone);
            let missed = missing_charges(&charges, end);
            prop_assert_eq!(missed.len(), 1);
            prop_assert!(missed[0].1.days_since(left_out.date).abs() <= 5);
        }
    }
}
