//! What each column is called and what its cells hold.

use super::grid::Record;
use super::header::Parts;
use super::names;
use crate::currency::Currency;
use crate::date::Written;
use crate::number::{Number, Shape};
use crate::text::{quote, start, tidy};
use crate::words::{Folded, Words};
use crate::{Column, Context, Problem, ProblemKind};

/// How many of a column's cells are looked into.
const SAMPLE: usize = 500;
/// A column with more distinct values holds no flags, statuses or accounts.
const MAX_DISTINCT: usize = 24;

pub struct Profile<'a> {
    pub index: usize,
    pub title: &'a str,
    pub name: Folded,
    /// Counted over all dated rows.
    pub filled: usize,
    /// `None` if there are many.
    pub distinct: Option<Vec<&'a str>>,
    sampled: usize,
    dates: usize,
    numbers: usize,
    /// Numbers with decimals, a sign or a currency, which no id has.
    amounts: usize,
    words: usize,
}

impl<'a> Profile<'a> {
    fn new(index: usize, title: &'a str, name: Folded, rows: &[Record<'a>]) -> Self {
        let parse_date = if names_date(&name) { Written::parse_known } else { Written::parse };
        let (mut filled, mut dates, mut numbers, mut amounts, mut words) = (0, 0, 0, 0, 0);
        let mut distinct = Some(Vec::new());
        for row in rows {
            let cell = row.written(index);
            if let Some(values) =
                distinct.as_mut().filter(|values| !cell.is_empty() && !values.contains(&cell))
            {
                values.push(cell);
                distinct = distinct.filter(|values| values.len() <= MAX_DISTINCT);
            }
            if row.cell(index).is_empty() {
                continue;
            }
            filled += 1;
            if filled <= SAMPLE {
                let number = Number::parse(cell);
                dates += usize::from(parse_date(cell).is_some());
                numbers += usize::from(number.is_some());
                amounts += usize::from(number.is_some_and(|number| {
                    number.shape != Shape::Whole
                        || number.minus
                        || number.plus
                        || number.currency.is_some()
                }));
                words += usize::from(number.is_none() && cell.contains(char::is_alphabetic));
            }
        }
        Self {
            index,
            title,
            name,
            filled,
            distinct,
            sampled: filled.min(SAMPLE),
            dates,
            numbers,
            amounts,
            words,
        }
    }

    pub fn is(&self, words: &Words) -> bool {
        words.are_in(&self.name)
    }

    pub fn holds_dates(&self) -> bool {
        self.dates * 2 > self.sampled || (self.dates > 0 && self.is(&names::DATE))
    }

    /// True of an empty column too.
    pub fn can_hold_numbers(&self) -> bool {
        self.numbers * 2 >= self.sampled
    }

    pub fn can_hold_money(&self) -> bool {
        self.can_hold_numbers() && (!self.holds_dates() || self.amounts > 0)
    }

    pub fn looks_like_money(&self) -> bool {
        self.can_hold_money() && self.amounts > 0
    }

    pub fn holds_words(&self) -> bool {
        self.words > 0 && !self.holds_dates() && !self.can_hold_money()
    }

    /// The currency in a name such as `Amount (EUR)`.
    pub fn currency(&self) -> Option<Currency> {
        let words = start(self.title, 80)
            .split(|letter: char| letter.is_whitespace() || "()（）[]_,:/-".contains(letter));
        // "All" and "Top" are words first and currencies second.
        let is_word = |word: &str| {
            word.len() < 3 && word.chars().all(|letter| letter.is_ascii_alphabetic())
                || ["all", "top", "try", "mad", "pen"].contains(&word.to_lowercase().as_str())
                    && word != word.to_uppercase()
        };
        words.filter(|word| !is_word(word)).find_map(Currency::parse)
    }

    /// How a message names the column.
    pub fn shown(&self) -> String {
        if self.title.is_empty() { (self.index + 1).to_string() } else { quote(self.title) }
    }
}

/// Whether bare numbers in a column of this name are dates. In "Posted amount" they are not.
fn names_date(name: &Folded) -> bool {
    names::DATE.are_in(name) && !names::AMOUNT.are_in(name) && !names::BALANCE.are_in(name)
}

pub struct Profiles<'a> {
    pub columns: Vec<Profile<'a>>,
    /// The body's rows that have a date.
    pub rows: Vec<Record<'a>>,
}

impl<'a> Profiles<'a> {
    pub fn new(parts: &Parts<'a>, context: &Context) -> Self {
        let header = parts.header;
        let width = parts
            .body
            .iter()
            .chain(&header)
            .chain(&parts.subheader)
            .map(|record| record.length())
            .max()
            .unwrap_or(0);
        let title = |index: usize| header.map_or("", |header| header.cell(index));
        let name = |index: usize| {
            Folded::name(
                parts
                    .subheader
                    .map(|below| below.cell(index))
                    .filter(|cell| !cell.is_empty())
                    .unwrap_or(title(index)),
            )
        };
        let is_named: Vec<bool> = (0..width).map(|index| names_date(&name(index))).collect();
        let is_dated = |(index, record): &(usize, Record)| {
            context.step(*index);
            let parse = |(column, cell): (usize, &str)| {
                if is_named[column] { Written::parse_known(cell) } else { Written::parse(cell) }
            };
            record.filled().nth(1).is_some() && record.cells().enumerate().find_map(parse).is_some()
        };
        let mut rows: Vec<Record> = parts
            .body
            .iter()
            .copied()
            .enumerate()
            .filter(is_dated)
            .map(|(_, record)| record)
            .collect();
        if rows.is_empty() {
            rows = parts.body.to_vec();
        }
        let profile = |index| {
            (context.keep_going)();
            Profile::new(index, title(index), name(index), &rows)
        };
        Self { columns: (0..width).map(profile).collect(), rows }
    }

    pub fn all(&self, test: impl Fn(&Profile) -> bool) -> Vec<usize> {
        self.columns.iter().filter(|column| test(column)).map(|column| column.index).collect()
    }

    /// The column that a mapping means. 0 means none.
    pub fn find(&self, column: &Column) -> Result<Option<usize>, Problem> {
        let by_number =
            |number: usize| (number <= self.columns.len()).then(|| number.checked_sub(1));
        let (found, shown) = match column {
            Column::Number(number) => (by_number(*number as usize), number.to_string()),
            Column::Name(name) => {
                let folded = Folded::new(name);
                let exact = self
                    .columns
                    .iter()
                    .position(|column| !name.is_empty() && tidy(column.title) == *name);
                let loose = || {
                    self.columns.iter().position(|column| {
                        !folded.is_empty() && Folded::new(column.title) == folded
                    })
                };
                (
                    exact.or_else(loose).map(Some).or_else(|| by_number(name.parse().ok()?)),
                    quote(name),
                )
            }
        };
        found.ok_or_else(|| {
            Problem::new(
                ProblemKind::InvalidMapping,
                format!("The file has no column {shown}."),
                format!("Its columns are {}.", self.list(0..self.columns.len())),
            )
        })
    }

    /// How a mapping names the column.
    pub fn reference(&self, index: usize) -> Column {
        let name = Column::Name(tidy(start(self.columns[index].title, 80)));
        if self.find(&name) == Ok(Some(index)) { name } else { Column::Number(index as u32 + 1) }
    }

    pub fn list(&self, indices: impl IntoIterator<Item = usize>) -> String {
        indices
            .into_iter()
            .take(30)
            .map(|index| self.columns[index].shown())
            .collect::<Vec<_>>()
            .join(", ")
    }
}
