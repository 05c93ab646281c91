//! Prices, and what amounts in one currency or security are worth in another.

mod balances;
mod exchanges;
mod file;
mod flows;
mod missing;
mod net_worth;
mod quotes;
mod rates;
mod set;
mod split;
mod store;
mod valuation;

pub use missing::{Gaps, open_work};
pub use net_worth::NetWorth;
pub use rates::Rates;
pub use set::SetPrices;
pub use split::Split;
pub use valuation::{ShownPrice, Valuation};
