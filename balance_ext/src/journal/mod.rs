//! Taking a whole book out, and bringing existing books in.

mod export;

pub use export::ExportBook;
