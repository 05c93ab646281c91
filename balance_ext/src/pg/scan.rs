//! Finding rows straight through a btree.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::null_mut;

use pgrx::pg_sys::{self, ScanDirection, Snapshot, SnapshotData, SnapshotType};

use super::cache::relation_id;
use super::row::column_type;
use super::{FromRow, Row, Table, Values, check_for_cancel};

thread_local! {
    /// PostgreSQL allocates its arrays once and reuses them.
    static IN_PARALLEL: Cell<SnapshotData> = Cell::default();
}

/// Where a version of a row lies. It holds until the transaction ends or a savepoint is undone.
#[derive(Clone, Copy)]
pub struct Position(pub(super) pg_sys::ItemPointerData);

/// An open index, for any number of look-ups by its leading columns.
pub struct Scan<'a> {
    table: &'a Table,
    index: pg_sys::Relation,
    slot: *mut pg_sys::TupleTableSlot,
    scan: pg_sys::IndexScanDesc,
    /// What the scan itself sees.
    snapshot: Snapshot,
    /// A snapshot that must see a row too. Testing it here takes no predicate locks.
    filter: Snapshot,
    registered: Snapshot,
}

impl Table {
    /// Sees what is committed now and what this transaction wrote, at any isolation level, and
    /// causes no serialization failures.
    pub fn latest(&self, index: &'static CStr) -> Scan<'_> {
        // SAFETY: the snapshot is registered for as long as the scan is open.
        unsafe {
            // `GetLatestSnapshot` refuses in a parallel query, whose workers would not share it.
            // This one stays in the leader.
            let latest = match pg_sys::IsInParallelMode() {
                true => pg_sys::GetSnapshotData(IN_PARALLEL.with(Cell::as_ptr)),
                false => pg_sys::GetLatestSnapshot(),
            };
            let latest = pg_sys::RegisterSnapshot(latest);
            if pg_sys::XactIsoLevel == pg_sys::XACT_SERIALIZABLE as i32 {
                self.scan(index, &raw mut pg_sys::SnapshotAnyData, latest, latest)
            } else {
                self.scan(index, latest, null_mut(), latest)
            }
        }
    }

    /// Sees rows' newest versions. Above READ COMMITTED it skips those that the transaction's
    /// snapshot cannot see: after updating one, that snapshot would see two versions of the row.
    pub fn updatable(&self, index: &'static CStr) -> Scan<'_> {
        // SAFETY: a transaction's own snapshot lasts as long as it does.
        unsafe {
            let repeatable = pg_sys::XactIsoLevel >= pg_sys::XACT_REPEATABLE_READ as i32;
            let filter = if repeatable { pg_sys::GetTransactionSnapshot() } else { null_mut() };
            self.scan(index, &raw mut pg_sys::SnapshotSelfData, filter, null_mut())
        }
    }

    /// The latest row with this key.
    pub fn find<T: FromRow>(&self, index: &'static CStr, key: Values) -> Option<T> {
        self.latest(index).first(key)
    }

    /// Locks the row with this key against other lockers and writers, waiting for them, and
    /// returns it as they left it.
    pub fn lock<T: FromRow>(&self, index: &'static CStr, key: Values) -> Option<T> {
        loop {
            let (row, position) = self.latest(index).search(
                key,
                None,
                ScanDirection::ForwardScanDirection,
                |scan| Some((scan.row().read(), scan.position())),
            )?;
            let mut tuple = pg_sys::HeapTupleData { t_self: position.0, ..Default::default() };
            let (mut buffer, mut failure) = (0, pg_sys::TM_FailureData::default());
            // SAFETY: the calling statement's snapshot keeps the version from being pruned.
            let result = unsafe {
                let result = pg_sys::heap_lock_tuple(
                    self.relation,
                    &mut tuple,
                    pg_sys::GetCurrentCommandId(true),
                    pg_sys::LockTupleMode::LockTupleNoKeyExclusive,
                    pg_sys::LockWaitPolicy::LockWaitBlock,
                    false,
                    &mut buffer,
                    &mut failure,
                );
                pg_sys::ReleaseBuffer(buffer);
                result
            };
            if result == pg_sys::TM_Result::TM_Ok {
                return Some(row);
            }
        }
    }

    /// The row at a position that this transaction wrote.
    pub fn at<T: FromRow>(&self, position: Position) -> Option<T> {
        let mut tuple = pg_sys::HeapTupleData { t_self: position.0, ..Default::default() };
        let mut buffer = 0;
        // SAFETY: the buffer stays pinned while the row is read.
        unsafe {
            pg_sys::heap_fetch(
                self.relation,
                &raw mut pg_sys::SnapshotSelfData,
                &mut tuple,
                &mut buffer,
                false,
            )
            .then(|| {
                let row = Row::new(&mut tuple, (*self.relation).rd_att).read();
                pg_sys::ReleaseBuffer(buffer);
                row
            })
        }
    }

    /// A row with this key, committed or not, with the open transaction that wrote it.
    pub(super) fn find_uncommitted<T: FromRow>(
        &self,
        index: &'static CStr,
        key: Values,
    ) -> Option<(T, Option<pg_sys::TransactionId>)> {
        let mut dirty =
            SnapshotData { snapshot_type: SnapshotType::SNAPSHOT_DIRTY, ..Default::default() };
        // SAFETY: the scan ends before the snapshot, in which it notes the writer.
        unsafe {
            let mut scan = self.scan(index, &raw mut dirty, null_mut(), null_mut());
            scan.search(key, None, ScanDirection::ForwardScanDirection, |scan| {
                let writer = (*scan.snapshot).xmin;
                Some((
                    scan.row().read(),
                    (writer != pg_sys::InvalidTransactionId).then_some(writer),
                ))
            })
        }
    }

    unsafe fn scan(
        &self,
        index: &'static CStr,
        snapshot: Snapshot,
        filter: Snapshot,
        registered: Snapshot,
    ) -> Scan<'_> {
        unsafe {
            let index = pg_sys::index_open(relation_id(index), pg_sys::AccessShareLock as i32);
            assert_eq!(
                (*(*index).rd_index).indrelid,
                (*self.relation).rd_id,
                "the index is the table's"
            );
            let slot = pg_sys::table_slot_create(self.relation, null_mut());
            Scan { table: self, index, slot, scan: null_mut(), snapshot, filter, registered }
        }
    }
}

impl Scan<'_> {
    pub fn first<T: FromRow>(&mut self, key: Values) -> Option<T> {
        self.search(key, None, ScanDirection::ForwardScanDirection, |scan| Some(scan.row().read()))
    }

