//! Rows and OIDs that a backend keeps between transactions, in the way that PostgreSQL keeps its
//! catalogs: a change sends an invalidation, which every backend reads before it trusts its copy.
//!
//! A transaction sends its invalidations after it is visible and before it releases its locks or
//! reports its commit. So whoever waited for it, or calls after it, reads the rows afresh.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::hash::Hash;

use balance_core::{Code, Result};
use foldhash::HashMap;
use pgrx::pg_sys::{self, Datum, Oid};

use super::{Change, Local, Until, export, raise};

/// The table whose invalidation announces a changed row. No kept plan depends on it.
pub(super) const SIGNAL: &CStr = c"schema_version";
const MOST_ROWS: usize = 10_000;

thread_local! {
    pub(super) static INVALIDATIONS: Cell<u64> = const { Cell::new(0) };
    static RELATIONS: RefCell<Vec<(&'static CStr, Oid)>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn watch() {
    unsafe extern "C-unwind" fn invalidated(_: Datum, relation: Oid) {
        RELATIONS.with_borrow_mut(|known| {
            if relation == Oid::INVALID || known.iter().any(|(_, id)| *id == relation) {
                known.clear();
                INVALIDATIONS.set(INVALIDATIONS.get() + 1);
            }
        });
    }
    // SAFETY: the callback only forgets.
    unsafe { pg_sys::CacheRegisterRelcacheCallback(Some(invalidated), Datum::null()) }
}

pub(super) fn relation_id(name: &'static CStr) -> Oid {
    let same =
        |known: &&(&CStr, Oid)| known.0.count_bytes() == name.count_bytes() && known.0 == name;
    if let Some(id) = RELATIONS.with_borrow(|known| known.iter().find(same).map(|(_, id)| *id)) {
        return id;
    }
    // SAFETY: both are catalog look-ups of C strings.
    let id = unsafe {
        pg_sys::get_relname_relid(
            name.as_ptr(),
            pg_sys::get_namespace_oid(c"balance".as_ptr(), false),
        )
    };
    if id == Oid::INVALID {
        raise(Code::VersionMismatch.error(
            format!("The relation balance.{} does not exist.", name.to_string_lossy()),
            "A superuser creates the tables with SELECT balance.migrate().",
        ));
    }
    RELATIONS.with_borrow_mut(|known| known.push((name, id)));
    id
}

/// The latest versions of rows of tables that have the `announce_change` trigger.
pub struct Cache<K, V>(Local<HashMap<K, V>>);

impl<K: Copy + Hash + Eq, V: Clone> Cache<K, V> {
    pub const fn new() -> Cache<K, V> {
        // A rollback may take back a row that this transaction inserted and then read.
        Cache(Local::new(Until::InvalidationOrRollback))
    }

    /// A missing row is not remembered, so inserting one needs no invalidation.
    pub fn get(&self, key: K, load: impl FnOnce() -> Option<V>) -> Option<V> {
        let mut found = None;
        self.get_all(
            [key],
            |_| Vec::from_iter(load().map(|value| (key, value))),
            |_, value| found = Some(value),
        );
        found
    }

    /// Visits the rows that exist. `load` takes its own snapshot, and reads those not remembered.
    pub fn get_all(
        &self,
        keys: impl IntoIterator<Item = K>,
        load: impl FnOnce(Vec<K>) -> Vec<(K, V)>,
        mut visit: impl FnMut(K, V),
    ) {
        // SAFETY: it is called wherever a lock is taken.
        unsafe { pg_sys::AcceptInvalidationMessages() };
        let missing: Vec<K> = self.0.with(|rows| {
            keys.into_iter()
                .filter(|key| rows.get(key).map(|value| visit(*key, value.clone())).is_none())
                .collect()
        });
        if missing.is_empty() {
            return;
        }
        relation_id(SIGNAL);
        let before = INVALIDATIONS.get();
        let loaded = load(missing);
        // An invalidation read meanwhile may be of a change that the load's snapshot missed.
        if before == INVALIDATIONS.get() && loaded.len() <= MOST_ROWS {
            self.0.with(|rows| {
                if rows.len() + loaded.len() > MOST_ROWS {
                    rows.clear();
                }
                rows.extend(loaded.iter().cloned());
            });
        }
        loaded.into_iter().for_each(|(key, value)| visit(key, value));
    }
}

export!(any_version trigger announce_change);
fn announce_change(_: Change) -> Result<()> {
    // SAFETY: the table exists.
    unsafe { pg_sys::CacheInvalidateRelcacheByRelid(relation_id(SIGNAL)) };
    INVALIDATIONS.set(INVALIDATIONS.get() + 1);
    Ok(())
}
