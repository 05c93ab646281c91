//! Who owes whom in one currency, and the payments that settle it.

use std::collections::{BTreeMap, VecDeque};

use crate::Amount;

/// The search for the fewest payments takes time and memory of two to this power.
pub const MOST_SEARCHED: usize = 18;

/// Also a payment, which goes the way of the debt that it clears.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Debt<Person> {
    pub from: Person,
    pub to: Person,
    /// Not negative.
    pub amount: Amount,
}

/// What each person owes less what they are owed, for those who are not square.
pub fn positions<Person: Ord + Clone>(debts: &[Debt<Person>]) -> BTreeMap<Person, Amount> {
    let mut positions = BTreeMap::<Person, Amount>::new();
    for Debt { from, to, amount } in debts {
        *positions.entry(from.clone()).or_default() += *amount;
        *positions.entry(to.clone()).or_default() -= *amount;
    }
    positions.retain(|_, owed| !owed.is_zero());
    positions
}

/// Payments that clear positions which sum to zero. No fewer would do if at most `MOST_SEARCHED`
/// people are not square; beyond that they are still fewer than the people.
pub fn fewest_payments<Person: Clone>(
    positions: impl IntoIterator<Item = (Person, Amount)>,
) -> Vec<Debt<Person>> {
    let (people, mut owed): (Vec<_>, Vec<_>) =
        positions.into_iter().filter(|(_, owed)| !owed.is_zero()).unzip();
    let mut payments = Vec::new();
    for circle in circles(&owed) {
        let (debtors, creditors): (Vec<_>, Vec<_>) =
            circle.into_iter().partition(|&person| owed[person].is_positive());
        let (mut debtors, mut creditors) = (&debtors[..], &creditors[..]);
        while let (&[from, ..], &[to, ..]) = (debtors, creditors) {
            let amount = owed[from].min(-owed[to]);
            payments.push(Debt { from: people[from].clone(), to: people[to].clone(), amount });
            owed[from] -= amount;
            owed[to] += amount;
            debtors = &debtors[usize::from(owed[from].is_zero())..];
            creditors = &creditors[usize::from(owed[to].is_zero())..];
        }
    }
    payments
}

/// As many sets as possible that each sum to zero. A set of n people needs n − 1 payments.
fn circles(owed: &[Amount]) -> Vec<Vec<usize>> {
    let count = owed.len();
    let debtors = owed.iter().filter(|owed| owed.is_positive()).count();
    if count > MOST_SEARCHED || debtors.min(count - debtors) <= 1 {
        return vec![(0..count).collect()];
    }
    let zero: Amount = owed.iter().copied().sum();
    let units: Vec<_> = owed.iter().map(|owed| (zero + *owed).units()).collect();
    let members = |set: usize| (0..count).filter(move |person| set >> person & 1 == 1);
    // For each set of people as bits: its sum, and how many sets that sum to zero it can hold.
    let (mut sums, mut most) = (vec![0_i128; 1 << count], vec![0_u8; 1 << count]);
    for set in 1..1_usize << count {
        sums[set] = sums[set & (set - 1)] + units[set.trailing_zeros() as usize];
        let without_one = members(set).map(|person| most[set ^ 1 << person]).max();
        most[set] = without_one.unwrap_or(0) + u8::from(sums[set] == 0);
    }
    let (mut circles, mut circle, mut set) = (Vec::new(), Vec::new(), (1_usize << count) - 1);
    while let Some(person) = members(set).max_by_key(|person| most[set ^ 1 << person]) {
        circle.insert(0, person);
        set ^= 1 << person;
        if sums[set] == 0 {
            circles.insert(0, std::mem::take(&mut circle));
        }
    }
    circles
}

/// Takes a payment off the debts that lead from its payer to its receiver, the direct and the
/// earlier ones first. What is left of it is added as a debt the other way, at the end. Debts that
/// only go round in a ring through someone who is now square cancel, so that when all are square
/// none is left.
pub fn settle<Person: Ord + Clone>(debts: &mut Vec<Debt<Person>>, payment: Debt<Person>) {
    debts.push(Debt { from: payment.to, to: payment.from, amount: payment.amount });
    cancel_rings(debts, |place, debts| place == debts.len() - 1);
    let open = positions(debts);
    cancel_rings(debts, |place, debts| !open.contains_key(&debts[place].from));
}

fn cancel_rings<Person: Ord>(
    debts: &mut [Debt<Person>],
    chosen: impl Fn(usize, &[Debt<Person>]) -> bool,
) {
    for first in 0..debts.len() {
        while chosen(first, debts)
            && let Some(ring) = shortest_ring(debts, first)
        {
            let least = ring.iter().map(|&place| debts[place].amount).min().unwrap_or_default();
            ring.into_iter().for_each(|place| debts[place].amount -= least);
        }
    }
}

/// The places of open debts that lead from the creditor of `first` back to its debtor, and `first`.
fn shortest_ring<Person: Ord>(debts: &[Debt<Person>], first: usize) -> Option<Vec<usize>> {
    let Debt { from: goal, to: start, amount } = &debts[first];
    if amount.is_zero() {
        return None;
    }
    let mut reached_by = BTreeMap::from([(start, first)]);
    let mut waiting = VecDeque::from([start]);
    while !reached_by.contains_key(goal) {
        let person = waiting.pop_front()?;
        for (place, debt) in debts.iter().enumerate() {
            if debt.from == *person
                && debt.amount.is_positive()
                && !reached_by.contains_key(&debt.to)
            {
                reached_by.insert(&debt.to, place);
                waiting.push_back(&debt.to);
            }
        }
    }
    let before = |&place: &usize| (place != first).then(|| reached_by[&debts[place].from]);
    Some(std::iter::successors(Some(reached_by[goal]), before).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn debts(people: u8) -> impl Strategy<Value = Vec<Debt<u8>>> {
        let debt = (0..people, 1..people, 1..6_i128).prop_map(move |(from, ahead, units)| Debt {
            from,
            to: (from + ahead) % people,
            amount: Amount::from_units(units, 2),
        });
        prop::collection::vec(debt, 0..usize::from(people) * 2)
    }

    /// Tries every way to pass the first open position on to someone on the other side.
    fn fewest_by_trial(owed: &mut [i128]) -> usize {
        let [first, rest @ ..] = owed else { return 0 };
        if *first == 0 {
            return fewest_by_trial(rest);
        }
        let mut fewest = usize::MAX;
        for other in 0..rest.len() {
            if rest[other] * *first < 0 {
                rest[other] += *first;
                fewest = fewest.min(1 + fewest_by_trial(rest));
                rest[other] -= *first;
            }
        }
        fewest
    }

    proptest! {
        #[test]
        fn no_fewer_payments_would_do(debts in debts(9)) {
            let mut owed: Vec<_> = positions(&debts).values().map(|owed| owed.units()).collect();
            prop_assert_eq!(fewest_payments(positions(&debts)).len(), fewest_by_trial(&mut owed));
        }

        #[test]
        fn making_the_payments_leaves_no_debt(mut debts in prop_oneof![debts(6), debts(40)]) {
            let payments = fewest_payments(positions(&debts));
            prop_assume!(!payments.is_empty());
            prop_assert!(payments.len() < positions(&debts).len());
            prop_assert_eq!(positions(&payments), positions(&debts));
            for (made, payment) in payments.iter().enumerate() {
                settle(&mut debts, payment.clone());
                prop_assert_eq!(positions(&debts), positions(&payments[made + 1..]));
            }
            prop_assert!(debts.iter().all(|debt| debt.amount.is_zero()));
        }
    }
}
