//! The page of statements: balance sheet, income statement, cash flow and trial balance.

use askama::Template;
use axum::extract::{Path, Query};
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::json;

use super::desk::{Book, Desk};
use super::respond::{Page, correctable, render_with};
use super::sheets::{self, Line, Sheet, Trial};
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
                sheets::balance_sheet(desk.call("balance_sheet", on_day).await?, currency)
            }
            Report::IncomeStatement => {
                sheets::income_statement(desk.call("income_statement", in_range).await?, currency)
            }
            Report::CashFlow => {
                sheets::cash_flow(desk.call("cash_flow", in_range).await?, currency)
            }
            Report::TrialBalance => desk.call::<Trial>("trial_balance", on_day).await?.sheet(),
        })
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
