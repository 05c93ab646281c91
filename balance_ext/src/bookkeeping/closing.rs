//! `lock_period` and `verify_book`.

use balance_core::text::counted;
use balance_core::{Code, Date, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Right;
use crate::attention::{OpenWork, open_work};
use crate::ledger::Book;
use crate::ledger::verify::{Findings, verify};
use crate::tool::{Effect, Read, Write};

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

/// Checks the book for corruption or tampering: every entry balances, stored totals equal the
/// entries, and locked periods match their seals. For odd charges use scan_anomalies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyBook {
    /// A seal from lock_period that was kept elsewhere, to check that it is still the book's.
    seal: Option<String>,
}

#[derive(Serialize)]
pub struct Verified {
    ok: bool,
    #[serde(flatten)]
    findings: Findings,
    last_seal: Option<String>,
}

impl Read for VerifyBook {
    const NAME: &str = "verify_book";
    type Answer = Verified;

    fn read(self, book: &Book) -> Result<Verified> {
        let (mut findings, mut seals) = (verify(book)?, book.seals());
        crate::banking::verify(book, &mut findings);
        if self.seal.is_some_and(|kept| {
            !seals.iter().any(|(_, seal)| seal.eq_ignore_ascii_case(kept.trim()))
        }) {
            findings.add(
                "seal",
                "The given seal is none of this book's: it is another's, or history was rewritten."
                    .into(),
            );
        }
        Ok(Verified {
            ok: findings.problem_count == 0,
            findings,
            last_seal: seals.pop().map(|(_, seal)| seal),
        })
    }
}
