//! Sales tax and VAT.

mod split;
mod summary;

pub use split::{Rate, is_tax_account, lines};
pub use summary::TaxSummary;
