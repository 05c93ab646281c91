//! Sorts the body's lines into transactions, balances, totals and remarks. A
//! line that might be a transaction is never left out without proof.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::chain::Step;
use super::grid::Record;
use super::header::{is_named_header, is_transaction};
use super::money::{Amounts, Money};
use super::titles::Titles;
use super::values::{self, Label, Status};
use super::{Table, scope, shape};
use crate::currency::Currency;
use crate::date::Written;
use crate::number::{Direction, Number, Shape, exact, too_many_places};
use crate::section::Balance;
use crate::text::present;
use crate::{Problem, Row};

/// The most lines of text that continue one row.
const MAX_CONTINUED: usize = 12;
/// How near to either end a dated total can stand.
const EDGE: usize = 6;

#[derive(Default)]
pub struct Body {
    pub rows: Vec<Row>,
    /// Booked rows and balance rows, in the file's order.
    pub steps: Vec<Step>,
    /// Pending and void rows that have a running balance, which may prove them booked.
    pub unsettled: Vec<(Step, Row)>,
    pub titles: Titles,
    /// Stands unless the balances add up.
    pub doubt: Option<Problem>,
    /// Lines left out, and why.
    pub notes: Vec<(u32, &'static str)>,
    /// The count of rows of other accounts or currencies.
    pub left_out: usize,
    pub states_currency: bool,
}

struct Reader<'t, 'a> {
    table: &'t Table<'a>,
    money: &'t Money<'a>,
    body: Body,
    /// The place of the last line with a date.
    last_dated: usize,
    /// Set by a heading such as "Pending transactions".
    heading: Option<Status>,
    /// Set by a date on a line of its own, which holds for the rows below.
    day: Option<Date>,
    in_footer: bool,
}

pub fn read(table: &Table, money: &Money) -> Result<Body, Problem> {
    let records = table.parts.body;
    let last_dated =
        records.iter().rposition(|record| table.date(*record).is_some()).unwrap_or(records.len());
    let heading = table.parts.titles.last().and_then(|record| heading(*record));
    let body = Body {
        titles: Titles::read(table),
        rows: Vec::with_capacity(table.profiles.rows.len()),
        ..Body::default()
    };
    let mut reader =
        Reader { table, money, body, last_dated, heading, day: None, in_footer: false };
    let widths = shape::Widths::new(table, money);
    for (at, record) in records.iter().enumerate() {
        table.context.step(at);
        if table.parts.header.is_some_and(|header| header.cells().eq(record.cells())) {
            reader.in_footer = false;
            continue;
        }
        let rows = reader.body.rows.len();
        reader.read(at, *record)?;
        if reader.body.rows.len() > rows {
            table.context.count_rows(rows + 1)?;
            reader.body.doubt = reader.body.doubt.take().or(widths.check(*record)?);
        }
    }
    let mut body = reader.body;
    // A pending row without a date is as new as the newest row.
    let newest = body
        .rows
        .iter()
        .map(|row| row.date)
        .filter(|date| *date != Date::MAX)
        .max()
        .unwrap_or(table.context.today);
    body.rows.iter_mut().filter(|row| row.date == Date::MAX).for_each(|row| row.date = newest);
    Ok(body)
}

fn heading(record: Record) -> Option<Status> {
    let mut cells = record.filled();
    let text =
        cells.next().filter(|text| cells.next().is_none() && text.split(' ').count() <= 4)?;
    values::status(text).filter(|status| *status != Status::Void)
}

impl Reader<'_, '_> {
    fn read(&mut self, at: usize, record: Record) -> Result<(), Problem> {
        let (table, line) = (self.table, record.line());
        let date = table.date(record);
        let date_cell = record.cell(table.columns.date);
        let amount = self.money.amount(record);
        if date.is_some() && !table.scope.has(record, table.context) {
            self.body.left_out += 1;
            return Ok(());
        }
        if self.read_summary(
            at,
            record,
            date,
            amount.as_ref().ok().copied().flatten().map(|(amount, _)| amount),
        ) {
            return Ok(());
        }
        let other_date = || {
            table.columns.other_dates.iter().find_map(|column| {
                Written::parse_known(record.cell(*column))?.resolve(table.date_order)
            })
        };
        let stated = table
            .columns
            .status(record)
            .or_else(|| date.is_none().then(|| values::status(date_cell)).flatten());
        let status = stated.or(self.heading).unwrap_or(Status::Booked);
        let has_figure =
            self.money.amounts.columns().any(|column| Number::parse(record.cell(column)).is_some());
        if date.is_none() && !has_figure {
            return self.read_remark(record);
        }
        let amount = match amount {
            Ok(Some(amount)) => amount,
            _ if status == Status::Void => return self.skip(line, "declined or cancelled"),
            Ok(None) => return self.read_without_amount(record, date, status),
            // A title that happens to have a date in the date column.
            Err(_)
                if self.body.rows.is_empty()
                    && table.parts.header.is_none()
                    && !has_figure
                    && record.filled().count() <= 2 =>
            {
                return Ok(());
            }
            Err(problem) => return Err(problem),
        };
        let (date, status) = match date {
            Some(date) => (date, status),
            None if status != Status::Booked => (other_date().unwrap_or(Date::MAX), status),
            None if !date_cell.is_empty() => {
                return Err(Problem::bad_cell(
                    line,
                    date_cell,
                    if Written::parse(date_cell).is_some() {
                        "a date like the others"
                    } else {
                        "a date with day, month and year"
                    },
                ));
            }
            None => match (other_date(), self.day, self.body.rows.last()) {
                // Not booked yet, unless a status or a running balance says that it is.
                (Some(date), ..) => (
                    date,
                    if stated.is_some() || self.money.balance(record).is_some() {
                        status
                    } else {
                        Status::Pending
                    },
                ),
                (None, Some(day), _) => (day, status),
                (None, None, Some(above))
                    if self.money.balance(record).is_some() || at < self.last_dated =>
                {
                    self.body.doubt.get_or_insert(Problem::bad_cell(line, "", "a date"));
                    (above.date, status)
                }
                _ => return Err(Problem::bad_cell(line, "", "a date")),
            },
        };
        self.add_row(at, record, date, amount, status)
    }

