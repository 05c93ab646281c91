//! Securities: trades, the lots that follow from them, and grants that vest.

mod accounts;
mod booking;
mod grants;
mod history;
mod holdings;
mod security;
mod trade;

pub use grants::{SaveGrant, UpcomingVesting};
pub use history::{History, Replay};
pub use holdings::ListHoldings;
pub use security::{admit, securities};
pub use trade::RecordTrade;
