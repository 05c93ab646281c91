//! PostgreSQL's stored form of `numeric`, which `pg_upgrade` obliges every release to keep.
//!
//! A 16-bit header (a second word in the long form) is followed by base-10,000 digits. The weight
//! is the power of 10,000 of the first digit.

use balance_core::{Amount, Error, Result};
use rust_decimal::Decimal;

const FORM: u16 = 0xC000;
const SPECIAL: u16 = 0xC000;
const SHORT: u16 = 0x8000;
const SHORT_NEGATIVE: u16 = 0x2000;
const LONG_NEGATIVE: u16 = 0x4000;

pub fn encode(amount: Amount) -> arrayvec::ArrayVec<u8, 20> {
    let places = amount.places();
    let fraction_digits = places.div_ceil(4);
    let mut rest = amount.units().unsigned_abs() * 10_u128.pow(4 * fraction_digits - places);
    let mut digits = arrayvec::ArrayVec::<u16, 9>::new();
    let mut count = 0;
    while rest > 0 {
        // Dividing 128 bits is a library call, and nearly every amount fits in 64.
        let quotient =
            u64::try_from(rest).map_or_else(|_| rest / 10_000, |rest| (rest / 10_000).into());
        let digit = (rest - quotient * 10_000) as u16;
        if digit != 0 || !digits.is_empty() {
            digits.push(digit);
        }
        (rest, count) = (quotient, count + 1);
    }
    let weight = if count == 0 { 0 } else { count - fraction_digits as i16 - 1 };
    let sign = if amount.is_negative() { SHORT_NEGATIVE } else { 0 };
    let header = SHORT | sign | (places as u16) << 7 | weight as u16 & 0x7F;
    [header].into_iter().chain(digits.into_iter().rev()).flat_map(u16::to_ne_bytes).collect()
}

pub fn decode(bytes: &[u8]) -> Result<Amount> {
    let mut words = bytes.as_chunks().0.iter().map(|pair| u16::from_ne_bytes(*pair));
    let header = words.next().expect("a numeric has a header");
    let (negative, shown, weight) = match header & FORM {
        SPECIAL => {
            return Err(Error::invalid("NaN and Infinity are not amounts.", "Give a number."));
        }
        SHORT => (header & SHORT_NEGATIVE != 0, header >> 7 & 0x3F, (header << 9) as i16 >> 9),
        form => (form == LONG_NEGATIVE, header & !FORM, words.next().unwrap_or(0) as i16),
    };
    let exponent = 4 * (i32::from(weight) + 1 - words.len() as i32);
    let digits =
        words.try_fold(0_i128, |sum, digit| sum.checked_mul(10_000)?.checked_add(digit.into()));
    let at = |places: i32| {
        let shift = 10_i128.checked_pow((exponent + places).unsigned_abs())?;
        let units =
            if exponent + places >= 0 { digits?.checked_mul(shift)? } else { digits? / shift };
        Decimal::try_from_i128_with_scale(if negative { -units } else { units }, places as u32).ok()
    };
    // A quotient can show more trailing zeros than a `Decimal` holds; no digit lies past `shown`.
    let shown = i32::from(shown);
    at(shown).or_else(|| at((-exponent).clamp(0, shown))).map(Amount::from).ok_or_else(|| {
        Error::invalid(
            "The number has more than 28 digits.",
            "Give the exact amount that was paid.",
        )
    })
}
