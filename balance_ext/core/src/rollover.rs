//! What a budget carries from month to month.

use crate::Amount;

/// Which part of a month's remainder passes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carries {
    pub surplus: bool,
    pub overspend: bool,
}

impl Carries {
    fn of(self, remainder: Amount) -> Amount {
        let passes = if remainder.is_negative() { self.overspend } else { self.surplus };
        if passes { remainder } else { Amount::ZERO }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BudgetMonth {
    pub budgeted: Amount,
    pub spent: Amount,
    pub carries: Carries,
}

/// What is carried into the last of consecutive months. A remainder passes only if the rules of
/// both months let it, so a new rule neither reaches back nor leaves a carry behind.
pub fn carried_into_last(months: &[BudgetMonth]) -> Amount {
    months.windows(2).fold(Amount::ZERO, |carried, pair| {
        let remainder = pair[0].budgeted + carried - pair[0].spent;
        pair[1].carries.of(pair[0].carries.of(remainder))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn each_rule_carries_what_it_says(
            figures in prop::collection::vec((0..1_000_i128, -100..1_500_i128), 1..30),
        ) {
            let carried = |surplus, overspend| {
                let month = |&(budgeted, spent): &(i128, i128)| BudgetMonth {
                    budgeted: Amount::from_units(budgeted, 0),
                    spent: Amount::from_units(spent, 0),
                    carries: Carries { surplus, overspend },
                };
                carried_into_last(&figures.iter().map(month).collect::<Vec<_>>()).units()
            };
            let earlier = &figures[..figures.len() - 1];
            let left_since = |first: usize| earlier[first..].iter().map(|(budgeted, spent)| budgeted - spent).sum::<i128>();
            prop_assert_eq!(carried(false, false), 0);
            prop_assert_eq!(carried(true, true), left_since(0));
            // Forgiving each overspend is the same as starting afresh in the best month.
            prop_assert_eq!(Some(carried(true, false)), (0..=earlier.len()).map(left_since).max());
        }
    }
}
