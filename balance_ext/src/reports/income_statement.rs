//! `income_statement`.

use balance_core::{Amount, Currency, Date, Interval, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Notes, Rows, ShownRow};
use crate::ledger::{AccountType, Book};
use crate::prices::Valuation;
use crate::tool::Read;

/// Income, expenses and their difference (profit and loss) for a range of days, by category.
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
    net_income: Amount,
}

impl Totals {
    fn new(period: Period, total_income: Amount, total_expenses: Amount) -> Totals {
        Totals { period, total_income, total_expenses, net_income: total_income - total_expenses }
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
        let currency = book.currency;
        let totals = |(column, part): (usize, &Period)| {
            Totals::new(
                *part,
                income.column_total(currency, column),
                expenses.column_total(currency, column),
            )
        };
        let mut notes = Notes::new(book, period)?;
        Ok(Report {
            whole: Totals::new(period, income.total(currency), expenses.total(currency)),
            periods: self.by.map(|_| parts.iter().enumerate().map(totals).collect()),
            currency,
            income: income.section(book.currency, self.limit, 2, &mut notes)?,
            expenses: expenses.section(book.currency, self.limit, 2, &mut notes)?,
            notes,
        })
    }
}
