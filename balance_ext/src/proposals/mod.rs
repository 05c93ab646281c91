//! Preview and confirm. A preview is the write itself, rolled back. Applying runs it again as its
//! proposer, and stands only if it does the same.

mod card;
mod confirm;
mod decide;
mod layout;
mod proposal;
mod question;
mod together;

pub use card::{ListProposals, ShowProposal, Waiting, waiting};
pub use confirm::Confirm;
pub use decide::{Approve, Deny};
pub use proposal::preview;
