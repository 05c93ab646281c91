//! Amounts as banks and spreadsheets write them.

use rust_decimal::Decimal;
use unicode_normalization::UnicodeNormalization;

use crate::currency::Currency;
use crate::text::quote;
use crate::{Context, DecimalMark, Problem};

/// Few enough that no sum of a file's rows can overflow a `Decimal`.
const MAX_WHOLE_DIGITS: usize = 15;
const MAX_DIGITS: usize = 26;

/// Which way money went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

impl Direction {
    /// The size of `amount`, signed this way.
    pub fn of(self, amount: Decimal) -> Decimal {
        match self {
            Self::In => amount.abs(),
            Self::Out => negate(amount.abs()),
        }
    }
}

/// Never gives "-0.00".
pub fn negate(amount: Decimal) -> Decimal {
    if amount.is_zero() { amount } else { -amount }
}

/// What a number shows about its file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Whole,
    /// `1.5`, `1,234.50` and `1,234,567` all need a point.
    Needs(DecimalMark),
    /// In `1.234` the mark is either decimal or groups thousands.
    Either(DecimalMark),
}

/// A written amount, before the file's decimal mark is known.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    digits: i128,
    places: u32,
    pub shape: Shape,
    pub minus: bool,
    pub plus: bool,
    /// From a marker such as `CR` or `DR`.
    pub direction: Option<Direction>,
    pub currency: Option<Currency>,
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 60 {
            return None;
        }
        if text.contains(|letter| matches!(letter, '０'..='９')) {
            return Self::parse_plain(&text.nfkc().collect::<String>());
        }
        Self::parse_plain(text).or_else(|| Self::parse_exponent(text))
    }

    /// `4.2E+01`. A greater exponent is an id that a spreadsheet has shortened.
    fn parse_exponent(text: &str) -> Option<Self> {
        let (_, exponent) = text
            .rsplit_once(['E', 'e'])
            .filter(|(_, exponent)| exponent.starts_with(['+', '-']))?;
        exponent.parse::<i8>().ok().filter(|exponent| (-8..=8).contains(exponent))?;
        let value = Decimal::from_scientific(&text.replace(',', ".")).ok()?.normalize();
        let mark = if text.contains(',') { DecimalMark::Comma } else { DecimalMark::Point };
        let shape = if text.contains(['.', ',']) { Shape::Needs(mark) } else { Shape::Whole };
        Some(Self { shape, ..Self::parse_plain(&value.to_string())? })
    }

    fn parse_plain(text: &str) -> Option<Self> {
        let mut first = text.find(|letter: char| letter.is_ascii_digit())?;
        let end = text.rfind(|letter: char| letter.is_ascii_digit())? + 1;
        // ".50" starts with its mark, but the point of "Rs.50" belongs to the symbol.
        if text[..first]
            .strip_suffix(['.', ','])
            .is_some_and(|before| !before.ends_with(char::is_alphabetic))
        {
            first -= 1;
        }
        let mut number = Self::from_digits(&text[first..end])?;
        let (before, mut after) = (&text[..first], &text[end..]);
        // "800," and "12,-" are whole amounts.
        if let Some(rest) = after.strip_prefix(['.', ',']) {
            after = rest.trim_start_matches(['-', '–', '—']);
        }
        if before.contains('(') != after.contains(')') && !after.contains('(') {
            return None;
        }
        number.read_affix(before, true)?;
        number.read_affix(after, false)?;
        Some(number)
    }

    fn from_digits(text: &str) -> Option<Self> {
        let (mut digits, mut count, mut run) = (0_i128, 0, 0);
        // The mark last seen, the mark before it, and the digits before the first.
        let (mut last, mut grouping, mut leading) = (None, None, 0);
        for letter in text.chars() {
            let mark = match letter {
                '0'..='9' if count < MAX_DIGITS => {
                    digits = digits * 10 + i128::from(letter as u8 - b'0');
                    (count, run) = (count + 1, run + 1);
                    continue;
                }
                '.' | ',' => letter,
                ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => ' ',
                _ => return None,
            };
            if last.is_none() {
                leading = run;
            } else {
                // Indian amounts group by two, but the last group always has three.
                let fits = run == 3 || (run == 2 && last == Some(mark) && mark == ',');
                if !fits
                    || !(1..=3).contains(&leading)
                    || grouping.is_some_and(|_| grouping != last)
                {
                    return None;
                }
                grouping = last;
            }
            (last, run) = (Some(mark), 0);
        }
        let (mark, other) = match last {
            Some(',') => (DecimalMark::Comma, DecimalMark::Point),
            _ => (DecimalMark::Point, DecimalMark::Comma),
        };
        let can_group = run == 3 && (1..=3).contains(&leading);
        let (shape, places) = match last {
            None => (Shape::Whole, 0),
            Some(' ') if can_group && grouping.is_none_or(|mark| mark == ' ') => (Shape::Whole, 0),
            Some(' ') => return None,
            _ if grouping == last => (Shape::Needs(other), can_group.then_some(0)?),
            _ if grouping.is_none() && can_group && digits >= 1000 => (Shape::Either(mark), 3),
            _ => (Shape::Needs(mark), run),
        };
        (digits < 10_i128.pow((MAX_WHOLE_DIGITS + places).min(MAX_DIGITS) as u32)).then_some(Self {
            digits,
            places: places as u32,
            shape,
            minus: false,
            plus: false,
            direction: None,
            currency: None,
        })
    }

    /// Reads the signs, markers and currency on one side of the digits.
    fn read_affix(&mut self, affix: &str, is_before: bool) -> Option<()> {
        if affix.is_empty() {
            return Some(());
        }
        let is_minus =
            |letter: char| matches!(letter, '-' | '−' | '–' | '—' | '‐' | '‑' | '－' | '▲' | '△');
        self.minus |= affix.contains(is_minus) || (is_before && affix.contains('('));
        self.plus |= affix.contains('+');
        let is_gap = |letter: char| {
            is_minus(letter)
                || letter.is_whitespace()
                || matches!(letter, '+' | '(' | ')' | '\'' | '\u{200e}' | '\u{200f}')
        };
        for word in affix.split(is_gap).filter(|word| !word.is_empty()) {
            let is_any = |markers: &[&str]| {
                markers.iter().any(|marker| marker.eq_ignore_ascii_case(word.trim_end_matches('.')))
            };
            if is_any(&["cr"]) || (!is_before && is_any(&["c", "h", "credit", "bij"])) {
                self.direction = Some(Direction::In);
            } else if is_any(&["dr", "db"])
                || (!is_before && is_any(&["d", "s", "od", "debit", "af"]))
            {
                self.direction = Some(Direction::Out);
            } else {
                self.currency = Some(Currency::parse(word)?);
            }
        }
        (!(self.minus && self.plus)).then_some(())
    }

    /// Whether `1.234` would need rounding if its mark were decimal.
    pub fn has_third_place(self) -> bool {
        self.digits % 10 != 0
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    /// The value, or `None` if the number is written with the other decimal mark.
    pub fn value(self, mark: DecimalMark) -> Option<Decimal> {
        let places = match self.shape {
            Shape::Needs(needed) if needed != mark => return None,
            Shape::Either(written) if written != mark => 0,
            _ => self.places,
        };
        let size = without_noise(Decimal::try_from_i128_with_scale(self.digits, places).ok()?);
        let written = if self.minus { Direction::Out } else { Direction::In };
        Some(self.direction.unwrap_or(written).of(size))
    }

    /// The mark that the number needs, or else the one that it shows.
    pub fn own_mark(self) -> DecimalMark {
        match self.shape {
            Shape::Whole => DecimalMark::Point,
            Shape::Needs(mark) | Shape::Either(mark) => mark,
        }
    }
}

/// A program that keeps money in binary fractions writes 80.01 as 80.01000000000001.
fn without_noise(value: Decimal) -> Decimal {
    if value.scale() < 10 {
        return value;
    }
    Some(value.round_dp(9).normalize())
        .filter(|meant| meant.scale() <= 4 && !meant.is_zero())
        .unwrap_or(value)
}

/// Gives `value` exactly the currency's places, or `None` if that would round it.
pub fn exact(value: Decimal, places: u32) -> Option<Decimal> {
    let mut scaled = value;
    scaled.rescale(places);
    (scaled == value).then_some(scaled)
}

pub fn too_many_places(line: u32, cell: &str, context: &Context) -> Problem {
    let Context { currency, places, .. } = context;
    Problem::at_line(
        line,
        format!("{} has more than the {places} decimal places of {currency}", quote(cell)),
    )
}

/// An amount in a format that never groups thousands, so that a lone mark is decimal.
pub fn ungrouped(line: u32, cell: &str) -> Result<Decimal, Problem> {
    Number::parse(cell)
        .and_then(|number| number.value(number.own_mark()))
        .ok_or_else(|| Problem::bad_cell(line, cell, "an amount"))
}
