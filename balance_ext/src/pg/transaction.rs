//! Subtransactions, errors that unwind, and state that ends with the transaction.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use balance_core::{Code, Error, Result};
use pgrx::PgSqlErrorCode as State;
use pgrx::pg_sys::{self, panic::CaughtError};

thread_local! {
    static TRANSACTIONS: Cell<u64> = const { Cell::new(0) };
    static ROLLBACKS: Cell<u64> = const { Cell::new(0) };
    /// The refusal last sent through PostgreSQL, since pgrx drops SQLSTATEs that it does not know.
    pub(super) static LAST_RAISED: RefCell<Option<Error>> = const { RefCell::new(None) };
}

pub(super) fn watch() {
    unsafe extern "C-unwind" fn ended(event: pg_sys::XactEvent::Type, _: *mut c_void) {
        use pg_sys::XactEvent::*;
        if matches!(event, XACT_EVENT_COMMIT | XACT_EVENT_ABORT | XACT_EVENT_PREPARE) {
            TRANSACTIONS.set(TRANSACTIONS.get() + 1);
        }
        if matches!(event, XACT_EVENT_ABORT | XACT_EVENT_PREPARE) {
            ROLLBACKS.set(ROLLBACKS.get() + 1);
        }
    }
    unsafe extern "C-unwind" fn rolled_back(
        event: pg_sys::SubXactEvent::Type,
        _: pg_sys::SubTransactionId,
        _: pg_sys::SubTransactionId,
        _: *mut c_void,
    ) {
        if event == pg_sys::SubXactEvent::SUBXACT_EVENT_ABORT_SUB {
            ROLLBACKS.set(ROLLBACKS.get() + 1);
        }
    }
    // SAFETY: the callbacks only count.
    unsafe {
        pg_sys::RegisterXactCallback(Some(ended), std::ptr::null_mut());
        pg_sys::RegisterSubXactCallback(Some(rolled_back), std::ptr::null_mut());
    }
}

#[derive(Clone, Copy)]
pub enum Until {
    TransactionEnds,
    /// The transaction ends, or any savepoint is rolled back.
    AnyRollback,
    /// A cached row changes, or anything is rolled back.
    InvalidationOrRollback,
}

/// A value in the backend's memory that returns to its default.
pub struct Local<T> {
    until: Until,
    value: RefCell<Option<(u64, T)>>,
}

impl<T: Default> Local<T> {
    pub const fn new(until: Until) -> Local<T> {
        Local { until, value: RefCell::new(None) }
    }

    pub fn with<R>(&self, visit: impl FnOnce(&mut T) -> R) -> R {
        let epoch = match self.until {
            Until::TransactionEnds => TRANSACTIONS.get(),
            Until::AnyRollback => TRANSACTIONS.get() + ROLLBACKS.get(),
            Until::InvalidationOrRollback => super::cache::INVALIDATIONS.get() + ROLLBACKS.get(),
        };
        let mut slot = self.value.borrow_mut();
        slot.take_if(|(set_in, _)| *set_in != epoch);
        visit(&mut slot.get_or_insert_with(|| (epoch, T::default())).1)
    }
}

/// Sets a global variable until dropped.
pub(super) struct Overridden<T: Copy>(*mut T, T);

impl<T: Copy> Overridden<T> {
    pub(super) unsafe fn new(variable: *mut T, value: T) -> Overridden<T> {
        Overridden(variable, unsafe { variable.replace(value) })
    }
}

impl<T: Copy> Drop for Overridden<T> {
    fn drop(&mut self) {
        // SAFETY: `new` was given a global.
        unsafe { self.0.write(self.1) }
    }
}

/// Fails from a place that cannot return a `Result`.
pub fn raise(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// Lets a cancel or a timeout stop a long loop.
pub fn check_for_cancel() {
    pg_sys::check_for_interrupts!();
}

/// Runs `work` in memory that is freed afterwards.
pub fn scratch<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: no safe type outside this module keeps a pointer into a memory context.
    unsafe {
        let outer = pg_sys::CurrentMemoryContext;
        let context =
            pg_sys::AllocSetContextCreateInternal(outer, c"Balance".as_ptr(), 0, 8 << 10, 8 << 20);
        let switched = Overridden::new(&raw mut pg_sys::CurrentMemoryContext, context);
        let result = work();
        drop(switched);
        pg_sys::MemoryContextDelete(context);
        result
    }
}

