//! Decides whether a positive amount is money in or money out.

use super::chain::Chain;
use super::grid::Record;
use super::money::{Amounts, Figures, Flags, Money, Signs};
use super::{Table, flags, movements, sections};
use crate::number::Direction::{self, In, Out};
use crate::number::Number;
use crate::{Problem, Sign, cues};

/// How the rows' words side with the amounts as they are read so far.
#[derive(Default)]
struct Votes {
    agree: usize,
    disagree: usize,
    positive: usize,
    negative: usize,
}

impl Votes {
    fn count(table: &Table, money: &Money, is_liability: bool) -> Self {
        let mut votes = Self::default();
        for row in table.sample() {
            let Some((amount, _)) =
                money.amount(*row).ok().flatten().filter(|(amount, _)| !amount.is_zero())
            else {
                continue;
            };
            let direction = if amount.is_sign_negative() { Out } else { In };
            *(if direction == In { &mut votes.positive } else { &mut votes.negative }) += 1;
            if let Some((cue, weight)) = cue(table, *row, is_liability) {
                *(if cue == direction { &mut votes.agree } else { &mut votes.disagree }) += weight;
            }
        }
        votes
    }

    /// `Some(true)` if the words clearly bear the reading out.
    fn verdict(&self) -> Option<bool> {
        let wins = |one: usize, other: usize| one >= 2 && one > other * 3;
        (wins(self.agree, self.disagree) || wins(self.disagree, self.agree))
            .then_some(self.agree > self.disagree)
    }
}

/// The direction that a row's words suggest, and its weight.
pub fn cue(table: &Table, row: Record, is_liability: bool) -> Option<(Direction, usize)> {
    let cues = texts(table, row).filter_map(|text| cues::direction(text, is_liability));
    cues.max_by_key(|(cue, weight)| (*weight, *cue == In))
}

/// A card's file is a card's file, whatever the account is called.
fn is_card(table: &Table) -> bool {
    table.context.is_liability
        || table.sample().iter().any(|row| texts(table, *row).any(cues::is_card_payment))
}

pub fn texts<'a>(table: &'a Table, row: Record<'a>) -> impl Iterator<Item = &'a str> {
    let columns = &table.columns;
    columns
        .description
        .iter()
        .chain(&columns.recipients)
        .chain(&columns.kinds)
        .map(move |column| row.cell(*column))
}

/// Completes `money`, and returns the sign to report if one was decided.
pub fn settle(
    table: &Table,
    money: &mut Money,
    chain: Option<Chain>,
) -> Result<Option<Sign>, Problem> {
    let amount = match money.amounts {
        Amounts::Single(_) if matches!(money.signs, Signs::Flagged(_)) => return Ok(None),
        Amounts::Single(amount) => amount,
        Amounts::Pair { .. } => return order_pair(table, money, chain).map(|()| None),
    };
    let numbers = || {
        table
            .profiles
            .rows
            .iter()
            .filter_map(|row| Number::parse(row.cell(amount.column)))
            .filter(|number| !number.is_zero())
    };
    let (has_minus, has_plus) =
        (numbers().any(|number| number.minus), numbers().take(1000).any(|number| number.plus));
    let has_bare =
        numbers().any(|number| !number.plus && !number.minus && number.direction.is_none());
    let marked = |direction| numbers().take(1000).any(|number| number.direction == Some(direction));
    if has_bare && !has_plus && !marked(In) && !marked(Out) {
        let by_balance = match has_minus {
            true => None,
            false => movements::directions(table, money, amount, is_card(table))?,
        };
        let directions = match by_balance {
            None if table.context.mapping.sign.is_none() => {
                sections::directions(table, amount, !has_minus && chain.is_none())?
            }
            found => found,
        };
        if let Some(directions) = directions {
            money.signs = Signs::ByLine(directions);
            return Ok(None);
        }
    }
    let sign = match table.context.mapping.sign {
        Some(sign) => sign,
        None if has_minus => infer(table, money, amount, chain)?,
        None if !has_bare && !has_plus => return Ok(None),
        None if has_bare && (has_plus || marked(In)) && !marked(Out) => Sign::MoneyOut,
        None if has_plus || marked(Out) => Sign::MoneyIn,
        None => infer(table, money, amount, chain)?,
    };
    money.signs = match sign {
        Sign::MoneyIn => Signs::AsWritten,
        Sign::MoneyOut if has_bare && !has_minus => Signs::PlusIsIn,
        Sign::MoneyOut => Signs::Reversed,
    };
    Ok(Some(sign))
}

