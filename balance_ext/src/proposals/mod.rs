//! Preview and confirm. A preview is the write itself, rolled back. Applying runs it again as its
//! proposer, and stands only if it does the same.

mod confirm;
mod decide;
mod proposal;
mod question;

pub use confirm::Confirm;
pub use decide::{Approve, Deny, ListProposals, waiting};
pub use proposal::preview;
