//! Heavyweight locks that SQL cannot name. Any login could hold an advisory lock on another
//! tenant's book.

use std::panic::{catch_unwind, resume_unwind};

use balance_core::Code;
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{self, Oid};

use super::raise;
use super::transaction::{Overridden, state_of};

/// What is locked. `pg_locks` shows the number as `classid`; no catalog has it.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A book's lock date and accounts: shared to post, exclusive to change them.
    Book = 0x7BA1_0001,
    /// The turn to run a tool that writes to a book.
    ToolWrite,
    /// A person's books, while they are counted.
    Person,
    Claim,
    Schema,
}

fn take(kind: Kind, id: i64, mode: u32) {
    // SAFETY: the lock's name is only numbers.
    unsafe {
        pg_sys::LockDatabaseObject(
            Oid::from(kind as u32),
            Oid::from(id as u32),
            (id >> 32) as u16,
            mode as i32,
        )
    }
}

/// Held until the transaction ends.
pub fn share(kind: Kind, id: i64) {
    // SAFETY: it only raises an error.
    unsafe { pg_sys::PreventCommandIfReadOnly(c"a write to Balance".as_ptr()) };
    take(kind, id, pg_sys::ShareLock);
}

/// Held until the transaction ends. The wait is bounded, as those who come later queue behind it.
pub fn exclusive(kind: Kind, id: i64, wait_seconds: i32) {
    // SAFETY: the lock manager reads the timeout when it starts to wait.
    let _timeout = unsafe {
        pg_sys::PreventCommandIfReadOnly(c"a write to Balance".as_ptr());
        let (callers, ours) = (pg_sys::LockTimeout, wait_seconds * 1_000);
        Overridden::new(
            &raw mut pg_sys::LockTimeout,
            if callers > 0 { callers.min(ours) } else { ours },
        )
    };
    if let Err(cause) = catch_unwind(|| take(kind, id, pg_sys::ExclusiveLock)) {
        if !matches!(state_of(&*cause), Some((PgSqlErrorCode::ERRCODE_LOCK_NOT_AVAILABLE, _))) {
            resume_unwind(cause);
        }
        raise(Code::Busy.error(
            "Another transaction is still writing to this book.",
            "Nothing was changed. Try again when it has finished.",
        ));
    }
}

/// A lock held until dropped, around work that waits for nothing.
pub(super) struct Turn(u32);

impl Turn {
    pub(super) fn take(hash: u32) -> Turn {
        take(Kind::Claim, hash.into(), pg_sys::ExclusiveLock);
        Turn(hash)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: `take` took it.
            unsafe {
                pg_sys::UnlockDatabaseObject(
                    Oid::from(Kind::Claim as u32),
                    self.0.into(),
                    0,
                    pg_sys::ExclusiveLock as i32,
                )
            }
        }
    }
}
