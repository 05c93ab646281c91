//! `net_worth`.

use std::collections::BTreeMap;

use balance_core::{Amount, Currency, CurrencyCode, Date, Interval, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::balances::Balances;
use super::valuation::ShownPrice;
use super::{Gaps, Valuation};
use crate::attention::{OpenWork, unbooked};
use crate::ledger::{AccountType, Book};
use crate::tool::Read;

/// With a full history, this many of each keep an answer within 40 KB.
const MOST_LISTED: usize = 40;

/// Net worth: all assets less all debts at a day's prices, by account and currency, without
/// unvested shares. With `from`, also its history, and how much of the change was saving and how
/// much the market. For a formal statement use balance_sheet.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NetWorth {
    /// Default today.
    #[serde(alias = "to")]
    as_of: Option<Date>,
    /// Default: the book's.
    currency: Option<CurrencyCode>,
    /// Start of the history.
    from: Option<Date>,
    /// Step of the history. Default month.
    by: Option<Interval>,
}

#[derive(Serialize)]
pub struct Report {
    as_of: Date,
    currency: Currency,
    net_worth: Amount,
    assets: Amount,
    liabilities: Amount,
    /// The largest first. A last row without a name sums those that are not listed.
    accounts: Vec<Row>,
    currencies: Vec<Row>,
    prices: Vec<ShownPrice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
    history: Vec<Point>,
    #[serde(flatten)]
    gaps: Gaps,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_included: Vec<OpenWork>,
}

/// A debt is negative.
#[derive(Serialize)]
struct Row {
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<CurrencyCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    amount: Option<Amount>,
    /// `None` without a price.
    value: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    others: Option<usize>,
}

#[derive(Serialize)]
struct Point {
    date: Date,
    net_worth: Amount,
    assets: Amount,
    liabilities: Amount,
    saving: Amount,
    market: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    brought_in: Option<Amount>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    incomplete: bool,
}

#[derive(Serialize)]
struct Change {
    from: Date,
    /// At the end of the day before.
    net_worth_before: Amount,
    total: Amount,
    /// Income less expenses.
    saving: Amount,
    market: Amount,
    /// Opening balances and other equity.
    brought_in: Amount,
}

/// What is owned and owed at the end of a day.
#[derive(Clone)]
struct Worth {
    assets: Amount,
    liabilities: Amount,
    complete: bool,
}

impl Worth {
    fn net(&self) -> Amount {
        self.assets - self.liabilities
    }
}

impl Read for NetWorth {
    const NAME: &str = "net_worth";
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let as_of = self.as_of.unwrap_or(book.today);
        let currency = book.currency_named(self.currency.unwrap_or(book.currency.code))?;
        let valuation = Valuation::in_currency(book, currency);
        let a_year_ago = || as_of.first_of_month().plus_months(-11);
        let from = self.from.or(self.by.map(|_| a_year_ago()));
        let by = self.by.unwrap_or(Interval::Month);
        let mut parts = vec![Period::through(from.map_or(as_of, |from| from.plus_days(-1)))];
        if let Some(from) = from {
            parts.extend(Period::new(from, as_of)?.split(by, book.fiscal_year_start)?);
        }

        let (balances, worths) = worth_after_each(&valuation, &parts);
        let history = history(&valuation, &parts[1..], &worths)?;
        let (before, now) = (&worths[0], &worths[worths.len() - 1]);
        let sum = |part: fn(&Point) -> Amount| currency.zero() + history.iter().map(part).sum();
        let change = from.map(|from| Change {
            from,
            net_worth_before: before.net(),
            total: now.net() - before.net(),
            saving: sum(|point| point.saving),
            market: sum(|point| point.market),
            brought_in: sum(|point| point.brought_in.unwrap_or_default()),
        });

        let (accounts, currencies) = rows(&valuation, balances, as_of)?;
        let foreign = currencies.iter().filter_map(|row| row.currency);
        let prices = foreign
            .filter(|unit| *unit != currency.code)
            .filter_map(|unit| valuation.price(unit, currency.code, as_of).transpose());
        Ok(Report {
            as_of,
            currency,
            net_worth: now.net(),
            assets: now.assets,
            liabilities: now.liabilities,
            accounts,
            prices: prices.collect::<Result<_>>()?,
            currencies,
            change,
            history,
            gaps: valuation.gaps(),
            not_included: unbooked(book, Period::through(as_of))?,
        })
    }
}

