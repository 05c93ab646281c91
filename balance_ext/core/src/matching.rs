//! Which bank rows are the same movement of money as rows or entries that the book has.

mod recorded;

use std::ops::RangeInclusive;

use crate::pairing::Pairing;
use crate::payee_words::{names_differ, one_within_other, share_a_name};
use crate::{Amount, Date, Period};
pub use recorded::{Standing, WITHIN_A_MONTH, entries, recorded_twice};

/// How many days after its entry or its alert a bank books a payment.
pub const USUAL_DELAY: RangeInclusive<i32> = -4..=10;
/// The same for a cheque or an invoice.
pub const LONGEST_DELAY: RangeInclusive<i32> = -4..=180;
/// How far apart two banks date one transfer.
pub const TRANSFER_DAYS: RangeInclusive<i32> = -7..=7;
/// How far apart one bank dates a row in two formats: by booking in one, by value in the other.
pub const FORMAT_DAYS: RangeInclusive<i32> = -4..=4;
/// This many rows that agree in day and amount are no coincidence.
const CONVINCING_ROWS: usize = 3;

#[derive(Clone, Copy)]
pub struct Movement<'a> {
    pub date: Date,
    pub amount: Amount,
    pub text: &'a str,
    pub bank_id: Option<&'a str>,
}

/// Whether a rule or a person sends a row to the accounts that its possible partner is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Unknown,
    Same,
    Other,
}

/// Pairing of two lists of movements.
struct Sides<'a> {
    left: &'a [Movement<'a>],
    right: &'a [Movement<'a>],
    pairing: Pairing,
}

impl<'a> Sides<'a> {
    fn new(left: &'a [Movement<'a>], right: &'a [Movement<'a>]) -> Sides<'a> {
        Sides { left, right, pairing: Pairing::new(left.len(), right.len()) }
    }

    fn pass<K: std::hash::Hash + Eq>(
        &mut self,
        key: impl Fn(&Movement<'a>) -> Option<K>,
        days: RangeInclusive<i32>,
        accepts: impl Fn(usize, usize) -> bool,
    ) -> usize {
        let dated = |movement: &Movement<'a>| Some((key(movement)?, movement.date));
        let (left, right) = (self.left, self.right);
        self.pairing.pass(|place| dated(&left[place]), |place| dated(&right[place]), days, accepts)
    }

    fn by_amount(&mut self, days: RangeInclusive<i32>, accepts: impl Fn(usize, usize) -> bool) {
        self.pass(|movement| Some(movement.amount), days, accepts);
    }
}

/// A row of a file that the book already has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Duplicate {
    pub known: usize,
    /// Otherwise its text, its day or its id differs, and a person should see the pair.
    pub certain: bool,
}

/// Finds the file's booked rows among the known ones. `other_layout` says whether a known row came
/// in another format. `continues` means that the file opens with the balance the last one closed with.
pub fn duplicates(
    file: &[Movement],
    known: &[Movement],
    other_layout: impl Fn(usize) -> bool,
    continues: bool,
) -> Vec<Option<Duplicate>> {
    let mut sides = Sides::new(file, known);
    let ids_differ = |row: usize, other: usize| {
        let ids = file[row].bank_id.zip(known[other].bank_id);
        !other_layout(other) && ids.is_some_and(|(id, other_id)| id != other_id)
    };
    let same_ids = sides.pass(|row| Some((row.amount, row.text, row.bank_id?)), 0..=0, |_, _| true);
    if !continues {
        sides.pass(|row| Some((row.amount, row.text)), 0..=0, |row, other| !ids_differ(row, other));
    }
    let certain = sides.pairing.partners.clone();
    if !continues && let Some(covered) = days_of(file) {
        // Some banks number their rows anew for each download, and then agree on few ids by chance.
        let mut renumbered = Sides { pairing: sides.pairing.clone(), ..sides };
        let again = renumbered.pass(|row| Some((row.amount, row.text)), 0..=0, |_, _| true);
        let has_ids = !ids_count_rows(file);
        let ids_last = has_ids && same_ids > 0 && again < CONVINCING_ROWS;
        // A file that has its whole first day cannot lack a row that the book has after that day.
        let is_inside = |other: usize| covered.from < known[other].date;
        let could_be =
            |row: usize, other: usize| !ids_differ(row, other) || !ids_last || is_inside(other);
        sides.pass(|row| Some((row.amount, row.text)), 0..=0, could_be);
        sides.pass(|row| Some((row.amount, row.bank_id?)), 0..=0, |_, _| has_ids);
        sides.by_amount(0..=0, |row, other| {
            could_be(row, other) && one_within_other(file[row].text, known[other].text)
        });
        let mut reworded = Sides { pairing: sides.pairing.clone(), ..sides };
        let many = reworded.pass(|row| Some(row.amount), 0..=0, could_be) >= CONVINCING_ROWS;
        sides.by_amount(0..=0, |row, other| could_be(row, other) && (many || other_layout(other)));

        // A row on another day is the same only where both files claim to be complete. Otherwise
        // the last daily charge of one month would swallow the first of the next.
        let overlap =
            days_of(known).map(|had| (covered.from.max(had.from), covered.to.min(had.to)));
        if let Some((from, to)) = overlap.filter(|(from, to)| from < to) {
            let shared = Period { from, to };
            let inside = |row: usize, other: usize| {
                [file[row].date, known[other].date].map(|date| shared.contains(date))
            };
            let exact = sides.pairing.partners.iter().any(Option::is_some);
            let mut shifted = sides.pass(
                |row| Some((row.amount, row.bank_id?)),
                FORMAT_DAYS,
                |row, other| has_ids && inside(row, other).contains(&true),
            );
            shifted += sides.pass(
                |row| Some(row.amount),
                FORMAT_DAYS,
                |row, other| other_layout(other) && inside(row, other) == [true; 2],
            );
            let mut at_the_edge = Sides { pairing: sides.pairing.clone(), ..sides };
            shifted += at_the_edge.pass(
                |row| Some(row.amount),
                FORMAT_DAYS,
                |row, other| {
                    other_layout(other)
                        && inside(row, other).contains(&true)
                        && !names_differ(file[row].text, known[other].text)
                },
            );
            // If all other pairs agree on the day, the formats date rows alike.
            if shifted > 1 || !exact {
                sides = at_the_edge;
            }
        }
    }
    let found = sides.pairing.partners.into_iter().zip(certain);
    found.map(|(known, sure)| Some(Duplicate { known: known?, certain: sure.is_some() })).collect()
}

