//! A month at a glance, with the year that leads up to it.

use askama::Template;
use axum::extract::Query;
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::json;

use super::chart::Timeline;
use super::desk::Desk;
use super::money::Money;
use super::notes::Notes;
use super::panels::{Budgets, NetWorth, Spending};
use super::respond::{Page, render};
use super::sheets::{ByPeriod, Flow};
use crate::failure::Failure;

const CATEGORIES_SHOWN: u32 = 10;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    desk: Desk,
    first_day: Date,
    month: Month,
    net_worth: NetWorth,
    cash: ByPeriod<Flow>,
    spending: Spending,
    budgets: Budgets,
}

#[derive(Deserialize)]
struct Month {
    income: Money,
    expenses: Money,
    net: Money,
    #[serde(flatten)]
    notes: Notes,
}

impl Month {
    fn figures(&self) -> [(&'static str, Money); 3] {
        [("Income", self.income), ("Expenses", self.expenses), ("Net", self.net)]
    }
}

#[derive(Deserialize)]
pub struct Choice {
    month: Option<String>,
}

impl Overview {
    fn cash_timeline(&self) -> Timeline {
        let months = self.cash.periods.iter();
        let months =
            months.map(|month| (month.to, vec![month.figures.inflow, month.figures.outflow]));
        Timeline::new("Cash flow by month", &["In", "Out"], &months.collect::<Vec<_>>())
    }

    fn link_to_month(&self, later_by: i32) -> String {
        let month = name_of(self.first_day.saturating_add(later_by.months()));
        self.desk.link_with("/", &[("month", &month)])
    }
}

fn name_of(month: Date) -> String {
    month.strftime("%Y-%m").to_string()
}

pub async fn show(desk: Desk, Query(choice): Query<Choice>) -> Page {
    let today = desk.book.today;
    let first_day = match choice.month {
        Some(month) => format!("{month}-01").parse().map_err(|_| {
            Failure::invalid("The address names no month.", "Write one as 2026-03.")
        })?,
        None => today.first_of_month(),
    };
    let (month, last_day) = (name_of(first_day), first_day.last_of_month());
    let (from, to) = (first_day.saturating_sub(11.months()), last_day.min(today).max(first_day));
    let spent = json!({"from": first_day, "to": last_day, "limit": CATEGORIES_SHOWN});
    let mut page = Overview {
        month: desk.call("monthly_overview", json!({"month": month})).await?,
        net_worth: desk
            .call(NetWorth::TOOL, json!({"from": from, "as_of": to, "by": "month"}))
            .await?,
        cash: desk.call("cash_flow", json!({"from": from, "to": to, "by": "month"})).await?,
        spending: desk.call(Spending::TOOL, spent).await?,
        budgets: desk.call("budget_status", json!({"month": month})).await?,
        first_day,
        desk,
    };
    // Open work is said once, at the top. A missing price stays with the figure that lacks it.
    let Overview { month, net_worth, cash, spending, budgets, .. } = &mut page;
    for notes in [
        &mut month.notes,
        &mut net_worth.notes,
        &mut cash.notes,
        &mut spending.notes,
        &mut budgets.notes,
    ] {
        notes.keep_only_missing_prices();
    }
    Ok(render(&page))
}
