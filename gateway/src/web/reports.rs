//! The statements: balance sheet, income statement, cash flow and trial balance.

use askama::Template;
use axum::extract::{Path, Query};
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::json;

use super::desk::{Book, Desk};
use super::money::Money;
use super::notes::Notes;
use super::respond::{Page, correctable, render_with};
use crate::failure::{Failure, Result};

const MOST_ROWS: u32 = 2_000;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Report {
    BalanceSheet,
    IncomeStatement,
    CashFlow,
    TrialBalance,
}

const REPORTS: [(Report, &str, &str); 4] = [
    (Report::BalanceSheet, "/reports/balance-sheet", "Balance sheet"),
    (Report::IncomeStatement, "/reports/income-statement", "Income"),
    (Report::CashFlow, "/reports/cash-flow", "Cash flow"),
    (Report::TrialBalance, "/reports/trial-balance", "Trial balance"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Dates {
    from: String,
    to: String,
    by: String,
}

#[derive(Template)]
#[template(path = "reports.html")]
struct Reports {
    desk: Desk,
    report: Report,
    dates: Dates,
    sheet: Option<Sheet>,
    failure: Option<Failure>,
}

#[derive(Default)]
struct Sheet {
    columns: Vec<String>,
    lines: Vec<Line>,
    notes: Notes,
}

enum Line {
    Part(&'static str),
    Account(String, Vec<String>),
    Total(String, Vec<String>),
}

#[derive(Deserialize)]
struct Row {
    account: String,
    amount: Money,
    currency: Option<String>,
    #[serde(default)]
    by_period: Vec<Money>,
}

/// A report's figures for the whole range, and the same for each of its periods.
#[derive(Deserialize)]
pub struct ByPeriod<T> {
    #[serde(flatten)]
    pub whole: T,
    #[serde(default = "Vec::new")]
    pub periods: Vec<Dated<T>>,
    #[serde(flatten)]
    pub notes: Notes,
}

#[derive(Deserialize)]
pub struct Dated<T> {
    pub to: Date,
    #[serde(flatten)]
    pub figures: T,
}

impl<T> ByPeriod<T> {
    /// A single period is the whole, and gets no column of its own.
    fn columns(&self) -> &[Dated<T>] {
        if self.periods.len() > 1 { &self.periods } else { &[] }
    }

    fn total(&self, name: &str, pick: fn(&T) -> Money) -> Line {
        let figures = self.columns().iter().map(|period| &period.figures).chain([&self.whole]);
        Line::Total(name.to_owned(), figures.map(|figures| pick(figures).to_string()).collect())
    }

    fn sheet(self, currency: &str, lines: impl IntoIterator<Item = Vec<Line>>) -> Sheet {
        let mut columns: Vec<_> =
            self.columns().iter().map(|period| format!("To {}", period.to)).collect();
        columns.push(if columns.is_empty() {
            currency.to_owned()
        } else {
            format!("Total, {currency}")
        });
        Sheet { columns, lines: lines.into_iter().flatten().collect(), notes: self.notes }
    }
}

fn part(name: &'static str, rows: &[Row], total: Line) -> Vec<Line> {
    let line = |row: &Row| {
        let unit = row.currency.as_ref().map(|code| format!(" {code}")).unwrap_or_default();
        let amounts = row.by_period.iter().chain([&row.amount]);
        Line::Account(
            row.account.clone(),
            amounts.map(|amount| format!("{amount}{unit}")).collect(),
        )
    };
    [Line::Part(name)].into_iter().chain(rows.iter().map(line)).chain([total]).collect()
}

#[derive(Deserialize)]
struct Position {
    assets: Vec<Row>,
    liabilities: Vec<Row>,
    equity: Vec<Row>,
    total_assets: Money,
    total_liabilities: Money,
    total_equity: Money,
}

#[derive(Deserialize)]
struct Income {
    #[serde(default)]
    income: Vec<Row>,
    #[serde(default)]
    expenses: Vec<Row>,
    total_income: Money,
    total_expenses: Money,
    net_income: Money,
}

#[derive(Deserialize)]
pub struct Flow {
    #[serde(default)]
    inflows: Vec<Row>,
    #[serde(default)]
    outflows: Vec<Row>,
    opening: Money,
    pub inflow: Money,
    pub outflow: Money,
    pub closing: Money,
}

#[derive(Deserialize)]
struct Trial {
    rows: Vec<Sides>,
    totals: Vec<Sides>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Deserialize)]
struct Sides {
    #[serde(default)]
    account: String,
    currency: String,
    debit: Money,
    credit: Money,
}

impl Report {
    fn has_range(&self) -> bool {
        matches!(self, Report::IncomeStatement | Report::CashFlow)
    }

    async fn sheet(self, desk: &Desk, Dates { from, to, by }: &Dates) -> Result<Sheet> {
        let on_day = json!({"as_of": to, "limit": MOST_ROWS});
        let in_range = json!({"from": from, "to": to, "by": by, "limit": MOST_ROWS});
        let currency = &desk.book.currency;
        Ok(match self {
            Report::BalanceSheet => {
                let report: ByPeriod<Position> = desk.call("balance_sheet", on_day).await?;
                let Position { assets, liabilities, equity, .. } = &report.whole;
                let lines = [
                    part("Assets", assets, report.total("Total assets", |at| at.total_assets)),
                    part(
                        "Liabilities",
                        liabilities,
                        report.total("Total liabilities", |at| at.total_liabilities),
                    ),
                    part("Equity", equity, report.total("Total equity", |at| at.total_equity)),
                ];
                report.sheet(currency, lines)
            }
            Report::IncomeStatement => {
                let report: ByPeriod<Income> = desk.call("income_statement", in_range).await?;
                let Income { income, expenses, .. } = &report.whole;
                let lines = [
                    part("Income", income, report.total("Total income", |of| of.total_income)),
                    part(
                        "Expenses",
                        expenses,
                        report.total("Total expenses", |of| of.total_expenses),
                    ),
                    vec![report.total("Net income", |of| of.net_income)],
                ];
                report.sheet(currency, lines)
            }
            Report::CashFlow => {
                let report: ByPeriod<Flow> = desk.call("cash_flow", in_range).await?;
                let Flow { inflows, outflows, .. } = &report.whole;
                let lines = [
                    vec![report.total("Opening cash", |of| of.opening)],
                    part("Money in", inflows, report.total("Total in", |of| of.inflow)),
                    part("Money out", outflows, report.total("Total out", |of| of.outflow)),
                    vec![report.total("Closing cash", |of| of.closing)],
                ];
                report.sheet(currency, lines)
            }
            Report::TrialBalance => desk.call::<Trial>("trial_balance", on_day).await?.sheet(),
        })
    }
}

impl Trial {
    fn sheet(self) -> Sheet {
        let cells = |row: &Sides| {
            let cell = |side: Money| match side.is_zero() {
                true => String::new(),
                false => format!("{side} {}", row.currency),
            };
            vec![cell(row.debit), cell(row.credit)]
        };
        let rows = self.rows.iter().map(|row| Line::Account(row.account.clone(), cells(row)));
        let totals = self
            .totals
            .iter()
            .map(|row| Line::Total(format!("Total {}", row.currency), cells(row)));
        let columns = vec!["Debit".to_owned(), "Credit".to_owned()];
        Sheet { columns, lines: rows.chain(totals).collect(), notes: self.notes }
    }
}

fn start_of_fiscal_year(book: &Book) -> Date {
    let months = (book.today.month() - book.fiscal_year_start).rem_euclid(12);
    book.today.first_of_month().saturating_sub(months.months())
}

pub async fn show(desk: Desk, Path(report): Path<Report>, Query(mut dates): Query<Dates>) -> Page {
    for (field, usual) in
        [(&mut dates.from, start_of_fiscal_year(&desk.book)), (&mut dates.to, desk.book.today)]
    {
        if field.is_empty() {
            *field = usual.to_string();
        }
    }
    let (sheet, failure) = correctable(report.sheet(&desk, &dates).await)?;
    let page = Reports { desk, report, dates, sheet, failure };
    Ok(render_with(&page, page.failure.as_ref()))
}
