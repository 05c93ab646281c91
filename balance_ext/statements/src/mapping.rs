//! The choices that a caller can make in place of the reader.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Only what an error asks for. A column is a header name or a number from 1; 0 is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub money_out: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub money_in: Option<Column>,
    /// Debit/credit flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Column>,
    /// Charged on top of amount.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fee: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payee: Option<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<Vec<Column>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_order: Option<DateOrder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal_mark: Option<DecimalMark>,
    /// What a positive amount is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign: Option<Sign>,
    /// Which of the file's accounts; * is all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a header name or a column number from 1")]
pub enum Column {
    Number(u32),
    Name(String),
}

// Derived, this would be several times the size, in a schema that a model reads.
impl JsonSchema for Column {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Column".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "anyOf": [{ "type": "string" }, { "type": "integer" }] })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Sign {
    MoneyIn,
    MoneyOut,
}
