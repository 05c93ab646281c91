//! The server's clock, time zones, randomness and log, and the session's login.

use std::ffi::{CStr, CString};

use balance_core::{Date, Result};
use pgrx::pg_sys;

use super::value::SqlType;
use super::{FromSql, Timestamp};

/// A `regrole`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Login(pub(super) pg_sys::Oid);

/// A `name`.
pub struct RoleName(pub String);

impl SqlType for RoleName {
    const OID: pg_sys::Oid = pg_sys::NAMEOID;
}

impl FromSql for RoleName {
    unsafe fn decode(datum: pg_sys::Datum) -> Result<RoleName> {
        Ok(RoleName(unsafe { CStr::from_ptr(datum.cast_mut_ptr()) }.to_string_lossy().into_owned()))
    }
}

/// An `interval`.
pub struct Span(pg_sys::Interval);

impl SqlType for Span {
    const OID: pg_sys::Oid = pg_sys::INTERVALOID;
}

impl FromSql for Span {
    unsafe fn decode(datum: pg_sys::Datum) -> Result<Span> {
        Ok(Span(unsafe { *datum.cast_mut_ptr() }))
    }
}

impl Span {
    /// Months, days and microseconds.
    pub fn parts(&self) -> (i32, i32, i64) {
        (self.0.month, self.0.day, self.0.time)
    }

    pub fn after(&self, start: Timestamp) -> Timestamp {
        let arguments = [Some(start.0.into()), Some((&raw const self.0).into())];
        // SAFETY: the function takes a timestamptz and an interval, and returns a timestamptz.
        let end = unsafe {
            pgrx::direct_function_call_as_datum(pg_sys::timestamptz_pl_interval, &arguments)
        };
        Timestamp(end.expect("a sum is not NULL").value() as i64)
    }
}

pub fn now() -> Timestamp {
    // SAFETY: it reads the clock.
    Timestamp(unsafe { pg_sys::GetCurrentTimestamp() })
}

fn zone(name: &str) -> Option<*mut pg_sys::pg_tz> {
    let name = CString::new(name).ok()?;
    // SAFETY: it returns NULL, or a zone that is cached for the life of the backend.
    let zone = unsafe { pg_sys::pg_tzset(name.as_ptr()) };
    (!zone.is_null()).then_some(zone)
}

/// The proper spelling of a named time zone. Offsets such as `UTC+2` are refused, because
/// PostgreSQL reads their sign the POSIX way, as west of Greenwich.
pub fn time_zone_name(name: &str) -> Option<String> {
    let offset = name.contains(|letter: char| letter.is_ascii_digit()) && !name.starts_with("Etc/");
    let zone = zone(name).filter(|_| !offset)?;
    // SAFETY: a zone has a name.
    Some(
        unsafe { CStr::from_ptr(pg_sys::pg_get_timezone_name(zone)) }
            .to_string_lossy()
            .into_owned(),
    )
}

/// The day that it is, at that moment, in that time zone.
pub fn date_in(time_zone: &str, at: Timestamp) -> Date {
    let zone = zone(time_zone).expect("the server knows the book's time zone");
    let (mut parts, mut offset, mut fraction) = (pg_sys::pg_tm::default(), 0, 0);
    // SAFETY: the pointers are to locals.
    unsafe {
        pg_sys::timestamp2tm(
            at.0,
            &mut offset,
            &mut parts,
            &mut fraction,
            std::ptr::null_mut(),
            zone,
        )
    };
    let days = (at.0.div_euclid(1_000_000) - i64::from(offset)).div_euclid(86_400);
    Date::from_number(days as i32).expect("the clock is between 1900 and 2199")
}

pub fn random_bytes<const COUNT: usize>() -> [u8; COUNT] {
    let mut bytes = [0; COUNT];
    // SAFETY: the buffer has that length.
    assert!(
        unsafe { pg_sys::pg_strong_random(bytes.as_mut_ptr().cast(), COUNT) },
        "randomness is available"
    );
    bytes
}

/// The role that logged in, which `SET ROLE` and definer functions do not change.
pub fn login() -> Login {
    // SAFETY: it reads a variable.
    Login(unsafe { pg_sys::GetSessionUserId() })
}

pub fn login_name() -> String {
    // SAFETY: it returns a string or raises an error.
    unsafe { CStr::from_ptr(pg_sys::GetUserNameFromId(login().0, false)) }
        .to_string_lossy()
        .into_owned()
}

pub fn log(message: &str) {
    pgrx::log!("balance: {message}");
}

/// Runs `work` as a definer function of the engine's would. The posting functions are not declared
/// so, since their usual path runs no statement and should not pay for it.
pub fn as_engine<T>(work: impl FnOnce() -> T) -> T {
    let (mut user, mut context) = (pg_sys::Oid::INVALID, 0);
    // SAFETY: the sequence of `fmgr_security_definer`. After an unwind the abort restores both.
    unsafe {
        pg_sys::GetUserIdAndSecContext(&mut user, &mut context);
        let engine = pg_sys::get_role_oid(c"balance_engine".as_ptr(), false);
        pg_sys::SetUserIdAndSecContext(
            engine,
            context | pg_sys::SECURITY_LOCAL_USERID_CHANGE as i32,
        );
        let level = pg_sys::NewGUCNestLevel();
        pg_sys::set_config_option(
            c"search_path".as_ptr(),
            c"pg_catalog, pg_temp".as_ptr(),
            pg_sys::GucContext::PGC_USERSET,
            pg_sys::GucSource::PGC_S_SESSION,
            pg_sys::GucAction::GUC_ACTION_SAVE,
            true,
            0,
            false,
        );
        let result = work();
        pg_sys::AtEOXact_GUC(true, level);
        pg_sys::SetUserIdAndSecContext(user, context);
        result
    }
}
