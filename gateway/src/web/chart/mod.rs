//! Charts as SVG. Positions are percentages, so a chart fits any width and its text keeps its size.

mod scale;

use askama::Template;
use jiff::civil::Date;
use rust_decimal::Decimal;

use self::scale::{Scale, percent, short};
use super::money::Money;

/// As many dates as fit under a chart on a phone.
const MOST_LABELS: usize = 4;

/// Amounts over time: a column for each series, or one series as a line.
#[derive(Template)]
#[template(path = "parts/timeline.html")]
pub struct Timeline {
    title: &'static str,
    series: &'static [&'static str],
    ticks: Vec<(Decimal, String)>,
    zero: Decimal,
    is_line: bool,
    points: Vec<Point>,
}

struct Point {
    date: Date,
    x: Decimal,
    label: Option<String>,
    marks: Vec<Mark>,
}

struct Mark {
    amount: Money,
    y: Decimal,
    left: Decimal,
    top: Decimal,
    width: Decimal,
    height: Decimal,
}

impl Timeline {
    /// Each date has an amount for each of the series.
    pub fn new(
        title: &'static str,
        series: &'static [&'static str],
        dates: &[(Date, Vec<Money>)],
    ) -> Timeline {
        let scale = Scale::covering(dates.iter().flat_map(|date| &date.1).map(|amount| amount.0));
        let zero = scale.percent_from_top(Decimal::ZERO);
        // A date's slot has a column for each series, and a gap as wide as one.
        let slot = series.len() + 1;
        let across = |halves: usize| percent(halves.into(), (dates.len() * slot * 2).into());
        let is_monthly =
            dates.windows(2).all(|pair| pair[0].0.first_of_month() < pair[1].0.first_of_month());
        let format = if is_monthly { "%b ’%y" } else { "%-d %b" };
        let every = dates.len().div_ceil(MOST_LABELS);
        let point = |(index, (date, amounts)): (usize, &(Date, Vec<Money>))| {
            let mark = |(column, amount): (usize, &Money)| {
                let y = scale.percent_from_top(amount.0);
                let left = across((index * slot + column) * 2 + 1);
                let (top, height) = (y.min(zero), (y - zero).abs());
                Mark { amount: *amount, y, left, top, width: across(2), height }
            };
            let labelled = (dates.len() - 1 - index).is_multiple_of(every);
            Point {
                date: *date,
                x: across(index * slot * 2 + slot),
                label: labelled.then(|| date.strftime(format).to_string()),
                marks: amounts.iter().enumerate().map(mark).collect(),
            }
        };
        Timeline {
            title,
            series,
            ticks: scale.ticks().map(|tick| (scale.percent_from_top(tick), short(tick))).collect(),
            zero,
            is_line: false,
            points: dates.iter().enumerate().map(point).collect(),
        }
    }

    pub fn into_line(self) -> Timeline {
        Timeline { is_line: true, ..self }
    }

    fn is_flat(&self) -> bool {
        self.points.iter().flat_map(|point| &point.marks).all(|mark| mark.amount.is_zero())
    }

    fn line(&self) -> String {
        let corner = |point: &Point| format!("{},{}", point.x, point.marks[0].y);
        self.points.iter().map(corner).collect::<Vec<_>>().join(" ")
    }
}

/// Named amounts, each with a bar.
#[derive(Template)]
#[template(path = "parts/bars.html")]
pub struct Bars(pub Vec<Bar>);

pub struct Bar {
    pub name: String,
    pub amount: Money,
    /// The amount that would fill the bar.
    pub full: Money,
    pub note: String,
    pub is_over: bool,
}

impl Bars {
    /// Names, amounts and notes. The largest amount fills its bar.
    pub fn compared<'a>(rows: impl IntoIterator<Item = (&'a str, Money, String)>) -> Bars {
        let rows: Vec<_> = rows.into_iter().collect();
        let full = Money(rows.iter().map(|row| row.1.0).fold(Decimal::ZERO, Decimal::max));
        let bar = |(name, amount, note): (&str, _, _)| Bar {
            name: name.to_owned(),
            amount,
            full,
            note,
            is_over: false,
        };
        Bars(rows.into_iter().map(bar).collect())
    }
}

impl Bar {
    fn width(&self) -> Decimal {
        if self.is_over { Decimal::ONE_HUNDRED } else { percent(self.amount.0, self.full.0) }
    }
}

impl askama::filters::HtmlSafe for Timeline {}
impl askama::filters::HtmlSafe for Bars {}
