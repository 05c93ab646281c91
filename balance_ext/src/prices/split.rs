//! A stock split's ratio, which is kept in the metadata of the entry that adds the shares.

use std::borrow::Cow;

use balance_core::text::quoted;
use balance_core::{Amount, Error, Ratio};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::ledger::Draft;
use crate::pg::Jsonb;

/// `new` shares for every `old`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Written")]
pub struct Split {
    new: Amount,
    old: Amount,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a ratio such as \"4:1\"")]
enum Written {
    Factor(Amount),
    Text(String),
}

#[derive(Deserialize, Serialize)]
struct Metadata<T> {
    split: T,
}

impl Split {
    pub fn of(draft: &Draft) -> Option<Ratio> {
        serde_json::from_str::<Metadata<Split>>(&draft.metadata.as_ref()?.text())
            .ok()?
            .split
            .ratio()
    }

    pub fn ratio(self) -> Option<Ratio> {
        Ratio::new(self.new, self.old)
    }

    pub fn metadata(self) -> Jsonb {
        Jsonb::of(&Metadata { split: self.to_string() })
    }
}

impl TryFrom<Written> for Split {
    type Error = Error;

    fn try_from(written: Written) -> Result<Split, Error> {
        let text = match written {
            Written::Factor(new) => return Ok(Split { new, old: Amount::from_units(1, 0) }),
            Written::Text(text) => text,
        };
        let sides = [":", "-for-", "for", "/"].iter().find_map(|mark| text.split_once(mark));
        let split = sides
            .and_then(|(new, old)| Some(Split { new: new.parse().ok()?, old: old.parse().ok()? }));
        split.ok_or_else(|| {
            Error::invalid(
                format!("{} is not a ratio.", quoted(&text)),
                "Write new shares for old ones, as in \"4:1\".",
            )
        })
    }
}

impl std::fmt::Display for Split {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.new, self.old)
    }
}

impl JsonSchema for Split {
    fn schema_name() -> Cow<'static, str> {
        "Split".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string"})
    }
}
