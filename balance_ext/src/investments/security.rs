//! Which units are securities, and the rule that no more of one is sold than is held.

use std::collections::BTreeMap;

use balance_core::{Code, Currency, CurrencyCode, Date, Error, Period, Result};

use super::History;
use crate::access::BookId;
use crate::ledger::{AccountId, Book, Draft, EntryId};
use crate::pg::{Table, sql};

pub struct Security {
    pub unit: Currency,
    pub dividend_account: Option<AccountId>,
}

pub fn securities(book: &Book) -> Vec<Security> {
    let all = "SELECT symbol, places, dividend_account FROM balance.security s
               JOIN balance.currency c ON (c.book_id, code) = (s.book_id, symbol) WHERE s.book_id = $1 ORDER BY 1";
    let security = |(code, places, dividend_account): (_, i32, _)| Security {
        unit: Currency { code, places: places as u32 },
        dividend_account,
    };
    sql(all, &[&book.id]).all().into_iter().map(security).collect()
}

/// A ticker that is also a currency would be given that currency's rates and places.
pub fn check_symbol(symbol: CurrencyCode) -> Result<()> {
    if !symbol.is_money() {
        return Ok(());
    }
    Err(Error::invalid(
        format!("{symbol} is the ISO 4217 code of a currency, so it cannot name a security."),
        format!(
            "Add the market, as in {symbol}.US. To change money, use record_transaction with to_amount."
        ),
    ))
}

/// The security, which is added if this is its first trade.
pub fn find_or_add(book: &Book, symbol: CurrencyCode) -> Result<Security> {
    check_symbol(symbol)?;
    if let Some(known) = securities(book).into_iter().find(|known| known.unit.code == symbol) {
        return Ok(known);
    }
    // A post under way in this unit would be missed by the scan below, and by `admit` too.
    Book::exclude_writers(book.id);
    let mut earlier = Vec::new();
    let unit = match book.currency_named(symbol) {
        Ok(unit) => {
            book.each_entry(Period::ALWAYS, |entry| {
                if entry.lines.iter().any(|line| line.currency == unit) {
                    earlier.push((entry.date, entry.id));
                }
            });
            unit
        }
        Err(_) => book.define_currency(symbol, Some(Currency::MOST_PLACES))?,
    };
    if earlier.first().is_some_and(|(date, _): &(Date, _)| *date < book.first_open_day()) {
        return Err(Code::PeriodLocked.error(
            format!("{symbol} was kept as a currency in a locked period, and lots would change that period's gains."),
            "Go on with record_transaction and to_amount, or trade it under another symbol.",
        ));
    }
    sql("INSERT INTO balance.security (book_id, symbol) VALUES ($1, $2)", &[&book.id, &symbol])
        .run();
    note_trades(book, symbol, earlier.into_iter().map(|(_, id)| id).collect());
    History::of(book, unit)?.check()?;
    Ok(Security { unit, dividend_account: None })
}

fn note_trades(book: &Book, symbol: CurrencyCode, ids: Vec<EntryId>) {
    Table::write(c"trade").insert_each(&ids, |id, rows| rows.add(&[&book.id, &symbol, id]));
}

/// Every entry passes here before it is posted, with its place in its batch. One in ISO currencies
/// reads nothing.
pub fn admit<'a>(
    book: &Book,
    entries: impl Iterator<Item = (usize, EntryId, &'a Draft)>,
) -> Result<(), (usize, Error)> {
    // In order of their symbols, so that two writers cannot deadlock.
    let mut touched: BTreeMap<Currency, (usize, Vec<_>)> = BTreeMap::new();
    for (item, id, draft) in entries {
        let units = draft.lines.iter().map(|line| line.currency);
        for unit in units.filter(|unit| *unit != book.currency && !unit.code.is_money()) {
            let (last, pending) = touched.entry(unit).or_default();
            if pending.last().is_none_or(|(noted, _)| *noted != id) {
                *last = item;
                pending.push((id, draft));
            }
        }
    }
    for (unit, (item, pending)) in touched {
        let locked =
            Table::read(c"security").lock::<BookId>(c"security_pkey", &[&book.id, &unit.code]);
        if locked.is_some() {
            let checked =
                crate::pg::session::as_engine(|| History::with(book, unit, &pending)?.check());
            checked.map_err(|error| (item, error))?;
            note_trades(book, unit.code, pending.into_iter().map(|(id, _)| id).collect());
        }
    }
    Ok(())
}
