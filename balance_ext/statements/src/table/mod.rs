//! Tables: CSV, TSV, a workbook's sheets and HTML. The text is split into cells,
//! the header is found, each column gets a role, and then the rows are read and
//! checked against the balances.

mod amounts;
mod balances;
mod body;
mod candidates;
mod chain;
mod choices;
mod columns;
mod doubts;
mod flags;
pub mod grid;
mod header;
mod marked_up;
mod money;
mod movements;
mod names;
pub mod prices;
mod profile;
mod remarks;
mod roles;
mod scope;
mod sections;
pub mod separated;
mod shape;
pub mod sheets;
mod signs;
mod spaced;
mod summaries;
mod titles;
mod used;
mod values;

use jiff::civil::Date;

use crate::date::{self, Evidence, Written};
use crate::decimal_mark::Marks;
use crate::section::Section;
use crate::{Context, DateOrder, DecimalMark, Mapping, Problem};
use choices::Choices;
use columns::Columns;
use grid::{Grid, Record};
use header::Parts;
use profile::Profiles;
use scope::Scope;

/// How many rows are tried out when choosing among readings.
const SAMPLE: usize = 400;

/// What is known of a table before its amounts are read.
struct Table<'a> {
    context: &'a Context<'a>,
    separator: Option<char>,
    parts: Parts<'a>,
    profiles: Profiles<'a>,
    given: Choices,
    remembered: Choices,
    /// The last import's mapping, if it fits.
    last: Option<&'a Mapping>,
    columns: Columns<'a>,
    currency: Option<usize>,
    scope: Scope,
    /// The account's booked rows, or all rows if none is booked.
    booked: Vec<Record<'a>>,
    decimal_mark: Option<DecimalMark>,
    date_order: Option<DateOrder>,
}

/// The table's rows, or `None` if the text holds no table.
pub fn read(text: &str, context: &Context) -> Result<Option<Section>, Problem> {
    if sheets::is_workbook(text) {
        return sheets::read(text, context).map(Some);
    }
    let grid = match text.trim_start().starts_with('<') {
        true => Some(marked_up::read(text, context)?),
        false => separated::read(text, context)?
            .map_or_else(|| spaced::read(text, context), |grid| Ok(Some(grid)))?,
    };
    grid.filter(holds_table).map(|grid| read_grid(&grid, context)).transpose()
}

fn holds_table(grid: &Grid) -> bool {
    grid.records()
        .into_iter()
        .take(200)
        .any(|record| header::is_transaction(record) || header::is_named_header(record))
}

fn read_grid(grid: &Grid, context: &Context) -> Result<Section, Problem> {
    let records = grid.records();
    let parts = header::split(&records);
    let profiles = Profiles::new(&parts, context);
    context.count_rows(profiles.rows.len().saturating_sub(100))?;
    let given = Choices::new(context.mapping, &profiles)?;
    let (remembered, last) = Choices::remembered(&profiles, context).unzip();
    let remembered = remembered.unwrap_or_default();
    let columns = Columns::choose(&profiles, &given, &remembered)?;
    let currency = given
        .currency
        .or(remembered.currency)
        .unwrap_or_else(|| scope::currency_column(&profiles, context));
    let scope = Scope::choose(&profiles, columns.account, currency, context)?;
    let is_booked = |row: &Record| {
        scope.has(*row, context)
            && columns.status(*row, true).is_none_or(|status| status == values::Status::Booked)
    };
    let mut booked: Vec<Record> = profiles.rows.iter().copied().filter(is_booked).collect();
    if booked.is_empty() {
        booked.clone_from(&profiles.rows);
    }
    let mut table = Table {
        context,
        separator: grid.separator,
        parts,
        profiles,
        given,
        remembered,
        last,
        columns,
        currency,
        scope,
        booked,
        decimal_mark: None,
        date_order: None,
    };
    table.decimal_mark = table.settle_decimal_mark()?;
    table.date_order = table.settle_date_order()?;

    let (mut money, chain) = amounts::choose(&table)?;
    let states_currency =
        scope::check_currency(&table, &money, chain.is_some_and(|chain| chain.broken == 0))?;
    let sign = signs::settle(&table, &mut money, chain)?;
    let mut body = body::read(&table, &money)?;
    let states_currency = states_currency
        || body.states_currency
        || body.titles.currency.map_or(Ok(false), |currency| scope::own(currency, context))?;

    let mut section = Section {
        mapping: Mapping { sign, ..table.mapping(&money) },
        period: body.titles.period,
        ..Section::default()
    };
    let proved = balances::settle(&mut body, &mut section, context);
    body.doubts.settle(proved)?;
    // A header over no rows is an empty statement, but not over lines that were not understood.
    let has_digits = |record: &Record| {
        record.filled().any(|cell| cell.contains(|letter: char| letter.is_ascii_digit()))
    };
    if body.rows.is_empty()
        && body.notes.is_empty()
        && body.left_out == 0
        && table.parts.body.iter().any(has_digits)
    {
        return Err(Problem::no_transactions());
    }
    let account = table.sample().first().map(|row| row.optional(table.columns.account));
    section.account = account.and_then(titles::account_number).or(body.titles.account);
    section.currency = states_currency.then(|| context.currency.into());
    section.skipped.extend(body.wrong_total);
    section.skipped.extend(
        (body.left_out > 0)
            .then(|| format!("{} rows of other accounts or currencies", body.left_out)),
    );
    section
        .skipped
        .extend(body.notes.iter().map(|(line, reason)| format!("line {line}: {reason}")));
    section.rows = body.rows;
    Ok(section)
}

impl<'a> Table<'a> {
    fn sample(&self) -> &[Record<'a>] {
        &self.booked[..self.booked.len().min(SAMPLE)]
    }

    fn date(&self, record: Record) -> Option<Date> {
        Written::parse_known(record.cell(self.columns.date))?.resolve(self.date_order)
    }

    fn settle_decimal_mark(&self) -> Result<Option<DecimalMark>, Problem> {
        let columns = self.money_columns();
        let cells = self
            .profiles
            .rows
            .iter()
            .flat_map(|row| columns.iter().map(|column| row.cell(*column)));
        Marks::of(cells).settle(
            self.last.and_then(|mapping| mapping.decimal_mark),
            self.separator == Some(','),
            self.context,
        )
    }

    fn settle_date_order(&self) -> Result<Option<DateOrder>, Problem> {
        let cells = |column: usize| self.profiles.rows.iter().map(move |row| row.cell(column));
        let in_others = self
            .columns
            .other_dates
            .iter()
            .flat_map(|column| cells(*column).take(SAMPLE))
            .filter_map(Written::parse);
        let in_titles = self.parts.titles.iter().flat_map(|record| titles::dates(*record));
        let has_symbol = |row: &Record| {
            row.cells().any(|cell| {
                crate::number::Number::parse(cell).is_some_and(|number| number.currency.is_some())
            })
        };
        let evidence = Evidence {
            dates: cells(self.columns.date).filter_map(Written::parse_known).collect(),
            others: in_others.chain(in_titles).collect(),
            remembered: self.last.and_then(|mapping| mapping.date_order),
            has_decimal_comma: self.decimal_mark == Some(DecimalMark::Comma),
            states_currency: self.currency.is_some()
                || self.sample().iter().take(10).any(has_symbol)
                || self.profiles.columns.iter().any(|column| column.currency().is_some()),
        };
        date::settle(&evidence, self.context)
    }
}
