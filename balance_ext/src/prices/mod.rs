//! Prices, and what amounts in one currency or security are worth in another.

mod exchanges;
mod flows;
mod missing;
mod net_worth;
mod quotes;
mod rates;
mod set;
mod store;
mod valuation;

pub use missing::{Gaps, open_work};
pub use net_worth::NetWorth;
pub use rates::Rates;
pub use set::SetPrices;
pub use valuation::Valuation;

use balance_core::{Currency, CurrencyCode};

/// Whether it is a currency of ISO 4217, and not a security, a coin or another unit.
pub fn is_money(code: CurrencyCode) -> bool {
    Currency::iso(code).is_some()
}
