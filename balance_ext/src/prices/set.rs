//! `set_prices`.

use std::collections::BTreeSet;

use balance_core::text::counted;
use balance_core::{Amount, Code, CurrencyCode, Date, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::file::{self, Skipped, Spelling};
use super::store::{self, Price};
use crate::ledger::Book;
use crate::pg::check_for_cancel;
use crate::tool::{Effect, Write};

const MOST_LISTED: usize = 20;

/// Sets exchange rates and the prices of securities: on `date`, one `commodity` (such as USD or a
/// symbol) costs `price` in `currency`. Replaces that day's price. Balance fetches none itself.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPrices {
    #[serde(default)]
    prices: Vec<GivenPrice>,
    /// Instead of `prices`: a CSV file's text.
    content: Option<String>,
    mapping: Option<Spelling>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Skipped>,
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
        let locked =
            self.skipped.as_ref().map(|skipped| skipped.on_locked_days).filter(|count| *count > 0);
        let locked =
            locked.map(|count| format!(", leaving out {count} on locked days")).unwrap_or_default();
        let (Some(latest), Some(first)) = (self.prices.first(), self.first_date) else {
            return format!("Change no price{locked}.");
        };
        let Price { commodity, currency, date, price } = latest.new;
        let was = latest.was.map(|was| format!(" (was {was})")).unwrap_or_default();
        let latest = match price {
            Some(price) => format!("1 {commodity} = {price} {currency} on {date}{was}"),
            None => format!("no price of {commodity} in {currency} on {date}{was}"),
        };
        if self.prices.len() == 1 {
            return format!("Set {latest}{locked}.");
        }
        let (added, PricesSet { replaced, removed, .. }) =
            (counted(self.added, "price", "prices"), self);
        format!(
            "Add {added}, replace {replaced} and remove {removed}, from {first} up to {latest}{locked}."
        )
    }
}

impl Write for SetPrices {
    const NAME: &str = "set_prices";
    const UNDO: &str = "A price can be set again or removed until its day is locked.";
    type Effect = PricesSet;

    fn apply(self, book: &Book) -> Result<PricesSet> {
        if self.content.is_some() != self.prices.is_empty() {
            return Err(Error::invalid(
                "It takes either `prices` or a file's `content`.",
                "Give one of them.",
            ));
        }
        if let Some(content) = &self.content {
            let (prices, skipped) = file::read(book, content, self.mapping.unwrap_or_default())?;
            return Ok(PricesSet { skipped: Some(skipped), ..save(book, prices)? });
        }
        let numbered = self.prices.iter().enumerate();
        let prices = numbered.map(|(index, given)| {
            given.checked(book).map_err(|error| error.within(format_args!("item {}", index + 1)))
        });
        save(book, prices.collect::<Result<_>>()?)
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
        Price { commodity, currency: currency.unwrap_or(book.currency.code), date, price }.checked()
    }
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