    fn add_row(
        &mut self,
        at: usize,
        record: Record,
        date: Date,
        (amount, currency): (Decimal, Option<Currency>),
        status: Status,
    ) -> Result<(), Problem> {
        let (table, line) = (self.table, record.line());
        if let Some(currency) = currency.filter(|_| status != Status::Void) {
            self.body.states_currency = scope::own(currency, table.context).map_err(|problem| {
                Problem { message: format!("Line {line}: {}", problem.message), ..problem }
            })?;
        }
        let amount = exact(amount, table.context.places)
            .ok_or_else(|| too_many_places(line, &amount.to_string(), table.context))?;
        let below = &table.parts.body[at + 1..];
        let continues = |(offset, next): &(u32, &Record)| {
            let is_text = |(column, cell): (usize, &str)| {
                cell.is_empty()
                    || (table.columns.description.contains(&column)
                        && values::label(cell).is_none())
            };
            next.line() == line + offset && next.cells().enumerate().all(is_text)
        };
        let more = (1..).zip(below).take(MAX_CONTINUED).take_while(continues).count();
        let (payee, description) = table.columns.text(
            record,
            &below[..more],
            if amount.is_sign_negative() { Direction::Out } else { Direction::In },
        );
        let row = Row {
            line,
            date,
            amount,
            description,
            payee,
            bank_id: present(record.optional(table.columns.id)),
            pending: status != Status::Booked,
        };
        let step = Step { line, date: Some(date), amount, balance: self.money.balance(record) };
        if status == Status::Booked {
            self.body.steps.push(step);
        } else if step.balance.is_some() && date != Date::MAX {
            self.body.unsettled.push((step, row.clone()));
        }
        if status == Status::Void {
            return self.skip(line, "declined or cancelled");
        }
        self.body.rows.push(row);
        Ok(())
    }

