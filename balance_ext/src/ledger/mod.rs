//! The ledger: accounts, entries and every rule about posting. Only this module writes entries or
//! knows how they are stored.

mod account;
mod book;
mod chart;
mod checks;
pub mod daily;
mod entry;
mod facets;
mod guards;
pub mod holds;
mod idempotency;
mod limits;
mod openings;
mod posting;
mod reading;
pub mod rebuild;
pub mod register;
mod reversals;
pub mod seal;
pub mod search;
mod shown;
pub mod totals;
pub mod verify;

pub use account::{Account, AccountId, AccountKind, AccountType};
pub use book::Book;
pub use chart::NewAccount;
pub use entry::{Draft, Entry, EntryId, EntryKind, Line};
pub use facets::Role;
pub use idempotency::Idempotency;
pub use shown::ShownEntry;
