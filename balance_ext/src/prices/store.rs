//! Writing `balance.price`, and the rule that prices on locked days are frozen.

use balance_core::{Amount, Code, CurrencyCode, Date, Result};
use foldhash::HashMap;
use serde::Serialize;

use crate::access::{BookId, Settings};
use crate::ledger::Book;
use crate::pg::{Change, Table, export, lock, sql};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Price {
    pub commodity: CurrencyCode,
    pub currency: CurrencyCode,
    pub date: Date,
    /// `None` removes it.
    pub price: Option<Amount>,
}

impl Price {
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
