//! Budgets as they are kept, and `set_budget`.

use std::collections::BTreeMap;

use balance_core::rollover::Carries;
use balance_core::{Amount, Code, Currency, Month, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ledger::{AccountId, AccountType, Book};
use crate::pg::{sql, text_enum};
use crate::tool::{Effect, Write};

const MOST_BUDGETS: usize = 1_000;

text_enum!(Rollover { None = "none", Surplus = "surplus", Both = "both" });

impl Rollover {
    pub fn carries(self) -> Carries {
        Carries { surplus: self != Rollover::None, overspend: self == Rollover::Both }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Terms {
    pub from_month: Month,
    pub amount: Amount,
    pub rollover: Rollover,
}

impl Terms {
    fn ends_budget(self) -> bool {
        self.amount.is_zero() && self.rollover == Rollover::None
    }
}

/// One category's terms, in order of their months.
#[derive(Default)]
pub struct Budget(Vec<Terms>);

impl Budget {
    pub fn all(book: &Book) -> BTreeMap<AccountId, Budget> {
        let rows = sql(
            "SELECT account_id, from_month, amount, rollover FROM balance.budget WHERE book_id = $1 ORDER BY 1, 2",
            &[&book.id],
        ).all();
        let mut budgets = BTreeMap::<AccountId, Budget>::new();
        for (account, first_day, amount, rollover) in rows {
            let terms = Terms { from_month: Month::of(first_day), amount, rollover };
            budgets.entry(account).or_default().0.push(terms);
        }
        budgets
    }

    pub fn in_force(&self, month: Month) -> Option<Terms> {
        let latest = self.0.iter().rfind(|terms| terms.from_month <= month);
        latest.copied().filter(|terms| !terms.ends_budget())
    }

    /// The first of the months whose spending bears on this one's remainder.
    pub fn carrying_since(&self, month: Month) -> Month {
        let earlier = self.0.iter().rev().filter(|terms| terms.from_month <= month);
        let carrying = earlier.take_while(|terms| terms.rollover != Rollover::None);
        carrying.last().map_or(month, |terms| terms.from_month)
    }
}

/// Sets, changes or ends an expense category's monthly budget, subcategories included, from a month
/// on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetBudget {
    category: String,
    /// In the book's currency. 0 without `rollover` ends it.
    amount: Amount,
    /// YYYY-MM. Default: this month.
    from_month: Option<Month>,
    /// What carries on: nothing, a surplus, or overspending too. Default: as before, or none.
    rollover: Option<Rollover>,
}

#[derive(Serialize)]
pub struct Budgeted {
    category: String,
    #[serde(flatten)]
    terms: Terms,
    currency: Currency,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<Terms>,
    /// A later change that stays in place.
    #[serde(skip_serializing_if = "Option::is_none")]
    then: Option<Terms>,
}

impl Effect for Budgeted {
    fn summary(&self) -> String {
        let Budgeted { category, currency, terms, .. } = self;
        let Terms { from_month, amount, rollover } = terms;
        let what = match terms.ends_budget() {
            true => format!("End the budget for {category} from {from_month}"),
            false => format!(
                "Budget {amount} {currency} a month for {category} from {from_month}, with rollover {rollover}"
            ),
        };
        match self.then {
            Some(then) => format!("{what}; from {} it stays {}.", then.from_month, then.amount),
            None => format!("{what}."),
        }
    }
}

impl Write for SetBudget {
    const NAME: &str = "set_budget";
    const UNDO: &str = "It posts nothing, and set_budget changes it again.";
    type Effect = Budgeted;

    fn apply(self, book: &Book) -> Result<Budgeted> {
        let category = book.category_of(AccountType::Expense, &self.category)?;
        let amount = book.currency.exact(self.amount)?;
        let from_month = self.from_month.unwrap_or(Month::of(book.today));
        let mut budgets = Budget::all(book);
        let budget = budgets.remove(&category.id).unwrap_or_default();
        if budgets.len() >= MOST_BUDGETS {
            let message = format!("A book has budgets for at most {MOST_BUDGETS} categories.");
            return Err(Code::TooLarge.error(message, "Budget their parents instead."));
        }
        let was = budget.in_force(from_month);
        let mut usual = Rollover::None;
        if !amount.is_zero() {
            amount.positive("amount")?;
            usual = was.map_or(usual, |was| was.rollover);
        }
        let rollover = self.rollover.unwrap_or(usual);
        sql(
            "INSERT INTO balance.budget VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (book_id, account_id, from_month) DO UPDATE SET amount = $4, rollover = $5",
            &[&book.id, &category.id, &from_month.first_day(), &amount, &rollover],
        )
        .run();
        book.touch("budgets", category.id);
        Ok(Budgeted {
            category: category.name.clone(),
            terms: Terms { from_month, amount, rollover },
            currency: book.currency,
            was,
            then: budget.0.into_iter().find(|terms| terms.from_month > from_month),
        })
    }
}
