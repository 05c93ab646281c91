//! An argument that sets a value, or with `"none"` lifts it.

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "String", bound = "")]
pub struct OrNone<T>(Option<T>);

impl<T> OrNone<T> {
    /// What holds after the argument, which changes nothing if it was left out.
    pub fn over(given: Option<Self>, was: Option<T>) -> Option<T> {
        given.map_or(was, |given| given.0)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for OrNone<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Value::deserialize(from)? {
            given if given == "none" => Ok(OrNone(None)),
            given => T::deserialize(given).map(|value| OrNone(Some(value))).map_err(|error| {
                D::Error::custom(format!(
                    "{}. Or give \"none\".",
                    error.to_string().trim_end_matches('.')
                ))
            }),
        }
    }
}
