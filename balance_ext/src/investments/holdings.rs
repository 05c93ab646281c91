//! `list_holdings`.

use balance_core::lots::{Lot, Money, Sale};
use balance_core::{Amount, Code, Currency, CurrencyCode, Date, Period, Result};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::security::Security;
use super::{History, Replay, securities};
use crate::ledger::{AccountId, Book};
use crate::page::Limit;
use crate::prices::{Gaps, ShownPrice, Valuation};
use crate::tool::Read;

const USUAL_LOTS: usize = 5;
const MOST_LOTS: usize = 200;

/// The portfolio at the end of a day: each security's quantity, cost, value, unrealised `gain`, and
/// realised gains, dividends and fees so far. Gains are before fees.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListHoldings {
    /// Default today.
    as_of: Option<Date>,
    /// Only this one, with more of its lots.
    symbol: Option<CurrencyCode>,
    limit: Option<u32>,
    cursor: Option<CurrencyCode>,
}

#[derive(Serialize)]
pub struct Report {
    as_of: Date,
    currency: Currency,
    total: usize,
    /// Over all securities, as far as they have prices.
    totals: Figures,
    holdings: Vec<Holding>,
    /// Those of which nothing is left.
    closed: Vec<Holding>,
    next_cursor: Option<CurrencyCode>,
    #[serde(flatten)]
    gaps: Gaps,
}

/// Each is `None` if it lacks a price.
#[derive(Clone, Copy, Serialize)]
struct Figures {
    cost: Option<Amount>,
    value: Option<Amount>,
    gain: Option<Amount>,
    realized_gain: Option<Amount>,
    dividends: Option<Amount>,
    fees: Option<Amount>,
}

#[derive(Serialize)]
struct Holding {
    symbol: CurrencyCode,
    quantity: Amount,
    /// The one that it is traded in, or the book's if there are several.
    currency: Currency,
    #[serde(flatten)]
    figures: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_book_currency: Option<Figures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    price: Option<ShownPrice>,
    lot_count: usize,
    /// The oldest, which are sold next.
    lots: Vec<ShownLot>,
}

#[derive(Serialize)]
struct ShownLot {
    account: String,
    acquired: Date,
    quantity: Amount,
    cost: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost_in_book_currency: Option<Amount>,
}

impl Read for ListHoldings {
    const NAME: &str = "list_holdings";
    const PAGED: &[&str] = &["holdings", "closed"];
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let (as_of, limit) = (self.as_of.unwrap_or(book.today), Limit::new(self.limit)?);
        let mut securities = securities(book);
        if let Some(symbol) = self.symbol {
            securities.retain(|security| security.unit.code == symbol);
            if securities.is_empty() {
                let message = format!("The book has no trade in {symbol}.");
                return Err(Code::NotFound.error(message, "Leave `symbol` out to see them all."));
            }
        }
        let valuation = Valuation::new(book);
        let most_lots = if self.symbol.is_some() { MOST_LOTS } else { USUAL_LOTS };
        let mut all = Vec::new();
        for security in &securities {
            all.extend(holding(&valuation, security, as_of, most_lots)?);
        }

        let sum = |figure: fn(&Figures) -> Option<Amount>| {
            let each = all
                .iter()
                .filter_map(|holding| figure(&holding.in_book_currency.unwrap_or(holding.figures)));
            Some(book.currency.zero() + each.sum())
        };
        let totals = Figures {
            cost: sum(|figures| figures.cost),
            value: sum(|figures| figures.value),
            gain: sum(|figures| figures.gain),
            realized_gain: sum(|figures| figures.realized_gain),
            dividends: sum(|figures| figures.dividends),
            fees: sum(|figures| figures.fees),
        };
        let total = all.iter().filter(|holding| !holding.quantity.is_zero()).count();
        all.retain(|holding| Some(holding.symbol) > self.cursor);
        let next_cursor = limit.cut(&mut all).map(|last| last.symbol);
        let (closed, holdings) = all.into_iter().partition(|holding| holding.quantity.is_zero());
        let (currency, gaps) = (book.currency, valuation.gaps());
        Ok(Report { as_of, currency, total, totals, holdings, closed, next_cursor, gaps })
    }
}

