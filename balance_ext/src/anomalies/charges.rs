//! Observations about payees and categories.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use balance_core::anomalies::{self, Charge, Outlier};
use balance_core::text::quoted;
use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use foldhash::HashMap;

use super::accounts::Statements;
use super::observation::{Kind, Observation};
use super::spending::{Expense, Payment, Spending};
use crate::ledger::Book;
use crate::pg::check_for_cancel;

/// A charge that was paid back within this many days needs no one's attention.
const REFUND_DAYS: i32 = 45;

pub fn by_payee(
    book: &Book,
    spending: &Spending,
    period: Period,
    statements: &Statements,
    known_through: Date,
) -> Result<Vec<Observation>> {
    let mut payees = HashMap::<_, Vec<&Payment>>::default();
    for payment in spending.payments().filter(|payment| !payment.text.is_empty()) {
        payees
            .entry((anomalies::payee_key(&payment.text), payment.currency))
            .or_default()
            .push(payment);
    }
    let mut found = Vec::new();
    for mut payments in BTreeMap::from_iter(payees).into_values() {
        check_for_cancel();
        payments.sort_unstable_by_key(|payment| (payment.date, payment.source));
        let paid = unrefunded(&payments);
        let Some(last) = paid.last() else { continue };
        // An account's charges are known only as far as its statements go.
        let imported = statements.get(&last.account).into_iter().flatten();
        let imported = imported.map(|(_, covered)| covered.period.to).max();
        let known_through = imported.map_or(known_through, |day| day.min(period.to));
        of_one_payee(book, &paid, period, known_through, &mut found)?;
    }
    Ok(found)
}

fn unrefunded<'a>(payments: &[&'a Payment]) -> Vec<&'a Payment> {
    let mut refunds = HashMap::<Amount, Vec<Date>>::default();
    let mut paid = Vec::new();
    for payment in payments.iter().rev() {
        if payment.amount.is_positive() {
            refunds.entry(payment.amount).or_default().push(payment.date);
            continue;
        }
        let is_near = |date: &mut Date| date.days_since(payment.date) <= REFUND_DAYS;
        let refund = refunds.get_mut(&-payment.amount).and_then(|dates| dates.pop_if(is_near));
        paid.extend((refund.is_none() && !payment.amount.is_zero()).then_some(*payment));
    }
    paid.reverse();
    paid
}

fn of_one_payee(
    book: &Book,
    paid: &[&Payment],
    period: Period,
    known_through: Date,
    found: &mut Vec<Observation>,
) -> Result<()> {
    let charges: Vec<_> =
        paid.iter().map(|payment| Charge { date: payment.date, amount: -payment.amount }).collect();
    let currency = paid[0].currency;
    // Each is about its last row, which comes first.
    let mut observe = |kind, date, rows: &[usize], usual, what: String| -> Result<()> {
        let last = rows[rows.len() - 1];
        if period.contains(date) {
            let message = format!("{} {what}.", quoted(&paid[last].text));
            let mut observation =
                Observation::new(kind, date, message).of(charges[last].amount, currency);
            observation.usual = usual;
            found.push(observation.showing(book, rows.iter().rev().map(|index| paid[*index]))?);
        }
        Ok(())
    };
    for run in anomalies::repeated_charges(&charges) {
        let (first, last) = (charges[run[0]], charges[run[run.len() - 1]]);
        let days = match first.date == last.date {
            true => format!("on {}", last.date),
            false => format!("from {} to {}", first.date, last.date),
        };
        let what = format!("charged {} {currency} {} times {days}", last.amount, run.len());
        observe(Kind::RepeatedCharge, last.date, &run, None, what)?;
    }
    let changed = anomalies::changed_charges(&charges);
    let mut unusual = anomalies::unusual_amounts(&charges);
    unusual.retain(|one| changed.binary_search_by_key(&one.index, |other| other.index).is_err());
    for (kind, outliers) in
        [(Kind::ChangedRecurringCharge, changed), (Kind::UnusualAmount, unusual)]
    {
        for Outlier { index, usual, compared } in outliers {
            let Charge { date, amount } = charges[index];
            let what = format!(
                "charged {amount} {currency} on {date}; the usual of the {compared} charges before it is {usual}"
            );
            observe(kind, date, &Vec::from_iter(index - 3..=index), Some(usual), what)?;
        }
    }
    for (last, due) in anomalies::missing_charges(&charges, known_through) {
        let what = format!("charged regularly until {}, and not around {due}", charges[last].date);
        observe(Kind::MissingRecurringCharge, due, &Vec::from_iter(last - 2..=last), None, what)?;
    }
    Ok(())
}

pub fn by_category(book: &Book, spending: &Spending, period: Period) -> Result<Vec<Observation>> {
    let dates = spending.posted.iter().map(|payment| payment.date);
    let Some((first, last)) = dates.clone().min().zip(dates.max()) else { return Ok(Vec::new()) };
    let starts = (0..).map(|months| first.first_of_month().plus_months(months));
    let months: Vec<Date> = starts.take_while(|start| *start <= last).collect();
    let month_of = |expense: &Expense| {
        months.partition_point(|start| *start <= spending.posted[expense.payment].date) - 1
    };
    let by_month = |expenses: &[&Expense]| {
        let mut sums = vec![Amount::ZERO; months.len()];
        expenses.iter().for_each(|expense| sums[month_of(expense)] += expense.amount);
        sums
    };
    let mut expenses = Vec::from_iter(&spending.expenses);
    expenses.sort_by_key(|expense| (expense.currency, expense.category));

    let mut found = Vec::new();
    for in_currency in expenses.chunk_by(|one, other| one.currency == other.currency) {
        let (currency, all): (CurrencyCode, _) = (in_currency[0].currency, by_month(in_currency));
        for own in in_currency.chunk_by(|one, other| one.category == other.category) {
            let sums = by_month(own);
            for Outlier { index, usual, compared } in anomalies::category_spikes(&sums, &all) {
                let date = months[index].last_of_month().min(period.to);
                if !period.contains(date) {
                    continue;
                }
                let mut largest = Vec::from_iter(own.iter().filter(|line| month_of(line) == index));
                largest.sort_by_key(|line| {
                    (Reverse(line.amount), spending.posted[line.payment].source)
                });
                let message = format!(
                    "{} is {} {currency} in {}; the usual of the {compared} months before is {usual}.",
                    book.account_with_id(own[0].category)?.name,
                    sums[index],
                    date.month_name(),
                );
                let spike = Observation::new(Kind::CategorySpike, date, message);
                let spike =
                    spike.of(sums[index], currency).against(usual).on(book, own[0].category)?;
                found.push(
                    spike
                        .showing(book, largest.iter().map(|line| &spending.posted[line.payment]))?,
                );
            }
        }
    }
    Ok(found)
}
