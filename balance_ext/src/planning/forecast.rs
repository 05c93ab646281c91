//! `forecast`.

use std::collections::BTreeMap;

use balance_core::{Amount, Code, Currency, Date, Month, Period, Result};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actuals::{Notes, Rates};
use super::due::Due;
use super::habits::{Habit, PastSpending};
use super::item::Item;
use super::matching::due_in;
use super::purse::{Flow, Purse};
use crate::ledger::{AccountId, Book};
use crate::pg::check_for_cancel;
use crate::prices::Valuation;
use crate::tool::Read;

const USUAL_MONTHS: u32 = 6;
const MOST_MONTHS: i32 = 120;
const MOST_NAMED: usize = 30;

/// Will the money last? Projects cash (with any asset that has no kind) less card debt month by
/// month, from real balances, posted entries and recurring items, with the lowest point. Usual
/// unscheduled spending is a separate estimate.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forecast {
    /// How many, from_month included. Default 6.
    months: Option<u32>,
    /// YYYY-MM. Default: this month.
    from_month: Option<Month>,
    /// Only this account and those below it, in its currency. Of later transfers, such as paying
    /// off a card, only recurring items count.
    account: Option<String>,
}

#[derive(Serialize)]
pub struct Projection {
    currency: Currency,
    /// The first of those projected.
    accounts: Vec<String>,
    account_count: usize,
    opening_balance: Amount,
    months: Vec<Projected>,
    /// For a liability, the day with the most debt.
    lowest_point: Point,
    lowest_point_with_estimate: Point,
    usual_unscheduled_spending: Habit,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Projected {
    month: Month,
    #[serde(flatten)]
    flow: Flow,
    closing_balance: Amount,
    estimated_unscheduled_spending: Amount,
    closing_balance_with_estimate: Amount,
}

#[derive(Clone, Copy, Serialize)]
struct Point {
    date: Date,
    balance: Amount,
}

impl Read for Forecast {
    const NAME: &str = "forecast";
    type Answer = Projection;

    fn read(self, book: &Book) -> Result<Projection> {
        let (first, last) = self.span(book)?;
        // A later start is reached through the months before it.
        let start = first.min(Month::of(book.today));
        let days = Period { from: start.first_day(), to: last.last_day() };
        let mut past = PastSpending::before(start);
        let purse = Purse::new(book, self.account.as_deref())?;
        let valuation = Valuation::in_currency(book, purse.currency);
        let rates = Rates::new(&valuation, book.today);

        let mut opening = purse.currency.zero();
        for held in book.balances_of(&purse.accounts, Period::through(days.from.plus_days(-1))) {
            opening += rates.value(held.amount, held.currency);
        }
        let items = Item::all(book)?;
        let dues = due_in(book, &items, Period { from: past.months[0].from, ..days })?;
        let mut flows = purse.posted(book, &rates, days, &mut past);
        let habit = past.unscheduled(book, &purse, &rates, &dues);
        // What is overdue can be paid today at the earliest.
        let now = if start == Month::of(book.today) { book.today } else { days.from };
        let is_open =
            |due: &&Due| due.entry.is_none() && days.contains(due.date) || due.is_awaited_on(now);
        for due in dues.iter().filter(is_open) {
            check_for_cancel();
            let flow = flows.entry(due.date.max(now)).or_insert(Flow::none(purse.currency));
            flow.add(purse.planned(&rates, due.item));
        }

        let mut course = Course::new(&purse, opening, now.max(first.first_day()), book.today);
        let mut opening_balance = opening;
        let mut months = Vec::new();
        for month in start.through(last) {
            if month == first {
                opening_balance = purse.r#type.natural(course.balance);
            }
            let projected = course.run(month, &flows, habit.monthly_amount);
            months.extend((month >= first).then_some(projected));
        }
        let [lowest_point, lowest_point_with_estimate] = course.lowest.map(|point| {
            let Point { date, balance } = point.expect("at least one day is shown");
            Point { date, balance: purse.r#type.natural(balance) }
        });
        let name = |&id: &AccountId| Ok(book.account_with_id(id)?.name.clone());
        Ok(Projection {
            currency: purse.currency,
            accounts: purse.accounts.iter().take(MOST_NAMED).map(name).collect::<Result<_>>()?,
            account_count: purse.accounts.len(),
            opening_balance,
            months,
            lowest_point,
            lowest_point_with_estimate,
            usual_unscheduled_spending: habit,
            notes: Notes::new(&valuation, Period::through(days.to))?,
        })
    }
}

impl Forecast {
    fn span(&self, book: &Book) -> Result<(Month, Month)> {
        let this_month = Month::of(book.today);
        let first = self.from_month.unwrap_or(this_month);
        let months = i32::try_from(self.months.unwrap_or(USUAL_MONTHS)).unwrap_or(i32::MAX);
        if months == 0 {
            return Err(balance_core::Error::invalid("`months` is 0.", "Give 1 or more."));
        }
        if months > MOST_MONTHS - first.since(this_month).max(0) {
            let message = format!(
                "A forecast covers at most {MOST_MONTHS} months, and ends no more than that ahead."
            );
            return Err(
                Code::TooLarge.error(message, "Give fewer `months`, or an earlier from_month.")
            );
        }
        Ok((first, first.plus(months - 1)))
    }
}

/// The balance from day to day, debits positive.
struct Course<'a> {
    purse: &'a Purse,
    balance: Amount,
    /// Unscheduled spending so far.
    estimated: Amount,
    /// Without and with that.
    lowest: [Option<Point>; 2],
    lowest_from: Date,
    today: Date,
}

impl<'a> Course<'a> {
    fn new(purse: &'a Purse, balance: Amount, lowest_from: Date, today: Date) -> Course<'a> {
        Course { purse, balance, estimated: Amount::ZERO, lowest: [None; 2], lowest_from, today }
    }

    fn run(&mut self, month: Month, flows: &BTreeMap<Date, Flow>, usual: Amount) -> Projected {
        let Purse { currency, r#type, .. } = self.purse;
        let (mut flow, mut estimate) = (Flow::none(*currency), currency.zero());
        let (length, mut days_ahead) = (month.last_day().day(), 0);
        for date in (0..length).map(|day| month.first_day().plus_days(day.into())) {
            if let Some(of_day) = flows.get(&date) {
                flow.add(*of_day);
                self.balance += of_day.change();
            }
            // What was spent up to today is among the entries.
            days_ahead += i32::from(date > self.today);
            estimate =
                currency.round(usual.decimal() * Decimal::from(days_ahead) / Decimal::from(length));
            let balances = [self.balance, self.balance - self.estimated - estimate];
            for (lowest, balance) in self.lowest.iter_mut().zip(balances) {
                if date >= self.lowest_from && lowest.is_none_or(|lowest| balance < lowest.balance)
                {
                    *lowest = Some(Point { date, balance });
                }
            }
        }
        self.estimated += estimate;
        Projected {
            month,
            flow,
            closing_balance: r#type.natural(self.balance),
            estimated_unscheduled_spending: estimate,
            closing_balance_with_estimate: r#type.natural(self.balance - self.estimated),
        }
    }
}
