//! Taking a whole book out, and bringing existing books in.

mod accounts;
mod currencies;
mod export;
mod import;
mod incoming;
mod repeats;

pub use export::ExportBook;
pub use import::ImportJournal;
