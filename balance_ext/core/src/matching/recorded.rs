//! Which entry already records a bank row.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::{Category, LONGEST_DELAY, Movement, Sides, TRANSFER_DAYS, USUAL_DELAY};
use crate::payee_words::{has_name, is_paper, names_differ, share_a_name, share_a_number};

/// So near that the amount is enough, since a bank's text often differs from what a person typed.
const FEW_DAYS: RangeInclusive<i32> = -4..=5;
const NAMED_DELAY: RangeInclusive<i32> = -7..=*USUAL_DELAY.end();
/// Too soon to be the next month's payment.
pub const WITHIN_A_MONTH: RangeInclusive<i32> = -7..=25;

/// What is known of an entry besides its day, amount and text.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// Statements cover its day, and would have shown it if the bank had booked it.
    pub is_watched: bool,
    /// A reconciliation found that the bank lacks it.
    pub is_outstanding: bool,
    pub is_transfer: bool,
    /// It is linked to a row of another account.
    pub has_other_side: bool,
}

/// For each row, the entry that already records it, among the pairs that are `allowed`.
pub fn entries(
    rows: &[Movement],
    entries: &[Movement],
    standings: &[Standing],
    category: impl Fn(usize, usize) -> Category,
    allowed: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut sides = Sides::new(rows, entries);
    let mut pass = |days, accepts: &dyn Fn(usize, usize) -> bool| {
        sides.by_amount(days, |row, entry| allowed(row, entry) && accepts(row, entry))
    };
    let numbered = |row: usize, entry: usize| share_a_number(rows[row].text, entries[entry].text);
    let named = |row: usize, entry: usize| share_a_name(rows[row].text, entries[entry].text);
    let paper = |row: usize| is_paper(rows[row].text);
    // A rule for a bare cheque knows less of it than the person who recorded it.
    let open = |row: usize, entry: usize| {
        category(row, entry) != Category::Other || paper(row) && !has_name(rows[row].text)
    };
    pass(LONGEST_DELAY, &|row, entry| paper(row) && numbered(row, entry));
    pass(NAMED_DELAY, &named);
    pass(TRANSFER_DAYS, &|row, entry| standings[entry].has_other_side && open(row, entry));
    pass(FEW_DAYS, &open);
    pass(USUAL_DELAY, &|row, entry| {
        open(row, entry)
            && (paper(row)
                || standings[entry].is_transfer
                || !names_differ(rows[row].text, entries[entry].text))
    });
    pass(LONGEST_DELAY, &|row, entry| {
        let Standing { is_watched, is_outstanding, .. } = standings[entry];
        (is_watched || is_outstanding)
            && (paper(row) && (is_outstanding || open(row, entry))
                || numbered(row, entry)
                || named(row, entry))
    });
    let mut times: HashMap<_, usize> = HashMap::new();
    entries.iter().for_each(|entry| *times.entry((entry.amount, entry.text)).or_default() += 1);
    let recurs = |entry: usize| times[&(entries[entry].amount, entries[entry].text)] > 1;
    pass(WITHIN_A_MONTH, &|row, entry| {
        category(row, entry) == Category::Same
            && !recurs(entry)
            && (paper(row) || named(row, entry))
    });
    pass(LONGEST_DELAY, &|row, entry| standings[entry].is_outstanding && open(row, entry));
    sides.pairing.partners
}

/// For each entry without a row, the row that is booked already and may be the same payment.
pub fn recorded_twice(entries: &[Movement], booked: &[Movement]) -> Vec<Option<usize>> {
    let mut sides = Sides::new(entries, booked);
    let around = |days: RangeInclusive<i32>| -*days.end()..=*days.end();
    sides.by_amount(around(USUAL_DELAY), |entry, row| {
        !names_differ(entries[entry].text, booked[row].text)
    });
    sides.by_amount(around(FEW_DAYS), |_, _| true);
    sides.by_amount(around(WITHIN_A_MONTH), |entry, row| {
        share_a_name(entries[entry].text, booked[row].text)
    });
    sides.pairing.partners
}
