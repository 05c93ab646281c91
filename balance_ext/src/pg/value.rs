//! Rust values as datums, and back.

use std::hash::BuildHasher;

use balance_core::{Amount, CurrencyCode, Date, Error, Result};
use pgrx::pg_sys::{self, Datum, Oid};
use serde::Serialize;

use super::session::Login;
use super::{numeric, raise};

/// Query parameters, index keys or a row to insert.
pub type Values<'a> = &'a [&'a dyn ToSql];

pub trait SqlType {
    const OID: Oid;
    const ARRAY_OID: Oid = Oid::INVALID;
}

pub trait Encode: SqlType {
    fn encode(&self) -> Option<Datum>;
}

/// `Encode` as a trait object.
pub trait ToSql {
    fn oid(&self) -> Oid;
    fn datum(&self) -> Option<Datum>;
}

impl<T: Encode> ToSql for T {
    fn oid(&self) -> Oid {
        T::OID
    }

    fn datum(&self) -> Option<Datum> {
        self.encode()
    }
}

pub trait FromSql: SqlType + Sized {
    /// # Safety
    /// The datum is of type `Self::OID`.
    unsafe fn decode(datum: Datum) -> Result<Self>;

    fn null() -> Result<Self> {
        Err(Error::invalid("NULL is not allowed here.", "Give a value."))
    }
}

/// A type that is stored as another.
pub trait Stored: Sized {
    type As: Encode + FromSql;

    fn store(&self) -> Self::As;
    fn load(stored: Self::As) -> Result<Self>;
}

impl<T: Stored> SqlType for T {
    const OID: Oid = T::As::OID;
    const ARRAY_OID: Oid = T::As::ARRAY_OID;
}

impl<T: Stored> Encode for T {
    fn encode(&self) -> Option<Datum> {
        self.store().encode()
    }
}

impl<T: Stored> FromSql for T {
    unsafe fn decode(datum: Datum) -> Result<T> {
        T::load(unsafe { T::As::decode(datum) }?)
    }
}

/// Declares a `bigint` id that cannot be mistaken for another table's.
macro_rules! id_type {
    ($name:ident) => {
        #[derive(
            Clone,
            Copy,
            Debug,
            PartialEq,
            Eq,
            PartialOrd,
            Ord,
            Hash,
            serde::Serialize,
            schemars::JsonSchema,
        )]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl $crate::pg::Stored for $name {
            type As = i64;

            fn store(&self) -> i64 {
                self.0
            }

            fn load(id: i64) -> balance_core::Result<Self> {
                Ok(Self(id))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                balance_core::read_id(from).map(Self)
            }
        }
    };
}
pub(crate) use id_type;

/// Declares an enum that has the same names in SQL, in arguments and in answers.
macro_rules! text_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[schemars(description = "")]
        pub enum $name { $(#[serde(rename = $text)] $variant),* }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $text),* })
            }
        }

        impl $crate::pg::Stored for $name {
            type As = String;

            fn store(&self) -> String {
                self.to_string()
            }

            fn load(text: String) -> balance_core::Result<Self> {
                match text.as_str() {
                    $($text => Ok(Self::$variant),)*
                    other => Err(balance_core::Error::invalid(
                        format!("{} is not a known value.", balance_core::text::quoted(other)),
                        format!("Use one of: {}.", [$($text),*].join(", ")),
                    )),
                }
            }
        }
    };
}
pub(crate) use text_enum;

/// A `timestamptz`: microseconds since 2000-01-01 UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// `infinity`.
    pub const NEVER: Timestamp = Timestamp(i64::MAX);

    pub fn plus_seconds(self, seconds: i64) -> Timestamp {
        Timestamp(self.0 + seconds * 1_000_000)
    }
}

impl std::fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        const EPOCH: i64 = 946_684_800;
        let at = jiff::Timestamp::from_second(EPOCH + self.0.div_euclid(1_000_000));
        at.unwrap_or(jiff::Timestamp::MAX).fmt(formatter)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// A `bytea`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

/// Lends the bytes of a variable-length datum, without its header.
pub(super) unsafe fn with_bytes<T>(datum: Datum, read: impl FnOnce(&[u8]) -> T) -> T {
    unsafe {
        let stored = datum.cast_mut_ptr::<pg_sys::varlena>();
        if !pgrx::varatt_is_1b_e(stored) && !pgrx::varatt_is_4b_c(stored) {
            return read(pgrx::varlena_to_byte_slice(stored));
        }
        let whole = pg_sys::pg_detoast_datum_packed(stored);
        let value = read(pgrx::varlena_to_byte_slice(whole));
        pg_sys::pfree(whole.cast());
        value
    }
}

