//! A category's month against the months before it.

use super::{Outlier, reaches, spread};
use crate::Amount;

const MOST_COMPARED: usize = 12;
const LEAST_COMPARED: usize = 3;

/// Months of at least twice the usual that are also twice the greatest before them, unless those
/// hardly vary. Both lists are by consecutive months; `all` is the spending in every category, of
/// which the excess must be a twentieth.
pub fn category_spikes(months: &[Amount], all: &[Amount]) -> Vec<Outlier> {
    let first = months.iter().position(|spent| spent.is_positive()).unwrap_or(months.len());
    let spike = |index: usize| {
        let (spent, before) =
            (months[index], &months[first.max(index.saturating_sub(MOST_COMPARED))..index]);
        let is_regular =
            months[index - LEAST_COMPARED..index].iter().all(|spent| spent.is_positive());
        let [_, usual, most] = spread(before.iter().copied());
        let is_high =
            reaches(spent, 200, usual) && (reaches(spent, 200, most) || !reaches(most, 125, usual));
        let matters = reaches(spent - usual, 5, all[index] - spent);
        let stands_out = is_regular && usual.is_positive() && is_high && matters;
        stands_out.then_some(Outlier { index, usual, compared: before.len() })
    };
    (first + LEAST_COMPARED..months.len()).filter_map(spike).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_regular_category_that_matters_has_spikes() {
        for (months, others, spikes) in [
            (vec![0_i128, 400, 410, 390, 820], 2_000, vec![4]),
            (vec![400, 410, 1_000], 2_000, vec![]),
            (vec![100, 400, 250, 600], 2_000, vec![]),
            (vec![900, 0, 0, 0, 0, 2_000], 2_000, vec![]),
            (vec![5, 5, 5, 20], 2_000, vec![]),
        ] {
            let plus =
                |more| Vec::from_iter(months.iter().map(|own| Amount::from_units(own + more, 0)));
            let found = category_spikes(&plus(0), &plus(others));
            assert_eq!(Vec::from_iter(found.iter().map(|spike| spike.index)), spikes, "{months:?}");
        }
    }
}
