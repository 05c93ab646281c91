//! A calendar that shares nothing with the product's.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day {
    /// Counted from January of the year 0.
    month: i32,
    pub day: i32,
}

impl Day {
    pub const FIRST: Day = Day::new(1900, 1, 1);
    pub const LAST: Day = Day::new(2199, 12, 31);

    pub const fn new(year: i32, month: i32, day: i32) -> Day {
        Day { month: year * 12 + month - 1, day }
    }

    /// A month alone is its first day.
    pub fn parse(text: &str) -> Day {
        let mut parts = text.split('-').map(|part| part.parse().unwrap());
        Day::new(parts.next().unwrap(), parts.next().unwrap(), parts.next().unwrap_or(1))
    }

    pub fn first_of_month(self) -> Day {
        Day { day: 1, ..self }
    }

    pub fn last_of_month(self) -> Day {
        let year = self.month / 12;
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let lengths = [31, 28 + i32::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        Day { day: lengths[self.month as usize % 12], ..self }
    }

    pub fn plus_months(self, months: i32) -> Day {
        let moved = Day { month: self.month + months, ..self };
        moved.min(moved.last_of_month())
    }

    pub fn plus(self, days: i32) -> Day {
        let mut moved = Day { day: self.day + days, ..self };
        while moved.day < 1 {
            moved.month -= 1;
            moved.day += moved.last_of_month().day;
        }
        while moved > moved.last_of_month() {
            moved = Day { month: moved.month + 1, day: moved.day - moved.last_of_month().day };
        }
        moved
    }

    pub fn months_since(self, earlier: Day) -> i32 {
        self.month - earlier.month
    }

    /// The first day of the `months` around this one, in a year that starts with `first_month`.
    pub fn start_of(self, months: i32, first_month: i32) -> Day {
        Day { month: self.month - (self.month + 1 - first_month) % months, day: 1 }
    }

    pub fn month_name(self) -> String {
        self.to_string()[..7].to_owned()
    }

    pub fn json(self) -> Value {
        json!(self.to_string())
    }
}

impl std::fmt::Display for Day {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}-{:02}-{:02}", self.month / 12, self.month % 12 + 1, self.day)
    }
}

pub type Days = std::ops::RangeInclusive<Day>;

pub const ALWAYS: Days = Day::FIRST..=Day::LAST;

pub fn through(day: Day) -> Days {
    Day::FIRST..=day
}
