//! `lock_period`.

use balance_core::text::counted;
use balance_core::{Code, Date, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Right;
use crate::attention::{OpenWork, open_work};
use crate::ledger::Book;
use crate::tool::{Effect, Write};

/// Closes a month or year for good: nothing can be posted on or before that day again. Only an
/// owner may, and a person must approve.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LockPeriod {
    /// Its last day, before today.
    pub through: Date,
    /// Lock despite uncategorized rows or missing prices. Only if the person says so.
    pub accept_open_work: Option<bool>,
}

#[derive(Serialize)]
pub struct Locked {
    locked_through: Date,
    was_locked_through: Option<Date>,
    checklist: Checklist,
    /// Whoever keeps this can later show that the period has not changed.
    pub seal: String,
}

#[derive(Serialize)]
struct Checklist {
    entries_sealed: u64,
    open_work: Vec<OpenWork>,
}

impl Effect for Locked {
    fn summary(&self) -> String {
        let entries = counted(self.checklist.entries_sealed, "entry", "entries");
        let open =
            if self.checklist.open_work.is_empty() { "" } else { ", although work is still open" };
        format!("Lock the book through {} for good, sealing {entries}{open}.", self.locked_through)
    }
}

impl Write for LockPeriod {
    const NAME: &str = "lock_period";
    const RIGHT: Right = Right::Own;
    const UNDO: &str = "It CANNOT be undone. Later corrections are dated after the lock.";
    type Effect = Locked;

    fn apply(self, book: &Book) -> Result<Locked> {
        let open_work = open_work(book, book.period_to_lock(self.through)?)?;
        if !open_work.is_empty() && self.accept_open_work != Some(true) {
            let messages: Vec<_> = open_work.iter().map(|work| work.message.as_str()).collect();
            return Err(Code::OpenWork.error(
                format!("Work is still open through {}. {}", self.through, messages.join(" ")),
                "Finish it first, or pass accept_open_work to lock anyway.",
            ));
        }
        let (seal, entries_sealed) = book.lock(self.through)?;
        let checklist = Checklist { entries_sealed, open_work };
        Ok(Locked {
            locked_through: self.through,
            was_locked_through: book.locked_through,
            checklist,
            seal,
        })
    }
}
