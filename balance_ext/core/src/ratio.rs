//! A rate of exchange, kept as a fraction so that inverting it loses nothing.

use rust_decimal::Decimal;

use crate::{Amount, Code, Error, Result};

/// Leaves a value room for eight places within a `Decimal`'s 28 digits.
const WHOLE_DIGITS: u32 = 19;

/// So many units of one thing are worth so many of another. Both are positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    received: Decimal,
    given: Decimal,
}

impl Ratio {
    pub const ONE: Ratio = Ratio { received: Decimal::ONE, given: Decimal::ONE };

    /// `None` unless both are positive.
    pub fn new(received: Amount, given: Amount) -> Option<Ratio> {
        (received.is_positive() && given.is_positive())
            .then(|| Ratio { received: received.decimal(), given: given.decimal() })
    }

    pub fn inverted(self) -> Ratio {
        Ratio { received: self.given, given: self.received }
    }

    /// This exchange, and then the next with what it gave.
    pub fn then(self, next: Ratio) -> Result<Ratio> {
        let product = |one: Decimal, other| one.checked_mul(other).filter(|all| !all.is_zero());
        let (received, given) = product(self.received, next.received)
            .zip(product(self.given, next.given))
            .ok_or_else(too_large)?;
        Ok(Ratio { received, given })
    }

    /// What `quantity` is worth, to 28 digits.
    pub fn of(self, quantity: Decimal) -> Result<Decimal> {
        let product = quantity.checked_mul(self.received);
        let value = match self.given == Decimal::ONE {
            true => product,
            false => product.and_then(|product| product.checked_div(self.given)),
        };
        let most = Decimal::from(10_u64.pow(WHOLE_DIGITS));
        value.filter(|value| value.abs() < most).ok_or_else(too_large)
    }

    /// The worth of one unit to twelve digits, for display.
    pub fn shown(self) -> Result<Amount> {
        let price = self.of(Decimal::ONE)?;
        Ok(price
            .round_sf(12)
            .filter(|short| short.scale() <= 28)
            .unwrap_or(price)
            .normalize()
            .into())
    }
}

fn too_large() -> Error {
    Code::TooLarge.error(
        format!("At its price, an amount would have more than {WHOLE_DIGITS} digits."),
        "Check the prices and quantities; set_prices replaces a wrong price.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ratio(received: &str, given: &str) -> Ratio {
        Ratio::new(received.parse().unwrap(), given.parse().unwrap()).unwrap()
    }

    #[test]
    fn inverted_and_chained_rates_divide_last() {
        assert_eq!(ratio("3", "1").inverted().of(3.into()).unwrap(), Decimal::ONE);
        let crossed = ratio("1.1", "1").inverted().then(ratio("0.85", "1")).unwrap();
        assert_eq!(crossed.of(110.into()).unwrap(), 85.into());
        assert_eq!(crossed.shown().unwrap().to_string(), "0.772727272727");
    }

    #[test]
    fn a_value_past_the_limit_is_refused() {
        let huge = ratio("999999999999", "1").of(999_999_999_999_999_i64.into());
        assert_eq!(huge.unwrap_err().code, Code::TooLarge);
    }
}
