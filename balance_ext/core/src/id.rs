//! Ids in arguments.

use serde::{Deserialize, Deserializer, de};

/// Reads an id given as a number or as its digits in a string, as models often send it.
pub fn read_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected an id, such as 42")]
    enum Given {
        Number(i64),
        Text(String),
    }
    match Given::deserialize(deserializer)? {
        Given::Number(id) => Ok(id),
        Given::Text(text) => {
            text.parse().map_err(|_| de::Error::custom("expected an id, such as 42"))
        }
    }
}
