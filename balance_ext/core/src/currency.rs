//! Currencies, and the decimal places that their amounts may have.

use std::borrow::Cow;
use std::str::FromStr;

use arrayvec::ArrayString;
use rust_decimal::{Decimal, RoundingStrategy};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::quoted;
use crate::{Amount, Code, Error, Result};

/// Digits before the point. With eight places this leaves five digits of room for sums.
const WHOLE_DIGITS: u32 = 15;

/// Withdrawn ISO 4217 codes that old statements still carry.
const WITHDRAWN: &[(&str, u32)] = &[
    ("ATS", 2),
    ("BEF", 0),
    ("BGN", 2),
    ("CYP", 2),
    ("DEM", 2),
    ("EEK", 2),
    ("ESP", 0),
    ("FIM", 2),
    ("FRF", 2),
    ("GRD", 0),
    ("HRK", 2),
    ("IEP", 2),
    ("ITL", 0),
    ("LTL", 2),
    ("LUF", 0),
    ("LVL", 2),
    ("MTL", 2),
    ("NLG", 2),
    ("PTE", 0),
    ("SIT", 2),
    ("SKK", 2),
];

/// The upper-case name of a currency or of another unit, such as `EUR`, `BTC` or `BRK.B`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CurrencyCode(ArrayString<16>);

impl CurrencyCode {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is a currency of ISO 4217, and not a security, a coin or another unit.
    pub fn is_money(self) -> bool {
        Currency::iso(self).is_some()
    }
}

impl FromStr for CurrencyCode {
    type Err = Error;

    fn from_str(text: &str) -> Result<CurrencyCode> {
        let text = text.trim();
        let valid = text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        match ArrayString::from(text) {
            Ok(mut code) if valid => {
                code.make_ascii_uppercase();
                Ok(CurrencyCode(code))
            }
            _ => Err(Error::invalid(
                format!("{} is not a currency code or symbol.", quoted(text)),
                "Use an ISO 4217 code such as EUR, or a symbol such as BRK.B: up to 16 letters, digits and . _ -",
            )),
        }
    }
}

impl std::fmt::Display for CurrencyCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Serialize for CurrencyCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for CurrencyCode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for CurrencyCode {
    fn schema_name() -> Cow<'static, str> {
        "CurrencyCode".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Currency {
    pub code: CurrencyCode,
    pub places: u32,
}

impl Currency {
    pub const MOST_PLACES: u32 = 8;

    pub fn iso(code: CurrencyCode) -> Option<Currency> {
        let places = match iso_currency::Currency::from_code(code.as_str()) {
            Some(currency) => currency.exponent()?.into(),
            None => WITHDRAWN.iter().find(|(name, _)| *name == code.as_str())?.1,
        };
        Some(Currency { code, places })
    }

    pub fn zero(self) -> Amount {
        Amount::from_units(0, self.places)
    }

    /// The amount with exactly this currency's places, or an error. It never rounds.
    pub fn exact(self, amount: Amount) -> Result<Amount> {
        let short = if amount.places() > self.places { amount.trimmed() } else { amount };
        if short.places() > self.places {
            return Err(Error::invalid(
                format!("{amount} has more decimal places than {self}, which has {}.", self.places),
                "Give the amount that was really paid; Balance never rounds one.",
            ));
        }
        if short.units().abs() >= 10_i128.pow(WHOLE_DIGITS + short.places()) {
            return Err(Code::TooLarge.error(
                format!("{amount} has more than {WHOLE_DIGITS} digits before the point."),
                "Check the amount: it is in major units, such as euros rather than cents.",
            ));
        }
        Ok(self.zero() + short)
    }

    /// A derived figure, such as a share or a tax, to this currency's places, halves away from zero.
    pub fn round(self, value: Decimal) -> Amount {
        let strategy = RoundingStrategy::MidpointAwayFromZero;
        self.zero() + value.round_dp_with_strategy(self.places, strategy).into()
    }
}

impl std::fmt::Display for Currency {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.code.fmt(formatter)
    }
}

impl Serialize for Currency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.code.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_take_the_currencys_places_or_are_refused() {
        for (code, given, expected) in [
            ("eur", "12.5", Ok("12.50")),
            ("EUR", "12.5000", Ok("12.50")),
            ("EUR", "12.501", Err(Code::InvalidArgument)),
            ("JPY", "300.0", Ok("300")),
            ("JPY", "0.5", Err(Code::InvalidArgument)),
            ("KWD", "1", Ok("1.000")),
            ("LTL", "-999999999999999.99", Ok("-999999999999999.99")),
            ("USD", "1000000000000000", Err(Code::TooLarge)),
        ] {
            let currency = Currency::iso(code.parse().unwrap()).unwrap();
            let found = currency.exact(given.parse().unwrap());
            let found = found.map(|amount| amount.to_string()).map_err(|error| error.code);
            assert_eq!(found, expected.map(String::from), "{given} {code}");
        }
    }
}
