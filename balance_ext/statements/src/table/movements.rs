//! Takes the direction of unsigned amounts from the way the running balance moves.

use rust_decimal::Decimal;

use super::Table;
use super::grid::Record;
use super::money::{Directions, Figures, Money};
use super::signs::{cue, texts};
use super::titles::Titles;
use super::values::Status;
use crate::labels::{Label, label, mentions_total};
use crate::number::Direction::{self, In, Out};
use crate::{Problem, Sign};

/// How many lines a question names.
const MAX_NAMED: usize = 5;

/// A booked row with its running balance.
struct Movement<'a> {
    record: Record<'a>,
    size: Decimal,
    fee: Decimal,
    balance: Decimal,
}

impl Movement<'_> {
    /// The direction that leads from the balance before to this one, for money held.
    fn after(&self, before: Decimal) -> Option<Direction> {
        [In, Out].into_iter().find(|way| before + way.of(self.size) - self.fee == self.balance)
    }
}

/// Each row's direction, if every balance follows from the one before and the rows go both ways.
pub fn directions(
    table: &Table,
    money: &Money,
    amount: Figures,
    is_card: bool,
) -> Result<Option<Directions>, Problem> {
    let Some(balance) = money.balance else {
        return Ok(None);
    };
    let Some((first, moved)) = follow(table, money, amount) else {
        return Ok(None);
    };
    let votes = |wanted: bool| -> usize {
        let cues = moved.iter().take(super::SAMPLE).filter_map(|(record, way)| {
            cue(table, *record, is_card).filter(|(cue, _)| (cue == way) == wanted)
        });
        cues.map(|(_, weight)| weight).sum()
    };
    let (as_held, as_debt) = (votes(true), votes(false));
    let rising = moved.iter().filter(|(_, way)| *way == In).count();
    let is_one_way = rising == 0 || rising == moved.len();
    let is_debt = match is_card {
        // It may be a card's file after all, which the words decide.
        false if is_one_way && as_debt > as_held => return Ok(None),
        false => false,
        true if as_held != as_debt => as_debt > as_held,
        true if balance.is_negative => false,
        // A balance that mostly falls may be the credit left.
        true if rising * 2 < moved.len() => return Ok(None),
        true => true,
    };
    let turned = |way: Direction| if (way == In) != is_debt { In } else { Out };
    let mut directions: Directions =
        moved.into_iter().map(|(record, way)| (record.line(), turned(way))).collect();
    if let Some(way) = openings(table).find_map(|opening| first.after(opening)) {
        directions.insert(first.record.line(), turned(way));
    }

    let mut open = Vec::new();
    for record in table.parts.body.iter().copied() {
        if !directions.contains_key(&record.line()) && is_transaction(table, amount, record) {
            match cue(table, record, is_card) {
                Some((way, _)) => directions.extend([(record.line(), way)]),
                None => open.push(record.line()),
            }
        }
    }
    let is_both_ways = |directions: &Directions| {
        [In, Out].iter().all(|way| directions.values().any(|found| found == way))
    };
    // Where the other rows go one way, a card's custom or the last import speaks for the rest.
    let is_usual = is_card || table.last.is_some_and(|mapping| mapping.sign.is_some());
    match table.context.mapping.sign {
        Some(sign) => {
            let way = if sign == Sign::MoneyIn { In } else { Out };
            directions.extend(open.iter().map(|line| (*line, way)));
        }
        None if open.is_empty() || (is_usual && !is_both_ways(&directions)) => {}
        None => return Err(question(&open)),
    }
    Ok(Some(directions).filter(is_both_ways))
}

fn question(lines: &[u32]) -> Problem {
    let named = Vec::from_iter(lines.iter().take(MAX_NAMED).map(|line| format!("line {line}")));
    let more = if lines.len() > MAX_NAMED { " and more" } else { "" };
    Problem::ambiguous(
        format!(
            "The amounts have no sign. The balances show the direction of every row but {}{more}.",
            named.join(", ")
        ),
        "Pass mapping {\"sign\": \"money_in\"} or {\"sign\": \"money_out\"} for what they leave open, or download the file as OFX or CAMT.",
    )
}

/// The oldest row, and which way the balance moves with each later one.
fn follow<'a>(
    table: &Table<'a>,
    money: &Money,
    amount: Figures,
) -> Option<(Movement<'a>, Vec<(Record<'a>, Direction)>)> {
    let movement = |(index, record): (usize, Record<'a>)| {
        table.context.step(index);
        let balance = money.balance(record)?;
        let read = amount.read(record).ok()?.zip(money.amount(record).ok()?);
        let (size, fee) = read
            .filter(|_| !is_balance_line(table, record))
            .map_or_else(Default::default, |((size, _), (net, _))| (size, size - net));
        Some(Movement { record, size, fee, balance })
    };
    let mut rows = Vec::from_iter(table.booked.iter().copied().enumerate().filter_map(movement));
    let links = |rows: &[Movement<'a>]| -> Option<Vec<_>> {
        let link = |pair: &[Movement<'a>]| Some((pair[1].record, pair[1].after(pair[0].balance)?));
        let moves = |pair: &&[Movement]| {
            !pair[1].size.is_zero() || pair[1].after(pair[0].balance).is_none()
        };
        rows.windows(2).filter(moves).map(link).collect()
    };
    let (top, bottom) = (table.date(rows.first()?.record), table.date(rows.last()?.record));
    let downwards = (top <= bottom).then(|| links(&rows)).flatten();
    rows.reverse();
    let upwards = (top >= bottom).then(|| links(&rows)).flatten();
    let (first, moved) = match (downwards, upwards) {
        (Some(moved), None) => (rows.pop()?, moved),
        (None, Some(moved)) => (rows.swap_remove(0), moved),
        _ => return None,
    };
    (!moved.is_empty()).then_some((first, moved))
}

fn is_balance_line(table: &Table, record: Record) -> bool {
    let mut texts = texts(table, record).filter(|text| !text.is_empty()).peekable();
    texts.peek().is_some() && texts.all(|text| label(text).is_some_and(|it| it != Label::Total))
}

fn is_transaction(table: &Table, amount: Figures, record: Record) -> bool {
    let is_dated = table.date(record).is_some();
    let is_summary = |cell: &str| label(cell).is_some() || mentions_total(cell);
    record.has_figure(amount.column)
        && table.scope.has(record, table.context)
        && table.columns.status(record, is_dated) != Some(Status::Void)
        && !is_balance_line(table, record)
        && (is_dated || !record.filled().any(is_summary))
}

/// The opening balances that the titles and the undated lines state.
fn openings(table: &Table) -> impl Iterator<Item = Decimal> {
    let mut titles = Titles::read(table);
    for record in table.parts.body.iter().filter(|record| table.date(**record).is_none()) {
        titles.read_balances(table, *record);
    }
    let balances = titles.balances.into_iter();
    balances.filter(|(label, _)| *label == Label::Opening).map(|(_, balance)| balance.amount)
}
