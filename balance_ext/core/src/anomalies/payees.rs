//! What stands out among one payee's charges.

use super::{Charge, Outlier, reaches, spread};
use crate::text::fold;

const REPEAT_DAYS: i32 = 5;
/// The same amount on nearby days this often within `HABIT_DAYS` is a fare or a daily coffee,
/// if it goes on for longer than `BURST_DAYS`.
const HABIT_REPEATS: usize = 3;
const HABIT_DAYS: i32 = 90;
const BURST_DAYS: i32 = 14;
const MOST_COMPARED: usize = 24;

/// The payee without the dates and reference numbers that banks add.
pub fn payee_key(text: &str) -> String {
    let folded = fold(text);
    let words = folded.split(|found: char| found.is_whitespace() || "*#,".contains(found));
    let is_name = |word: &&str| word.bytes().filter(u8::is_ascii_digit).count() < 3;
    let letters =
        words.filter(is_name).flat_map(str::chars).filter(|found| found.is_alphanumeric());
    let key: String = letters.collect();
    if key.is_empty() { folded } else { key }
}

/// Runs of equal charges, each within five days of the one before.
pub fn repeated_charges(charges: &[Charge]) -> Vec<Vec<usize>> {
    let mut by_amount = Vec::from_iter(0..charges.len());
    by_amount.sort_by_key(|index| charges[*index].amount);
    let days = |one: &usize, other: &usize| charges[*other].date.days_since(charges[*one].date);
    let mut runs = Vec::new();
    for equal in by_amount.chunk_by(|one, other| charges[*one].amount == charges[*other].amount) {
        // Many on one day count once: that is no habit.
        let mut repeats: Vec<_> = equal
            .windows(2)
            .filter(|pair| days(&pair[0], &pair[1]) <= REPEAT_DAYS)
            .map(|pair| charges[pair[1]].date)
            .collect();
        repeats.dedup();
        let is_habit = |run: &[usize]| {
            let (first, last) = (charges[run[0]].date, charges[run[run.len() - 1]].date);
            let from = repeats.partition_point(|day| *day < first.plus_days(-HABIT_DAYS));
            let to = repeats.partition_point(|day| *day <= last.plus_days(HABIT_DAYS));
            to - from >= HABIT_REPEATS && repeats[to - 1].days_since(repeats[from]) > BURST_DAYS
        };
        let close = equal.chunk_by(|one, other| days(one, other) <= REPEAT_DAYS);
        runs.extend(close.filter(|run| run.len() > 1 && !is_habit(run)).map(<[usize]>::to_vec));
    }
    runs
}

/// Charges of three times the usual and twice the greatest before them, or, from a payee whose
/// amounts hardly vary, of a fifth of the usual.
pub fn unusual_amounts(charges: &[Charge]) -> Vec<Outlier> {
    let outlier = |index: usize| {
        let (amount, before) =
            (charges[index].amount, &charges[index.saturating_sub(MOST_COMPARED)..index]);
        if before
            .iter()
            .any(|other| reaches(other.amount, 51, amount) && reaches(amount, 51, other.amount))
        {
            return None;
        }
        let [least, usual, most] = spread(before.iter().map(|charge| charge.amount));
        let is_steady = !reaches(most, 150, least);
        let is_high = reaches(amount, 300, usual) && reaches(amount, 200, most);
        let is_low = reaches(usual, 500, amount);
        let stands_out = match before.len() {
            ..5 => is_steady && is_high,
            _ => is_high || is_steady && is_low,
        };
        stands_out.then_some(Outlier { index, usual, compared: before.len() })
    };
    (3..charges.len()).filter_map(outlier).collect()
}

#[cfg(test)]
mod tests {
    use super::super::series;
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn references_do_not_part_a_payee() {
        assert_eq!(payee_key("AMZN Mktp*2K4T81 03/12"), payee_key("amzn mktp*9X1Y22 03/14"));
        assert_ne!(payee_key("Studio 54"), payee_key("Studio 21"));
        assert_ne!(payee_key("1001"), payee_key("1002"));
    }

    #[test]
    fn repeats_end_at_five_days_and_habits_are_none() {
        for (days, runs) in [
            (vec![0, 5], vec![vec![0, 1]]),
            (vec![0, 6], vec![]),
            (vec![0, 0, 0, 0, 0], vec![vec![0, 1, 2, 3, 4]]),
            (vec![0, 7, 14, 15, 21, 28], vec![vec![2, 3]]),
            (vec![0, 1, 2, 3], vec![vec![0, 1, 2, 3]]),
            (vec![0, 1, 2, 3, 4, 7, 7, 8, 11, 14, 16], vec![]),
            (vec![0, 1, 14, 15, 28, 29], vec![]),
        ] {
            assert_eq!(repeated_charges(&series(days.iter().map(|day| (*day, 999)))), runs);
        }
    }

    proptest! {
        #[test]
        fn of_amounts_within_a_factor_of_two_only_a_spike_stands_out(
            cents in prop::collection::vec(5_000..9_999_i128, 6..60), at in any::<prop::sample::Index>(),
        ) {
            let mut cents = cents;
            prop_assert_eq!(unusual_amounts(&series((0..).zip(cents.clone()))), []);
            let at = 5 + at.index(cents.len() - 5);
            cents[at] = 30_000;
            let found = unusual_amounts(&series((0..).zip(cents)));
            prop_assert_eq!(Vec::from_iter(found.iter().map(|outlier| outlier.index)), [at]);
        }
    }
}