    pub(super) fn position_of(&mut self, key: Values) -> Option<Position> {
        self.search(key, None, ScanDirection::ForwardScanDirection, |scan| Some(scan.position()))
    }

    pub(super) fn positions(&mut self, key: Values) -> Vec<Position> {
        let mut positions = Vec::new();
        self.search(key, None, ScanDirection::ForwardScanDirection, |scan| {
            positions.push(scan.position());
            None::<()>
        });
        positions
    }

    /// Visits every row with this key.
    pub fn each(&mut self, key: Values, visit: impl FnMut(&mut Row)) {
        self.visit(key, None, visit);
    }

    /// Visits the rows with this key until `visit` answers false, and says whether it did.
    pub fn stops(&mut self, key: Values, mut visit: impl FnMut(&mut Row) -> bool) -> bool {
        let stop = |scan: &Self| (!visit(&mut scan.row())).then_some(());
        self.search(key, None, ScanDirection::ForwardScanDirection, stop).is_some()
    }

    /// Visits every row whose last key column is greater than the one given, the others equal.
    pub fn each_after(&mut self, key: Values, visit: impl FnMut(&mut Row)) {
        self.visit(key, Some(pg_sys::BTGreaterStrategyNumber), visit);
    }

    fn visit(&mut self, key: Values, last: Option<u32>, mut visit: impl FnMut(&mut Row)) {
        self.search(key, last, ScanDirection::ForwardScanDirection, |scan| {
            visit(&mut scan.row());
            None::<()>
        });
    }

    /// Offers rows that no one seems to hold until `take` accepts one. It starts with those
    /// placed last, so that versions kept for an old snapshot are not walked through.
    pub fn find_free<R: FromRow, T>(
        &mut self,
        key: Values,
        mut take: impl FnMut(R, Position) -> Option<T>,
    ) -> Option<T> {
        self.search(key, None, ScanDirection::BackwardScanDirection, |scan| {
            // SAFETY: the page is pinned. The flag may change meanwhile, and is only a hint.
            let flags =
                unsafe { (&raw const (*(*scan.tuple()).t_data).t_infomask).read_volatile() };
            let free = u32::from(flags) & pg_sys::HEAP_XMAX_INVALID != 0;
            free.then(|| take(scan.row().read(), scan.position()))?
        })
    }