/// Whether the ids are consecutive numbers, and so may be no more than places in the file.
fn ids_count_rows(rows: &[Movement]) -> bool {
    let numbers: Option<Vec<u64>> = rows.iter().map(|row| row.bank_id?.parse().ok()).collect();
    let span = numbers.and_then(|numbers| Some(numbers.iter().max()? - numbers.iter().min()?));
    span.is_some_and(|span| span < rows.len() as u64)
}

pub fn days_of(rows: &[Movement]) -> Option<Period> {
    let dates = rows.iter().map(|row| row.date);
    Some(Period { from: dates.clone().min()?, to: dates.max()? })
}

/// For each pending row of a file, the known pending row that it repeats. Two alerts with ids of
/// their own are two payments, but a bank may list one reservation under a new id each day.
pub fn repeats(file: &[Movement], known: &[Movement], are_alerts: bool) -> Vec<Option<usize>> {
    let mut sides = Sides::new(file, known);
    sides.pass(
        |row| Some((row.amount, row.bank_id?)),
        FORMAT_DAYS,
        |row, other| file[row].text == known[other].text,
    );
    sides.pass(
        |row| Some((row.amount, row.text)),
        0..=0,
        |row, other| !are_alerts || file[row].bank_id.is_none() || known[other].bank_id.is_none(),
    );
    sides.pairing.partners
}

/// For each booked row, the pending row that it takes the place of.
pub fn settlements(
    booked: &[Movement],
    pending: &[Movement],
    category: impl Fn(usize, usize) -> Category,
) -> Vec<Option<usize>> {
    let mut sides = Sides::new(booked, pending);
    let named = |row: usize, other: usize| share_a_name(booked[row].text, pending[other].text);
    sides.by_amount(-1..=*USUAL_DELAY.end(), named);
    // A tip mostly adds up to a third, but can double a small bill. A rate of exchange moves it a
    // little either way.
    for (days, percent) in [(-1..=7, 135), (0..=7, 200)] {
        let near = |row: usize, other: usize| {
            let [paid, held] = [booked[row], pending[other]].map(|side| side.amount.abs().units());
            (held * 95..=held * percent).contains(&(paid * 100))
        };
        sides.pass(
            |row| row.amount.is_negative().then_some(()),
            days,
            |row, other| near(row, other) && named(row, other),
        );
    }
    let open = |row: usize, other: usize| category(row, other) != Category::Other;
    sides.by_amount(-1..=5, |row, other| {
        open(row, other) && !names_differ(booked[row].text, pending[other].text)
    });
    sides.by_amount(-1..=3, open);
    sides.pairing.partners
}

/// For each row, the nearest other movement of its amount within `days` that is `allowed`.
pub fn nearest(
    rows: &[Movement],
    others: &[Movement],
    days: RangeInclusive<i32>,
    allowed: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut sides = Sides::new(rows, others);
    sides.by_amount(days, allowed);
    sides.pairing.partners
}

#[cfg(test)]
mod tests;