/// Runs `work`, and undoes it if it fails in any way.
pub fn subtransaction<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    nested(work, true)
}

/// Runs `work`, and undoes it.
pub fn rehearsal<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    nested(work, false)
}

fn nested<T>(work: impl FnOnce() -> Result<T>, keep: bool) -> Result<T> {
    // SAFETY: the sequence that PL/pgSQL uses for a block with an exception handler.
    let outcome = unsafe {
        let (memory, owner) = (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner);
        pg_sys::BeginInternalSubTransaction(std::ptr::null());
        pg_sys::CurrentMemoryContext = memory;
        let outcome = catch_unwind(AssertUnwindSafe(|| scratch(work)));
        pg_sys::CurrentMemoryContext = memory;
        if keep && matches!(outcome, Ok(Ok(_))) {
            pg_sys::ReleaseCurrentSubTransaction();
        } else {
            pg_sys::RollbackAndReleaseCurrentSubTransaction();
        }
        (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (memory, owner);
        outcome
    };
    outcome.unwrap_or_else(|cause| Err(refusal(cause).unwrap_or_else(translate)))
}

/// The refusal of ours that an unwind carries, if it does.
pub(super) fn refusal(cause: Box<dyn Any + Send>) -> Result<Error, Box<dyn Any + Send>> {
    let cause = match cause.downcast::<Error>() {
        Ok(error) => return Ok(*error),
        Err(cause) => cause,
    };
    match (cause.downcast_ref(), LAST_RAISED.take()) {
        (Some(CaughtError::PostgresError(report)), Some(ours))
            if report.message() == ours.message =>
        {
            Ok(ours)
        }
        _ => Err(cause),
    }
}

pub(super) fn state_of(cause: &(dyn Any + Send)) -> Option<(State, &str)> {
    match cause.downcast_ref()? {
        CaughtError::PostgresError(report) => Some((report.sql_error_code(), report.message())),
        _ => None,
    }
}

/// PostgreSQL's own errors and panics, as refusals. What the caller must see as it is, such as a
/// timeout, goes on unwinding.
fn translate(cause: Box<dyn Any + Send>) -> Error {
    const RETRY: &str = "Nothing was changed. Try again.";
    const REPORT: &str = "Nothing was changed. Please report this fault.";
    let Some((state, message)) = state_of(&*cause) else {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
        return Code::Internal.error(format!("Balance failed: {text}."), REPORT);
    };
    let (code, hint) = match state {
        State::ERRCODE_QUERY_CANCELED | State::ERRCODE_T_R_SERIALIZATION_FAILURE => {
            resume_unwind(cause)
        }
        State::ERRCODE_T_R_DEADLOCK_DETECTED | State::ERRCODE_LOCK_NOT_AVAILABLE => {
            (Code::Busy, RETRY)
        }
        State::ERRCODE_INSUFFICIENT_PRIVILEGE => (Code::Forbidden, "Ask an owner of the book."),
        State::ERRCODE_UNIQUE_VIOLATION => (Code::AlreadyExists, "Use the one that exists."),
        State::ERRCODE_FOREIGN_KEY_VIOLATION => (Code::InUse, "Remove what refers to it first."),
        State::ERRCODE_PROGRAM_LIMIT_EXCEEDED => (Code::TooLarge, "Send less at a time."),
        State::ERRCODE_DISK_FULL
        | State::ERRCODE_OUT_OF_MEMORY
        | State::ERRCODE_CONFIGURATION_LIMIT_EXCEEDED => (
            Code::OutOfResources,
            "Nothing was changed. Whoever runs the database has to make room; then try again.",
        ),
        _ => (Code::Internal, REPORT),
    };
    code.error(format!("PostgreSQL refused: {message}."), hint)
}
