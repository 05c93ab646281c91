//! Pairing two lists one to one, by passes from the surest evidence to the weakest.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::ops::RangeInclusive;

use crate::{Date, cancel};

/// Candidates of one key and day that are tried for one item, so that no pass is quadratic.
const MOST_TRIED: usize = 200;

#[derive(Clone)]
pub struct Pairing {
    /// For each item on the left, the place of its partner on the right.
    pub partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairing {
    pub fn new(left: usize, right: usize) -> Pairing {
        Pairing { partners: vec![None; left], taken: vec![false; right] }
    }

    /// Pairs free items that have equal keys and that `accepts`, nearest days first, and returns
    /// how many. `days` is how far the left one may be after the right one.
    pub fn pass<K: Hash + Eq>(
        &mut self,
        left: impl Fn(usize) -> Option<(K, Date)>,
        right: impl Fn(usize) -> Option<(K, Date)>,
        days: RangeInclusive<i32>,
        accepts: impl Fn(usize, usize) -> bool,
    ) -> usize {
        if !self.partners.contains(&None) {
            return 0;
        }
        let mut groups: HashMap<K, usize> = HashMap::new();
        let mut waiting: HashMap<(usize, i32), VecDeque<usize>> = HashMap::new();
        for place in (0..self.taken.len()).filter(|place| !self.taken[*place]) {
            cancel::check();
            let Some((key, date)) = right(place) else { continue };
            let next = groups.len();
            let group = *groups.entry(key).or_insert(next);
            waiting.entry((group, date.number())).or_default().push_back(place);
        }
        if groups.is_empty() {
            return 0;
        }
        let free = (0..self.partners.len()).filter(|place| self.partners[*place].is_none());
        let keyed = |place: usize| {
            let (key, date) = left(place)?;
            Some((place, *groups.get(&key)?, date.number()))
        };
        let mut seeking: Vec<_> = free.filter_map(keyed).collect();
        let sought = seeking.len();
        let mut distances: Vec<i32> = days.collect();
        distances.sort_by_key(|distance| (distance.abs(), *distance < 0));
        for distance in distances {
            seeking.retain(|&(place, group, day)| {
                cancel::check();
                let found = waiting.get_mut(&(group, day - distance)).and_then(|queue| {
                    let accepted = |other: &usize| accepts(place, *other);
                    queue.remove(queue.iter().take(MOST_TRIED).position(accepted)?)
                });
                self.partners[place] = found;
                found.inspect(|other| self.taken[*other] = true).is_none()
            });
        }
        sought - seeking.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn pairs_are_one_to_one_within_reach_and_leave_none_that_fit(
            left in prop::collection::vec((0..3_u8, 0..12_i32), 0..20),
            right in prop::collection::vec((0..3_u8, 0..12_i32), 0..20),
        ) {
            let key = |(key, day): (u8, i32)| Some((key, Date::from_number(day).unwrap()));
            let fits = |l: usize, r: usize| left[l].0 == right[r].0 && (-1..=3).contains(&(left[l].1 - right[r].1));
            let mut pairing = Pairing::new(left.len(), right.len());
            pairing.pass(|l| key(left[l]), |r| key(right[r]), -1..=3, |_, _| true);
            for (l, partner) in pairing.partners.iter().enumerate() {
                match partner {
                    Some(r) => prop_assert!(fits(l, *r) && !pairing.partners[..l].contains(partner)),
                    None => prop_assert!((0..right.len()).all(|r| pairing.taken[r] || !fits(l, r))),
                }
            }
        }
    }
}
