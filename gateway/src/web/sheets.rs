//! Each statement as the lines of one table.

use jiff::civil::Date;
use serde::Deserialize;

use super::money::Money;
use super::notes::Notes;

pub struct Sheet {
    pub columns: Vec<String>,
    pub lines: Vec<Line>,
    pub notes: Notes,
}

pub enum Line {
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

    fn all(&self) -> impl Iterator<Item = &T> {
        self.columns().iter().map(|period| &period.figures).chain([&self.whole])
    }

    fn total(&self, name: &str, pick: fn(&T) -> Money) -> Line {
        Line::Total(name.to_owned(), self.all().map(|figures| pick(figures).to_string()).collect())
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
pub struct Position {
    assets: Vec<Row>,
    liabilities: Vec<Row>,
    equity: Vec<Row>,
    total_assets: Money,
    total_liabilities: Money,
    total_equity: Money,
}

#[derive(Deserialize)]
pub struct Income {
    #[serde(default)]
    income: Vec<Row>,
    #[serde(default)]
    expenses: Vec<Row>,
    #[serde(default)]
    gains: Vec<Row>,
    #[serde(default)]
    total_gains: Money,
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
    #[serde(default)]
    currency_effect: Money,
    pub closing: Money,
}

#[derive(Deserialize)]
pub struct Trial {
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

impl Trial {
    pub fn sheet(self) -> Sheet {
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

pub fn balance_sheet(report: ByPeriod<Position>, currency: &str) -> Sheet {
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

pub fn income_statement(report: ByPeriod<Income>, currency: &str) -> Sheet {
    let Income { income, expenses, gains, .. } = &report.whole;
    let lines = [
        part("Income", income, report.total("Total income", |of| of.total_income)),
        part("Expenses", expenses, report.total("Total expenses", |of| of.total_expenses)),
        match gains.is_empty() {
            true => Vec::new(),
            false => {
                part("Gains and losses", gains, report.total("Total gains", |of| of.total_gains))
            }
        },
        vec![report.total("Net income", |of| of.net_income)],
    ];
    report.sheet(currency, lines)
}

pub fn cash_flow(report: ByPeriod<Flow>, currency: &str) -> Sheet {
    let Flow { inflows, outflows, .. } = &report.whole;
    let lines = [
        vec![report.total("Opening cash", |of| of.opening)],
        part("Money in", inflows, report.total("Total in", |of| of.inflow)),
        part("Money out", outflows, report.total("Total out", |of| of.outflow)),
        match report.all().all(|flow| flow.currency_effect.is_zero()) {
            true => Vec::new(),
            false => vec![report.total("Effect of exchange rates", |of| of.currency_effect)],
        },
        vec![report.total("Closing cash", |of| of.closing)],
    ];
    report.sheet(currency, lines)
}
