//! The prices in a file's text.

use std::collections::BTreeSet;

use balance_core::{Code, Currency, CurrencyCode, Date, Error, Result};
use balance_statements::{Context, DateOrder, DecimalMark, Mapping, PriceFile, PriceRow, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::store::Price;
use crate::banking::refusal;
use crate::ledger::Book;
use crate::pg::check_for_cancel;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spelling {
    date_order: Option<DateOrder>,
    decimal_mark: Option<DecimalMark>,
}

/// What a file holds besides the prices that are taken from it.
#[derive(Default, Serialize)]
pub struct Skipped {
    /// A history can so be read again after a lock.
    pub on_locked_days: usize,
    without_a_price: usize,
    /// The ECB still lists some that are long gone.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    unknown_currencies: BTreeSet<CurrencyCode>,
}

/// A fault of the file's form, or of one of its prices.
struct Fault(Error);

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Fault {
        Fault(refusal(problem))
    }
}

pub fn read(book: &Book, text: &str, spelling: Spelling) -> Result<(Vec<Price>, Skipped)> {
    let Spelling { date_order, decimal_mark } = spelling;
    let context = Context {
        currency: book.currency.code.as_str(),
        places: Currency::MOST_PLACES,
        is_liability: false,
        today: book.today.civil(),
        mapping: &Mapping { date_order, decimal_mark, ..Mapping::default() },
        remembered: None,
        keep_going: &check_for_cancel,
    };
    let file = PriceFile::open(text, &context).map_err(refusal)?;
    let (mut prices, mut skipped) = (Vec::new(), Skipped::default());
    let take = |row: PriceRow| {
        let price =
            price(&row).map_err(|error| Fault(error.within(format_args!("Line {}", row.line))))?;
        if file.is_euro_table() && !price.currency.is_money() {
            skipped.unknown_currencies.insert(price.currency);
        } else if price.date < book.first_open_day() {
            skipped.on_locked_days += 1;
        } else {
            prices.push(price);
        }
        Ok(())
    };
    skipped.without_a_price = file.each(&context, take).map_err(|Fault(error)| error)?;
    if prices.is_empty() && skipped.on_locked_days == 0 {
        return Err(Code::UnreadableFile.error(
            "The file has a header, but no price in a known currency.",
            "Give each price a row with its date, commodity, price and currency.",
        ));
    }
    Ok((prices, skipped))
}

fn price(row: &PriceRow) -> Result<Price> {
    let (commodity, currency) = (row.commodity.parse()?, row.currency.parse()?);
    Price { commodity, currency, date: Date::from_civil(row.date)?, price: Some(row.price.into()) }
        .checked()
}
