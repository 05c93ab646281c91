//! A month's total broken down by day, packed so that a post rewrites one short row per account.
//!
//! The bytes are the currency's places, then for each day in order its number and its total in
//! the currency's smallest unit as a zigzag varint.

use std::ops::RangeInclusive;

use crate::Amount;

/// Totals for days 1 to 31, in the currency's smallest unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Days {
    places: u32,
    totals: Vec<(u8, i128)>,
}

impl Days {
    /// Every amount added to one `Days` has the same places.
    pub fn add(&mut self, day: u8, amount: Amount) {
        self.places = amount.places();
        self.add_units(day, amount.units());
    }

    pub fn merge(&mut self, other: &Days) {
        self.places = other.places;
        for &(day, units) in &other.totals {
            self.add_units(day, units);
        }
    }

    fn add_units(&mut self, day: u8, units: i128) {
        match self.totals.binary_search_by_key(&day, |total| total.0) {
            Ok(found) => self.totals[found].1 += units,
            Err(place) => self.totals.insert(place, (day, units)),
        }
    }

    pub fn total(&self) -> Amount {
        self.total_of(1..=31)
    }

    pub fn has_any(&self, days: &RangeInclusive<u8>) -> bool {
        self.totals.iter().any(|(day, _)| days.contains(day))
    }

    pub fn total_of(&self, days: RangeInclusive<u8>) -> Amount {
        let chosen = self.totals.iter().filter(|(day, _)| days.contains(day));
        Amount::from_units(chosen.map(|(_, units)| units).sum(), self.places)
    }

    /// Each day of the month that has a total, in order.
    pub fn each(&self) -> impl Iterator<Item = (u8, Amount)> {
        self.totals.iter().map(|&(day, units)| (day, Amount::from_units(units, self.places)))
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(1 + 6 * self.totals.len());
        bytes.push(self.places as u8);
        for &(day, units) in &self.totals {
            bytes.push(day);
            let mut rest = ((units << 1) ^ (units >> 127)) as u128;
            while rest >= 0x80 {
                bytes.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            bytes.push(rest as u8);
        }
        bytes
    }

    /// Reads what `pack` wrote. Damaged bytes give other totals, which `verify_book` reports.
    pub fn unpack(bytes: &[u8]) -> Days {
        let mut bytes = bytes.iter().copied();
        let places = bytes.next().unwrap_or(0).min(28).into();
        let mut totals = Vec::with_capacity(32);
        while let Some(day) = bytes.next() {
            let mut zigzag = 0_u128;
            for (shift, byte) in (0..98).step_by(7).zip(&mut bytes) {
                zigzag |= u128::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    break;
                }
            }
            totals.push((day, (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128)));
        }
        Days { places, totals }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn packed_days_sum_as_their_amounts_do(
            amounts in prop::collection::vec((1..=31_u8, -(10_i128.pow(26))..10_i128.pow(26)), 1..60),
            last in 1..=31_u8,
        ) {
            let mut days = Days::default();
            for &(day, units) in &amounts {
                days.add(day, Amount::from_units(units, 2));
            }
            let expected: i128 = amounts.iter().filter(|a| a.0 <= last).map(|a| a.1).sum();
            let read = Days::unpack(&days.pack());
            prop_assert_eq!(read.total_of(1..=last), Amount::from_units(expected, 2));
            prop_assert_eq!(read, days);
        }
    }
}