/// `None` if nothing had happened by that day.
fn holding(
    in_book_currency: &Valuation,
    security: &Security,
    as_of: Date,
    most_lots: usize,
) -> Result<Option<Holding>> {
    let (book, unit) = (in_book_currency.book, security.unit);
    let history = History::of(book, unit)?;
    let replay = history.on(as_of)?;
    let mut lots: Vec<_> = replay.position.lots().collect();
    lots.sort_by_key(|(_, lot)| lot.acquired);
    let sales = &replay.position.sales;
    let mut currencies = lots
        .iter()
        .map(|(_, lot)| lot.cost.currency)
        .chain(sales.iter().map(|sale| sale.proceeds.currency));
    let only =
        currencies.next().filter(|first| *first != unit && currencies.all(|other| other == *first));
    let valuation = in_book_currency.for_currency(only.unwrap_or(book.currency));
    let foreign = (valuation.currency != book.currency).then_some(in_book_currency);

    let figures = Figures::of(&valuation, security, &replay, as_of)?;
    if lots.is_empty() && sales.is_empty() && figures.dividends.is_some_and(Amount::is_zero) {
        return Ok(None);
    }
    let show = |&(account, lot): &(AccountId, &Lot)| {
        Ok(ShownLot {
            account: book.account_with_id(account)?.name.clone(),
            acquired: lot.acquired,
            quantity: lot.quantity.trimmed(),
            cost: sum(&valuation, [(lot.acquired, lot.cost)]),
            cost_in_book_currency: foreign.and_then(|own| sum(own, [(lot.acquired, lot.cost)])),
        })
    };
    Ok(Some(Holding {
        symbol: unit.code,
        quantity: replay.position.quantity().trimmed(),
        currency: valuation.currency,
        figures,
        in_book_currency: foreign
            .map(|own| Figures::of(own, security, &replay, as_of))
            .transpose()?,
        price: valuation
            .price(unit.code, valuation.currency.code, as_of)?
            .filter(|_| !lots.is_empty()),
        lot_count: lots.len(),
        lots: lots.iter().take(most_lots).map(show).collect::<Result<_>>()?,
    }))
}

impl Figures {
    fn of(
        valuation: &Valuation,
        security: &Security,
        replay: &Replay,
        as_of: Date,
    ) -> Result<Figures> {
        // Lot by lot, so that the cost is the sum of the lots shown.
        let costs =
            replay.position.lots().map(|(_, lot)| sum(valuation, [(lot.acquired, lot.cost)]));
        let cost = costs.sum::<Option<Amount>>().map(|cost| valuation.currency.zero() + cost);
        let value = valuation.value(replay.position.quantity(), security.unit.code, as_of);
        let mut dividends = Some(valuation.currency.zero());
        if let Some(account) = security.dividend_account {
            for flow in valuation.flows(&[account], &[Period::through(as_of)])? {
                dividends = dividends
                    .filter(|_| flow.currency == valuation.currency)
                    .map(|sum| sum - flow.amount);
            }
        }
        Ok(Figures {
            cost,
            value,
            gain: value.zip(cost).map(|(value, cost)| value - cost),
            realized_gain: realized(valuation, &replay.position.sales),
            dividends,
            fees: sum(valuation, replay.fees.iter().copied()),
        })
    }
}

/// Proceeds less cost, each at the rate of its own day.
pub fn realized(valuation: &Valuation, sales: &[Sale]) -> Option<Amount> {
    sum(valuation, sales.iter().flat_map(Sale::gain))
}

fn sum(valuation: &Valuation, amounts: impl IntoIterator<Item = (Date, Money)>) -> Option<Amount> {
    let value =
        |(date, money): (Date, Money)| valuation.flow(money.amount, money.currency.code, date);
    Some(valuation.currency.round(amounts.into_iter().map(value).sum::<Option<Decimal>>()?))
}
