//! What is installed in this database, and noticing when that changes.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::null_mut;

use balance_core::Result;
use pgrx::pg_sys::{self, Datum, Oid};

use super::Row;
use super::cache::{INVALIDATIONS, SIGNAL, relation_id};
use super::session::RoleName;

thread_local! {
    static FUNCTION_CHANGES: Cell<u64> = const { Cell::new(0) };
    static CHECKED_AT: Cell<Option<u64>> = const { Cell::new(None) };
}

/// `pg_extension` sends no invalidations, but every update of the extension replaces its functions.
pub(super) fn watch() {
    unsafe extern "C-unwind" fn changed(_: Datum, _: c_int, _: u32) {
        FUNCTION_CHANGES.set(FUNCTION_CHANGES.get() + 1);
    }
    let functions = pg_sys::SysCacheIdentifier::PROCOID as c_int;
    // SAFETY: the callback only counts.
    unsafe { pg_sys::CacheRegisterSyscacheCallback(functions, Some(changed), Datum::null()) }
}

/// Holds off a migration until the transaction ends, and runs `check` unless it has passed since
/// the functions or the tables last changed.
pub fn hold(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: it takes a lock, and then reads the invalidations of whoever held it.
    unsafe { pg_sys::LockRelationOid(relation_id(SIGNAL), pg_sys::AccessShareLock as i32) };
    let changes = Some(INVALIDATIONS.get() + FUNCTION_CHANGES.get());
    if CHECKED_AT.get() != changes {
        check()?;
        CHECKED_AT.set(changes);
    }
    Ok(())
}

/// Read without a statement, which a parallel query could not start.
pub fn extension_version() -> Option<String> {
    let lock = pg_sys::AccessShareLock as i32;
    let mut version = None;
    // SAFETY: each tuple is read before the scan moves on.
    unsafe {
        let catalog = pg_sys::table_open(pg_sys::ExtensionRelationId, lock);
        let scan =
            pg_sys::systable_beginscan(catalog, Oid::INVALID, false, null_mut(), 0, null_mut());
        while let Some(tuple) = pg_sys::systable_getnext(scan).as_mut() {
            let mut row = Row::new(tuple, (*catalog).rd_att);
            if row.skip(1).take::<RoleName>().0 == "balance" {
                version = Some(row.skip(3).take());
            }
        }
        pg_sys::systable_endscan(scan);
        pg_sys::table_close(catalog, lock);
    }
    version
}
