//! The boundary of a SQL function: arguments in, a value or a refusal with its SQLSTATE out.

use std::ffi::{c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use balance_core::{Code, Error, Result};
use pgrx::pg_sys::{self, AsPgCStr, Datum};

use super::transaction::{LAST_RAISED, refusal};
use super::value::Encode;
use super::{FromSql, Row, check_for_cancel};

/// Exports `fn name(…) -> Result<T>` as the C symbol `balance_name`, given its parameters' names.
/// `export!(trigger name)` exports a `fn name(Change) -> Result<()>` for an AFTER ROW trigger.
///
/// Each refuses to run on another release's functions or tables. `any_version` is for those that
/// read no table, which a restore calls in constraints before the tables are whole.
macro_rules! export {
    (any_version $($function:tt)+) => {
        $crate::pg::export!(@after Ok(()), $($function)+);
    };
    (@after $check:expr, trigger $name:ident) => {
        $crate::pg::export!(@symbol $name, |arguments| $check.and_then(|()| arguments.trigger($name)));
    };
    (@after $check:expr, $name:ident($($parameter:ident),*)) => {
        $crate::pg::export!(@symbol $name, |_arguments| {
            let admitted: balance_core::Result<()> = $check;
            admitted?;
            $name($(_arguments.next(stringify!($parameter))?),*)
        });
    };
    (@symbol $name:ident, $body:expr) => {
        #[allow(unsafe_code)]
        const _: () = {
            use pgrx::pg_sys::{Datum, FunctionCallInfo, Pg_finfo_record};

            #[unsafe(export_name = concat!("pg_finfo_balance_", stringify!($name)))]
            extern "C" fn convention() -> &'static Pg_finfo_record {
                &Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!("balance_", stringify!($name)))]
            unsafe extern "C-unwind" fn entry(call: FunctionCallInfo) -> Datum {
                // SAFETY: extension.sql declares the function with these types.
                unsafe { $crate::pg::enter(call, $body) }
            }
        };
    };
    ($($function:tt)+) => {
        $crate::pg::export!(@after $crate::version::admit(), $($function)+);
    };
}
pub(crate) use export;

pub struct Arguments {
    call: pg_sys::FunctionCallInfo,
    next: usize,
}

/// The rows that an AFTER ROW trigger fires for.
pub struct Change<'a> {
    pub old: Option<&'a mut Row>,
    pub new: Option<&'a mut Row>,
}

impl Arguments {
    /// # Safety
    /// The SQL declaration gives this argument the type `T`.
    pub unsafe fn next<T: FromSql>(&mut self, name: &str) -> Result<T> {
        let value = unsafe {
            let given = (*self.call).args.as_slice((*self.call).nargs as usize)[self.next];
            match given.isnull {
                true => T::null(),
                false => check_size::<T>(given.value).and_then(|()| T::decode(given.value)),
            }
        };
        self.next += 1;
        value.map_err(|error| error.within(name.trim_start_matches("r#")))
    }

    pub fn trigger(&mut self, check: fn(Change) -> Result<()>) -> Result<()> {
        // SAFETY: the context is checked to be a row trigger's before it is read as one.
        unsafe {
            if !pgrx::called_as_trigger(self.call) {
                return Err(Error::invalid("This function is a trigger.", "Call another."));
            }
            let data = &*(*self.call).context.cast::<pg_sys::TriggerData>();
            assert!(data.tg_event & pg_sys::TRIGGER_EVENT_ROW != 0, "this trigger is for rows");
            let row = |tuple: pg_sys::HeapTuple| {
                (!tuple.is_null()).then(|| Row::new(tuple, (*data.tg_relation).rd_att))
            };
            let (mut old, mut new) = (row(data.tg_trigtuple), row(data.tg_newtuple));
            if data.tg_event & pg_sys::TRIGGER_EVENT_OPMASK == pg_sys::TRIGGER_EVENT_INSERT {
                new = old.take();
            }
            pg_sys::CommandCounterIncrement();
            check(Change { old: old.as_mut(), new: new.as_mut() })
        }
    }
}

