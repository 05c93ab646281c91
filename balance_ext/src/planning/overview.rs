//! `monthly_overview`.

use balance_core::{Amount, Currency, Month, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actuals::{Figures, Notes, Rates, Share, percent, shares};
use super::due::{ShownDue, Totals};
use super::item::Item;
use super::matching::due_in;
use crate::ledger::{AccountType, Book};
use crate::prices::Valuation;
use crate::tool::Read;

const TOP_CATEGORIES: usize = 10;
const MOST_DUE_SHOWN: usize = 50;

/// How a month is going or went: income, expenses, what is left, top categories and the month
/// before; recurring items `still_due`; both together as `expected`; and the recurring plan
/// `smoothed` over a year. For other ranges use income_statement.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MonthlyOverview {
    /// YYYY-MM. Default: this month.
    month: Option<Month>,
}

#[derive(Serialize)]
pub struct Overview {
    month: Month,
    currency: Currency,
    #[serde(flatten)]
    actual: Outcome,
    percent_saved: Option<Amount>,
    previous_month: Outcome,
    still_due: StillDue,
    expected: Outcome,
    smoothed: Totals,
    top_categories: Vec<Share>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Outcome {
    income: Amount,
    expenses: Amount,
    net: Amount,
}

impl Outcome {
    fn new(income: Amount, expenses: Amount) -> Outcome {
        Outcome { income, expenses, net: income - expenses }
    }
}

#[derive(Serialize)]
struct StillDue {
    #[serde(flatten)]
    totals: Totals,
    items: Vec<ShownDue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items_not_shown: Option<usize>,
}

impl Read for MonthlyOverview {
    const NAME: &str = "monthly_overview";
    type Answer = Overview;

    fn read(self, book: &Book) -> Result<Overview> {
        let month = self.month.unwrap_or(Month::of(book.today));
        let months = [month.plus(-1).days(), month.days()];
        let valuation = Valuation::new(book);
        let read = |r#type| Figures::read(&valuation, &book.accounts_of(&[r#type]), &months);
        let (income, expenses) = (read(AccountType::Income)?, read(AccountType::Expense)?);
        let [previous_month, actual] =
            [0, 1].map(|place| Outcome::new(-income[place].total(), expenses[place].total()));

        let items = Item::all(book)?;
        let mut open = due_in(book, &items, month.days())?;
        open.retain(|due| due.entry.is_none());
        let rates = Rates::new(&valuation, month.last_day().min(book.today));
        let totals = Totals::of(&rates, open.iter().map(|due| (due.item, due.item.amount)));
        Ok(Overview {
            month,
            currency: book.currency,
            percent_saved: percent(actual.net, actual.income),
            expected: Outcome::new(
                actual.income + totals.income,
                actual.expenses + totals.expenses,
            ),
            actual,
            previous_month,
            still_due: StillDue {
                totals,
                items: open.iter().take(MOST_DUE_SHOWN).map(|due| due.show(book.today)).collect(),
                items_not_shown: open.len().checked_sub(MOST_DUE_SHOWN).filter(|more| *more > 0),
            },
            smoothed: Totals::smoothed(
                &rates,
                items.iter().filter(|item| item.runs_by(month)),
                month.first_day(),
            ),
            top_categories: shares(book, &expenses[1], TOP_CATEGORIES)?,
            notes: Notes::new(&valuation, month.days())?,
        })
    }
}
