//! The tools for books, accounts and entries.

mod accounts;
mod books;
mod closing;
mod correcting;
mod finding;
mod first_call;
mod kinds;
mod listing;
mod opening;
mod recording;
mod suggesting;
mod verifying;

pub use accounts::{RemoveAccount, SaveAccount};
pub use books::CreateBook;
pub use closing::LockPeriod;
pub use correcting::{CorrectEntry, ReverseEntry};
pub use finding::SearchEntries;
pub use first_call::ListBooks;
pub use listing::ListAccounts;
pub use opening::set_opening;
pub use recording::{PostEntry, RecordTransaction, exchanged};
pub use suggesting::no_category;
pub use verifying::{RebuildTotals, VerifyBook};