/// An argument is copied, and a copy that finds no memory would restart the whole server.
///
/// # Safety
/// The datum is of type `T::OID`.
unsafe fn check_size<T: FromSql>(datum: Datum) -> Result<()> {
    use pg_sys::*;
    const MOST_BYTES: usize = 64 << 20;
    let is_unbounded = matches!(
        T::OID,
        TEXTOID
            | JSONBOID
            | BYTEAOID
            | TEXTARRAYOID
            | JSONBARRAYOID
            | NUMERICARRAYOID
            | INT8ARRAYOID
            | DATEARRAYOID
    );
    if is_unbounded && unsafe { toast_raw_datum_size(datum) } > MOST_BYTES {
        let message = format!("It is larger than {} MB.", MOST_BYTES >> 20);
        return Err(Code::TooLarge.error(message, "Send it in parts."));
    }
    Ok(())
}

pub trait Returns {
    /// # Safety
    /// `call` is the running call, and is declared to return this type.
    unsafe fn returned(self, call: pg_sys::FunctionCallInfo) -> Datum;
}

impl Returns for () {
    unsafe fn returned(self, _: pg_sys::FunctionCallInfo) -> Datum {
        Datum::null()
    }
}

impl<T: Encode> Returns for T {
    unsafe fn returned(self, call: pg_sys::FunctionCallInfo) -> Datum {
        self.encode().unwrap_or_else(|| unsafe { pgrx::pg_return_null(call) })
    }
}

/// `SETOF` a scalar.
pub struct Set<T>(pub Vec<T>);

impl<T: Encode> Returns for Set<T> {
    unsafe fn returned(self, call: pg_sys::FunctionCallInfo) -> Datum {
        unsafe {
            pg_sys::InitMaterializedSRF(call, pg_sys::MAT_SRF_USE_EXPECTED_DESC);
            let set = &*(*call).resultinfo.cast::<pg_sys::ReturnSetInfo>();
            for item in self.0 {
                check_for_cancel();
                let datum = item.encode();
                let (mut value, mut null) = (datum.unwrap_or(Datum::null()), datum.is_none());
                pg_sys::tuplestore_putvalues(
                    set.setResult,
                    set.setDesc,
                    &raw mut value,
                    &raw mut null,
                );
            }
        }
        Datum::null()
    }
}

/// # Safety
/// PostgreSQL is the caller's caller, and the caller holds nothing that needs dropping.
pub unsafe fn enter<T: Returns>(
    call: pg_sys::FunctionCallInfo,
    body: impl FnOnce(&mut Arguments) -> Result<T>,
) -> Datum {
    unsafe {
        let run = || Ok(body(&mut Arguments { call, next: 0 })?.returned(call));
        let outcome = pg_sys::panic::pgrx_extern_c_guard(|| {
            let caught = catch_unwind(AssertUnwindSafe(run));
            caught.unwrap_or_else(|cause| {
                Err(refusal(cause).unwrap_or_else(|other| resume_unwind(other)))
            })
        });
        match outcome {
            Ok(datum) => datum,
            Err(error) => report(error),
        }
    }
}

/// `ereport(ERROR, …)`, which pgrx offers only for SQLSTATEs that PostgreSQL itself defines.
unsafe fn report(error: Error) -> ! {
    unsafe extern "C-unwind" {
        fn errstart(level: c_int, domain: *const c_char) -> bool;
        fn errcode(state: c_int) -> c_int;
        fn errmsg_internal(format: *const c_char, ...) -> c_int;
        fn errhint(format: *const c_char, ...) -> c_int;
        fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
    }
    let state = error
        .code
        .sqlstate()
        .bytes()
        .rev()
        .fold(0, |packed, letter| packed << 6 | c_int::from(letter - b'0'));
    let (message, hint) = (error.message.as_str().as_pg_cstr(), error.hint.as_str().as_pg_cstr());
    LAST_RAISED.set(Some(error));
    unsafe {
        errstart(pg_sys::PGERROR as c_int, std::ptr::null());
        errcode(state);
        errmsg_internal(c"%s".as_ptr(), message);
        errhint(c"%s".as_ptr(), hint);
        errfinish(c"balance".as_ptr(), 0, c"balance".as_ptr());
    }
    unreachable!("errfinish does not return from an error")
}
