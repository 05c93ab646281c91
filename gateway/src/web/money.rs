//! Amounts as the extension gives them, and as a page writes them.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use rust_decimal::Decimal;
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
pub struct Money(pub Decimal);

/// By currency.
pub type Sums = BTreeMap<String, Money>;

impl Money {
    pub fn is_negative(&self) -> bool {
        self.0 < Decimal::ZERO
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn abs(&self) -> Money {
        Money(self.0.abs())
    }
}

/// Every place that it came with, and thousands set apart.
impl Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.0.abs().to_string();
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        if self.is_negative() {
            formatter.write_char('-')?;
        }
        for (index, digit) in whole.char_indices() {
            if index > 0 && (whole.len() - index) % 3 == 0 {
                formatter.write_char(',')?;
            }
            formatter.write_char(digit)?;
        }
        formatter.write_str(fraction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grouping_keeps_every_digit() {
        for (given, shown) in [
            ("0.00", "0.00"),
            ("-999.50", "-999.50"),
            ("1000", "1,000"),
            ("-123456.789010", "-123,456.789010"),
            ("12345678901234567890.12", "12,345,678,901,234,567,890.12"),
        ] {
            let money: Money = serde_json::from_value(given.into()).unwrap();
            assert_eq!(money.to_string(), shown);
        }
    }
}
