//! Tables opened directly, for the paths where planning and starting a statement would cost more
//! than the work.
//!
//! Direct access skips row-level security, grants, defaults, constraints other than unique
//! indexes, and triggers. Its user checks access first, and gives only valid rows.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Oid};

use super::cache::relation_id;

pub struct Table {
    pub(super) relation: pg_sys::Relation,
}

impl Table {
    pub fn read(name: &'static CStr) -> Table {
        Table::open(name, pg_sys::AccessShareLock)
    }

    pub fn write(name: &'static CStr) -> Table {
        // SAFETY: both only raise an error.
        unsafe {
            pg_sys::PreventCommandIfReadOnly(c"a write to Balance".as_ptr());
            pg_sys::PreventCommandIfParallelMode(c"a write to Balance".as_ptr());
        }
        Table::open(name, pg_sys::RowExclusiveLock)
    }

    /// Whether a trigger runs before a DELETE statement.
    pub fn guards_deletes(&self) -> bool {
        // SAFETY: the relation is open.
        unsafe {
            (*self.relation)
                .trigdesc
                .as_ref()
                .is_some_and(|triggers| triggers.trig_delete_before_statement)
        }
    }

    fn open(name: &'static CStr, lock: u32) -> Table {
        // SAFETY: table_open raises an error for anything but a table.
        unsafe {
            let table = Table { relation: pg_sys::table_open(relation_id(name), lock as i32) };
            assert!(
                (*table.relation).rd_tableam == pg_sys::GetHeapamTableAmRoutine(),
                "Balance's tables are heaps"
            );
            table
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the relation is open. Its lock stays until the transaction ends.
            unsafe { pg_sys::table_close(self.relation, pg_sys::NoLock as i32) }
        }
    }
}

pub fn next_id(sequence: &'static CStr) -> i64 {
    next_ids(sequence).next().expect("a sequence does not end")
}

pub fn next_ids(sequence: &'static CStr) -> impl Iterator<Item = i64> {
    unsafe extern "C-unwind" {
        fn nextval_internal(sequence: Oid, check_permissions: bool) -> i64;
    }
    let sequence = relation_id(sequence);
    // SAFETY: it raises an error for anything but a sequence.
    std::iter::repeat_with(move || unsafe {
        pg_sys::ffi::pg_guard_ffi_boundary(|| nextval_internal(sequence, false))
    })
}
