//! Takes the direction of unsigned amounts from titles such as "Deposits" and "Withdrawals".

use super::grid::Record;
use super::header::is_named_header;
use super::money::{Directions, Figures};
use super::{Table, names};
use crate::Problem;
use crate::labels::mentions_total;
use crate::number::Direction::{self, In, Out};
use crate::words::{Folded, Words};

static CHARGES: Words = Words::new("purchases|payments|charges|fees|checks|cheques|subtractions");
static REPAYMENTS: Words = Words::new("payment*|zahlung*|paiement*|pago*|pagament*");
/// These make a title the name of the account or the bank.
static NAME: Words = Words::new("account|*konto|statement|credit card|kreditkarte*|union|bank");
const MAX_TITLE_WORDS: usize = 8;

/// Each row's direction, if the titles go both ways and the amounts under them do not.
/// With `is_only_clue`, titles that tell just a part of it are a question.
pub fn directions(
    table: &Table,
    amount: Figures,
    is_only_clue: bool,
) -> Result<Option<Directions>, Problem> {
    let is_liability = table.context.is_liability;
    let mut title = table.parts.titles.last().and_then(|record| direction(*record, is_liability));
    if title.is_none() && table.parts.body.iter().all(|record| record.filled().nth(1).is_some()) {
        return Ok(None);
    }
    let (mut directions, mut untitled) = (Directions::new(), None);
    // By how many the positive amounts outnumber the negative ones.
    let (mut ins, mut outs) = (0, 0);
    let mut row_above: Option<Record> = None;
    for (at, record) in table.parts.body.iter().copied().enumerate() {
        table.context.step(at);
        let is_dated = || table.date(record).is_some();
        if let Ok(Some((_, number))) = amount.read(record) {
            if !is_dated() && record.filled().any(mentions_total) {
                continue;
            }
            row_above = Some(record);
            let Some(title) = title else {
                untitled = untitled.or(Some(record.line()));
                continue;
            };
            directions.insert(record.line(), title);
            *(if title == In { &mut ins } else { &mut outs }) += if number.minus { -1 } else { 1 };
        } else if record.filled().count() == 1 && !is_dated() {
            let continues = table.columns.description.contains(&(record.length() - 1))
                && row_above.is_some_and(|above| above.last_line() + 1 == record.line())
                && table.parts.body.get(at + 1).is_none_or(|next| !is_named_header(*next));
            row_above = continues.then_some(record);
            if !continues {
                title = direction(record, is_liability);
            }
        }
    }
    let is_both_ways = ins > 0 && outs > 0;
    match untitled {
        None if is_both_ways => Ok(Some(directions)),
        Some(line) if is_both_ways || (is_only_clue && !directions.is_empty()) => {
            Err(Problem::ambiguous(
                format!(
                    "The amounts have no sign, and no title shows whether line {line} is money in or money out."
                ),
                "Title each section \"Deposits\" or \"Withdrawals\", or pass mapping {\"sign\": \"money_in\"} or {\"sign\": \"money_out\"} if all rows go one way.",
            ))
        }
        _ => Ok((is_only_clue && outs > 0 && !is_liability).then_some(directions)),
    }
}

fn direction(record: Record, is_liability: bool) -> Option<Direction> {
    let text = record.filled().next().filter(|_| record.filled().count() == 1)?;
    let text = Folded::name(text);
    if text.as_str().split(' ').count() > MAX_TITLE_WORDS || NAME.are_in(&text) {
        return None;
    }
    let is_out = names::MONEY_OUT.are_in(&text) || CHARGES.are_in(&text);
    match (names::MONEY_IN.are_in(&text), is_out) {
        _ if is_liability && REPAYMENTS.are_in(&text) => Some(In),
        (true, false) => Some(In),
        (false, true) => Some(Out),
        _ => None,
    }
}