    /// Takes a balance or a total. Returns whether the line was one.
    fn read_summary(
        &mut self,
        at: usize,
        record: Record,
        date: Option<Date>,
        amount: Option<Decimal>,
    ) -> bool {
        let (table, line) = (self.table, record.line());
        let columns = &table.columns;
        let is_like_row = date.is_some() && amount.is_some();
        let label = if is_like_row {
            // A label is all that such a row says: "Opening balance" as a memo beside a payee is not one.
            let texts = || {
                columns
                    .description
                    .iter()
                    .chain(&columns.recipients)
                    .map(|column| record.cell(*column))
                    .filter(|cell| cell.contains(char::is_alphabetic))
            };
            texts()
                .next()
                .and_then(values::label)
                .filter(|_| texts().all(|cell| values::label(cell).is_some()))
        } else {
            record.filled().find_map(values::label)
        };
        let is_total = match (label, amount) {
            (Some(Label::Total), Some(amount)) if is_like_row => {
                at + EDGE >= self.last_dated && self.is_sum(amount)
            }
            (Some(Label::Total | Label::Aside), _) => {
                date.is_none() || amount.is_none() || label == Some(Label::Aside)
            }
            (Some(label), _) => {
                let own = || {
                    amount.filter(|_| {
                        matches!(self.money.amounts, Amounts::Pair { .. }) || date.is_some()
                    })
                };
                match self.money.balance(record).or_else(own) {
                    Some(balance) if label == Label::Balance && date.is_some() => self
                        .body
                        .steps
                        .push(Step { line, date, amount: Decimal::ZERO, balance: Some(balance) }),
                    Some(amount) => {
                        self.body.titles.balances.push((label, Balance { amount, date, line }))
                    }
                    None => self.body.titles.read_balances(table, record),
                }
                self.in_footer = at > self.last_dated;
                self.body.notes.push((line, "a balance"));
                return true;
            }
            (None, _) if date.is_some() => false,
            (None, amount) => {
                let is_outside = at > self.last_dated || self.body.rows.is_empty();
                let is_bare = record.filled().all(|cell| {
                    !cell.contains(char::is_alphabetic) || Number::parse(cell).is_some()
                });
                let is_undated = !is_transaction(record)
                    && !record
                        .cell(columns.date)
                        .starts_with(|letter: char| letter.is_ascii_digit());
                self.in_footer
                    || (is_undated
                        && is_outside
                        && (record.filled().any(values::mentions_total)
                            && !is_named_header(record)
                            || amount.is_some_and(|amount| {
                                (is_bare || self.body.rows.len() > 1) && self.is_sum(amount)
                            })))
            }
        };
        if is_total {
            self.in_footer = at > self.last_dated;
            if date.is_none() {
                self.body.titles.read_balances(table, record);
            }
            self.body.notes.push((line, "a total"));
        }
        is_total
    }

    /// Whether a figure is the sum of the rows so far, of those going out or of those coming in.
    fn is_sum(&self, figure: Decimal) -> bool {
        let sum = |negative: bool| {
            self.body
                .rows
                .iter()
                .map(|row| row.amount)
                .filter(|amount| amount.is_sign_negative() == negative)
                .sum::<Decimal>()
        };
        let (paid, received) = (sum(true), sum(false));
        !self.body.rows.is_empty()
            && [paid, received, paid + received, received - paid]
                .iter()
                .any(|sum| sum.abs() == figure.abs())
    }

    /// A line with neither a date nor an amount in their columns.
    fn read_remark(&mut self, record: Record) -> Result<(), Problem> {
        self.heading = heading(record)
            .filter(|_| {
                !self
                    .table
                    .columns
                    .description
                    .iter()
                    .any(|column| *column > 0 && !record.cell(*column).is_empty())
            })
            .or(self.heading);
        if is_named_header(record)
            && !self.body.rows.is_empty()
            && self.table.profiles.rows.last().is_some_and(|last| last.line() > record.line())
        {
            return Err(Problem::unreadable(
                format!("Line {}: a second table with other columns starts here.", record.line()),
                "Save each table as a file of its own and import them one by one.",
            ));
        }
        let starts_with_date = record.filled().next().is_some_and(|cell| {
            Written::find_all(crate::text::start(cell, 200)).next().is_some_and(|(range, _)| {
                range.start == 0 && cell[range.end..].starts_with([',', ';', '\t', '|'])
            })
        });
        let is_title = self.body.rows.is_empty() && record.filled().count() < 3;
        let has_amount =
            record.filled().filter_map(Number::parse).any(|number| number.shape != Shape::Whole);
        if starts_with_date || (is_transaction(record) && has_amount && !is_title) {
            self.body.doubt.get_or_insert(Problem::at_line(
                record.line(),
                "the date and the amount are not in their columns",
            ));
        }
        Ok(())
    }

    fn read_without_amount(
        &mut self,
        record: Record,
        date: Option<Date>,
        status: Status,
    ) -> Result<(), Problem> {
        let line = record.line();
        let balance = self.money.balance(record);
        if record.filled().count() == 1
            && self.table.profiles.rows.len() < self.table.parts.body.len() / 2
        {
            self.day = date;
            return Ok(());
        }
        let is_title = self.body.rows.is_empty()
            && self.table.parts.header.is_none()
            && record.filled().count() <= 2;
        if balance.is_some() && status == Status::Booked {
            self.body.steps.push(Step { line, date, amount: Decimal::ZERO, balance });
        }
        if status == Status::Booked && !is_title {
            self.body.doubt.get_or_insert(Problem::bad_cell(line, "", "an amount"));
        }
        self.skip(line, "no amount")
    }

    fn skip(&mut self, line: u32, reason: &'static str) -> Result<(), Problem> {
        self.body.notes.push((line, reason));
        Ok(())
    }
}
