//! The double-entry rule.

use crate::{Amount, Code, CurrencyCode, Error, Result};

pub const MOST_LINES: usize = 1_000;

pub fn check_line_count(count: usize) -> Result<()> {
    if count > MOST_LINES {
        return Err(Code::TooLarge.error(
            format!("The entry has {count} lines; the limit is {MOST_LINES}."),
            "Post it as several entries.",
        ));
    }
    if count < 2 {
        return Err(Code::Unbalanced.error(
            format!("An entry needs at least two lines, but has {count}."),
            "Give a debit (positive) and a credit (negative) that sum to zero.",
        ));
    }
    Ok(())
}

/// Accepts lines, none of them zero, that sum to zero in each currency.
pub fn check(lines: impl ExactSizeIterator<Item = (CurrencyCode, Amount)>) -> Result<()> {
    check_line_count(lines.len())?;
    let mut sides: Vec<(CurrencyCode, Amount, Amount)> = Vec::new();
    for (index, (currency, amount)) in lines.enumerate() {
        if amount.is_zero() {
            let message = format!("Line {} has an amount of zero.", index + 1);
            return Err(Error::invalid(message, "Leave that line out."));
        }
        let place = sides.iter().position(|side| side.0 == currency).unwrap_or_else(|| {
            let zero = Amount::from_units(0, amount.places());
            sides.push((currency, zero, zero));
            sides.len() - 1
        });
        let (_, debits, credits) = &mut sides[place];
        *(if amount.is_positive() { debits } else { credits }) += amount.abs();
    }
    match sides.into_iter().find(|(_, debits, credits)| debits != credits) {
        None => Ok(()),
        Some((currency, debits, credits)) => Err(Code::Unbalanced.error(
            format!(
                "The entry does not balance in {currency}: debits {debits} - credits {credits} = {}.",
                debits - credits
            ),
            "Debits are positive, credits negative, and each currency must sum to zero by itself.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_currency_balances_by_itself() {
        for (lines, expected) in [
            ("EUR 10, EUR -4, EUR -6", None),
            ("EUR 10, USD 11, EUR -10, USD -11", None),
            ("EUR 10, USD -10", Some(Code::Unbalanced)),
            ("EUR 10.00, EUR -9.99", Some(Code::Unbalanced)),
            ("EUR 10", Some(Code::Unbalanced)),
            ("EUR 0, EUR 0", Some(Code::InvalidArgument)),
        ] {
            let pairs = lines.split(", ").map(|line| line.split_once(' ').unwrap());
            let parsed: Vec<_> =
                pairs.map(|(c, a)| (c.parse().unwrap(), a.parse().unwrap())).collect();
            assert_eq!(
                check(parsed.into_iter()).err().map(|error| error.code),
                expected,
                "{lines}"
            );
        }
    }
}
