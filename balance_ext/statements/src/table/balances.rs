//! Checks the rows against the running balances and the stated ones.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::body::Body;
use super::chain::{Chain, Step};
use crate::labels::Label;
use crate::number::negate;
use crate::section::{Balance, Section};
use crate::{BalanceCheck, Context};

/// Sets the section's balances and check, and puts the body's rows oldest first.
/// Returns the lines within which the balances prove that no amount is missing.
pub fn settle(
    body: &mut Body,
    section: &mut Section,
    context: &Context,
) -> Option<RangeInclusive<u32>> {
    let is_debt = |balances: &mut dyn Iterator<Item = Decimal>| {
        context.is_liability && balances.sum::<Decimal>() > Decimal::ZERO
    };
    let prefers_inverse = is_debt(&mut body.steps.iter().filter_map(|step| step.balance));
    let mut chain = Chain::best(&body.steps, prefers_inverse);
    if chain.broken > 0 && !body.unsettled.is_empty() {
        chain = book_unsettled(body, chain, prefers_inverse);
    }
    if chain.is_newest_first {
        body.rows.reverse();
    }
    let sum: Decimal = body.steps.iter().map(|step| step.amount).sum();
    let (opening, closing) = stated(body);
    let is_inverse = match (chain.opening, opening, closing) {
        (Some(_), ..) => chain.is_inverse,
        (None, Some(opening), Some((_, closing)))
            if !sum.is_zero() && (closing.amount - opening.amount).abs() == sum.abs() =>
        {
            closing.amount - opening.amount != sum
        }
        _ => is_debt(
            &mut opening
                .iter()
                .chain(closing.iter().map(|(_, closing)| closing))
                .map(|balance| balance.amount),
        ),
    };
    let signed = |balance: Balance| Balance {
        amount: if is_inverse { negate(balance.amount) } else { balance.amount },
        ..balance
    };
    let (opening, closing) =
        (opening.map(signed), closing.map(|(label, closing)| (label, signed(closing))));
    let Some((first, last)) = chain.opening.zip(chain.closing) else {
        (section.opening, section.closing) = (opening, closing.map(|(_, closing)| closing));
        let adds_up = section.opening?.amount + sum == section.closing?.amount;
        return adds_up.then_some(0..=u32::MAX);
    };
    // A plain "balance" in a title may be that of the day of the download.
    let closing = closing.filter(|(label, _)| *label == Label::Closing).map(|(_, closing)| closing);
    let compare = |expected: Decimal, found: Balance| match expected == found.amount {
        true => BalanceCheck::Passed,
        false => BalanceCheck::Mismatch { expected, found: found.amount, line: Some(found.line) },
    };
    let derived = |amount: Decimal| Balance {
        amount,
        date: None,
        line: body.steps.last().map_or(0, |step| step.line),
    };
    let checks = [
        Some(chain.check),
        opening.map(|opening| compare(opening.amount + sum, derived(last))),
        closing.map(|closing| compare(last, closing)),
    ];
    let weight = |check: &BalanceCheck| match check {
        BalanceCheck::Mismatch { .. } => 0,
        BalanceCheck::Passed => 1,
        BalanceCheck::NoBalances => 2,
    };
    section.check = checks.into_iter().flatten().min_by_key(weight);
    section.opening = opening.or(Some(derived(first)));
    section.closing = closing.or(Some(derived(last)));
    let has_balance = |step: &&Step| step.balance.is_some();
    let (top, bottom) =
        (body.steps.iter().find(has_balance)?, body.steps.iter().rfind(has_balance)?);
    let (above, below) =
        if chain.is_newest_first { (closing, opening) } else { (opening, closing) };
    // Nothing comes before the oldest balance to show that its row lacks no amount.
    let unproved = |step: &Step, is_oldest: bool| u32::from(is_oldest && step.amount.is_zero());
    let from = above.map_or(top.line + unproved(top, !chain.is_newest_first), |_| 0);
    let to = below.map_or(bottom.line - unproved(bottom, chain.is_newest_first), |_| u32::MAX);
    (section.check == Some(BalanceCheck::Passed)).then_some(from..=to)
}

/// Some providers call a row pending or reversed although it has moved the balance.
fn book_unsettled(body: &mut Body, chain: Chain, prefers_inverse: bool) -> Chain {
    let all = |unsettled: &mut dyn Iterator<Item = Step>| {
        let mut steps: Vec<Step> = body.steps.iter().copied().chain(unsettled).collect();
        steps.sort_by_key(|step| step.line);
        steps
    };
    let mut steps = all(&mut body.unsettled.iter().map(|(step, _)| *step));
    if chain.is_newest_first {
        steps.reverse();
    }
    let unmoved: HashSet<u32> = steps
        .windows(2)
        .filter(|pair| pair[0].balance == pair[1].balance)
        .map(|pair| pair[1].line)
        .collect();
    let moved: Vec<_> =
        body.unsettled.iter().filter(|(step, _)| !unmoved.contains(&step.line)).cloned().collect();
    let steps = all(&mut moved.iter().map(|(step, _)| *step));
    let with_them = Chain::best(&steps, prefers_inverse);
    if with_them.broken > 0 {
        return chain;
    }
    let lines: HashSet<u32> = moved.iter().map(|(step, _)| step.line).collect();
    body.rows.retain(|row| !lines.contains(&row.line));
    body.notes.retain(|(line, _)| !lines.contains(line));
    body.rows.extend(moved.into_iter().map(|(_, row)| crate::Row { pending: false, ..row }));
    body.rows.sort_by_key(|row| row.line);
    body.steps = steps;
    with_them
}

/// The opening and closing balances among those with a label.
fn stated(body: &Body) -> (Option<Balance>, Option<(Label, Balance)>) {
    let balances = &body.titles.balances;
    let with = |wanted: Label| {
        balances.iter().filter(move |(label, _)| *label == wanted).map(|(_, balance)| *balance)
    };
    let dates = || body.steps.iter().filter_map(|step| step.date);
    let (first, last): (Option<Date>, Option<Date>) = (dates().min(), dates().max());
    let latest = with(Label::Balance)
        .filter(|balance| balance.date.is_none() || balance.date >= last)
        .max_by_key(|balance| balance.date);
    let is_before = |balance: &Balance| {
        balance.date.is_some()
            && (balance.date < first
                || (balance.date == first && latest.is_some_and(|latest| latest.date > first)))
    };
    let opening = with(Label::Opening)
        .min_by_key(|balance| balance.date.unwrap_or(Date::MAX))
        .or(with(Label::Balance).find(is_before));
    let closing = with(Label::Closing)
        .max_by_key(|balance| balance.date)
        .map(|balance| (Label::Closing, balance));
    (opening, closing.or(latest.map(|balance| (Label::Balance, balance))))
}
