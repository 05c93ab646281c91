//! When something that recurs falls due.

use rust_decimal::Decimal;

use crate::{Amount, Date, Month, Period};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Days(i32),
    Weeks(i32),
    Months(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// Of at least one day, week or month.
    pub step: Step,
    /// From the first due date to the last day on which it may fall due.
    pub during: Period,
}

impl Schedule {
    /// Each is counted from the start, so that the 31st returns after a short month.
    fn due_date(self, number: i32) -> Date {
        match self.step {
            Step::Months(months) => self.during.from.plus_months(number * months),
            _ => self.during.from.plus_days(number * self.gap()),
        }
    }

    /// The fewest days between two due dates, or a little less for several months.
    pub fn gap(self) -> i32 {
        match self.step {
            Step::Days(days) => days,
            Step::Weeks(weeks) => weeks * 7,
            Step::Months(months) => months * 28,
        }
    }

    /// The due dates within a period, in order.
    pub fn within(self, period: Period) -> impl Iterator<Item = Date> {
        let passed = match self.step {
            Step::Months(months) => {
                Month::of(period.from).since(Month::of(self.during.from)) / months
            }
            _ => period.from.days_since(self.during.from) / self.gap(),
        };
        (passed.max(0)..)
            .map(move |number| self.due_date(number))
            .skip_while(move |date| *date < period.from)
            .take_while(move |date| *date <= period.to.min(self.during.to))
    }

    /// A year's cost over 12, where a year has 365 days or 52 weeks.
    pub fn monthly(self, amount: Amount) -> Decimal {
        let (in_a_year, count) = match self.step {
            Step::Days(days) => (365, days),
            Step::Weeks(weeks) => (52, weeks),
            Step::Months(months) => (12, months),
        };
        amount.decimal() * Decimal::from(in_a_year) / Decimal::from(12 * count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn due(step: Step, start: &str, count: usize) -> Vec<String> {
        let during = Period { from: start.parse().unwrap(), to: Date::LAST };
        let dates = Schedule { step, during }.within(Period::ALWAYS);
        dates.take(count).map(|date| date.to_string()).collect()
    }

    #[test]
    fn a_day_that_a_month_lacks_comes_back() {
        assert_eq!(
            due(Step::Months(1), "2026-01-31", 3),
            ["2026-01-31", "2026-02-28", "2026-03-31"]
        );
        assert_eq!(
            due(Step::Months(24), "2024-02-29", 3),
            ["2024-02-29", "2026-02-28", "2028-02-29"]
        );
    }

    proptest! {
        #[test]
        fn any_period_holds_the_dates_that_counting_from_the_start_finds(
            step in prop_oneof![
                (1..40).prop_map(Step::Days), (1..9).prop_map(Step::Weeks), (1..30).prop_map(Step::Months),
            ],
            start in 0..2_000, length in 0..4_000, from in -500..5_000, days in 0..800,
        ) {
            let period = |from: i32, days: i32| {
                let from = Date::from_number(from).unwrap();
                Period { from, to: from.plus_days(days) }
            };
            let (schedule, asked) = (Schedule { step, during: period(start, length) }, period(from, days));
            let all: Vec<_> = (0..).map(|number| schedule.due_date(number))
                .take_while(|date| schedule.during.contains(*date)).collect();
            prop_assert!(all.windows(2).all(|pair| pair[1].days_since(pair[0]) >= schedule.gap()));
            let expected: Vec<_> = all.into_iter().filter(|date| asked.contains(*date)).collect();
            prop_assert_eq!(schedule.within(asked).collect::<Vec<_>>(), expected);
        }
    }
}
