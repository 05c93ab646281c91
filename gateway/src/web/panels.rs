//! A tool's result as a card with a chart, for the overview and for chats.

use askama::Template;
use askama::filters::HtmlSafe;
use jiff::civil::Date;
use serde::Deserialize;

use super::chart::{Bar, Bars, Timeline};
use super::money::Money;
use super::notes::Notes;

#[derive(Deserialize, Template)]
#[template(path = "parts/net_worth.html")]
pub struct NetWorth {
    pub net_worth: Money,
    as_of: Date,
    currency: String,
    assets: Money,
    liabilities: Money,
    #[serde(default)]
    history: Vec<Worth>,
    #[serde(flatten)]
    pub notes: Notes,
}

#[derive(Deserialize)]
struct Worth {
    date: Date,
    net_worth: Money,
}

impl NetWorth {
    pub const TOOL: &str = "net_worth";

    fn timeline(&self) -> Timeline {
        let dates = self.history.iter().map(|day| (day.date, vec![day.net_worth]));
        Timeline::new("Net worth over time", &["Net worth"], &dates.collect::<Vec<_>>()).into_line()
    }

    fn bars(&self) -> Bars {
        Bars::compared(
            [("Assets", self.assets), ("Liabilities", self.liabilities)]
                .map(|(name, amount)| (name, amount, String::new())),
        )
    }
}

#[derive(Deserialize, Template)]
#[template(path = "parts/spending.html")]
pub struct Spending {
    from: Date,
    to: Date,
    currency: String,
    category: Option<String>,
    total: Money,
    rows: Vec<Share>,
    #[serde(default)]
    periods: Vec<Spent>,
    #[serde(flatten)]
    pub notes: Notes,
}

#[derive(Deserialize)]
struct Share {
    category: String,
    amount: Money,
    percent: Option<Money>,
}

#[derive(Deserialize)]
struct Spent {
    to: Date,
    total: Money,
}

impl Spending {
    pub const TOOL: &str = "spending_by_category";

    fn timeline(&self) -> Timeline {
        let dates = self.periods.iter().map(|period| (period.to, vec![period.total]));
        Timeline::new("Spending over time", &["Spending"], &dates.collect::<Vec<_>>())
    }

    fn bars(&self) -> Bars {
        Bars::compared(self.rows.iter().map(|row| {
            let note = row.percent.map(|percent| format!("{percent}%")).unwrap_or_default();
            (without_root(&row.category), row.amount, note)
        }))
    }
}

#[derive(Deserialize, Template)]
#[template(path = "parts/budgets.html")]
pub struct Budgets {
    currency: String,
    total_remaining: Money,
    total_unbudgeted: Money,
    rows: Vec<Budget>,
    next_cursor: Option<String>,
    #[serde(flatten)]
    pub notes: Notes,
}

#[derive(Deserialize)]
struct Budget {
    category: String,
    spent: Money,
    remaining: Money,
}

impl Budgets {
    fn bars(&self) -> Bars {
        let bar = |budget: &Budget| {
            let is_over = budget.remaining.is_negative();
            Bar {
                name: without_root(&budget.category).to_owned(),
                amount: budget.spent,
                full: Money(budget.spent.0 + budget.remaining.0),
                note: format!(
                    "{} {}",
                    budget.remaining.abs(),
                    if is_over { "over" } else { "left" }
                ),
                is_over,
            }
        };
        Bars(self.rows.iter().map(bar).collect())
    }
}

/// Every category here starts with `Expenses:` or the like.
fn without_root(category: &str) -> &str {
    category.split_once(':').map_or(category, |(_, rest)| rest)
}

impl HtmlSafe for NetWorth {}
impl HtmlSafe for Spending {}
impl HtmlSafe for Budgets {}
