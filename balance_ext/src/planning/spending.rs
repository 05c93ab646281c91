//! `spending_by_category`.

use balance_core::{Amount, Code, Currency, Date, Interval, Month, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actuals::{Figures, Notes, Share, percent, shares};
use crate::ledger::{AccountType, Book};
use crate::prices::Valuation;
use crate::tool::Read;

const USUAL_BYTES: usize = 20_000;
const MOST_ROWS: u32 = 1_000;

/// Where the money went: spending less refunds in a range of days by category, largest first,
/// beside the period before, so one call compares a month with the last. For a payee use
/// search_entries; for income too, income_statement.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpendingByCategory {
    from: Date,
    to: Date,
    /// Only this one and those below it.
    category: Option<String>,
    /// Adds a column for each.
    by: Option<Interval>,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct Spending {
    #[serde(flatten)]
    whole: Spent,
    currency: Currency,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<String>,
    previous: Spent,
    change: Amount,
    change_percent: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    periods: Option<Vec<Spent>>,
    rows: Vec<Row>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Spent {
    #[serde(flatten)]
    period: Period,
    total: Amount,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    share: Share,
    previous: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    by_period: Option<Vec<Amount>>,
}

/// From the first of a month, the same days of as many months before; otherwise as many days.
fn period_before(Period { from, to }: Period) -> Period {
    let (from, to) = if from.day() == 1 {
        let months = Month::of(to).since(Month::of(from)) + 1;
        let end = to.plus_months(-months);
        (
            from.plus_months(-months),
            if to == to.last_of_month() { end.last_of_month() } else { end },
        )
    } else {
        (from.plus_days(-1 - to.days_since(from)), from.plus_days(-1))
    };
    Period { from, to }
}

impl Read for SpendingByCategory {
    const NAME: &str = "spending_by_category";
    type Answer = Spending;

    fn read(self, book: &Book) -> Result<Spending> {
        let period = Period::new(self.from, self.to)?;
        let parts =
            self.by.map_or(Ok(vec![period]), |by| period.split(by, book.fiscal_year_start))?;
        let most = match self.limit {
            None => USUAL_BYTES / (130 + 11 * parts.len()),
            Some(limit @ 1..=MOST_ROWS) => limit as usize,
            Some(_) => {
                let message = format!("The answer has 1 to {MOST_ROWS} rows.");
                return Err(Code::TooLarge.error(message, "Change `limit`."));
            }
        };
        let category =
            self.category.map(|name| book.category_of(AccountType::Expense, &name)).transpose()?;
        let categories = match &category {
            Some(category) => book.subtree(category),
            None => book.accounts_of(&[AccountType::Expense]),
        };
        let before = period_before(period);
        let valuation = Valuation::new(book);
        let previous = Figures::read(&valuation, &categories, &[before])?.remove(0);
        let columns = Figures::read(&valuation, &categories, &parts)?;
        let whole = Figures::sum(book, &columns, &previous);

        let row = |share: Share| Row {
            previous: previous.sum_of(&share.accounts),
            by_period: self
                .by
                .map(|_| columns.iter().map(|column| column.sum_of(&share.accounts)).collect()),
            share,
        };
        let spent = |(period, figures): (&Period, &Figures)| Spent {
            period: *period,
            total: figures.total(),
        };
        let change = whole.total() - previous.total();
        Ok(Spending {
            whole: spent((&period, &whole)),
            currency: book.currency,
            category: category.map(|category| category.name.clone()),
            previous: spent((&before, &previous)),
            change,
            change_percent: percent(change, previous.total()),
            periods: self.by.map(|_| parts.iter().zip(&columns).map(spent).collect()),
            rows: shares(book, &whole, most)?.into_iter().map(row).collect(),
            notes: Notes::new(&valuation, Period { from: before.from, to: period.to })?,
        })
    }
}
