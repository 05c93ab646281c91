//! The lots of one security, which each account sells first in, first out.

use std::collections::{BTreeMap, VecDeque};

use crate::{Amount, Currency, Date, Ratio};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Money {
    pub amount: Amount,
    pub currency: Currency,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lot {
    pub acquired: Date,
    pub quantity: Amount,
    pub cost: Money,
}

/// What one entry does to the holdings of accounts of type `A`.
#[derive(Clone, Debug)]
pub struct Trade<A> {
    /// One for each account. What one loses and another gains moves with its cost.
    pub changes: Vec<(A, Amount)>,
    /// What the changes' sum cost or fetched.
    pub worth: Money,
    /// New shares for old ones, if the changes come from a split.
    pub split: Option<Ratio>,
}

impl<A> Trade<A> {
    pub fn only_adds(&self) -> bool {
        self.changes.iter().all(|(_, change)| change.is_positive())
    }
}

#[derive(Debug)]
pub struct Sale {
    pub date: Date,
    pub proceeds: Money,
    pub lots: Vec<Lot>,
}

impl Sale {
    /// The dated amounts that sum to its gain: the proceeds, and each lot's cost as a negative.
    pub fn gain(&self) -> impl Iterator<Item = (Date, Money)> {
        let cost = |lot: &Lot| (lot.acquired, Money { amount: -lot.cost.amount, ..lot.cost });
        self.lots.iter().map(cost).chain([(self.date, self.proceeds)])
    }
}

#[derive(Debug, PartialEq)]
pub enum Fault<A> {
    Oversold {
        account: A,
        held: Amount,
        taken: Amount,
    },
    /// The split's entry was made for another number of shares than the account now has.
    SplitDiffers {
        account: A,
        held: Amount,
    },
}

#[derive(Default)]
struct Holding {
    quantity: Amount,
    /// Oldest first.
    lots: VecDeque<Lot>,
}

pub struct Position<A> {
    security: Currency,
    accounts: BTreeMap<A, Holding>,
    pub sales: Vec<Sale>,
}

impl<A: Copy + Ord> Position<A> {
    pub fn new(security: Currency) -> Position<A> {
        Position { security, accounts: BTreeMap::new(), sales: Vec::new() }
    }

    pub fn lots(&self) -> impl Iterator<Item = (A, &Lot)> {
        let accounts = self.accounts.iter();
        accounts.flat_map(|(account, holding)| holding.lots.iter().map(|lot| (*account, lot)))
    }

    pub fn quantity(&self) -> Amount {
        self.accounts.values().map(|holding| holding.quantity).sum()
    }

    /// The shares that a split adds to each account, or `None` if they are too many to count.
    pub fn split_changes(&self, ratio: Ratio) -> Option<Vec<(A, Amount)>> {
        let mut changes = Vec::new();
        for (account, Holding { quantity, .. }) in &self.accounts {
            let change = self.security.round(ratio.of(quantity.decimal()).ok()?) - *quantity;
            changes.extend((!change.is_zero()).then_some((*account, change)));
        }
        Some(changes)
    }

    pub fn apply(&mut self, date: Date, trade: &Trade<A>) -> Result<(), Fault<A>> {
        if let Some(ratio) = trade.split {
            return self.split(ratio, &trade.changes);
        }
        let mut loose = Holding::default();
        for &(account, change) in trade.changes.iter().filter(|(_, change)| change.is_negative()) {
            let holding = self.accounts.entry(account).or_default();
            if holding.quantity < -change {
                return Err(Fault::Oversold { account, held: holding.quantity, taken: -change });
            }
            holding.take(-change).into_iter().for_each(|lot| loose.add(lot));
        }
        let net: Amount = trade.changes.iter().map(|(_, change)| *change).sum();
        if net.is_positive() {
            loose.add(Lot { acquired: date, quantity: net, cost: trade.worth });
        } else if net.is_negative() {
            self.sales.push(Sale { date, proceeds: trade.worth, lots: loose.take(-net) });
        }
        for &(account, change) in trade.changes.iter().filter(|(_, change)| change.is_positive()) {
            let holding = self.accounts.entry(account).or_default();
            loose.take(change).into_iter().for_each(|lot| holding.add(lot));
        }
        Ok(())
    }

    fn split(&mut self, ratio: Ratio, changes: &[(A, Amount)]) -> Result<(), Fault<A>> {
        let expected = self.split_changes(ratio).unwrap_or_default();
        let agreed = |change: &&(A, Amount)| changes.contains(change) && expected.contains(change);
        if let Some(&(account, _)) = changes.iter().chain(&expected).find(|change| !agreed(change))
        {
            let held = self.accounts.get(&account).map_or(Amount::ZERO, |held| held.quantity);
            return Err(Fault::SplitDiffers { account, held });
        }
        for (account, change) in changes {
            let holding = self.accounts.get_mut(account).expect("the split expects it");
            let (mut old_left, mut new_left) = (holding.quantity, holding.quantity + *change);
            holding.quantity = new_left;
            for lot in &mut holding.lots {
                let new = portion(new_left, lot.quantity, old_left, self.security);
                (old_left, new_left) = (old_left - lot.quantity, new_left - new);
                lot.quantity = new;
            }
        }
        Ok(())
    }
}

impl Holding {
    fn add(&mut self, lot: Lot) {
        self.quantity += lot.quantity;
        self.lots.insert(self.lots.partition_point(|older| older.acquired <= lot.acquired), lot);
    }

    /// The oldest shares. A lot that is cut keeps the rest of its cost, so no cent is lost.
    fn take(&mut self, mut quantity: Amount) -> Vec<Lot> {
        self.quantity -= quantity;
        let mut taken = Vec::new();
        while let Some(lot) = self.lots.pop_front_if(|lot| lot.quantity <= quantity) {
            quantity -= lot.quantity;
            taken.push(lot);
        }
        if let Some(lot) = self.lots.front_mut().filter(|_| quantity.is_positive()) {
            let amount = portion(lot.cost.amount, quantity, lot.quantity, lot.cost.currency);
            lot.quantity -= quantity;
            lot.cost.amount -= amount;
            taken.push(Lot {
                acquired: lot.acquired,
                quantity,
                cost: Money { amount, ..lot.cost },
            });
        }
        taken
    }
}

/// The share of `total` that falls on `part` of `whole`, to the unit's places.
pub fn portion(total: Amount, part: Amount, whole: Amount, unit: Currency) -> Amount {
    if part == whole {
        return total;
    }
    let (total, part, whole) = (total.decimal(), part.decimal(), whole.decimal());
    unit.round(total.checked_mul(part).map_or_else(|| total * (part / whole), |all| all / whole))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn unit(code: &str, places: u32) -> Currency {
        Currency { code: code.parse().unwrap(), places }
    }

    fn euros(cents: i128) -> Money {
        Money { amount: Amount::from_units(cents, 2), currency: unit("EUR", 2) }
    }

    fn trade(changes: &[(u8, i128)], cents: i128) -> Trade<u8> {
        let changes =
            changes.iter().map(|&(account, units)| (account, Amount::from_units(units, 0)));
        Trade { changes: changes.collect(), worth: euros(cents), split: None }
    }

    #[test]
    fn the_oldest_shares_go_first_and_keep_their_date_when_moved() {
        let mut position = Position::new(unit("ACME", 0));
        let trades = [
            trade(&[(0, 3)], 1000),
            trade(&[(1, 5)], 9000),
            trade(&[(0, -2), (1, 2)], 0),
            trade(&[(1, -3)], 6000),
        ];
        for (day, trade) in (0..).zip(&trades) {
            position.apply(Date::FIRST.plus_days(day), trade).unwrap();
        }
        let sold: Vec<_> = position.sales[0].lots.iter().map(|lot| lot.cost).collect();
        assert_eq!(sold, [euros(667), euros(1800)]);
        let kept: Vec<_> = position.lots().map(|(account, lot)| (account, lot.cost)).collect();
        assert_eq!(kept, [(0, euros(333)), (1, euros(7200))]);
    }

    proptest! {
        #[test]
        fn no_share_and_no_cent_is_made_or_lost(
            steps in prop::collection::vec((0..4_u8, 0..2_u8, 1..50_i128, 1..99_999_i128), 1..60),
        ) {
            let mut position = Position::new(unit("ACME", 0));
            let (mut held, mut paid) = ([0_i128; 2], Amount::ZERO);
            for (day, (kind, account, quantity, cents)) in (0..).zip(steps) {
                let step = match kind {
                    0 => trade(&[(account, quantity)], cents),
                    1 => trade(&[(account, -quantity)], cents),
                    2 => trade(&[(account, -quantity), (1 - account, quantity)], 0),
                    _ => {
                        let side = |units: i128| Amount::from_units(units % 3 + 1, 0);
                        let split = Ratio::new(side(quantity), side(cents));
                        let changes = position.split_changes(split.unwrap()).unwrap();
                        Trade { changes, worth: euros(0), split }
                    }
                };
                let fits = !matches!(kind, 1 | 2) || held[usize::from(account)] >= quantity;
                prop_assert_eq!(position.apply(Date::FIRST.plus_days(day), &step).is_ok(), fits);
                if fits {
                    step.changes.iter().for_each(|(to, change)| held[usize::from(*to)] += change.units());
                    paid += if kind == 0 { step.worth.amount } else { Amount::ZERO };
                }

                for account in [0, 1] {
                    let lots: Vec<_> = position.lots().filter(|lot| lot.0 == account).map(|lot| lot.1).collect();
                    prop_assert!(lots.is_sorted_by_key(|lot| lot.acquired));
                    prop_assert!(lots.iter().all(|lot| !lot.quantity.is_negative() && !lot.cost.amount.is_negative()));
                    prop_assert_eq!(lots.iter().map(|lot| lot.quantity.units()).sum::<i128>(), held[usize::from(account)]);
                }
                let sold = position.sales.iter().flat_map(|sale| &sale.lots);
                let costs = position.lots().map(|lot| lot.1).chain(sold).map(|lot| lot.cost.amount);
                prop_assert_eq!(costs.sum::<Amount>(), paid);
            }
        }
    }
}