/// The last balances, and the worth at the end of each part.
fn worth_after_each(valuation: &Valuation, parts: &[Period]) -> (Balances, Vec<Worth>) {
    let (book, zero) = (valuation.book, valuation.currency.zero());
    let mut assets = book.accounts_of(&[AccountType::Asset]);
    assets.sort_unstable();
    let accounts = [&assets[..], &book.accounts_of(&[AccountType::Liability])].concat();
    let mut worths = vec![Worth { assets: zero, liabilities: zero, complete: true }; parts.len()];
    let balances = valuation.each_value(&accounts, parts, |part, account, value| match value {
        Some(value) if assets.binary_search(&account).is_ok() => worths[part].assets += value,
        Some(value) => worths[part].liabilities -= value,
        None => worths[part].complete = false,
    });
    (balances, worths)
}

/// `worths` starts with the day before the first part.
fn history(valuation: &Valuation, parts: &[Period], worths: &[Worth]) -> Result<Vec<Point>> {
    let (Some(first), Some(last)) = (parts.first(), parts.last()) else { return Ok(Vec::new()) };
    let (book, currency) = (valuation.book, valuation.currency);
    let mut saved = vec![currency.zero(); parts.len()];
    let mut complete = vec![true; parts.len()];
    let categories = book.accounts_of(&[AccountType::Income, AccountType::Expense]);
    for flow in valuation.flows(&categories, parts)? {
        match flow.currency == currency {
            true => saved[flow.part] -= flow.amount,
            false => complete[flow.part] = false,
        }
    }

    // An opening balance from before any price enters net worth on the day of the first one.
    let mut brought = vec![rust_decimal::Decimal::ZERO; parts.len()];
    let (_, equity) = book.equity_accounts();
    book.each_sum_by_part(&equity, parts, |_, unit, part, amount| {
        if unit == currency.code {
            brought[part] -= amount.decimal();
        }
    });
    for change in book.changes_except_in(currency.code, Some(&equity), Period::through(last.to)) {
        let priced =
            valuation.flow_once_priced(change.amount, change.currency, change.date, last.to);
        if let Some((day, value)) = priced.filter(|(day, _)| *day >= first.from) {
            brought[parts.partition_point(|part| part.to < day)] -= value;
        }
    }

    let point = |(index, [before, after]): (usize, &[Worth; 2])| {
        let (saving, brought_in) = (saved[index], currency.round(brought[index]));
        Point {
            date: parts[index].to,
            net_worth: after.net(),
            assets: after.assets,
            liabilities: after.liabilities,
            saving,
            market: after.net() - before.net() - saving - brought_in,
            brought_in: Some(brought_in).filter(|amount| !amount.is_zero()),
            incomplete: !(after.complete && complete[index]),
        }
    };
    Ok(worths.array_windows().enumerate().map(point).collect())
}

/// By account and by currency. Both sum to the net worth.
fn rows(valuation: &Valuation, balances: Balances, date: Date) -> Result<(Vec<Row>, Vec<Row>)> {
    let book = valuation.book;
    let row = |account, currency: CurrencyCode, amount: Amount, value| {
        let amount = if currency.is_money() { amount } else { amount.trimmed() };
        Row { account, currency: Some(currency), amount: Some(amount), value, others: None }
    };
    book.load_accounts(balances.keys().map(|(account, _)| *account));
    let mut accounts = Vec::new();
    let mut currencies: BTreeMap<_, (Amount, Option<Amount>)> = BTreeMap::new();
    for ((account, currency), amount) in balances {
        let value = valuation.value(amount, currency, date);
        let (held, worth) = currencies.entry(currency).or_default();
        (*held, *worth) = (*held + amount, value.map(|value| value + worth.unwrap_or_default()));
        accounts.push(row(
            Some(book.account_with_id(account)?.name.clone()),
            currency,
            amount,
            value,
        ));
    }
    let currencies =
        currencies.into_iter().map(|(unit, (held, worth))| row(None, unit, held, worth));
    Ok((largest(accounts), largest(currencies.collect())))
}

fn largest(mut rows: Vec<Row>) -> Vec<Row> {
    let size = |row: &Row| row.value.map(|value| -value.abs());
    rows.sort_unstable_by(|one, other| {
        (size(one), &one.account, one.currency).cmp(&(size(other), &other.account, other.currency))
    });
    if rows.len() > MOST_LISTED {
        let rest = rows.split_off(MOST_LISTED - 1);
        let value = Some(rest.iter().filter_map(|row| row.value).sum());
        rows.push(Row {
            account: None,
            currency: None,
            amount: None,
            value,
            others: Some(rest.len()),
        });
    }
    rows
}
