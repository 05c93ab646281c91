//! The SQL functions for applications. They run in the caller's transaction and apply at once.

mod accounts;
mod entries;
mod holds;

use crate::audit::Event;
use crate::ledger::Book;

/// Audits a write that leaves no entry to be its own event.
fn audit(book: &Book, function: &str) {
    Event { book: Some(book.id), touched: book.touched(), ..Event::default() }.record(
        &book.caller,
        function,
        "applied",
    );
}
