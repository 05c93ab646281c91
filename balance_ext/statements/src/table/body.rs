//! Reads the body's lines. One that might be a transaction is never left out without proof.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::chain::Step;
use super::doubts::Doubts;
use super::grid::Record;
use super::money::Money;
use super::remarks::heading;
use super::shape::Widths;
use super::titles::Titles;
use super::values::{self, Status};
use super::{Table, scope};
use crate::date::Written;
use crate::labels::label;
use crate::number::{Direction, Number, exact, too_many_places};
use crate::text::present;
use crate::{Problem, Row};

/// The most lines of text that continue one row.
const MAX_CONTINUED: usize = 12;
/// Stands in for the date of a pending row that has none.
const UNDATED: Date = Date::MAX;

/// The note on a row by which no money moved.
pub const VOID: &str = "declined or cancelled";

#[derive(Default)]
pub struct Body {
    pub rows: Vec<Row>,
    /// Booked rows and balance rows, in the file's order.
    pub steps: Vec<Step>,
    /// Pending and void rows that have a running balance, which may prove them booked.
    pub unsettled: Vec<(Step, Row)>,
    pub titles: Titles,
    pub doubts: Doubts,
    /// Lines left out, and why.
    pub notes: Vec<(u32, &'static str)>,
    /// A note on a total that is not the sum of the rows.
    pub wrong_total: Option<String>,
    /// The count of rows of other accounts or currencies.
    pub left_out: usize,
    pub states_currency: bool,
}

/// A record, its place in the body, and what could be read of it.
pub struct Line<'a> {
    pub at: usize,
    pub record: Record<'a>,
    pub date: Option<Date>,
    pub amount: Option<Decimal>,
}

pub struct Reader<'t, 'a> {
    pub table: &'t Table<'a>,
    pub money: &'t Money<'a>,
    pub body: Body,
    /// The place of the last line with a date.
    pub last_dated: usize,
    /// Set by a heading such as "Pending transactions".
    pub heading: Option<Status>,
    /// Set by a date on a line of its own, which holds for the rows below.
    pub day: Option<Date>,
    pub in_footer: bool,
    /// Set by a total below some rows. A later one may sum any part of them.
    pub has_total: bool,
    pub paid: Decimal,
    pub received: Decimal,
    widths: Widths,
    /// The lines of rows that took the date of the row above.
    dittos: Vec<u32>,
}

pub fn read(table: &Table, money: &Money) -> Result<Body, Problem> {
    let records = table.parts.body;
    let rows = Vec::with_capacity(table.profiles.rows.len());
    let mut reader = Reader {
        table,
        money,
        body: Body { titles: Titles::read(table), rows, ..Body::default() },
        last_dated: records
            .iter()
            .rposition(|record| table.date(*record).is_some())
            .unwrap_or(records.len()),
        heading: table.parts.titles.last().and_then(|record| heading(*record)),
        day: None,
        in_footer: false,
        has_total: false,
        paid: Decimal::ZERO,
        received: Decimal::ZERO,
        widths: Widths::new(table, money),
        dittos: Vec::new(),
    };
    for (at, record) in records.iter().enumerate() {
        table.context.step(at);
        if table.parts.header.is_none_or(|header| !header.cells().eq(record.cells())) {
            reader.read(at, *record)?;
        }
    }
    // Some banks date only a day's first row, but a single gap is a fault.
    if let [line] = reader.dittos[..] {
        return Err(Problem::bad_cell(line, "", "a date"));
    }
    let mut body = reader.body;
    let newest = body.rows.iter().map(|row| row.date).filter(|date| *date != UNDATED).max();
    for row in body.rows.iter_mut().filter(|row| row.date == UNDATED) {
        row.date = newest.unwrap_or(table.context.today);
    }
    Ok(body)
}

