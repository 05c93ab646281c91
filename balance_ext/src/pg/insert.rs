//! Writing rows straight into a table and its indexes.

use std::ffi::CStr;
use std::ptr::null_mut;

use balance_core::Code;
use pgrx::pg_sys::{self, Datum, HeapTuple};

use super::row::{MOST_COLUMNS, column_type};
use super::{FromRow, Position, Table, Values, check_for_cancel, lock, raise, scratch};

/// Rows written together: enough to fill pages, few enough to stay in the processor's cache.
const ROWS_PER_WRITE: usize = 1_024;

/// A row in PostgreSQL's form, with the datums that its index entries are made from.
pub(super) struct Formed {
    pub(super) tuple: HeapTuple,
    datums: [Datum; MOST_COLUMNS],
    nulls: [bool; MOST_COLUMNS],
}

impl Formed {
    unsafe fn in_slot(&self, shape: pg_sys::TupleDesc) -> *mut pg_sys::TupleTableSlot {
        unsafe {
            let slot = pg_sys::MakeSingleTupleTableSlot(shape, &raw const pg_sys::TTSOpsHeapTuple);
            pg_sys::ExecStoreHeapTuple(self.tuple, slot, false)
        }
    }
}

/// Collects the rows that `Table::insert_each` writes.
pub struct Rows<'a> {
    table: &'a Table,
    formed: Vec<Formed>,
}

impl Rows<'_> {
    /// Takes every column, in the table's order.
    pub fn add(&mut self, values: Values) {
        self.formed.push(self.table.form(values));
    }
}

impl Table {
    /// Takes every column, in the table's order.
    pub fn insert(&self, values: Values) -> Position {
        let row = [self.form(values)];
        self.store(&row);
        // SAFETY: storing set the tuple's position.
        Position(unsafe { (*row[0].tuple).t_self })
    }

    /// Inserts the rows, if any, that `add` makes of each item, in bounded memory.
    pub fn insert_each<T>(&self, items: &[T], mut add: impl FnMut(&T, &mut Rows)) {
        for chunk in items.chunks(ROWS_PER_WRITE) {
            check_for_cancel();
            scratch(|| {
                let mut rows = Rows { table: self, formed: Vec::with_capacity(chunk.len()) };
                chunk.iter().for_each(|item| add(item, &mut rows));
                self.store(&rows.formed);
            });
        }
    }

    /// Inserts the row unless one with its key exists, and then returns that one.
    /// If an open transaction inserted it, this waits to see whether it stays. Unlike `ON CONFLICT`
    /// it never raises a serialization failure.
    pub fn claim<T: FromRow>(
        &self,
        index: &'static CStr,
        key: Values,
        values: Values,
    ) -> Option<T> {
        let hash =
            key.iter().fold(0, |hash: u32, value| hash.rotate_left(5) ^ super::value::hash(*value));
        loop {
            // Held only between looking and inserting, so that two claims cannot both find nothing.
            let turn = lock::Turn::take(hash);
            let found = self.find_uncommitted(index, key);
            if found.is_none() {
                self.insert(values);
            }
            drop(turn);
            match found? {
                (row, None) => return Some(row),
                // SAFETY: it only waits.
                (_, Some(writer)) => unsafe {
                    pg_sys::XactLockTableWait(
                        writer,
                        null_mut(),
                        null_mut(),
                        pg_sys::XLTW_Oper::XLTW_None,
                    );
                },
            }
        }
    }

    /// Replaces the row, unless another transaction holds it or has replaced it. It never waits.
    pub fn try_update(&self, position: Position, values: Values) -> Option<Position> {
        self.update(position, values, false)
    }

    /// Replaces the latest row with this key, which this transaction has locked.
    pub fn update_locked(&self, index: &'static CStr, key: Values, values: Values) {
        let position = self.latest(index).position_of(key);
        position
            .and_then(|position| self.update(position, values, true))
            .expect("the row is locked");
    }

    /// Deletes the latest rows with this key. The caller keeps their other writers out.
    pub fn delete_all(&self, index: &'static CStr, key: Values) {
        // SAFETY: the positions come from a scan of this table in this transaction.
        unsafe {
            // Otherwise the transaction's snapshot would go on seeing a row's older version.
            let repeatable = pg_sys::XactIsoLevel >= pg_sys::XACT_REPEATABLE_READ as i32;
            let seen_by = if repeatable { pg_sys::GetTransactionSnapshot() } else { null_mut() };
            pg_sys::CommandCounterIncrement();
            let command = pg_sys::GetCurrentCommandId(true);
            for mut position in self.latest(index).positions(key) {
                let failure = &mut pg_sys::TM_FailureData::default();
                let result = pg_sys::heap_delete(
                    self.relation,
                    &mut position.0,
                    command,
                    seen_by,
                    true,
                    failure,
                    false,
                );
                if result != pg_sys::TM_Result::TM_Ok {
                    let message = "The book was changed after this transaction began.";
                    raise(Code::Busy.error(message, "Try again in a new transaction."));
                }
            }
            pg_sys::CommandCounterIncrement();
        }
    }

    fn update(&self, mut position: Position, values: Values, wait: bool) -> Option<Position> {
        let row = [self.form(values)];
        let (mut failure, mut mode) = (pg_sys::TM_FailureData::default(), 0);
        // SAFETY: positions come from scans of this table in this transaction.
        unsafe {
            let result = pg_sys::heap_update(
                self.relation,
                &mut position.0,
                row[0].tuple,
                pg_sys::GetCurrentCommandId(true),
                null_mut(),
                wait,
                &mut failure,
                &mut mode,
                #[cfg(not(feature = "pg15"))]
                &mut 0,
            );
            if result != pg_sys::TM_Result::TM_Ok {
                return None;
            }
            if u32::from((*(*row[0].tuple).t_data).t_infomask2) & pg_sys::HEAP_ONLY_TUPLE == 0 {
                self.index(&row);
            }
            pg_sys::CommandCounterIncrement();
            Some(Position((*row[0].tuple).t_self))
        }
    }

