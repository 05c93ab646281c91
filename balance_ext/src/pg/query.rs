//! SQL statements with kept plans, run under row-level security.
//!
//! A statement sees everything committed when it starts, at any isolation level, because a rule
//! checked against an old snapshot is not checked. Reads that must agree with each other run
//! inside `with_one_snapshot`.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};
use std::ptr::{null, null_mut};

use foldhash::HashMap;
use pgrx::pg_sys::{self, Datum};

use super::transaction::Overridden;
use super::{FromRow, Row, Values, check_for_cancel, scratch};

const ROWS_PER_FETCH: i64 = 2_000;

thread_local! {
    static PLANS: RefCell<HashMap<(usize, usize), pg_sys::SPIPlanPtr>> = RefCell::default();
    static READING: Cell<bool> = const { Cell::new(false) };
}

/// The text is static, so nothing that a caller sent can become SQL.
pub fn sql<'a>(text: &'static str, values: Values<'a>) -> Query<'a> {
    Query { text, values, options: 0 }
}

#[must_use]
pub struct Query<'a> {
    text: &'static str,
    values: Values<'a>,
    options: i32,
}

impl Query<'_> {
    /// Plans anew for each call's values: for optional filters such as `($2 IS NULL OR …)`.
    pub fn replanned(mut self) -> Self {
        self.options = pg_sys::CURSOR_OPT_CUSTOM_PLAN as i32;
        self
    }

    /// Returns how many rows were affected.
    pub fn run(self) -> u64 {
        self.execute(|_| {})
    }

    pub fn all<T: FromRow>(self) -> Vec<T> {
        let mut rows = Vec::new();
        self.execute(|row| rows.push(row.read()));
        rows
    }

    pub fn optional<T: FromRow>(self) -> Option<T> {
        self.all().into_iter().next()
    }

    pub fn one<T: FromRow>(self) -> T {
        self.optional().expect("the statement returns a row")
    }

    /// Streams a `SELECT` of any size.
    pub fn each<T: FromRow>(self, mut visit: impl FnMut(T)) {
        self.connected(|plan, datums, nulls| unsafe {
            pg_sys::PushActiveSnapshot(snapshot());
            let portal = pg_sys::SPI_cursor_open(null(), plan, datums, nulls, true);
            pg_sys::PopActiveSnapshot();
            loop {
                pg_sys::SPI_cursor_fetch(portal, true, ROWS_PER_FETCH);
                if scratch(|| consume(|row| visit(row.read()))) < ROWS_PER_FETCH as u64 {
                    break;
                }
            }
            pg_sys::SPI_cursor_close(portal);
        })
    }

    fn execute(self, visit: impl FnMut(&mut Row)) -> u64 {
        self.connected(|plan, datums, nulls| unsafe {
            let status = pg_sys::SPI_execute_snapshot(
                plan,
                datums,
                nulls,
                snapshot(),
                null_mut(),
                READING.get(),
                true,
                0,
            );
            assert!(status >= 0, "the statement failed with SPI status {status}");
            consume(visit)
        })
    }

    fn connected<T>(
        self,
        run: impl FnOnce(pg_sys::SPIPlanPtr, *mut Datum, *const c_char) -> T,
    ) -> T {
        // SAFETY: the datums live in the connection's memory, which outlasts `run`.
        unsafe {
            // Every statement has an index to use, and a scan planned while a table was small
            // would be kept while one transaction fills it. Compiling never pays at these sizes.
            let _scans = Overridden::new(&raw mut pg_sys::enable_seqscan, false);
            let _jit = Overridden::new(&raw mut pg_sys::jit_enabled, false);
            pg_sys::SPI_connect();
            let plan = self.plan();
            let split = |datum: Option<Datum>| match datum {
                Some(datum) => (datum, b' ' as c_char),
                None => (Datum::null(), b'n' as c_char),
            };
            let (mut datums, nulls): (Vec<_>, Vec<_>) =
                self.values.iter().map(|value| split(value.datum())).unzip();
            let result = run(plan, datums.as_mut_ptr(), nulls.as_ptr());
            pg_sys::SPI_finish();
            result
        }
    }

    unsafe fn plan(&self) -> pg_sys::SPIPlanPtr {
        let mut types: Vec<_> = self.values.iter().map(|value| value.oid()).collect();
        let key = (self.text.as_ptr().addr(), self.text.len());
        unsafe {
            if let Some(plan) = PLANS.with_borrow(|plans| plans.get(&key).copied()) {
                let count = pg_sys::SPI_getargcount(plan);
                let planned = (0..count).map(|index| pg_sys::SPI_getargtypeid(plan, index));
                assert!(planned.eq(types), "one statement is used with two sets of types");
                return plan;
            }
            let text = CString::new(self.text).expect("SQL has no NUL");
            let plan = pg_sys::SPI_prepare_cursor(
                text.as_ptr(),
                types.len() as i32,
                types.as_mut_ptr(),
                self.options,
            );
            assert_eq!(pg_sys::SPI_keepplan(plan), 0, "the plan is kept");
            PLANS.with_borrow_mut(|plans| plans.insert(key, plan));
            plan
        }
    }
}

unsafe fn snapshot() -> pg_sys::Snapshot {
    unsafe {
        if READING.get() {
            return pg_sys::GetActiveSnapshot();
        }
        pg_sys::CommandCounterIncrement();
        pg_sys::GetLatestSnapshot()
    }
}

/// Visits and frees the rows of the statement just run. `visit` may run others.
unsafe fn consume(mut visit: impl FnMut(&mut Row)) -> u64 {
    unsafe {
        let (table, count) = (pg_sys::SPI_tuptable, pg_sys::SPI_processed);
        if !table.is_null() {
            for index in 0..count as usize {
                check_for_cancel();
                visit(&mut Row::new(*(*table).vals.add(index), (*table).tupdesc));
            }
            pg_sys::SPI_freetuptable(table);
        }
        count
    }
}

/// Runs `read` with every statement on the caller's snapshot, unable to write.
pub fn with_one_snapshot<T>(read: impl FnOnce() -> T) -> T {
    // SAFETY: the snapshot is popped here, or by the abort that follows an unwind.
    unsafe {
        pg_sys::CommandCounterIncrement();
        // If the calling statement has written since it began, its own snapshot would miss that.
        let calling = pg_sys::GetActiveSnapshot();
        let current = (*calling).curcid == pg_sys::GetCurrentCommandId(false);
        pg_sys::PushActiveSnapshot(if current {
            calling
        } else {
            pg_sys::GetTransactionSnapshot()
        });
        let _reading = Overridden::new(READING.with(Cell::as_ptr), true);
        let result = read();
        pg_sys::PopActiveSnapshot();
        result
    }
}

/// Runs several statements, each planned after the one before it ran.
pub fn run_script(script: &'static str) {
    let script = CString::new(script).expect("SQL has no NUL");
    // SAFETY: the string outlives the call.
    unsafe {
        pg_sys::SPI_connect();
        assert!(pg_sys::SPI_execute(script.as_ptr(), false, 0) >= 0, "the script runs");
        pg_sys::SPI_finish();
    }
}
