//! Unfinished work that reports mention and that stands in the way of a lock.

use balance_core::{Period, Result};
use serde::Serialize;

use crate::ledger::Book;
use crate::ledger::register::Sums;

#[derive(Serialize)]
pub struct OpenWork {
    pub kind: &'static str,
    pub count: i64,
    pub sums: Sums,
    /// What it is, and which tool deals with it.
    pub message: String,
}

/// What is unfinished on these days.
pub fn open_work(book: &Book, period: Period) -> Result<Vec<OpenWork>> {
    let mut work = unbooked(book, period)?;
    work.extend(crate::prices::open_work(book, period)?);
    Ok(work)
}

/// The same without missing prices, for a report, which names those that it lacks itself.
pub fn unbooked(book: &Book, period: Period) -> Result<Vec<OpenWork>> {
    Ok(Vec::from_iter(crate::banking::open_work(book, period)))
}
