//! Detectors for `scan_anomalies`. Each says what stands out, and leaves the reason to a person.

mod gaps;
mod payees;
mod recurring;
mod spikes;

pub use gaps::{Covered, statement_gaps};
pub use payees::{payee_key, repeated_charges, unusual_amounts};
pub use recurring::{Cadence, changed_charges, missing_charges};
pub use spikes::category_spikes;

use crate::{Amount, Date};

/// A payment to one payee in one currency. Detectors take them by date, and name them by index.
#[derive(Clone, Copy, Debug)]
pub struct Charge {
    pub date: Date,
    /// Positive.
    pub amount: Amount,
}

/// One of a series, and what was usual before it.
#[derive(Debug, PartialEq)]
pub struct Outlier {
    pub index: usize,
    pub usual: Amount,
    /// How many of those just before it were compared.
    pub compared: usize,
}

/// The least, the median and the greatest.
fn spread(amounts: impl Iterator<Item = Amount>) -> [Amount; 3] {
    let mut amounts: Vec<_> = amounts.collect();
    amounts.sort_unstable();
    [0, amounts.len() / 2, amounts.len() - 1].map(|index| amounts[index])
}

/// Whether `amount` is at least `percent` of `other`.
fn reaches(amount: Amount, percent: i128, other: Amount) -> bool {
    let units = |one: Amount, other: Amount| (one + other - other).units();
    units(amount, other) * 100 >= units(other, amount) * percent
}

#[cfg(test)]
fn series(charges: impl IntoIterator<Item = (i32, i128)>) -> Vec<Charge> {
    let start: Date = "2026-01-01".parse().unwrap();
    let charge =
        |(day, cents)| Charge { date: start.plus_days(day), amount: Amount::from_units(cents, 2) };
    charges.into_iter().map(charge).collect()
}
