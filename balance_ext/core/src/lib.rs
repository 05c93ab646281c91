//! Money, calendar and matching logic that needs no database.
#![forbid(unsafe_code)]

pub mod account_name;
mod amount;
pub mod anomalies;
pub mod balancing;
pub mod breakdown;
mod calendar;
pub mod cancel;
mod currency;
pub mod days;
pub mod debts;
mod error;
mod id;
pub mod keys;
pub mod lots;
pub mod matching;
mod month;
pub mod occurrences;
mod pairing;
pub mod payee_words;
mod ratio;
pub mod redirect;
pub mod release;
pub mod rollover;
pub mod schedule;
pub mod shares;
pub mod text;
pub mod vesting;

pub use amount::Amount;
pub use calendar::{Date, Interval, Period};
pub use currency::{Currency, CurrencyCode};
pub use error::{Code, Error, Result};
pub use id::read_id;
pub use month::Month;
pub use ratio::Ratio;