impl Reader<'_, '_> {
    fn read(&mut self, at: usize, record: Record) -> Result<(), Problem> {
        let (table, date) = (self.table, self.table.date(record));
        let read = self.money.amount(record);
        let line = Line {
            at,
            record,
            date,
            amount: read.as_ref().ok().and_then(|read| Some(read.as_ref()?.0)),
        };
        if (date.is_some() || line.amount.is_some()) && !table.scope.has(record, table.context) {
            self.body.left_out += 1;
            return Ok(());
        }
        if self.read_summary(&line) {
            return Ok(());
        }
        if date.is_none()
            && !self
                .money
                .amounts
                .columns()
                .any(|column| Number::parse(record.cell(column)).is_some())
        {
            return self.read_remark(&line);
        }
        let stated = table.columns.status(record, date.is_some());
        let status = stated.or(self.heading).unwrap_or(Status::Booked);
        if status == Status::Void {
            self.body.notes.push((record.line(), VOID));
            if line.amount.is_none() || date.is_none() || self.money.balance(record).is_none() {
                return Ok(());
            }
        }
        let Some((amount, currency)) = read? else {
            self.read_without_amount(&line, status);
            return Ok(());
        };
        if let Some(currency) = currency {
            let at_line = |problem: Problem| Problem {
                message: format!("Line {}: {}", record.line(), problem.message),
                ..problem
            };
            self.body.states_currency = scope::own(currency, table.context).map_err(at_line)?;
        }
        let (date, status) = match date {
            Some(date) => (date, status),
            None => self.missing_date(&line, status, stated.is_some())?,
        };
        self.add_row(&line, date, amount, status)
    }

    /// The date and status of a row whose booking date cannot be read.
    fn missing_date(
        &mut self,
        &Line { at, record, .. }: &Line,
        status: Status,
        is_stated: bool,
    ) -> Result<(Date, Status), Problem> {
        let (table, line) = (self.table, record.line());
        let cell = record.cell(table.columns.date);
        let mut others = table.columns.other_dates.iter();
        let other = others.find_map(|column| {
            Written::parse_known(record.cell(*column))?.resolve(table.date_order)
        });
        let has_balance = self.money.balance(record).is_some();
        match (other, self.day, self.body.rows.last()) {
            _ if status == Status::Pending => Ok((other.unwrap_or(UNDATED), status)),
            _ if Written::parse(cell).is_some() => {
                Err(Problem::bad_cell(line, cell, "a date like the others"))
            }
            _ if !cell.is_empty() => {
                Err(Problem::bad_cell(line, cell, "a date with day, month and year"))
            }
            // Not booked yet, unless a status says that it is.
            (Some(date), ..) => Ok((date, if is_stated { status } else { Status::Pending })),
            (None, Some(day), _) => Ok((day, status)),
            (None, None, Some(above)) if has_balance || at < self.last_dated => {
                self.body.doubts.add(line, Problem::bad_cell(line, "", "a date"));
                self.dittos.push(line);
                Ok((above.date, status))
            }
            _ => Err(Problem::bad_cell(line, "", "a date")),
        }
    }

    fn add_row(
        &mut self,
        &Line { at, record, .. }: &Line,
        date: Date,
        amount: Decimal,
        status: Status,
    ) -> Result<(), Problem> {
        let (table, line) = (self.table, record.line());
        if let Some(problem) = self.widths.check(record, at == self.last_dated)? {
            self.body.doubts.add(line, problem);
        }
        let amount = exact(amount, table.context.places)
            .ok_or_else(|| too_many_places(line, &amount.to_string(), table.context))?;
        let direction = if amount.is_sign_negative() { Direction::Out } else { Direction::In };
        let (payee, description) = table.columns.text(record, self.continuation(at), direction);
        let status = if values::calls_itself_pending(&description) {
            status.max(Status::Pending)
        } else {
            status
        };
        let bank_id = present(record.optional(table.columns.id));
        let row = Row {
            line,
            date,
            amount,
            description,
            payee,
            bank_id,
            pending: status != Status::Booked,
        };
        let step = Step { line, date: Some(date), amount, balance: self.money.balance(record) };
        if status == Status::Booked {
            self.body.steps.push(step);
        } else if step.balance.is_some() && date != UNDATED {
            self.body.unsettled.push((step, row.clone()));
        }
        if status != Status::Void {
            *(if direction == Direction::Out { &mut self.paid } else { &mut self.received }) +=
                amount.abs();
            self.body.rows.push(row);
        }
        table.context.count_rows(self.body.rows.len())
    }

    /// The lines right below a row that hold only more of its text.
    fn continuation(&self, at: usize) -> &[Record<'_>] {
        let Table { parts, columns, .. } = self.table;
        let is_text = |(column, cell): (usize, &str)| {
            cell.is_empty() || (columns.description.contains(&column) && label(cell).is_none())
        };
        let continues = |pair: &&[Record]| {
            pair[1].cells().enumerate().all(is_text) && pair[1].line() == pair[0].last_line() + 1
        };
        let count = parts.body[at..].windows(2).take(MAX_CONTINUED).take_while(continues).count();
        &parts.body[at + 1..=at + count]
    }
}
