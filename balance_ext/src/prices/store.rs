//! Writing `balance.price`, and the rule that prices on locked days are frozen.

use balance_core::{Amount, Code, CurrencyCode, Date, Error, Result};
use foldhash::HashMap;
use serde::Serialize;

use crate::access::{BookId, Settings};
use crate::ledger::Book;
use crate::pg::{Change, Table, export, lock, sql};

const MOST_PLACES: u32 = 16;
const WHOLE_DIGITS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Price {
    pub commodity: CurrencyCode,
    pub currency: CurrencyCode,
    pub date: Date,
    /// `None` removes it.
    pub price: Option<Amount>,
}

impl Price {
    pub fn checked(self) -> Result<Price> {
        if self.commodity == self.currency {
            let message = format!("{0} cannot have a price in {0}.", self.commodity);
            return Err(Error::invalid(message, "Name the currency that the price is in."));
        }
        let Some(price) = self.price else { return Ok(self) };
        if !price.is_positive() {
            let message = format!("A price must be greater than zero, but is {price}.");
            return Err(Error::invalid(
                message,
                "Write worthless shares off by selling them at 0.",
            ));
        }
        if price.places() > MOST_PLACES
            || price.units() >= 10_i128.pow(WHOLE_DIGITS + price.places())
        {
            return Err(Code::TooLarge.error(
            format!("The price {price} has over {WHOLE_DIGITS} digits before the point or {MOST_PLACES} after it."),
            "Check it, or give the price of the other one of the two.",
        ));
        }
        Ok(self)
    }

    pub fn key(&self) -> (CurrencyCode, CurrencyCode, Date) {
        (self.commodity, self.currency, self.date)
    }
}

pub fn check_open(book: &Settings, date: Date) -> Result<()> {
    match book.locked_through.filter(|through| date <= *through) {
        None => Ok(()),
        Some(through) => Err(Code::PeriodLocked.error(
            format!("The book is locked through {through}, so prices on {date} are frozen."),
            format!("A lock is permanent. Date it {} or later.", through.plus_days(1)),
        )),
    }
}

export!(trigger guard_price);
fn guard_price(change: Change) -> Result<()> {
    for row in change.old.into_iter().chain(change.new) {
        let id: BookId = row.take();
        // As a post does: share the lock first and read after, so no lock date can overtake it.
        lock::share(lock::Kind::Book, id.0);
        if let Some(book) = Table::read(c"book").find::<Settings>(c"book_pkey", &[&id]) {
            check_open(&book, row.skip(2).take())?;
        }
    }
    Ok(())
}

/// What the book has now for each of these, which are sorted.
pub fn stored(book: &Book, prices: &[Price]) -> Vec<Option<Amount>> {
    let mut stored = Vec::with_capacity(prices.len());
    let same_pair = |one: &Price, next: &Price| {
        (one.commodity, one.currency) == (next.commodity, next.currency)
    };
    for pair in prices.chunk_by(same_pair) {
        let (first, last) = (pair[0], pair[pair.len() - 1]);
        let known: HashMap<Date, Amount> = sql(
            "SELECT date, price FROM balance.price
             WHERE book_id = $1 AND commodity = $2 AND currency = $3 AND date BETWEEN $4 AND $5",
            &[&book.id, &first.commodity, &first.currency, &first.date, &last.date],
        )
        .all()
        .into_iter()
        .collect();
        stored.extend(pair.iter().map(|price| known.get(&price.date).copied()));
    }
    stored
}

/// Adds prices that the book lacks, and replaces or removes ones that it has.
pub fn write(book: &Book, added: &[Price], changed: &[Price]) -> Result<()> {
    book.check_writable()?;
    added.iter().try_for_each(|price| check_open(book, price.date))?;
    Table::write(c"price").insert_each(
        added,
        |Price { commodity, currency, date, price }, rows| {
            rows.add(&[&book.id, commodity, currency, date, price])
        },
    );
    for Price { commodity, currency, date, price } in changed {
        let statement = match price {
            Some(_) => {
                "UPDATE balance.price SET price = $5 WHERE book_id = $1 AND commodity = $2 AND currency = $3 AND date = $4"
            }
            None => {
                "DELETE FROM balance.price WHERE book_id = $1 AND commodity = $2 AND currency = $3 AND date = $4"
            }
        };
        sql(statement, &[&book.id, commodity, currency, date, price]).run();
    }
    Ok(())
}
