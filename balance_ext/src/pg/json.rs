//! `jsonb` values.

use std::ffi::{CStr, CString};

use balance_core::{Code, Error, Result};
use pgrx::pg_sys::{self, Datum, JsonbIteratorToken as Token, Oid, jbvType};
use serde::Serialize;
use serde_json::Value;

use super::value::{Encode, FromSql, SqlType, from_bytes, with_bytes};
use super::{check_for_cancel, numeric, raise};

const DEEPEST: usize = 32;
const MOST_VALUES: usize = 500_000;
/// The digits that every JSON library carries through a float unchanged.
const MOST_DIGITS: u32 = 15;

/// A `jsonb` in its stored form, so that passing one through changes no number in it.
#[derive(Clone)]
pub struct Jsonb(Vec<u8>);

impl SqlType for Jsonb {
    const OID: Oid = pg_sys::JSONBOID;
    const ARRAY_OID: Oid = pg_sys::JSONBARRAYOID;
}

impl Encode for Jsonb {
    fn encode(&self) -> Option<Datum> {
        Some(from_bytes(&self.0))
    }
}

impl FromSql for Jsonb {
    unsafe fn decode(datum: Datum) -> Result<Jsonb> {
        Ok(Jsonb(unsafe { with_bytes(datum, <[u8]>::to_vec) }))
    }
}

impl Jsonb {
    pub fn of(value: &impl Serialize) -> Jsonb {
        let text = serde_json::to_vec(value).expect("answers have text keys");
        let text = CString::new(text).expect("JSON escapes NUL");
        // SAFETY: jsonb_in takes one C string and returns a jsonb.
        let parsed = unsafe {
            let datum = pgrx::direct_function_call_as_datum(
                pg_sys::jsonb_in,
                &[Some(text.as_ptr().into())],
            );
            Jsonb::decode(datum.expect("jsonb_in returns a value"))
        };
        parsed.unwrap_or_else(|error| raise(error))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// As PostgreSQL prints it.
    pub fn text(&self) -> String {
        // SAFETY: jsonb_out takes a jsonb and returns a C string.
        unsafe {
            let text = pgrx::direct_function_call_as_datum(pg_sys::jsonb_out, &[self.encode()]);
            CStr::from_ptr(text.expect("jsonb_out returns a value").cast_mut_ptr())
                .to_string_lossy()
                .into_owned()
        }
    }

    /// The value, within limits of depth and size, if none of its numbers would be rounded.
    pub fn parse(&self) -> Result<Value> {
        let mut open: Vec<(Option<String>, Value)> = Vec::new();
        let mut key = None;
        // SAFETY: the bytes came from a jsonb, and `from_bytes` aligns them again.
        unsafe {
            let jsonb = from_bytes(&self.0).cast_mut_ptr::<pg_sys::Jsonb>();
            let mut iterator = pg_sys::JsonbIteratorInit(&raw mut (*jsonb).root);
            let mut item = pg_sys::JsonbValue::default();
            for _ in 0..MOST_VALUES {
                check_for_cancel();
                let value = match pg_sys::JsonbIteratorNext(&mut iterator, &mut item, false) {
                    Token::WJB_BEGIN_ARRAY if item.val.array.rawScalar => {
                        pg_sys::JsonbIteratorNext(&mut iterator, &mut item, false);
                        return scalar(&item);
                    }
                    Token::WJB_BEGIN_ARRAY | Token::WJB_BEGIN_OBJECT if open.len() == DEEPEST => {
                        break;
                    }
                    Token::WJB_BEGIN_ARRAY => {
                        open.push((key.take(), Value::Array(Vec::new())));
                        continue;
                    }
                    Token::WJB_BEGIN_OBJECT => {
                        open.push((key.take(), Value::Object(serde_json::Map::new())));
                        continue;
                    }
                    Token::WJB_KEY => {
                        key = Some(text(&item));
                        continue;
                    }
                    Token::WJB_VALUE | Token::WJB_ELEM => scalar(&item)?,
                    _ => {
                        let finished;
                        (key, finished) = open.pop().expect("an end follows a beginning");
                        finished
                    }
                };
                match (open.last_mut(), key.take()) {
                    (Some((_, Value::Object(fields))), Some(key)) => {
                        drop(fields.insert(key, value))
                    }
                    (Some((_, Value::Array(items))), _) => items.push(value),
                    _ => {
                        pg_sys::pfree(jsonb.cast());
                        return Ok(value);
                    }
                }
            }
        }
        Err(Code::TooLarge.error(
            format!("The JSON is nested deeper than {DEEPEST} or has over {MOST_VALUES} parts."),
            "Send it in several calls.",
        ))
    }
}

unsafe fn text(item: &pg_sys::JsonbValue) -> String {
    let bytes = unsafe {
        std::slice::from_raw_parts(item.val.string.val.cast(), item.val.string.len as usize)
    };
    String::from_utf8_lossy(bytes).into_owned()
}

unsafe fn scalar(item: &pg_sys::JsonbValue) -> Result<Value> {
    Ok(match item.type_ {
        jbvType::jbvString => Value::String(unsafe { text(item) }),
        jbvType::jbvBool => Value::Bool(unsafe { item.val.boolean }),
        jbvType::jbvNumeric => {
            let number = unsafe { with_bytes(item.val.numeric.into(), numeric::decode) }?.trimmed();
            if number.units().abs() >= 10_i128.pow(MOST_DIGITS) {
                return Err(Error::invalid(
                    format!("The JSON number {number} has more than {MOST_DIGITS} digits."),
                    "Pass amounts as strings, such as \"12.50\", so that nothing rounds them.",
                ));
            }
            Value::Number(number.to_string().parse().expect("a decimal is a JSON number"))
        }
        _ => Value::Null,
    })
}
