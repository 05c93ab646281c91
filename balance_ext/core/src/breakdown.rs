//! The parts of a month's total that reports ask for apart, each by day.
//!
//! The bytes are, for each facet in order: its tag, the length and text of its label, and the
//! length, in two bytes, of its packed days and then those.

use std::collections::BTreeMap;

use crate::days::Days;
use crate::{Amount, CurrencyCode};

/// A way in which a line counts, besides towards its account's balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Facet {
    /// Cash in this currency came from the account.
    CashIn(CurrencyCode),
    CashOut(CurrencyCode),
    /// A net amount, or its tax, at this rate.
    Taxed(Amount),
    /// On a category, in an entry that moves cash or a card and earns nothing.
    Spent,
    /// On a category, in an entry that moves cash or a card and has an income line.
    Earned,
    /// On a conversion account, without sign: plainly exchanged against this currency.
    Exchanged(CurrencyCode),
    /// Any other line of a conversion account, without sign.
    Converted,
}

impl Facet {
    fn pack(self) -> (u8, String) {
        match self {
            Facet::CashIn(code) => (1, code.to_string()),
            Facet::CashOut(code) => (2, code.to_string()),
            Facet::Taxed(rate) => (3, rate.trimmed().to_string()),
            Facet::Spent => (4, String::new()),
            Facet::Earned => (5, String::new()),
            Facet::Exchanged(code) => (6, code.to_string()),
            Facet::Converted => (7, String::new()),
        }
    }

    fn unpack(tag: u8, label: &str) -> Option<Facet> {
        match tag {
            1 => label.parse().ok().map(Facet::CashIn),
            2 => label.parse().ok().map(Facet::CashOut),
            3 => label.parse().ok().map(Facet::Taxed),
            4 => Some(Facet::Spent),
            5 => Some(Facet::Earned),
            6 => label.parse().ok().map(Facet::Exchanged),
            7 => Some(Facet::Converted),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Breakdown(BTreeMap<Facet, Days>);

impl Breakdown {
    pub fn add(&mut self, facet: Facet, day: u8, amount: Amount) {
        self.0.entry(facet).or_default().add(day, amount);
    }

    pub fn merge(&mut self, other: &Breakdown) {
        for (facet, days) in &other.0 {
            self.0.entry(*facet).or_default().merge(days);
        }
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (facet, days) in &self.0 {
            let ((tag, label), days) = (facet.pack(), days.pack());
            bytes.extend([tag, label.len() as u8]);
            bytes.extend(label.as_bytes());
            bytes.extend((days.len() as u16).to_le_bytes());
            bytes.extend(days);
        }
        bytes
    }

    pub fn unpack(bytes: &[u8]) -> Breakdown {
        Breakdown(Breakdown::chosen(bytes, |_| true).collect())
    }

    /// Reads the wanted facets of what `pack` wrote. It stops at damage, which `verify_book` reports.
    pub fn chosen(
        mut bytes: &[u8],
        wanted: impl Fn(Facet) -> bool,
    ) -> impl Iterator<Item = (Facet, Days)> {
        let next = move || {
            let ([tag, length], rest) = bytes.split_first_chunk()?;
            let (label, rest) = rest.split_at_checked((*length).into())?;
            let (length, rest) = rest.split_first_chunk()?;
            let days;
            (days, bytes) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
            Some((Facet::unpack(*tag, str::from_utf8(label).ok()?)?, days))
        };
        let facets = std::iter::from_fn(next).filter(move |(facet, _)| wanted(*facet));
        facets.map(|(facet, days)| (facet, Days::unpack(days)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn what_is_packed_reads_back_and_a_cut_one_never_panics(
            lines in prop::collection::vec((0..8_usize, 1..=31_u8, -(10_i128.pow(24))..10_i128.pow(24)), 0..200),
            cut in 0..2_000_usize,
        ) {
            let [euro, share] = ["EUR", "BRK.B"].map(|code| code.parse().unwrap());
            let [low, high] = ["5.50", "19"].map(|rate| Facet::Taxed(rate.parse().unwrap()));
            let facets = [Facet::CashIn(euro), Facet::CashOut(share), low, high, Facet::Spent,
                Facet::Earned, Facet::Exchanged(euro), Facet::Converted];
            let mut breakdown = Breakdown::default();
            for (facet, day, units) in lines {
                breakdown.add(facets[facet], day, Amount::from_units(units, 2));
            }
            let bytes = breakdown.pack();
            prop_assert_eq!(&Breakdown::unpack(&bytes), &breakdown);
            let part = Breakdown::unpack(&bytes[..cut.min(bytes.len())]);
            prop_assert!(part.0.iter().all(|(facet, days)| breakdown.0[facet] == *days));
        }
    }
}
