//! `set_budget` and `budget_status`.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::Day;
use super::rates::Rates;
use super::spending::is_expense;
use super::values::*;

#[derive(Clone)]
pub struct Budget {
    amount: Decimal,
    rollover: String,
}

impl Budget {
    fn carries(&self, remainder: Decimal) -> bool {
        self.rollover == "both" || self.rollover == "surplus" && remainder > Decimal::ZERO
    }
}

impl Book {
    /// The category's budget in a month, and the month in which it was set.
    fn budget(&self, category: usize, month: Day) -> Option<(Day, &Budget)> {
        let ((_, from), budget) =
            self.budgets.range((category, Day::FIRST)..=(category, month)).next_back()?;
        (!budget.amount.is_zero() || budget.rollover != "none").then_some((*from, budget))
    }

    fn show_budget(&self, (from, budget): (Day, &Budget)) -> Value {
        json!({"from_month": from.month_name(), "amount": self.currency.show(budget.amount), "rollover": budget.rollover})
    }

    pub fn set_budget(&mut self, arguments: &Value) -> Outcome {
        let category = self.find_that(&arguments["category"], is_expense)?;
        let amount = self.currency.exact(arguments.amount("amount").unwrap())?;
        require(amount >= Decimal::ZERO, INVALID)?;
        let month = arguments.day("from_month").unwrap_or(self.today).first_of_month();
        let was = self.budget(category, month);
        let usual = was.filter(|_| !amount.is_zero()).map_or("none", |(_, was)| &was.rollover);
        let budget =
            Budget { amount, rollover: arguments.text("rollover").unwrap_or(usual).to_owned() };
        let then = self.budgets.range((category, month.plus(1))..=(category, Day::LAST)).next();
        let effect = json!({
            "category": self.accounts[category].name, "was": was.map(|was| self.show_budget(was)),
            "then": then.map(|((_, from), then)| self.show_budget((*from, then))),
        });
        let effect = with(effect, self.show_budget((month, &budget)));
        self.budgets.insert((category, month), budget);
        Ok(effect)
    }

    fn spent_in(&self, rates: &Rates, accounts: &[usize], month: Day) -> Decimal {
        self.spent(rates, accounts, month..=month.last_of_month()).values().sum()
    }

    /// A remainder passes on if the budgets of both months let it.
    fn carried_into(&self, rates: &Rates, category: usize, month: Day) -> Decimal {
        let before = month.plus_months(-1);
        let both = self.budget(category, before).zip(self.budget(category, month));
        let Some(((_, earlier), (_, later))) =
            both.filter(|(_, (_, later))| later.rollover != "none")
        else {
            return Decimal::ZERO;
        };
        let available = earlier.amount + self.carried_into(rates, category, before);
        let left = available - self.spent_in(rates, &self.tree(category), before);
        if earlier.carries(left) && later.carries(left) { left } else { Decimal::ZERO }
    }

    pub fn budget_status(&self, arguments: &Value) -> Outcome {
        let month = arguments.day("month").unwrap_or(self.today).first_of_month();
        let (rates, show) = (Rates::of(self), |amount| self.currency.show(amount));
        let mut unbudgeted = self.accounts_where(is_expense);
        let mut budgeted = unbudgeted.clone();
        budgeted.retain(|category| self.budget(*category, month).is_some());
        budgeted.sort_by_key(|category| &self.accounts[*category].name);
        let (mut rows, mut total_remaining) = (Vec::new(), Decimal::ZERO);
        for &category in &budgeted {
            let (account, tree) = (&self.accounts[category], self.tree(category));
            let amount = self.budget(category, month).unwrap().1.amount;
            let (carried, spent) =
                (self.carried_into(&rates, category, month), self.spent_in(&rates, &tree, month));
            let within = budgeted
                .iter()
                .map(|other| &self.accounts[*other])
                .rfind(|other| account.is_below(other));
            if within.is_none() {
                total_remaining += amount + carried - spent;
            }
            unbudgeted.retain(|other| !tree.contains(other));
            rows.push(json!({
                "category": account.name, "budgeted": show(amount), "carried": show(carried), "spent": show(spent),
                "remaining": show(amount + carried - spent), "within": within.map(|within| &within.name),
            }));
        }
        let unbudgeted = self.spent_in(&rates, &unbudgeted, month);
        Ok(
            json!({"rows": rows, "total_remaining": show(total_remaining), "total_unbudgeted": show(unbudgeted)}),
        )
    }
}
