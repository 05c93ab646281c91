//! Chooses the columns of amounts, fees and balances: by running balances where
//! they prove a reading, and otherwise by rank.

use std::collections::HashSet;

use rust_decimal::Decimal;

use super::candidates::{self, Rank};
use super::chain::{Chain, Step};
use super::grid::Record;
use super::money::{Amounts, Figures, Money, Signs};
use super::roles::{Role, role};
use super::{Table, flags, names};
use crate::Problem;

const MAX_BALANCES: usize = 5;
const MAX_FEES: usize = 2;

/// The reading, with signs still to be settled, and the balances that prove it.
pub fn choose<'a>(table: &Table<'a>) -> Result<(Money<'a>, Option<Chain>), Problem> {
    let candidates = candidates::find(table);
    let fees = fees(table);
    let mut proved: Option<(Money, Chain)> = None;
    for (amounts, _) in candidates.iter().filter(|(_, rank)| !rank.is_sparse) {
        (table.context.keep_going)();
        let signs = flags::signs(table, *amounts);
        for balance in balances(table, *amounts) {
            for fee in &fees {
                let money = Money {
                    amounts: *amounts,
                    signs: signs.clone(),
                    fee: *fee,
                    balance: Some(table.figures(balance)),
                };
                let chain = follow(table, &money, table.sample());
                // Read backwards and as debt, the balance before each row fits too.
                let merit = |chain: &Chain| (chain.held, !chain.is_inverse);
                if chain.is_evidence()
                    && proved.as_ref().is_none_or(|(_, best)| merit(&chain) > merit(best))
                {
                    proved = Some((money, chain));
                }
            }
        }
    }
    let (mut money, chain) = match proved {
        Some((money, chain)) => (money, Some(chain)),
        None => (by_rank(table, &candidates)?, None),
    };
    money.fee = settle_fee(table, &money, &fees)?;
    Ok((money, chain))
}

/// The fee columns that may come on top of the amount, after the choice of none.
fn fees(table: &Table) -> Vec<Option<Figures>> {
    if let Some(fee) = table.given.fee {
        return vec![fee.map(|fee| table.figures(fee))];
    }
    let charged = table
        .with_role(Role::Fee)
        .into_iter()
        .filter(|fee| table.booked.iter().any(|row| row.has_figure(*fee)));
    [None].into_iter().chain(charged.take(MAX_FEES).map(|fee| Some(table.figures(fee)))).collect()
}

/// Fees can be rare, so all rows are followed.
fn settle_fee(
    table: &Table,
    money: &Money,
    fees: &[Option<Figures>],
) -> Result<Option<Figures>, Problem> {
    let remembered = table.remembered.fee.map(|fee| fee.map(|fee| table.figures(fee)));
    let [_, Some(first), ..] = fees else {
        return Ok(if table.given.fee.is_some() { fees[0] } else { remembered.flatten() });
    };
    let held = |fee: &Option<Figures>| {
        (follow(table, &Money { fee: *fee, ..money.clone() }, &table.booked).held, *fee)
    };
    let mut tried: Vec<_> = fees.iter().map(held).collect();
    tried.sort_by_key(|(held, _)| std::cmp::Reverse(*held));
    let is_net =
        money.amounts.columns().any(|column| table.profiles.columns[column].is(&names::SETTLED));
    let decided =
        (tried[0].0 > tried[1].0).then_some(tried[0].1).or(remembered).or(is_net.then_some(None));
    decided.ok_or_else(|| {
        let fee = table.profiles.columns[first.column].shown();
        Problem::ambiguous(
            format!("The file does not show whether the fees in column {fee} are part of the amounts."),
            format!("Pass mapping {{\"fee\": {fee}}} if they were charged on top, or {{\"fee\": 0}} if they are included."),
        )
    })
}

/// The columns that could be the running balance.
fn balances(table: &Table, amounts: Amounts) -> Vec<usize> {
    let mut columns = match (table.given.balance, table.with_role(Role::Balance)) {
        (Some(balance), _) => Vec::from_iter(balance),
        (None, named) if named.is_empty() => [
            candidates::unnamed(table),
            table.with_role(Role::Amount),
            table.with_role(Role::Unnamed),
        ]
        .concat(),
        (None, named) => named,
    };
    let mut seen = HashSet::new();
    columns.retain(|column| {
        !amounts.has(*column) && table.profiles.columns[*column].filled > 0 && seen.insert(*column)
    });
    columns.truncate(MAX_BALANCES);
    columns
}

