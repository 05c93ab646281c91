//! `record_trade`.

use balance_core::{Amount, Currency, CurrencyCode, Date, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::booking::{self, Booked};
use super::holdings::realized;
use super::{History, security};
use crate::ledger::{Book, Draft, ShownEntry};
use crate::pg::text_enum;
use crate::prices::{Gaps, Split, Valuation};
use crate::tool::{Effect, Write};

text_enum!(Kind {
    Buy = "buy", Sell = "sell", Vest = "vest", Opening = "opening", Dividend = "dividend",
    Split = "split", Move = "move",
});

/// Records shares, funds or crypto: a buy, a sell (oldest first), a vest, shares held before the
/// book began (opening), a dividend, a split or a move. A new symbol needs no set-up. Quantities
/// and amounts are positive.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordTrade {
    pub(super) kind: Kind,
    pub(super) date: Date,
    /// The asset account that holds the shares.
    pub(super) account: Option<String>,
    symbol: CurrencyCode,
    /// For a vest, including those withheld.
    pub(super) quantity: Option<Amount>,
    /// Per share; for opening, what it cost.
    pub(super) price: Option<Amount>,
    /// Instead of `price`, as for a dividend: the total before fee and tax.
    pub(super) amount: Option<Amount>,
    /// Of the price. Default: the cash account's, or as last traded.
    pub(super) currency: Option<CurrencyCode>,
    /// Pays or receives. Default `account`.
    pub(super) cash_account: Option<String>,
    pub(super) fee: Option<Amount>,
    /// Vest: shares kept back for tax.
    pub(super) withheld: Option<Amount>,
    /// Sell, dividend: money kept back.
    pub(super) tax: Option<Amount>,
    /// Vest: the income category.
    pub(super) category: Option<String>,
    pub(super) tax_category: Option<String>,
    /// Split: new for old, such as "4:1".
    pub(super) ratio: Option<Split>,
    /// Move: where the shares go.
    pub(super) to_account: Option<String>,
    memo: Option<String>,
}

#[derive(Serialize)]
pub struct Traded {
    trade: String,
    entry: ShownEntry,
    /// Of the symbol in all accounts, at the end of that day.
    held: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    rounded: Option<String>,
    #[serde(flatten)]
    gain: Option<Gain>,
}

/// Before fee and tax.
#[derive(Serialize)]
struct Gain {
    realized_gain: Option<Amount>,
    currency: Currency,
    #[serde(skip_serializing_if = "Option::is_none")]
    realized_gain_in_book_currency: Option<Amount>,
    #[serde(flatten)]
    gaps: Gaps,
}

impl Effect for Traded {
    fn summary(&self) -> String {
        let rounded = self.rounded.as_ref().map(|how| format!(" {how}")).unwrap_or_default();
        format!("{}: post {}.{rounded}", self.trade, self.entry)
    }
}

impl Write for RecordTrade {
    const NAME: &str = "record_trade";
    const UNDO: &str =
        "It can be undone with reverse_entry, unless a later sale needs these shares.";
    type Effect = Traded;

    fn apply(self, book: &Book) -> Result<Traded> {
        self.check_arguments()?;
        let security = security::find_or_add(book, self.symbol)?;
        let unit = security.unit;
        let Booked { kind, trade, lines, rounded } = booking::book(book, &self, security)?;
        let entry = book.post_and_show(Draft {
            kind: Some(kind),
            memo: self.memo.or(Some(trade.clone())),
            metadata: self.ratio.map(Split::metadata),
            ..Draft::new(self.date, lines)
        })?;

        let history = History::of(book, unit)?;
        let replay = history.on(self.date)?;
        let sold = replay.sellers.iter().position(|seller| *seller == entry.id);
        let gain = sold.map(|index| {
            let sales = &replay.position.sales[index..=index];
            let own = Valuation::new(book);
            let valuation = own.for_currency(sales[0].proceeds.currency);
            let foreign = valuation.currency != book.currency;
            Gain {
                realized_gain: realized(&valuation, sales),
                currency: valuation.currency,
                realized_gain_in_book_currency: foreign.then(|| realized(&own, sales)).flatten(),
                gaps: own.gaps(),
            }
        });
        Ok(Traded { trade, entry, held: replay.position.quantity().trimmed(), rounded, gain })
    }
}

impl RecordTrade {
    /// An argument that the kind has no use for is refused, since it would be lost.
    fn check_arguments(&self) -> Result<()> {
        use Kind::*;
        let priced = [Buy, Sell, Vest, Opening, Dividend];
        let uses: [(&str, bool, &[Kind]); 11] = [
            ("quantity", self.quantity.is_some(), &[Buy, Sell, Vest, Opening, Dividend, Move]),
            ("price", self.price.is_some(), &priced),
            ("amount", self.amount.is_some(), &priced),
            ("cash_account", self.cash_account.is_some(), &[Buy, Sell, Vest, Dividend, Move]),
            ("fee", self.fee.is_some(), &[Buy, Sell, Vest, Dividend, Move]),
            ("withheld", self.withheld.is_some(), &[Vest]),
            ("tax", self.tax.is_some(), &[Sell, Dividend]),
            ("category", self.category.is_some(), &[Vest]),
            ("tax_category", self.tax_category.is_some(), &[Sell, Vest, Dividend]),
            ("ratio", self.ratio.is_some(), &[Split]),
            ("to_account", self.to_account.is_some(), &[Move]),
        ];
        if let Some((name, ..)) =
            uses.iter().find(|(_, given, kinds)| *given && !kinds.contains(&self.kind))
        {
            let taken = uses.iter().filter(|(.., kinds)| kinds.contains(&self.kind));
            let taken: Vec<_> = taken.map(|(name, ..)| *name).collect();
            let message = format!("Kind {} has no use for `{name}`.", self.kind);
            return Err(Error::invalid(message, format!("It takes: {}.", taken.join(", "))));
        }
        for (name, value) in [
            ("price", self.price),
            ("amount", self.amount),
            ("fee", self.fee),
            ("tax", self.tax),
            ("withheld", self.withheld),
        ] {
            value.filter(|value| !value.is_zero()).map(|value| value.positive(name)).transpose()?;
        }
        Ok(())
    }

    pub(super) fn needs<T>(&self, name: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| Error::invalid(format!("Kind {} needs {name}.", self.kind), "Add it."))
    }
}
