//! Dividing an amount into shares that sum to it exactly.

use crate::{Amount, Code, Error, Result};

/// With these bounds, the largest amount times the largest weight fits an `i128`.
const WEIGHT_PLACES: u32 = 6;
const WEIGHT_BOUND: i128 = 10_i128.pow(9);

/// Shares of a positive `total` in proportion to `weights`, at the total's places. The units left
/// over go to the largest remainders, and among equal ones to the first.
pub fn divide(total: Amount, weights: &[Amount]) -> Result<Vec<Amount>> {
    let weights = weights.iter().map(|weight| whole(*weight)).collect::<Result<Vec<_>>>()?;
    let sum: i128 = weights.iter().sum();
    if sum == 0 {
        return Err(Error::invalid("Every share is zero.", "Give someone a share."));
    }
    let mut units: Vec<_> = weights.iter().map(|weight| total.units() * weight / sum).collect();
    let left_over = total.units() - units.iter().sum::<i128>();
    let mut by_remainder: Vec<_> = (0..weights.len()).collect();
    by_remainder.sort_by_key(|&place| -(total.units() * weights[place] % sum));
    by_remainder[..left_over as usize].iter().for_each(|&place| units[place] += 1);
    Ok(units.into_iter().map(|units| Amount::from_units(units, total.places())).collect())
}

fn whole(weight: Amount) -> Result<i128> {
    let weight = weight.trimmed();
    if weight.is_negative() {
        return Err(Error::invalid(format!("The share {weight} is negative."), "Drop its sign."));
    }
    if weight.places() > WEIGHT_PLACES || weight >= Amount::from_units(WEIGHT_BOUND, 0) {
        return Err(Code::TooLarge.error(
            format!("The share {weight} has over 9 digits before the point or 6 after it."),
            "Use shorter numbers in the same proportion.",
        ));
    }
    Ok(weight.units() * 10_i128.pow(WEIGHT_PLACES - weight.places()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn divided(total: &str, weights: &[&str]) -> Result<Vec<String>> {
        let weights: Vec<_> = weights.iter().map(|weight| weight.parse().unwrap()).collect();
        Ok(divide(total.parse().unwrap(), &weights)?.iter().map(Amount::to_string).collect())
    }

    #[test]
    fn the_odd_unit_goes_to_the_largest_remainder_and_then_to_the_first() {
        assert_eq!(divided("10.00", &["1", "1", "1"]).unwrap(), ["3.34", "3.33", "3.33"]);
        assert_eq!(divided("100", &["1", "0", "2"]).unwrap(), ["33", "0", "67"]);
        assert!(divided("999999999999999.99999999", &["999999999.999999", "1"]).is_ok());
        for weights in [&["0", "0"][..], &["-1", "2"], &["0.0000001"], &["1000000000"], &[]] {
            assert!(divided("1.00", weights).is_err(), "{weights:?}");
        }
    }

    proptest! {
        #[test]
        fn shares_sum_exactly_and_are_within_a_unit_of_their_proportion(
            units in 1..10_i128.pow(20), places in 0..=8_u32,
            weights in prop::collection::vec(0..1_000_000_i128, 1..40),
        ) {
            let sum: i128 = weights.iter().sum();
            prop_assume!(sum > 0);
            let total = Amount::from_units(units, places);
            let given: Vec<_> = weights.iter().map(|weight| Amount::from_units(*weight, 2)).collect();
            let shares = divide(total, &given).unwrap();
            prop_assert_eq!(shares.iter().copied().sum::<Amount>(), total);
            for (share, weight) in shares.iter().zip(weights) {
                prop_assert!((share.units() * sum - units * weight).abs() < sum);
            }
        }
    }
}
