//! Lists as one-dimensional arrays, and back.

use balance_core::{Error, Result};
use pgrx::pg_sys::{self, Datum, Oid};

use super::value::{Encode, FromSql, SqlType};

fn layout(element: Oid) -> (i32, bool, std::ffi::c_char) {
    let (mut length, mut by_value, mut align) = (0, false, 0);
    // SAFETY: the pointers are to locals.
    unsafe { pg_sys::get_typlenbyvalalign(element, &mut length, &mut by_value, &mut align) };
    (length.into(), by_value, align)
}

impl<T: SqlType> SqlType for &[T] {
    const OID: Oid = T::ARRAY_OID;
}

impl<T: Encode> Encode for &[T] {
    fn encode(&self) -> Option<Datum> {
        let split = |datum: Option<Datum>| (datum.unwrap_or(Datum::null()), datum.is_none());
        let (mut datums, mut nulls): (Vec<_>, Vec<_>) =
            self.iter().map(T::encode).map(split).unzip();
        let (length, by_value, align) = layout(T::OID);
        let mut count = i32::try_from(self.len()).expect("an array has under 2^31 items");
        // SAFETY: both vectors hold `count` items of the element type.
        let array = unsafe {
            let (datums, nulls) = (datums.as_mut_ptr(), nulls.as_mut_ptr());
            pg_sys::construct_md_array(
                datums,
                nulls,
                1,
                &mut count,
                &mut 1,
                T::OID,
                length,
                by_value,
                align,
            )
        };
        Some(array.into())
    }
}

impl<T: SqlType> SqlType for Vec<T> {
    const OID: Oid = T::ARRAY_OID;
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self) -> Option<Datum> {
        self.as_slice().encode()
    }
}

impl<T: FromSql> FromSql for Vec<T> {
    unsafe fn decode(datum: Datum) -> Result<Self> {
        const MOST_ITEMS: i32 = 1_000_000;
        let (length, by_value, align) = layout(T::OID);
        let (mut datums, mut nulls, mut count) = (std::ptr::null_mut(), std::ptr::null_mut(), 0);
        unsafe {
            let array = pg_sys::pg_detoast_datum(datum.cast_mut_ptr()).cast::<pg_sys::ArrayType>();
            if (*array).ndim > 1 {
                return Err(Error::invalid(
                    "The array has several dimensions.",
                    "Give a flat one.",
                ));
            }
            // The length of the one dimension follows the header.
            if (*array).ndim == 1 && *array.add(1).cast::<i32>() > MOST_ITEMS {
                let message = format!("The array has more than {MOST_ITEMS} items.");
                return Err(balance_core::Code::TooLarge.error(message, "Send it in parts."));
            }
            pg_sys::deconstruct_array(
                array,
                T::OID,
                length,
                by_value,
                align,
                &mut datums,
                &mut nulls,
                &mut count,
            );
            let item = |index: usize| {
                let value =
                    if *nulls.add(index) { T::null() } else { T::decode(*datums.add(index)) };
                value.map_err(|error| error.within(format_args!("item {}", index + 1)))
            };
            (0..count as usize).map(item).collect()
        }
    }
}
