//! A table's cells, held in one buffer.

use std::ops::Range;

use crate::number::Number;
use crate::{Context, MAX_ROWS, Problem};

const MAX_COLUMNS: usize = 200;
const MAX_CELLS: usize = 12_000_000;
/// Leaves room for titles and for a second line of text under each transaction.
const MAX_RECORDS: usize = 2 * MAX_ROWS + 1000;

#[derive(Default)]
pub struct Grid {
    text: String,
    /// Where each cell ends in `text`.
    ends: Vec<u32>,
    records: Vec<Span>,
    /// The first cell of the record being written.
    open: usize,
    pub separator: Option<char>,
}

struct Span {
    line: u32,
    /// Counts empty cells at the end too.
    width: u32,
    cells: Range<u32>,
}

/// A row with at least one letter or digit.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    grid: &'a Grid,
    span: &'a Span,
}

impl Grid {
    pub fn separated_by(separator: char) -> Self {
        Self { separator: Some(separator), ..Self::default() }
    }

    pub fn push_cell(&mut self, cell: &str) {
        // A leading apostrophe keeps a spreadsheet from reading a number.
        let cell = cell.trim();
        let cell = cell
            .strip_prefix('\'')
            .map_or(cell, |text| text.strip_suffix('\'').unwrap_or(text).trim());
        // Banks and databases write these for an empty cell.
        let is_blank = cell.len() <= 4
            && ["", "--", "–", "—", "n/a", "null"]
                .iter()
                .any(|blank| blank.eq_ignore_ascii_case(cell));
        if is_blank && self.width_so_far() > MAX_COLUMNS {
            return;
        }
        self.text.push_str(if is_blank { "" } else { cell });
        self.ends.push(self.text.len() as u32);
    }

    pub fn width_so_far(&self) -> usize {
        self.ends.len() - self.open
    }

    pub fn end_record(&mut self, line: u32, context: &Context) -> Result<(), Problem> {
        context.step(line as usize);
        let width = self.width_so_far() as u32;
        let start = self.start_of(self.open);
        if !self.text[start..].contains(char::is_alphanumeric) {
            self.text.truncate(start);
            self.ends.truncate(self.open);
            return Ok(());
        }
        while self.start_of(self.ends.len() - 1) == self.text.len() {
            self.ends.pop();
        }
        if self.width_so_far() > MAX_COLUMNS {
            return Err(Problem::too_large(format!("{MAX_COLUMNS} columns")));
        }
        if self.ends.len() > MAX_CELLS {
            return Err(Problem::too_large(format!("{MAX_CELLS} cells")));
        }
        if self.records.len() == MAX_RECORDS {
            return Err(Problem::too_large(format!("{} lines", 2 * MAX_ROWS)));
        }
        self.records.push(Span { line, width, cells: self.open as u32..self.ends.len() as u32 });
        self.open = self.ends.len();
        Ok(())
    }

    fn start_of(&self, cell: usize) -> usize {
        cell.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    pub fn records(&self) -> Vec<Record<'_>> {
        self.records.iter().map(|span| Record { grid: self, span }).collect()
    }
}

impl<'a> Record<'a> {
    pub fn line(self) -> u32 {
        self.span.line
    }

    pub fn last_line(self) -> u32 {
        self.line() + self.cells().map(|cell| cell.matches('\n').count() as u32).sum::<u32>()
    }

    /// The count of cells as written.
    pub fn width(self) -> usize {
        self.span.width as usize
    }

    /// The count of cells up to the last that is filled.
    pub fn length(self) -> usize {
        self.span.cells.len()
    }

    /// The cell as written, where a lone `-` may be a sign.
    pub fn written(self, column: usize) -> &'a str {
        if column >= self.length() {
            return "";
        }
        let cell = self.span.cells.start as usize + column;
        &self.grid.text[self.grid.start_of(cell)..self.grid.ends[cell] as usize]
    }

    pub fn cell(self, column: usize) -> &'a str {
        Some(self.written(column)).filter(|cell| *cell != "-").unwrap_or("")
    }

    /// Whether the cell holds a number other than zero.
    pub fn has_figure(self, column: usize) -> bool {
        Number::parse(self.cell(column)).is_some_and(|number| !number.is_zero())
    }

    pub fn optional(self, column: Option<usize>) -> &'a str {
        column.map_or("", |column| self.cell(column))
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.length()).map(move |column| self.cell(column))
    }

    pub fn filled(self) -> impl Iterator<Item = &'a str> + Clone {
        self.cells().filter(|cell| !cell.is_empty())
    }
}
