//! Which of the book's currencies a journal's symbols and commodities are.

use std::collections::BTreeMap;

use balance_core::text::quoted;
use balance_core::{Code, Currency, CurrencyCode, Result};
use balance_statements::journal::{Journal, currencies_of_symbol};

use crate::ledger::Book;

const MOST_CURRENCIES: usize = 2_000;

#[derive(Default)]
pub struct Currencies {
    /// In the journal's order.
    pub all: Vec<Currency>,
    /// Units that the book lacked, with their decimal places.
    pub new: BTreeMap<CurrencyCode, u32>,
    pub read_as: BTreeMap<String, String>,
}

pub fn resolve(
    book: &Book,
    journal: &Journal,
    given: &BTreeMap<String, CurrencyCode>,
) -> Result<Currencies> {
    if journal.currencies.len() > MOST_CURRENCIES {
        let message = format!("The file has more than {MOST_CURRENCIES} currencies.");
        return Err(Code::TooLarge.error(message, "Check which column names them."));
    }
    let mut places = vec![0; journal.currencies.len()];
    for posting in journal.transactions.iter().flat_map(|transaction| &transaction.postings) {
        places[posting.currency] = posting.amount.scale().max(places[posting.currency]);
    }
    let mut found = Currencies::default();
    for (written, places) in journal.currencies.iter().zip(places) {
        let code = match given.get(written) {
            Some(code) => *code,
            None if written.is_empty() => {
                found.all.push(book.currency);
                continue;
            }
            None => code_of(book, written)?,
        };
        if !written.eq_ignore_ascii_case(code.as_str()) {
            found.read_as.insert(written.clone(), code.to_string());
        }
        let currency = book.currency_named(code).or_else(|_| {
            // They are fixed from now on, and the next trade may be in smaller fractions.
            let most = Currency::MOST_PLACES;
            let places = if journal.has_exact_places { places.min(most) } else { most };
            found.new.insert(code, places);
            book.define_currency(code, Some(places))
        })?;
        found.all.push(currency);
    }
    Ok(found)
}

fn code_of(book: &Book, written: &str) -> Result<CurrencyCode> {
    let as_code = written.parse::<CurrencyCode>();
    // In capitals it is a ticker, even where it looks like a symbol such as Ft.
    let is_ticker = |code: &&CurrencyCode| code.as_str() == written.trim_end_matches('.');
    if let Some(code) = as_code.as_ref().ok().filter(is_ticker) {
        return Ok(*code);
    }
    let ask = |problem: &str, example: &str| {
        let choice = quoted(&format!("{written}={example}")).replace('"', "'");
        let hint = format!("Give its code, as in --currency {choice}.");
        Code::Ambiguous.error(format!("{} {problem}.", quoted(written)), hint)
    };
    match &currencies_of_symbol(written)[..] {
        meant if meant.contains(&book.currency.code.as_str()) => Ok(book.currency.code),
        [only] | [only @ "GBP", ..] => only.parse(),
        [likeliest, ..] => Err(ask("stands for several currencies, but not the book's", likeliest)),
        [] => as_code.map_err(|_| ask("is not a code of up to 16 letters and digits", "CODE")),
    }
}