    fn form(&self, values: Values) -> Formed {
        let (mut datums, mut nulls) = ([Datum::null(); MOST_COLUMNS], [true; MOST_COLUMNS]);
        // SAFETY: each value's type is checked against its column's.
        unsafe {
            let shape = (*self.relation).rd_att;
            assert_eq!((*shape).natts as usize, values.len(), "a row has every column");
            for (index, value) in values.iter().enumerate() {
                assert_eq!(
                    column_type(shape, index),
                    Some(value.oid()),
                    "column {index} has its type"
                );
                if let Some(datum) = value.datum() {
                    (datums[index], nulls[index]) = (datum, false);
                }
            }
            let tuple = pg_sys::heap_form_tuple(shape, datums.as_mut_ptr(), nulls.as_mut_ptr());
            Formed { tuple, datums, nulls }
        }
    }

    fn store(&self, rows: &[Formed]) {
        // SAFETY: the rows were formed for this table.
        unsafe {
            let command = pg_sys::GetCurrentCommandId(true);
            match rows {
                [] => return,
                [row] => pg_sys::heap_insert(self.relation, row.tuple, command, 0, null_mut()),
                _ => {
                    // Slots on the table's own descriptor would each be tracked as a resource.
                    let shape = pg_sys::CreateTupleDescCopy((*self.relation).rd_att);
                    let mut slots: Vec<_> = rows.iter().map(|row| row.in_slot(shape)).collect();
                    pg_sys::heap_multi_insert(
                        self.relation,
                        slots.as_mut_ptr(),
                        rows.len() as i32,
                        command,
                        0,
                        null_mut(),
                    );
                    for (row, slot) in rows.iter().zip(slots) {
                        (*row.tuple).t_self = (*slot).tts_tid;
                    }
                }
            }
            self.index(rows);
            pg_sys::CommandCounterIncrement();
        }
    }

    /// Adds the rows to every index, those that a DBA has added included.
    unsafe fn index(&self, rows: &[Formed]) {
        unsafe {
            let ids = pgrx::PgList::<()>::from_pg(pg_sys::RelationGetIndexList(self.relation));
            for id in ids.iter_oid() {
                let index = pg_sys::index_open(id, pg_sys::RowExclusiveLock as i32);
                let info = pg_sys::BuildIndexInfo(index);
                if (*info).ii_ReadyForInserts {
                    self.add_to(index, info, rows);
                }
                #[cfg(any(feature = "pg17", feature = "pg18"))]
                pg_sys::index_insert_cleanup(index, info);
                pg_sys::index_close(index, pg_sys::RowExclusiveLock as i32);
            }
        }
    }

    unsafe fn add_to(
        &self,
        index: pg_sys::Relation,
        info: *mut pg_sys::IndexInfo,
        rows: &[Formed],
    ) {
        use pg_sys::IndexUniqueCheck::{UNIQUE_CHECK_NO, UNIQUE_CHECK_YES};
        let (mut datums, mut nulls) = ([Datum::null(); MOST_COLUMNS], [true; MOST_COLUMNS]);
        unsafe {
            let unique = if (*info).ii_Unique { UNIQUE_CHECK_YES } else { UNIQUE_CHECK_NO };
            let columns = (*info).ii_IndexAttrNumbers;
            let computed = !(*info).ii_Expressions.is_null() || !(*info).ii_Predicate.is_null();
            let executor = computed.then(|| pg_sys::CreateExecutorState()).map(|state| {
                (
                    state,
                    pg_sys::MakePerTupleExprContext(state),
                    pg_sys::ExecPrepareQual((*info).ii_Predicate, state),
                )
            });
            // Rows with the same leading id land on the same pages, so they go in together.
            let mut rows: Vec<_> = rows.iter().collect();
            if !computed && column_type((*index).rd_att, 0) == Some(pg_sys::INT8OID) {
                rows.sort_by_key(|row| row.datums[columns[0] as usize - 1].value());
            }
            for row in rows {
                if let Some((state, context, predicate)) = executor {
                    let slot = row.in_slot((*self.relation).rd_att);
                    (*context).ecxt_scantuple = slot;
                    // As a qualification, NULL counts as false; `ExecCheck` would let it pass.
                    let wanted = predicate.is_null()
                        || pg_sys::ffi::pg_guard_ffi_boundary(|| {
                            (*predicate).evalfunc.expect("it is prepared")(
                                predicate, context, &mut false,
                            )
                            .value()
                                != 0
                        });
                    if wanted {
                        pg_sys::FormIndexDatum(
                            info,
                            slot,
                            state,
                            datums.as_mut_ptr(),
                            nulls.as_mut_ptr(),
                        );
                    }
                    pg_sys::ExecDropSingleTupleTableSlot(slot);
                    if !wanted {
                        continue;
                    }
                } else {
                    for (key, column) in
                        columns[..(*info).ii_NumIndexAttrs as usize].iter().enumerate()
                    {
                        (datums[key], nulls[key]) =
                            (row.datums[*column as usize - 1], row.nulls[*column as usize - 1]);
                    }
                }
                let position = &raw mut (*row.tuple).t_self;
                pg_sys::index_insert(
                    index,
                    datums.as_mut_ptr(),
                    nulls.as_mut_ptr(),
                    position,
                    self.relation,
                    unique,
                    false,
                    info,
                );
            }
            if let Some((state, ..)) = executor {
                pg_sys::FreeExecutorState(state);
            }
        }
    }
}
