//! Reading a tuple's columns in order, with their types checked.

use pgrx::pg_sys::{self, Datum, Oid};

use super::{FromSql, raise};

pub(super) const MOST_COLUMNS: usize = 32;

pub(super) unsafe fn column_type(shape: pg_sys::TupleDesc, index: usize) -> Option<Oid> {
    let shape = std::mem::ManuallyDrop::new(unsafe { pgrx::PgTupleDesc::from_pg_unchecked(shape) });
    shape.get(index).map(|column| column.atttypid)
}

/// It borrows the tuple's memory, so it is only ever lent to a closure or a `FromRow`.
pub struct Row {
    shape: pg_sys::TupleDesc,
    datums: [Datum; MOST_COLUMNS],
    nulls: [bool; MOST_COLUMNS],
    next: usize,
}

impl Row {
    pub(super) unsafe fn new(tuple: pg_sys::HeapTuple, shape: pg_sys::TupleDesc) -> Row {
        let mut row = Row {
            shape,
            datums: [Datum::null(); MOST_COLUMNS],
            nulls: [true; MOST_COLUMNS],
            next: 0,
        };
        unsafe {
            assert!((*shape).natts as usize <= MOST_COLUMNS, "a row has too many columns");
            pg_sys::heap_deform_tuple(
                tuple,
                shape,
                row.datums.as_mut_ptr(),
                row.nulls.as_mut_ptr(),
            );
        }
        row
    }

    /// The next column.
    pub fn take<T: FromSql>(&mut self) -> T {
        let index = self.next;
        self.next += 1;
        // SAFETY: the type is checked before the datum is read.
        let value = unsafe {
            let found = column_type(self.shape, index);
            assert_eq!(
                found,
                Some(T::OID),
                "column {index} is not a {}",
                std::any::type_name::<T>()
            );
            if self.nulls[index] { T::null() } else { T::decode(self.datums[index]) }
        };
        value.unwrap_or_else(|error| raise(error))
    }

    pub fn skip(&mut self, columns: usize) -> &mut Row {
        self.next += columns;
        self
    }

    /// The next columns, as a tuple or a struct.
    pub fn read<T: FromRow>(&mut self) -> T {
        T::from_row(self)
    }
}

pub trait FromRow {
    fn from_row(row: &mut Row) -> Self;
}

impl<T: FromSql> FromRow for T {
    fn from_row(row: &mut Row) -> T {
        row.take()
    }
}

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: FromRow, $($rest: FromRow),+> FromRow for ($first, $($rest),+) {
            fn from_row(row: &mut Row) -> Self {
                (row.read::<$first>(), $(row.read::<$rest>()),+)
            }
        }
        tuples!($($rest)+);
    };
}

tuples!(A B C D E F G H I J);
