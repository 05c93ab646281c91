//! Reading `balance.price`, no more of it than a report asks for.

use std::cell::RefCell;

use balance_core::{Amount, CurrencyCode, Date, Interval, Ratio};
use foldhash::HashMap;

use crate::ledger::Book;
use crate::pg::sql;

/// After this many look-ups of one pair in one year, reading that year's prices is quicker.
const MOST_LOOK_UPS: u32 = 4;

/// A commodity, and the currency that it is priced in.
pub type Pair = (CurrencyCode, CurrencyCode);

struct Series {
    first: Date,
    /// By their first days.
    years: HashMap<Date, Year>,
}

#[derive(Default)]
struct Year {
    look_ups: u32,
    /// The prices read last, oldest first, from the one in force on the first day asked for.
    prices: Vec<(Date, Amount)>,
}

pub struct Quotes(RefCell<HashMap<Pair, Series>>);

impl Quotes {
    pub fn of(book: &Book) -> Quotes {
        let firsts: Vec<(Pair, Date)> = sql(
            "WITH RECURSIVE pair AS (
                 (SELECT commodity, currency, date FROM balance.price WHERE book_id = $1 ORDER BY 1, 2, 3 LIMIT 1)
                 UNION ALL SELECT next.* FROM pair, LATERAL (
                     (SELECT commodity, currency, date FROM balance.price
                      WHERE book_id = $1 AND commodity = pair.commodity AND currency > pair.currency ORDER BY 2, 3 LIMIT 1)
                     UNION ALL (SELECT commodity, currency, date FROM balance.price
                      WHERE book_id = $1 AND commodity > pair.commodity ORDER BY 1, 2, 3 LIMIT 1)
                     LIMIT 1) next)
             SELECT * FROM pair",
            &[&book.id],
        )
        .all();
        let series = |(pair, first)| (pair, Series { first, years: HashMap::default() });
        Quotes(RefCell::new(firsts.into_iter().map(series).collect()))
    }

    /// Each pair that has prices, with the day of its first.
    pub fn firsts(&self) -> Vec<(Pair, Date)> {
        self.0.borrow().iter().map(|(pair, series)| (*pair, series.first)).collect()
    }

    /// The last price on or before a day.
    pub fn latest(&self, book: &Book, pair: Pair, date: Date) -> Option<(Date, Ratio)> {
        let mut all = self.0.borrow_mut();
        let series = all.get_mut(&pair).filter(|series| series.first <= date)?;
        let new_year = date.start_of(Interval::Year, 1);
        let Year { look_ups, prices } = series.years.entry(new_year).or_default();
        *look_ups += 1;
        if *look_ups <= MOST_LOOK_UPS {
            let whole_year = (new_year, new_year.plus_days(365));
            let (from, to) = if *look_ups == MOST_LOOK_UPS { whole_year } else { (date, date) };
            *prices = sql(
                "(SELECT date, price FROM balance.price
                  WHERE book_id = $1 AND commodity = $2 AND currency = $3 AND date <= $4 ORDER BY date DESC LIMIT 1)
                 UNION ALL SELECT date, price FROM balance.price
                  WHERE book_id = $1 AND commodity = $2 AND currency = $3 AND date > $4 AND date <= $5",
                &[&book.id, &pair.0, &pair.1, &from, &to],
            )
            .all();
            prices.sort_unstable_by_key(|(day, _)| *day);
        }
        let (day, price) = *prices[..prices.partition_point(|(day, _)| *day <= date)].last()?;
        Some((day, Ratio::new(price, Amount::from_units(1, 0))?))
    }
}
