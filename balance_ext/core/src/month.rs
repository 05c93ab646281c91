//! A month of the calendar, written `2026-03`.

use std::borrow::Cow;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::quoted;
use crate::{Date, Error, Period, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Month(Date);

impl Month {
    pub fn of(date: Date) -> Month {
        Month(date.first_of_month())
    }

    pub fn first_day(self) -> Date {
        self.0
    }

    pub fn last_day(self) -> Date {
        self.0.last_of_month()
    }

    pub fn days(self) -> Period {
        Period { from: self.0, to: self.last_day() }
    }

    pub fn plus(self, months: i32) -> Month {
        Month(self.0.plus_months(months))
    }

    pub fn since(self, earlier: Month) -> i32 {
        let number = |month: Month| {
            let date = month.0.civil();
            i32::from(date.year()) * 12 + i32::from(date.month())
        };
        number(self) - number(earlier)
    }

    /// This month and each after it, up to and including `last`.
    pub fn through(self, last: Month) -> impl Iterator<Item = Month> {
        (0..=last.since(self)).map(move |months| self.plus(months))
    }
}

impl FromStr for Month {
    type Err = Error;

    /// A day stands for its month.
    fn from_str(text: &str) -> Result<Month> {
        let day = format!("{}-01", text.trim()).parse().or_else(|_| text.parse());
        day.map(Month::of).map_err(|_| {
            let message = format!("{} is not a month between 1900 and 2199.", quoted(text));
            Error::invalid(message, "Write months as year-month, such as 2026-03.")
        })
    }
}

impl std::fmt::Display for Month {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0.month_name())
    }
}

impl Serialize for Month {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Month {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Month {
    fn schema_name() -> Cow<'static, str> {
        "Month".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "YYYY-MM"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn months_are_read_and_counted() {
        let month = |text: &str| text.parse::<Month>();
        assert_eq!(month("2026-03-17"), month(" 2026-03 "));
        assert_eq!(month("2027-02").unwrap().since(month("2025-11").unwrap()), 15);
        assert_eq!(month("2028-02").unwrap().last_day().to_string(), "2028-02-29");
        for text in ["2026-13", "2026", "March", "1899-12", "03-2026"] {
            assert!(month(text).is_err(), "{text}");
        }
    }
}
