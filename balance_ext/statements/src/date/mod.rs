//! Dates as banks and spreadsheets write them.

mod names;
mod order;
mod parts;
mod time;

use jiff::ToSpan;
use jiff::civil::Date;

use crate::DateOrder;
use crate::number::Number;
pub use order::{Evidence, settle};
use parts::{Part, Split, split};
use time::{is_mistyped, is_time_or_nothing, skip_time};

/// A written date, before the file's order of day and month is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    /// By `DateOrder`.
    readings: [Option<Date>; 3],
    /// Nobody writes the month first with points.
    pub has_points: bool,
}

impl Written {
    /// Reads a cell that holds one date, perhaps with a weekday and a time.
    pub fn parse(text: &str) -> Option<Self> {
        if !(5..=64).contains(&text.len()) {
            return None;
        }
        let text = skip_time(text.trim_start_matches('\''));
        let (written, length) = Self::at_start(text, true)?;
        let (date, rest) = text.split_at(length);
        (is_time_or_nothing(rest) && !is_mistyped(date, rest)).then_some(written)
    }

    /// Also reads bare numbers, for a column that is known to hold dates:
    /// `250131`, and a spreadsheet's count of days.
    pub fn parse_known(text: &str) -> Option<Self> {
        Self::parse(text).or_else(|| {
            let number = Number::parse(text).and_then(|number| number.value(number.own_mark()));
            if let Some(digits) = number
                .map(|number| number.normalize().to_string())
                .filter(|digits| digits.len() == 8 && !digits.contains('.'))
            {
                return Self::compact(&digits);
            }
            let whole = text.split(['.', ',']).next()?;
            let value = whole.parse::<i32>().ok().filter(|value| *value > 0)?;
            match whole.len() {
                5 if (30_000..60_000).contains(&value) => {
                    Date::constant(1899, 12, 30).checked_add(value.days()).ok().map(Self::fixed)
                }
                6 if whole == text => Self::from_parts(
                    [value / 10_000, value / 100 % 100, value % 100]
                        .map(|part| Part::Digits(part, 2)),
                    false,
                ),
                7 if whole == text => Self::compact(&format!("0{text}")),
                _ => None,
            }
        })
    }

    /// The dates within prose, each with its range of bytes.
    pub fn find_all(text: &str) -> impl Iterator<Item = (std::ops::Range<usize>, Self)> {
        let mut end = 0;
        text.char_indices().filter_map(move |(at, letter)| {
            let is_inside = |before: char| {
                before.is_ascii_alphanumeric()
                    || (letter.is_ascii_digit() && matches!(before, '.' | ',' | '/' | '*'))
            };
            if at < end || !letter.is_alphanumeric() || text[..at].ends_with(is_inside) {
                return None;
            }
            let (written, length) = Self::at_start(crate::text::start(&text[at..], 40), false)?;
            end = at + length;
            Some((at..end, written))
        })
    }

    fn read(self, order: DateOrder) -> Option<Date> {
        self.readings[order as usize]
    }

    /// The date, given what [`settle`] returned.
    pub fn resolve(self, order: Option<DateOrder>) -> Option<Date> {
        self.read(order.unwrap_or(DateOrder::DayFirst))
    }

    /// The date, if every order that can read it gives the same.
    pub fn certain(self) -> Option<Date> {
        let mut readings = self.readings.into_iter().flatten();
        readings.next().filter(|first| readings.all(|other| other == *first))
    }

    fn fixed(date: Date) -> Self {
        Self { readings: [Some(date); 3], has_points: false }
    }

    /// The date that the text starts with, and its length. A cell allows more forms than prose.
    fn at_start(text: &str, is_cell: bool) -> Option<(Self, usize)> {
        if is_cell && matches!(text.bytes().take_while(u8::is_ascii_digit).count(), 8 | 12 | 14) {
            return Some((Self::compact(&text[..8])?, 8));
        }
        let Split { parts, gaps: [first, second], rest } = split(text, is_cell)?;
        let length = text.len() - rest.len();
        let fits = if text[..length].contains(char::is_alphabetic) {
            // In "Jan 14 10:30" the hour is no year.
            is_cell
                || !rest
                    .strip_prefix(':')
                    .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
        } else {
            // "1 234.56" and "12.50 2024" are no dates. Quicken writes "1/31'24".
            (first == second && first != "," && (is_cell || !first.is_empty()))
                || (first, second) == ("/", "'")
        };
        Some((Self::from_parts(parts, first == ".").filter(|_| fits)?, length))
    }

    fn compact(digits: &str) -> Option<Self> {
        let part = |from: usize, to: usize| {
            Some(Part::Digits(digits.get(from..to)?.parse().ok()?, to - from))
        };
        Self::from_parts([part(0, 4)?, part(4, 6)?, part(6, 8)?], false)
            .or_else(|| Self::from_parts([part(0, 2)?, part(2, 4)?, part(4, 8)?], false))
    }

    fn from_parts([first, second, third]: [Part; 3], has_points: bool) -> Option<Self> {
        let readings =
            [date(third, second, first), date(third, first, second), date(first, second, third)];
        let written = Self { readings, has_points };
        let spells_order = matches!(first, Part::Month(_) | Part::Digits(_, 4))
            || matches!((second, third), (Part::Month(_), Part::Digits(_, 4)));
        match (second, readings) {
            (_, [None, None, None]) => None,
            _ if spells_order => written.certain().map(Self::fixed),
            (Part::Month(_), [day_first, _, year_first]) => {
                Some(Self { readings: [day_first, day_first, year_first], has_points })
            }
            _ => Some(written),
        }
    }
}

fn date(year: Part, month: Part, day: Part) -> Option<Date> {
    let year = match year {
        Part::Digits(year @ 0..70, 2) => 2000 + year,
        Part::Digits(year, 2) => 1900 + year,
        Part::Digits(year @ 1950..2100, 4) => year,
        // The Buddhist era of Thai banks.
        Part::Digits(year @ 2530..2640, 4) => year - 543,
        _ => return None,
    };
    match (month, day) {
        (
            Part::Digits(month @ 1..=12, 1 | 2) | Part::Month(month),
            Part::Digits(day @ 1..=31, 1 | 2),
        ) => Date::new(year as i16, month as i8, day as i8).ok(),
        _ => None,
    }
}

/// The calendar day of `20250131…` or `2025-01-31…`. A time and zone after it are not applied.
pub fn leading_iso(text: &str) -> Option<Date> {
    let digits: String = text.chars().filter(|letter| *letter != '-').take(8).collect();
    let is_year_first = digits.starts_with("19") || digits.starts_with("20");
    Written::compact(&digits).filter(|_| is_year_first)?.certain()
}

/// `YYMMDD`.
pub fn short_iso(text: &str) -> Option<Date> {
    let part = |at: usize| Some(Part::Digits(text.get(at..at + 2)?.parse().ok()?, 2));
    date(part(0)?, part(2)?, part(4)?)
}
