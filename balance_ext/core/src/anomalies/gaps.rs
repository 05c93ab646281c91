//! Days between one account's statements that none of them covers.

use crate::{Amount, Period};

/// Shorter gaps are weekends and holidays.
const LEAST_DAYS: i64 = 10;
const MOST_DAYS: i64 = 35;
/// Fewer rows say little about how often the account is used.
const ROWS_TO_TRUST: i64 = 10;

/// An imported statement. A file that states no period covers its first row to its last.
#[derive(Clone, Copy)]
pub struct Covered {
    pub period: Period,
    pub rows: i64,
    pub opening: Option<Amount>,
    pub closing: Option<Amount>,
}

/// The statements on either side of each gap, given those of one account by their first day.
pub fn statement_gaps(statements: &[Covered]) -> Vec<(usize, usize)> {
    let (mut gaps, mut furthest) = (Vec::new(), 0);
    for (index, next) in statements.iter().enumerate().skip(1) {
        if is_gap(&statements[furthest], next) {
            gaps.push((furthest, index));
        }
        if next.period.to >= statements[furthest].period.to {
            furthest = index;
        }
    }
    gaps
}

fn is_gap(before: &Covered, after: &Covered) -> bool {
    let (end, start) = (before.period.to, after.period.from);
    if start <= end {
        return false;
    }
    if let Some((closing, opening)) = before.closing.zip(after.opening) {
        return closing != opening;
    }
    let days = |period: Period| i64::from(period.to.days_since(period.from)) + 1;
    let rows = before.rows + after.rows;
    let longest_quiet = match rows {
        ..ROWS_TO_TRUST => MOST_DAYS,
        _ => (6 * (days(before.period) + days(after.period)) / rows).clamp(LEAST_DAYS, MOST_DAYS),
    };
    let skips_a_month = end.first_of_month().plus_months(2) <= start;
    skips_a_month || i64::from(start.days_since(end)) > longest_quiet
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn balances_decide_and_else_the_length_of_the_gap() {
        let covered = |from: &str, to: &str, balance: Option<i128>| {
            let day = |day: &str| format!("2026-{day}").parse().unwrap();
            let balance = balance.map(|units| Amount::from_units(units, 0));
            Covered {
                period: Period { from: day(from), to: day(to) },
                rows: 30,
                opening: balance,
                closing: balance,
            }
        };
        let january = covered("01-02", "01-29", Some(100));
        for (next, gaps) in [
            (covered("02-03", "02-27", None), 0),
            (covered("02-16", "02-27", None), 1),
            (covered("03-01", "03-31", Some(100)), 0),
            (covered("01-30", "02-27", Some(90)), 1),
            (covered("01-15", "02-27", Some(90)), 0),
        ] {
            assert_eq!(statement_gaps(&[january, next]).len(), gaps, "{:?}", next.period);
        }
        let year = covered("01-01", "12-31", None);
        assert_eq!(statement_gaps(&[year, january, covered("06-01", "06-30", None)]), []);
    }
}
