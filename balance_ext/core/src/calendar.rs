//! Days, ranges of days, and their division into months, quarters and fiscal years.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::{SignedDuration, ToSpan, civil};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::quoted;
use crate::{Code, Error, Result};

const EPOCH: civil::Date = civil::date(2000, 1, 1);
const MOST_PERIODS: usize = 180;

/// A calendar day, counted from 2000-01-01 as PostgreSQL does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// 1900-01-01. A date outside `FIRST..=LAST` is a typing mistake.
    pub const FIRST: Date = Date(-36_524);
    /// 2199-12-31.
    pub const LAST: Date = Date(73_048);

    pub fn from_number(days: i32) -> Result<Date> {
        if (Date::FIRST.0..=Date::LAST.0).contains(&days) {
            return Ok(Date(days));
        }
        Err(Error::invalid("The date is not between 1900 and 2199.", "Check its year."))
    }

    pub fn from_civil(date: civil::Date) -> Result<Date> {
        Date::from_number(Date::unchecked(date).0)
    }

    fn unchecked(date: civil::Date) -> Date {
        Date((date.duration_since(EPOCH).as_hours() / 24) as i32)
    }

    pub fn number(self) -> i32 {
        self.0
    }

    pub fn civil(self) -> civil::Date {
        EPOCH + SignedDuration::from_hours(i64::from(self.0) * 24)
    }

    /// The day of the month, from 1.
    pub fn day(self) -> u8 {
        self.civil().day() as u8
    }

    pub fn plus_days(self, days: i32) -> Date {
        Date(self.0 + days)
    }

    /// The same day of a later or earlier month, or that month's last day.
    pub fn plus_months(self, months: i32) -> Date {
        Date::unchecked(self.civil() + months.months())
    }

    pub fn days_since(self, earlier: Date) -> i32 {
        self.0 - earlier.0
    }

    pub fn first_of_month(self) -> Date {
        self.plus_days(1 - i32::from(self.day()))
    }

    pub fn last_of_month(self) -> Date {
        Date::unchecked(self.civil().last_of_month())
    }

    /// Such as `2026-03`.
    pub fn month_name(self) -> String {
        self.civil().strftime("%Y-%m").to_string()
    }

    /// The first day of the month, quarter or year around this day, in a year that starts in
    /// month `year_start`.
    pub fn start_of(self, interval: Interval, year_start: i32) -> Date {
        let into_year = i32::from(self.civil().month()) - year_start;
        self.first_of_month().plus_months(-into_year.rem_euclid(interval.months()))
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Date> {
        let date = civil::Date::strptime("%Y-%m-%d", text.trim()).map_err(|_| {
            let month = text.trim().get(..7).and_then(|month| format!("{month}-01").parse().ok());
            let hint = match month.map(|first: civil::Date| (first, first.last_of_month())) {
                Some((first, last)) => format!("That month's days are {first} to {last}."),
                None => "Write dates as year-month-day, such as 2026-03-31.".to_owned(),
            };
            Error::invalid(format!("{} is not a day of the calendar.", quoted(text)), hint)
        })?;
        Date::from_civil(date)
    }
}

impl std::fmt::Display for Date {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.civil().fmt(formatter)
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Date {
    fn schema_name() -> Cow<'static, str> {
        "Date".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date"})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interval {
    Month,
    Quarter,
    Year,
}

impl Interval {
    fn months(self) -> i32 {
        match self {
            Interval::Month => 1,
            Interval::Quarter => 3,
            Interval::Year => 12,
        }
    }
}

/// A range of days that includes both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Period {
    pub from: Date,
    pub to: Date,
}

impl Period {
    pub const ALWAYS: Period = Period { from: Date::FIRST, to: Date::LAST };

    /// A missing end leaves that side open.
    pub fn new(from: impl Into<Option<Date>>, to: impl Into<Option<Date>>) -> Result<Period> {
        let from = from.into().unwrap_or(Date::FIRST);
        let to = to.into().unwrap_or(Date::LAST);
        if from > to {
            let message = format!("The range starts on {from}, after its end on {to}.");
            return Err(Error::invalid(message, "Swap `from` and `to`."));
        }
        Ok(Period { from, to })
    }

    pub fn through(to: Date) -> Period {
        Period { from: Date::FIRST, to }
    }

    pub fn contains(self, date: Date) -> bool {
        (self.from..=self.to).contains(&date)
    }

    /// Consecutive parts that end with each month, fiscal quarter or fiscal year.
    pub fn split(self, interval: Interval, year_start: i32) -> Result<Vec<Period>> {
        let mut parts = Vec::new();
        let mut from = self.from;
        while from <= self.to {
            if parts.len() == MOST_PERIODS {
                return Err(Code::TooLarge.error(
                    format!("The range has more than {MOST_PERIODS} periods."),
                    "Shorten it, or choose a longer `by`.",
                ));
            }
            let next = from.start_of(interval, year_start).plus_months(interval.months());
            parts.push(Period { from, to: next.plus_days(-1).min(self.to) });
            from = next;
        }
        Ok(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(text: &str) -> Date {
        text.parse().unwrap()
    }

    #[test]
    fn only_real_days_in_range_are_read() {
        assert_eq!((date("1900-01-01"), date("2199-12-31")), (Date::FIRST, Date::LAST));
        for text in ["2026-02-29", "1899-12-31", "2200-01-01", "01/02/2026", "26-03-01", "2026-03"]
        {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
    }

    #[test]
    fn quarters_follow_the_fiscal_year() {
        let period = Period::new(date("2026-01-15"), date("2026-06-10")).unwrap();
        let parts = period.split(Interval::Quarter, 2).unwrap();
        let ends: Vec<_> = parts.iter().map(|part| part.to.to_string()).collect();
        assert_eq!(ends, ["2026-01-31", "2026-04-30", "2026-06-10"]);
        assert_eq!(date("2026-03-31").start_of(Interval::Year, 4), date("2025-04-01"));
    }
}
