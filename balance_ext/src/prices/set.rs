//! `set_prices`.

use std::collections::BTreeSet;

use balance_core::text::counted;
use balance_core::{Amount, Code, CurrencyCode, Date, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::store::{self, Price};
use crate::ledger::Book;
use crate::pg::check_for_cancel;
use crate::tool::{Effect, Write};

const MOST_LISTED: usize = 20;
const MOST_PLACES: u32 = 16;
const WHOLE_DIGITS: u32 = 12;

/// Sets exchange rates and the prices of securities: on `date`, one `commodity` costs `price` in
/// `currency`. Replaces that day's price. Balance fetches none itself.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPrices {
    prices: Vec<GivenPrice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenPrice {
    date: Date,
    commodity: CurrencyCode,
    price: Option<Amount>,
    /// Default: the book's.
    currency: Option<CurrencyCode>,
    /// Instead of `price`.
    remove: Option<bool>,
}

#[derive(Default, Serialize)]
pub struct PricesSet {
    added: usize,
    replaced: usize,
    removed: usize,
    unchanged: usize,
    first_date: Option<Date>,
    last_date: Option<Date>,
    /// The latest of those that change.
    prices: Vec<ShownChange>,
    not_listed: usize,
}

#[derive(Serialize)]
struct ShownChange {
    #[serde(flatten)]
    new: Price,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<Amount>,
}

impl Effect for PricesSet {
    fn summary(&self) -> String {
        match (&self.prices[..], self.first_date.zip(self.last_date)) {
            ([ShownChange { new: Price { commodity, currency, date, price }, was }], _) => {
                let was = was.map(|was| format!(", which was {was}")).unwrap_or_default();
                match price {
                    Some(price) => {
                        format!("Set 1 {commodity} to {price} {currency} on {date}{was}.")
                    }
                    None => format!("Remove the {currency} price of {commodity} on {date}{was}."),
                }
            }
            (_, Some((first, last))) => format!(
                "Add {}, replace {} and remove {}, dated {first} to {last}.",
                counted(self.added, "price", "prices"),
                self.replaced,
                self.removed
            ),
            (_, None) => "Change no price.".to_owned(),
        }
    }
}

impl Write for SetPrices {
    const NAME: &str = "set_prices";
    const UNDO: &str = "A price can be set again or removed until its day is locked.";
    type Effect = PricesSet;

    fn apply(self, book: &Book) -> Result<PricesSet> {
        let numbered = self.prices.iter().enumerate();
        let prices = numbered.map(|(index, given)| {
            given.checked(book).map_err(|error| error.within(format_args!("item {}", index + 1)))
        });
        let prices = prices.collect::<Result<Vec<_>>>()?;
        if prices.is_empty() {
            return Err(Error::invalid("No price was given.", "Give at least one in `prices`."));
        }
        save(book, prices)
    }
}

impl GivenPrice {
    fn checked(&self, book: &Book) -> Result<Price> {
        if self.price.is_some() == (self.remove == Some(true)) {
            return Err(Error::invalid(
                "It takes either `price` or `remove`.",
                "Give one of them.",
            ));
        }
        let GivenPrice { date, commodity, price, currency, .. } = *self;
        check(Price { commodity, currency: currency.unwrap_or(book.currency.code), date, price })
    }
}

fn check(given: Price) -> Result<Price> {
    if given.commodity == given.currency {
        let message = format!("{0} cannot have a price in {0}.", given.commodity);
        return Err(Error::invalid(message, "Name the currency that the price is in."));
    }
    let Some(price) = given.price else { return Ok(given) };
    if !price.is_positive() {
        let message = format!("A price must be greater than zero, but is {price}.");
        return Err(Error::invalid(message, "Write worthless shares off by selling them at 0."));
    }
    if price.places() > MOST_PLACES || price.units() >= 10_i128.pow(WHOLE_DIGITS + price.places()) {
        return Err(Code::TooLarge.error(
            format!("The price {price} has over {WHOLE_DIGITS} digits before the point or {MOST_PLACES} after it."),
            "Check it, or give the price of the other one of the two.",
        ));
    }
    Ok(given)
}

fn save(book: &Book, mut prices: Vec<Price>) -> Result<PricesSet> {
    for currency in prices.iter().map(|price| price.currency).collect::<BTreeSet<_>>() {
        book.currency_named(currency)?;
    }
    prices.sort_unstable();
    prices.dedup();
    if let Some([one, _]) = prices.array_windows().find(|[one, next]| one.key() == next.key()) {
        let Price { commodity, currency, date, .. } = one;
        let message = format!("{commodity} is given two prices in {currency} on {date}.");
        return Err(Code::Ambiguous.error(message, "Keep one of them, such as the closing price."));
    }

    let mut effect = PricesSet::default();
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for (&new, was) in prices.iter().zip(store::stored(book, &prices)) {
        check_for_cancel();
        let (count, rows) = match (new.price, was) {
            _ if new.price == was => {
                effect.unchanged += 1;
                continue;
            }
            (_, None) => (&mut effect.added, &mut added),
            (Some(_), _) => (&mut effect.replaced, &mut changed),
            (None, _) => (&mut effect.removed, &mut changed),
        };
        *count += 1;
        rows.push(new);
        // What is added follows from the arguments and the counts; what it overwrites does not.
        if let Some(was) = was {
            book.witness(&(new, was));
        }
        effect.prices.push(ShownChange { new, was });
    }
    store::write(book, &added, &changed)?;

    effect.prices.sort_by_key(|change| std::cmp::Reverse(change.new.date));
    effect.first_date = effect.prices.last().map(|change| change.new.date);
    effect.last_date = effect.prices.first().map(|change| change.new.date);
    effect.not_listed = effect.prices.len().saturating_sub(MOST_LISTED);
    effect.prices.truncate(MOST_LISTED);
    Ok(effect)
}