fn infer(
    table: &Table,
    money: &Money,
    amount: Figures,
    chain: Option<Chain>,
) -> Result<Sign, Problem> {
    let as_written = |holds: bool| if holds { Sign::MoneyIn } else { Sign::MoneyOut };
    let is_card = is_card(table);
    let votes = Votes::count(table, money, is_card);
    let flags = flags::find(table, amount);
    let rows = votes.positive + votes.negative;
    let remembered = table
        .last
        .filter(|_| table.remembered.amount == Some(Some(amount.column)))
        .and_then(|mapping| mapping.sign);
    let is_unsigned =
        votes.negative == 0
            && !table.profiles.rows.iter().any(|row| {
                Number::parse(row.cell(amount.column)).is_some_and(|number| number.minus)
            });

    if is_unsigned && chain.is_none() {
        let has_both_marks = flags.as_ref().is_some_and(|flags| {
            [In, Out].iter().all(|side| flags::count(table, amount, flags, *side).0 > 0)
        });
        let is_mixed =
            votes.agree.min(votes.disagree) * 8 > rows && votes.agree.min(votes.disagree) > 0;
        let breaks_balances =
            money.balance.is_some_and(|balance| table.profiles.columns[balance.column].filled > 2)
                && rows > 2;
        if has_both_marks || (is_mixed && remembered.is_none()) || breaks_balances {
            return Err(Problem::ambiguous(
                "The amounts have no sign, and the rows seem to hold both money in and money out.",
                "Pass mapping {\"direction\": column} if a column marks debits and credits, or {\"sign\": \"money_in\"} or {\"sign\": \"money_out\"} if all rows go one way. Otherwise download the file as OFX or CAMT.",
            ));
        }
    }
    if let Some(holds) = flags.and_then(|flags| by_flags(table, amount, &flags)) {
        return Ok(as_written(holds));
    }
    if let Some(chain) = chain.filter(|_| !is_card) {
        return Ok(as_written(!chain.is_inverse || votes.agree > votes.disagree));
    }

    let verdict = votes.verdict();
    let decided = if is_card {
        let mostly = |count: usize| rows >= 3 && count * 3 >= rows * 2;
        // Charges outnumber payments, and a card's balance is nearly always a debt.
        let by_balance = chain
            .zip(money.balance)
            .map(|(chain, balance)| chain.is_inverse != balance.is_negative);
        // But a balance that falls with each of many rows may be the credit left.
        let is_credit_left =
            by_balance == Some(false) && votes.negative > votes.positive && votes.disagree == 0;
        let by_majority =
            (mostly(votes.negative) && votes.disagree == 0 && (rows >= 5 || votes.agree > 0))
                .then_some(true);
        let by_both =
            (mostly(votes.positive) && votes.agree == 0 && votes.disagree > 0).then_some(false);
        // A shop's name can hold a word for a repayment. One such row does not make the rest so.
        let is_borne_out = |holds: &bool| {
            let money_in = if *holds { votes.positive } else { votes.negative };
            !mostly(money_in) || votes.agree.max(votes.disagree) >= money_in
        };
        match (verdict.filter(is_borne_out).map(as_written), remembered) {
            (Some(sign), Some(remembered))
                if sign != remembered && votes.agree.max(votes.disagree) >= 4 =>
            {
                None
            }
            (sign, remembered) => {
                let likely = by_balance.or(by_majority).or(by_both).filter(|_| !is_credit_left);
                remembered.or(sign).or(likely.map(as_written))
            }
        }
    } else {
        let is_doubtful = match is_unsigned {
            true => votes.disagree > votes.agree || (votes.agree == 0 && rows > 3),
            false => {
                verdict == Some(false) && votes.disagree >= 3 && votes.positive > votes.negative
            }
        };
        remembered
            .filter(|sign| is_doubtful || *sign == Sign::MoneyOut && verdict != Some(true))
            .or((!is_doubtful).then_some(Sign::MoneyIn))
    };
    decided.ok_or_else(|| {
        Problem::ambiguous(
            "The sign of the amounts is unclear: the file does not show whether a positive amount is a charge (money out) or money in.",
            "Pass mapping {\"sign\": \"money_out\"} if purchases are positive in the file, or {\"sign\": \"money_in\"} if they are negative.",
        )
    })
}

/// Whether most marked rows have the sign of their mark.
fn by_flags(table: &Table, amount: Figures, flags: &Flags) -> Option<bool> {
    let (outs, ins) =
        (flags::count(table, amount, flags, Out), flags::count(table, amount, flags, In));
    let (agree, disagree) = (outs.1 + ins.0, outs.0 + ins.1);
    (agree.max(disagree) > 2 * agree.min(disagree)).then_some(agree > disagree)
}

/// Of two unnamed columns, the first is usually money out.
fn order_pair(table: &Table, money: &mut Money, chain: Option<Chain>) -> Result<(), Problem> {
    let Amounts::Pair { money_out: Some(first), money_in: Some(second) } = money.amounts else {
        return Ok(());
    };
    let is_chosen = |money: [Option<usize>; 3]| {
        money[1] == Some(first.column) || money[2] == Some(second.column)
    };
    let profile = |figures: Figures| &table.profiles.columns[figures.column];
    if profile(first).is(&super::names::MONEY_OUT)
        || is_chosen(table.given.money())
        || is_chosen(table.remembered.money())
    {
        return Ok(());
    }
    let is_liability = table.context.is_liability;
    let votes = Votes::count(table, money, is_liability);
    let by_sign =
        (first.is_negative != second.is_negative && !is_liability).then_some(first.is_negative);
    let by_balance = chain
        .zip(money.balance)
        .map(|(chain, balance)| chain.is_inverse == (is_liability && !balance.is_negative));
    let by_custom = (votes.disagree == 0 && (votes.negative > votes.positive || votes.agree > 0))
        .then_some(true);
    let (one, other) = (profile(first).shown(), profile(second).shown());
    let holds = by_balance.or(by_sign).or(votes.verdict()).or(by_custom).ok_or_else(|| {
        Problem::ambiguous(
            format!("The sign of the amounts is unclear: the file does not show which of columns {one} and {other} is money out."),
            format!("Pass mapping {{\"money_out\": {one}, \"money_in\": {other}}}, or the other way round."),
        )
    })?;
    if !holds {
        money.amounts = Amounts::Pair { money_out: Some(second), money_in: Some(first) };
    }
    Ok(())
}