fn follow(table: &Table, money: &Money, rows: &[Record]) -> Chain {
    let step = |(index, row): (usize, &Record)| {
        table.context.step(index);
        let amount = money.amount(*row).ok()?.map_or(Decimal::ZERO, |(amount, _)| amount);
        Some(Step {
            line: row.line(),
            date: table.date(*row),
            amount,
            balance: money.balance(*row),
        })
    };
    Chain::best(&rows.iter().enumerate().filter_map(step).collect::<Vec<_>>(), false)
}

fn by_rank<'a>(table: &Table<'a>, candidates: &[(Amounts, Rank)]) -> Result<Money<'a>, Problem> {
    let profiles = &table.profiles;
    let money = |amounts: Amounts, balance: Option<usize>| {
        let balance = table.given.balance.unwrap_or(balance).map(|column| table.figures(column));
        Money { amounts, signs: flags::signs(table, amounts), fee: None, balance }
    };
    // Plain whole numbers may as well be counts or ids.
    let is_credible = |(amounts, rank): &&(Amounts, Rank)| {
        let looks_right =
            amounts.columns().all(|column| profiles.columns[column].looks_like_money());
        !rank.is_guess() || looks_right || table.context.places == 0
    };
    let Some(&(best, rank)) = candidates.first().filter(is_credible) else {
        // Reading a named column reports the line of the first cell that is no amount.
        let named = candidates::named(table);
        return named.first().map(|column| money(Amounts::Single(table.figures(*column)), None)).ok_or_else(|| {
            Problem::ambiguous(
                "No column was recognized as the amount.",
                format!("Pass mapping {{\"amount\": column}}, or money_out and money_in. The columns are {}.", profiles.list(0..profiles.columns.len())),
            )
        });
    };
    let own = values(table, best);
    // An unnamed column without a minus may be the balance beside sparser amounts.
    let is_unsure = rank.is_guess() && own.iter().all(Decimal::is_sign_positive);
    let is_rival = |(other, other_rank): &&(Amounts, Rank)| {
        (is_unsure || *other_rank == rank) && values(table, *other) != own
    };
    let rivals: Vec<Amounts> =
        candidates.iter().filter(is_rival).map(|(other, _)| *other).collect();
    match rivals[..] {
        [] => Ok(money(best, named_balance(table, best))),
        [rival @ Amounts::Single(Figures { column, .. })]
            if role(&profiles.columns[column]) == Role::Unnamed
                && looks_like_balance(&values(table, rival), &own) =>
        {
            Ok(money(best, Some(column)))
        }
        _ => {
            let columns = || best.columns().chain(rivals.iter().flat_map(|rival| rival.columns()));
            Err(Problem::ambiguous(
                format!("More than one column could be the amount: {}.", profiles.list(columns())),
                format!(
                    "Pass the one in {}, such as mapping {{\"amount\": {}}}, or money_out and money_in.",
                    table.context.currency,
                    profiles.list(columns().take(1))
                ),
            ))
        }
    }
}

fn values(table: &Table, amounts: Amounts) -> Vec<Decimal> {
    let money = Money { amounts, signs: Signs::AsWritten, fee: None, balance: None };
    table
        .sample()
        .iter()
        .map(|row| money.amount(*row).ok().flatten().map_or(Decimal::ZERO, |(amount, _)| amount))
        .collect()
}

fn named_balance(table: &Table, amounts: Amounts) -> Option<usize> {
    let is_running = |column: &usize| {
        let profile = &table.profiles.columns[*column];
        // One figure on every row is the balance on the day of the download.
        let is_repeated = profile.filled > 1
            && profile.filled == table.profiles.rows.len()
            && profile.distinct.as_ref().is_some_and(|values| values.len() == 1);
        profile.filled > 0 && !is_repeated && !amounts.has(*column)
    };
    table
        .with_role(Role::Balance)
        .into_iter()
        .chain(table.remembered.balance.flatten())
        .find(is_running)
}

/// Positive and far larger, beside amounts of which some are negative.
fn looks_like_balance(figures: &[Decimal], amounts: &[Decimal]) -> bool {
    let size = |values: &[Decimal]| values.iter().map(Decimal::abs).sum::<Decimal>();
    figures.iter().all(Decimal::is_sign_positive)
        && amounts.iter().any(Decimal::is_sign_negative)
        && size(figures) > size(amounts) * Decimal::from(3)
}
