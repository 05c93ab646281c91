//! The ledger: accounts, entries and every rule about posting. Only this module writes entries or
//! knows how they are stored.

mod account;
mod book;
mod chart;
pub mod daily;
mod entry;
mod facets;
mod guards;
pub mod holds;
mod idempotency;
mod limits;
mod posting;
pub mod rebuild;
pub mod register;
pub mod seal;
pub mod search;
pub mod totals;
pub mod verify;

pub use account::{Account, AccountId, AccountKind, AccountType};
pub use book::Book;
pub use chart::NewAccount;
pub use entry::{Draft, Entry, EntryId, EntryKind, Line, ShownEntry};
pub use facets::Role;
pub use idempotency::Idempotency;