    fn search<T>(
        &mut self,
        key: Values,
        last_strategy: Option<u32>,
        direction: ScanDirection::Type,
        mut found: impl FnMut(&Self) -> Option<T>,
    ) -> Option<T> {
        // SAFETY: the slot holds a pinned tuple whenever `found` runs.
        unsafe {
            self.seek(key, last_strategy);
            while pg_sys::index_getnext_slot(self.scan, direction, self.slot) {
                check_for_cancel();
                if let Some(result) = self.passes_filter().then(|| found(self)).flatten() {
                    return Some(result);
                }
            }
            None
        }
    }

    unsafe fn seek(&mut self, key: Values, last_strategy: Option<u32>) {
        let mut keys = [pg_sys::ScanKeyData::default(); 4];
        unsafe {
            if self.scan.is_null() {
                self.scan = pg_sys::index_beginscan(
                    self.table.relation,
                    self.index,
                    self.snapshot,
                    #[cfg(feature = "pg18")]
                    null_mut(),
                    key.len() as i32,
                    0,
                );
            }
            assert_eq!(
                (*self.scan).numberOfKeys as usize,
                key.len(),
                "a scan keeps its number of keys"
            );
            for (column, value) in key.iter().enumerate() {
                assert_eq!(
                    column_type((*self.index).rd_att, column),
                    Some(value.oid()),
                    "a key has its column's type"
                );
                let strategy = last_strategy.filter(|_| column + 1 == key.len());
                let strategy = strategy.unwrap_or(pg_sys::BTEqualStrategyNumber);
                pg_sys::ScanKeyEntryInitialize(
                    &mut keys[column],
                    0,
                    column as i16 + 1,
                    strategy as u16,
                    pg_sys::Oid::INVALID,
                    *(*self.index).rd_indcollation.add(column),
                    comparison(value.oid(), strategy).into(),
                    value.datum().expect("a key is not NULL"),
                );
            }
            pg_sys::index_rescan(self.scan, keys.as_mut_ptr(), key.len() as i32, null_mut(), 0);
        }
    }

    unsafe fn passes_filter(&self) -> bool {
        self.filter.is_null()
            || unsafe {
                let buffer = (*self.slot.cast::<pg_sys::BufferHeapTupleTableSlot>()).buffer;
                pg_sys::LockBuffer(buffer, pg_sys::BUFFER_LOCK_SHARE as i32);
                let visible =
                    pg_sys::HeapTupleSatisfiesVisibility(self.tuple(), self.filter, buffer);
                pg_sys::LockBuffer(buffer, pg_sys::BUFFER_LOCK_UNLOCK as i32);
                visible
            }
    }

    fn tuple(&self) -> pg_sys::HeapTuple {
        // SAFETY: a heap's slots are buffer slots.
        unsafe { (*self.slot.cast::<pg_sys::BufferHeapTupleTableSlot>()).base.tuple }
    }

    fn row(&self) -> Row {
        // SAFETY: `search` calls this only while the slot is filled.
        unsafe { Row::new(self.tuple(), (*self.table.relation).rd_att) }
    }

    fn position(&self) -> Position {
        // SAFETY: as for `row`.
        Position(unsafe { (*self.tuple()).t_self })
    }
}

fn comparison(key_type: pg_sys::Oid, strategy: u32) -> u32 {
    match (key_type, strategy) {
        (pg_sys::INT8OID, pg_sys::BTEqualStrategyNumber) => pg_sys::F_INT8EQ,
        (pg_sys::INT4OID, pg_sys::BTEqualStrategyNumber) => pg_sys::F_INT4EQ,
        (pg_sys::DATEOID, pg_sys::BTEqualStrategyNumber) => pg_sys::F_DATE_EQ,
        (pg_sys::TEXTOID, pg_sys::BTEqualStrategyNumber) => pg_sys::F_TEXTEQ,
        (pg_sys::BYTEAOID, pg_sys::BTEqualStrategyNumber) => pg_sys::F_BYTEAEQ,
        (pg_sys::REGROLEOID, pg_sys::BTEqualStrategyNumber) => pg_sys::F_OIDEQ,
        (pg_sys::DATEOID, pg_sys::BTGreaterStrategyNumber) => pg_sys::F_DATE_GT,
        (pg_sys::TIMESTAMPTZOID, pg_sys::BTGreaterStrategyNumber) => pg_sys::F_TIMESTAMPTZ_GT,
        _ => unreachable!("no scan compares {key_type:?} this way"),
    }
}

impl Drop for Scan<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        // SAFETY: each was opened by this scan.
        unsafe {
            if !self.scan.is_null() {
                pg_sys::index_endscan(self.scan);
            }
            pg_sys::ExecDropSingleTupleTableSlot(self.slot);
            pg_sys::index_close(self.index, pg_sys::NoLock as i32);
            pg_sys::UnregisterSnapshot(self.registered);
        }
    }
}
