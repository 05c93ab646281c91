//! Refusals, money, and reading a call's arguments.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::{Value, json};

use super::day::{Day, Days};

/// An answer, or the code of the refusal.
pub type Outcome<T = Value> = Result<T, &'static str>;

/// The model cannot say what the call does, so it is not made.
pub const UNMODELLED: &str = "unmodelled";
pub const INVALID: &str = "invalid_argument";

pub fn require(holds: bool, refusal: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(refusal) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Currency {
    pub code: &'static str,
    pub places: u32,
}

pub const CURRENCIES: [Currency; 4] = [
    Currency { code: "EUR", places: 2 },
    Currency { code: "JPY", places: 0 },
    Currency { code: "USD", places: 2 },
    Currency { code: "KWD", places: 3 },
];

impl Currency {
    pub fn named(code: &str) -> Outcome<Currency> {
        CURRENCIES.into_iter().find(|currency| currency.code == code).ok_or(INVALID)
    }

    pub fn exact(self, amount: Decimal) -> Outcome<Decimal> {
        require(self.round(amount) == amount, INVALID)?;
        require(amount.abs() < Decimal::from(10_i64.pow(15)), "too_large").map(|()| amount)
    }

    pub fn round(self, amount: Decimal) -> Decimal {
        amount.round_dp_with_strategy(self.places, RoundingStrategy::MidpointAwayFromZero)
    }

    pub fn show(self, amount: Decimal) -> Value {
        json!(format!("{:.*}", self.places as usize, amount.normalize()))
    }
}

pub fn positive(amount: Decimal) -> Outcome<Decimal> {
    require(amount > Decimal::ZERO, INVALID).map(|()| amount)
}

pub fn totals<K: Ord>(amounts: impl IntoIterator<Item = (K, Decimal)>) -> BTreeMap<K, Decimal> {
    let mut totals = BTreeMap::new();
    for (key, amount) in amounts {
        *totals.entry(key).or_default() += amount;
    }
    totals
}

/// Sums by currency, and no others.
pub fn show_sums(amounts: impl IntoIterator<Item = (Currency, Decimal)>) -> Value {
    let mut shown = json!({"$only": true});
    for (currency, sum) in totals(amounts) {
        shown[currency.code] = currency.show(sum);
    }
    shown
}

/// Answers leave out a count of zero.
pub fn unless_zero(count: usize) -> Option<usize> {
    (count > 0).then_some(count)
}

pub fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

pub fn decimal(value: &Value) -> Option<Decimal> {
    value.as_str().map(|text| text.parse().unwrap())
}

pub trait Arguments {
    fn text(&self, name: &str) -> Option<&str>;
    fn list(&self, name: &str) -> &[Value];

    fn owned(&self, name: &str) -> Option<String> {
        self.text(name).map(str::to_owned)
    }

    fn day(&self, name: &str) -> Option<Day> {
        self.text(name).map(Day::parse)
    }

    fn amount(&self, name: &str) -> Option<Decimal> {
        self.text(name).map(|text| text.parse().unwrap())
    }

    fn days(&self) -> Outcome<Days> {
        let days = self.day("from").unwrap_or(Day::FIRST)..=self.day("to").unwrap_or(Day::LAST);
        require(!days.is_empty(), INVALID).map(|()| days)
    }
}

impl Arguments for Value {
    fn text(&self, name: &str) -> Option<&str> {
        self[name].as_str()
    }

    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }
}

/// The number in a placeholder such as `#key 3`.
pub fn number(kind: &str, placeholder: &Value) -> Option<usize> {
    placeholder.as_str()?.strip_prefix('#')?.strip_prefix(kind)?.trim().parse().ok()
}

pub fn placeholder(kind: &str, number: usize) -> Value {
    json!(format!("#{kind} {number}"))
}

/// Adds the fields of `more`.
pub fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
