//! An exact quantity of money, as it is added, read and written.

use std::borrow::Cow;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};
use std::str::FromStr;

use rust_decimal::Decimal;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::quoted;
use crate::{Code, Error, Result};

/// A decimal whose sums are exact or fail; `Decimal` alone rounds when it runs out of digits.
/// It is written with the places it has, which `Currency::exact` sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(Decimal);

impl Amount {
    pub const ZERO: Amount = Amount(Decimal::ZERO);

    /// `units` of the last of `places` decimal places: 1250 at two places is 12.50.
    pub fn from_units(units: i128, places: u32) -> Amount {
        Amount(Decimal::try_from_i128_with_scale(units, places).unwrap_or_else(|_| overflow()))
    }

    pub fn units(self) -> i128 {
        self.0.mantissa()
    }

    pub fn places(self) -> u32 {
        self.0.scale()
    }

    pub fn decimal(self) -> Decimal {
        self.0
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    pub fn is_negative(self) -> bool {
        self.units() < 0
    }

    pub fn is_positive(self) -> bool {
        self.units() > 0
    }

    pub fn abs(self) -> Amount {
        Amount(self.0.abs())
    }

    /// The same value without trailing zeros, so that equal values are written alike.
    pub fn trimmed(self) -> Amount {
        Amount(self.0.normalize())
    }

    /// Refuses zero and less. `what` names the argument.
    pub fn positive(self, what: &str) -> Result<Amount> {
        if self.is_positive() {
            return Ok(self);
        }
        Err(Error::invalid(
            format!("The {what} must be greater than zero, but is {self}."),
            "Give it without a sign; the accounts or the kind set the direction.",
        ))
    }

    fn units_at(self, places: u32) -> i128 {
        match places - self.places() {
            0 => self.units(),
            more => self.units().checked_mul(10_i128.pow(more)).unwrap_or_else(|| overflow()),
        }
    }
}

/// Unwinds with an `Error`, which the extension answers as the refusal that it is.
fn overflow() -> ! {
    let message = "A sum of these amounts would have more than 28 digits.";
    std::panic::resume_unwind(Box::new(Code::TooLarge.error(message, "Check the amounts.")))
}

impl From<Decimal> for Amount {
    fn from(decimal: Decimal) -> Amount {
        // Through the units, so that a negative zero loses its sign.
        Amount::from_units(decimal.mantissa(), decimal.scale())
    }
}

impl Add for Amount {
    type Output = Amount;

    fn add(self, other: Amount) -> Amount {
        let places = self.places().max(other.places());
        Amount::from_units(self.units_at(places) + other.units_at(places), places)
    }
}

impl Neg for Amount {
    type Output = Amount;

    fn neg(self) -> Amount {
        if self.is_zero() { self } else { Amount(-self.0) }
    }
}

impl Sub for Amount {
    type Output = Amount;

    fn sub(self, other: Amount) -> Amount {
        self + -other
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        *self = *self + other;
    }
}

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Amount) {
        *self = *self - other;
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Amount>>(amounts: I) -> Amount {
        amounts.fold(Amount::ZERO, Add::add)
    }
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Amount> {
        let text = text.trim();
        let plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte));
        match Decimal::from_str_exact(text) {
            Ok(decimal) if plain => Ok(decimal.into()),
            _ => Err(Error::invalid(
                format!("{} is not a plain decimal number.", quoted(text)),
                "Write it like \"1234.50\": a point, no grouping, no currency sign.",
            )),
        }
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

struct AmountVisitor;

impl de::Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a decimal string such as \"12.50\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Amount, E> {
        Ok(Decimal::from(number).into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Amount, E> {
        Ok(Decimal::from(number).into())
    }

    /// Arguments hold no number of over 15 digits, and those print back as they were written.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Amount, E> {
        self.visit_str(&number.to_string())
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn amount(text: &str) -> Amount {
        text.parse().unwrap()
    }

    #[test]
    fn sums_keep_their_places_and_zero_has_no_sign() {
        assert_eq!((amount("0.10") + amount("0.20")).to_string(), "0.30");
        assert_eq!((Amount::ZERO + amount("0.00")).to_string(), "0.00");
        assert_eq!((-amount("0.00")).to_string(), "0.00");
    }

    #[test]
    fn a_sum_that_cannot_be_exact_fails() {
        for other in ["1.001", "0.0000000000000000000000000001"] {
            let sum = || amount("79228162514264337593543950.335") + amount(other);
            let cause = std::panic::catch_unwind(sum).unwrap_err();
            assert_eq!(cause.downcast::<Error>().unwrap().code, Code::TooLarge);
        }
    }

    #[test]
    fn only_plain_decimals_are_read() {
        for text in ["1,5", "1_000", "1e3", "NaN", "", "€5", "0.00000000000000000000000000001"] {
            assert!(text.parse::<Amount>().is_err(), "{text}");
        }
        assert_eq!(serde_json::from_str::<Amount>("19.99").unwrap(), amount("19.99"));
    }
}
