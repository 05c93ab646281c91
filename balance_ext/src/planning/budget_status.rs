//! `budget_status`. Carries are worked out afresh each time, so a late entry corrects them.

use balance_core::rollover::{BudgetMonth, carried_into_last};
use balance_core::{Amount, Currency, Month, Period, Result, account_name};
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actuals::{Figures, Notes, Share, percent, shares};
use super::budget::{Budget, Rollover};
use crate::ledger::{AccountId, AccountType, Book};
use crate::page::{Limit, read_cursor};
use crate::pg::check_for_cancel;
use crate::prices::Valuation;
use crate::tool::Read;

const USUAL_ROWS: u32 = 100;
const UNBUDGETED_ROWS: usize = 20;

/// A month's budgets: spent, remaining (negative if overspent) and pace, and the spending that no
/// budget covers. A budget `within` another is part of that one, and not counted again in the
/// totals.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetStatus {
    /// YYYY-MM. Default: this month.
    month: Option<Month>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Status {
    month: Month,
    currency: Currency,
    percent_of_month_passed: Option<Amount>,
    total_budgeted: Amount,
    total_carried: Amount,
    total_spent: Amount,
    total_remaining: Amount,
    rows: Vec<Row>,
    next_cursor: Option<String>,
    total_unbudgeted: Amount,
    unbudgeted: Vec<Share>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Row {
    category: String,
    budgeted: Amount,
    carried: Amount,
    spent: Amount,
    remaining: Amount,
    /// Of what was budgeted and carried.
    percent_used: Option<Amount>,
    pace: Pace,
    rollover: Rollover,
    #[serde(skip_serializing_if = "Option::is_none")]
    within: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Pace {
    OnTrack,
    /// A larger part of the budget is used than of the month.
    Fast,
    Overspent,
}

impl Read for BudgetStatus {
    const NAME: &str = "budget_status";
    const PAGED: &[&str] = &["rows"];
    type Answer = Status;

    fn read(self, book: &Book) -> Result<Status> {
        let limit = Limit::with_default(self.limit, USUAL_ROWS)?;
        let month = self.month.unwrap_or(Month::of(book.today));
        let mut budgets = Budget::all(book);
        budgets.retain(|_, budget| budget.in_force(month).is_some());
        let first =
            budgets.values().map(|budget| budget.carrying_since(month)).min().unwrap_or(month);
        let valuation = Valuation::new(book);

        let days = i32::from(month.last_day().day());
        let passed = (book.today.days_since(month.first_day()) + 1).clamp(0, days);
        let [days, passed] = [days, passed].map(|days| Amount::from_units(days.into(), 0));
        let categories = book.accounts_of(&[AccountType::Expense]);
        let mut now = Figures::read(&valuation, &categories, &[month.days()])?.remove(0);
        let covered: HashMap<_, _> = (budgets.keys())
            .map(|&id| Ok((id, book.subtree(&*book.account_with_id(id)?))))
            .collect::<Result<_>>()?;
        let carrying = budgets.iter().filter(|(_, budget)| budget.carrying_since(month) < month);
        let carrying: HashSet<AccountId> =
            carrying.flat_map(|(id, _)| &covered[id]).copied().collect();
        let earlier: Vec<_> = first.through(month.plus(-1)).map(Month::days).collect();
        let earlier = Figures::read(&valuation, &Vec::from_iter(carrying), &earlier)?;

        let mut rows = Vec::new();
        for (id, budget) in &budgets {
            check_for_cancel();
            let (category, terms) = (book.account_with_id(*id)?, budget.in_force(month));
            let history = budget.carrying_since(month).through(month).filter_map(|month| {
                let (terms, figures) =
                    (budget.in_force(month)?, earlier.get(month.since(first) as usize));
                let spent = figures.unwrap_or(&now).sum_of(&covered[id]);
                Some(BudgetMonth {
                    budgeted: terms.amount,
                    spent,
                    carries: terms.rollover.carries(),
                })
            });
            let history: Vec<_> = history.collect();
            let (BudgetMonth { budgeted, spent, .. }, terms) =
                history.last().copied().zip(terms).expect("the budget is in force");
            let carried = book.currency.zero() + carried_into_last(&history);
            let available = budgeted + carried;
            let pace = if spent > available {
                Pace::Overspent
            } else if spent.decimal() * days.decimal() > available.decimal() * passed.decimal() {
                Pace::Fast
            } else {
                Pace::OnTrack
            };
            rows.push(Row {
                category: category.name.clone(),
                budgeted,
                carried,
                spent,
                remaining: available - spent,
                percent_used: percent(spent, available),
                pace,
                rollover: terms.rollover,
                within: None,
            });
        }
        nest(&mut rows);
        let total = |figure: fn(&Row) -> Amount| {
            book.currency.zero() + rows.iter().filter(|row| row.within.is_none()).map(figure).sum()
        };
        let (total_budgeted, total_carried) = (total(|row| row.budgeted), total(|row| row.carried));
        let (total_spent, total_remaining) = (total(|row| row.spent), total(|row| row.remaining));
        if let Some((_, after)) = read_cursor::<String, String>(self.cursor.as_deref())? {
            rows.retain(|row| row.category > after);
        }
        now.remove(covered.values().flatten());
        Ok(Status {
            month,
            currency: book.currency,
            percent_of_month_passed: percent(passed, days),
            total_budgeted,
            total_carried,
            total_spent,
            total_remaining,
            next_cursor: limit.cut(&mut rows).map(|last| format!("after/{}", last.category)),
            rows,
            total_unbudgeted: now.total(),
            unbudgeted: shares(book, &now, UNBUDGETED_ROWS)?,
            notes: Notes::new(
                &valuation,
                Period { from: first.first_day(), to: month.last_day() },
            )?,
        })
    }
}

/// Sorts the rows by name, and names for each the nearest budget above it.
fn nest(rows: &mut [Row]) {
    rows.sort_by(|first, second| first.category.cmp(&second.category));
    let budgeted: HashSet<_> = rows.iter().map(|row| row.category.clone()).collect();
    for row in rows {
        let parent = account_name::parent;
        let mut above = std::iter::successors(parent(&row.category), |name| parent(name));
        row.within = above.find(|name| budgeted.contains(*name)).map(str::to_owned);
    }
}