pub(super) fn from_bytes(bytes: &[u8]) -> Datum {
    // SAFETY: palloc refuses sizes that a header cannot hold, and the copy fills the rest.
    unsafe {
        let size = bytes.len() + pg_sys::VARHDRSZ;
        let target = pg_sys::palloc(size).cast::<u8>();
        pgrx::set_varsize_4b(target.cast(), size as i32);
        target.add(pg_sys::VARHDRSZ).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        target.into()
    }
}

/// A hash of a number or a text that is the same in every backend.
pub(super) fn hash(value: &dyn ToSql) -> u32 {
    let datum = value.datum().unwrap_or(Datum::null());
    let hasher = foldhash::quality::FixedState::default();
    let hash = match value.oid() {
        // SAFETY: the datum is a text.
        pg_sys::TEXTOID if !datum.is_null() => unsafe {
            with_bytes(datum, |bytes| hasher.hash_one(bytes))
        },
        _ => hasher.hash_one(datum.value()),
    };
    hash as u32
}

fn from_text(text: &str) -> Datum {
    if text.contains('\0') {
        raise(Error::invalid("A text holds a NUL character.", "Remove it."));
    }
    from_bytes(text.as_bytes())
}

unsafe fn with_text<T>(datum: Datum, read: impl FnOnce(&str) -> T) -> T {
    unsafe { with_bytes(datum, |bytes| read(str::from_utf8(bytes).expect("the database is UTF8"))) }
}

macro_rules! scalars {
    ($($rust:ty: $oid:ident $array:ident, |$value:ident| $encode:expr $(, |$datum:ident| $decode:expr)?;)*) => {$(
        impl SqlType for $rust {
            const OID: Oid = pg_sys::$oid;
            const ARRAY_OID: Oid = pg_sys::$array;
        }

        impl Encode for $rust {
            fn encode(&self) -> Option<Datum> {
                let $value = self;
                Some($encode)
            }
        }

        $(impl FromSql for $rust {
            unsafe fn decode($datum: Datum) -> Result<Self> {
                $decode
            }
        })?
    )*};
}

scalars! {
    bool: BOOLOID BOOLARRAYOID, |value| (*value).into(), |datum| Ok(datum.value() != 0);
    i32: INT4OID INT4ARRAYOID, |value| (*value).into(), |datum| Ok(datum.value() as i32);
    i64: INT8OID INT8ARRAYOID, |value| (*value).into(), |datum| Ok(datum.value() as i64);
    Login: REGROLEOID REGROLEARRAYOID, |login| login.0.into(),
        |datum| Ok(Login((datum.value() as u32).into()));
    Date: DATEOID DATEARRAYOID, |date| date.number().into(),
        |datum| Date::from_number(datum.value() as i32);
    Timestamp: TIMESTAMPTZOID TIMESTAMPTZARRAYOID, |at| at.0.into(),
        |datum| Ok(Timestamp(datum.value() as i64));
    &str: TEXTOID TEXTARRAYOID, |text| from_text(text);
    String: TEXTOID TEXTARRAYOID, |text| from_text(text),
        |datum| Ok(unsafe { with_text(datum, str::to_owned) });
    CurrencyCode: TEXTOID TEXTARRAYOID, |code| from_bytes(code.as_str().as_bytes()),
        |datum| unsafe { with_text(datum, str::parse) };
    Bytes: BYTEAOID BYTEAARRAYOID, |bytes| from_bytes(&bytes.0),
        |datum| Ok(Bytes(unsafe { with_bytes(datum, <[u8]>::to_vec) }));
    Amount: NUMERICOID NUMERICARRAYOID, |amount| from_bytes(&numeric::encode(*amount)),
        |datum| unsafe { with_bytes(datum, numeric::decode) };
}

impl<T: SqlType> SqlType for Option<T> {
    const OID: Oid = T::OID;
    const ARRAY_OID: Oid = T::ARRAY_OID;
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self) -> Option<Datum> {
        self.as_ref()?.encode()
    }
}

impl<T: FromSql> FromSql for Option<T> {
    unsafe fn decode(datum: Datum) -> Result<Self> {
        unsafe { T::decode(datum) }.map(Some)
    }

    fn null() -> Result<Self> {
        Ok(None)
    }
}
