//! `income_statement`.

use balance_core::{Amount, Currency, Date, Interval, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gains::{self, gains};
use super::rows::{Notes, Rows, ShownRow};
use crate::ledger::{AccountType, Book};
use crate::prices::Valuation;
use crate::tool::Read;

/// Profit and loss: income (revenue), expenses and net income for a range of days, by category,
/// with realised gains on currencies and securities. Income and expenses are both positive.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IncomeStatement {
    from: Date,
    to: Date,
    /// Adds a column for each. Quarters and years are fiscal.
    by: Option<Interval>,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    whole: Totals,
    currency: Currency,
    income: Vec<ShownRow>,
    expenses: Vec<ShownRow>,
    /// A loss is negative.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gains: Vec<ShownRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    periods: Option<Vec<Totals>>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Totals {
    #[serde(flatten)]
    period: Period,
    total_income: Amount,
    total_expenses: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_gains: Option<Amount>,
    net_income: Amount,
}

impl Totals {
    fn new(
        period: Period,
        [total_income, total_expenses, gains]: [Amount; 3],
        has_gains: bool,
    ) -> Totals {
        let total_gains = has_gains.then_some(gains);
        let net_income = total_income - total_expenses + gains;
        Totals { period, total_income, total_expenses, total_gains, net_income }
    }
}

impl Read for IncomeStatement {
    const NAME: &str = "income_statement";
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let period = Period::new(self.from, self.to)?;
        let parts =
            self.by.map_or(Ok(vec![period]), |by| period.split(by, book.fiscal_year_start))?;
        let categories = book.accounts_of(&[AccountType::Income, AccountType::Expense]);
        let [mut income, mut expenses] = [parts.len(); 2].map(Rows::new);
        let valuation = Valuation::new(book);
        let flows = valuation.flows(&categories, &parts)?;
        book.load_accounts(flows.iter().map(|flow| flow.account));
        for flow in flows {
            let account = book.account_with_id(flow.account)?;
            let rows =
                if account.r#type == AccountType::Income { &mut income } else { &mut expenses };
            rows.add(&account.name, flow.currency, flow.part, account.r#type.natural(flow.amount));
        }
        let (currency, gains) = (book.currency, realised(&valuation, period, &parts)?);
        let has_gains = !gains.currencies().is_empty();
        let sections = [&income, &expenses, &gains];
        let totals = |(column, part): (usize, &Period)| {
            Totals::new(*part, sections.map(|rows| rows.column_total(currency, column)), has_gains)
        };
        let mut notes = Notes::new(book, period)?;
        Ok(Report {
            whole: Totals::new(period, sections.map(|rows| rows.total(currency)), has_gains),
            periods: self.by.map(|_| parts.iter().enumerate().map(totals).collect()),
            currency,
            income: income.section(currency, self.limit, 2, &mut notes)?,
            expenses: expenses.section(currency, self.limit, 2, &mut notes)?,
            gains: gains.section(currency, Some(2), 1, &mut notes)?,
            notes: notes.valued(&valuation),
        })
    }
}

fn realised(valuation: &Valuation, period: Period, parts: &[Period]) -> Result<Rows> {
    let (book, mut rows) = (valuation.book, Rows::new(parts.len()));
    if !book.has_other_currencies() && book.equity_accounts().0.is_empty() {
        return Ok(rows);
    }
    let changes = book.changes_except_in(book.currency.code, None, Period::through(period.to));
    let parts = [&[Period::through(period.from.plus_days(-1))], parts].concat();
    for (column, amounts) in gains(valuation, &changes, &parts)?.realised[1..].iter().enumerate() {
        for (name, amount) in gains::names(book).into_iter().zip(amounts) {
            rows.add(name, book.currency, column, *amount);
        }
    }
    Ok(rows)
}
