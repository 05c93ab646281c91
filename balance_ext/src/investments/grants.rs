//! `save_grant` and `upcoming_vesting`. A grant is a plan: `record_trade` posts each vest.

use balance_core::text::{check_length, counted, fold, is_control, quoted};
use balance_core::vesting::{Tranche, Vesting};
use balance_core::{Amount, Code, Currency, CurrencyCode, Date, Error, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::security::check_symbol;
use crate::ledger::Book;
use crate::or_none::OrNone;
use crate::page::{Limit, read_cursor};
use crate::pg::{FromRow, Row, Timestamp, sql};
use crate::prices::{Gaps, ShownPrice, Split, Valuation};
use crate::tool::{Effect, Read, Write};

const MOST_GRANTS: usize = 60;
const USUAL_VESTS: u32 = 100;

#[derive(Clone, Serialize)]
struct Grant {
    name: String,
    symbol: CurrencyCode,
    #[serde(flatten)]
    vesting: Vesting,
}

/// Reads a whole row of `balance.share_grant`.
impl FromRow for Grant {
    fn from_row(row: &mut Row) -> Grant {
        let (name, symbol, shares, start, months, cliff_months, every_months, end) =
            row.skip(2).read();
        Grant {
            name,
            symbol,
            vesting: Vesting { shares, start, months, cliff_months, every_months, end },
        }
    }
}

/// The grants, in today's shares: a split that was recorded after one was saved applies to it.
fn grants(book: &Book) -> Result<Vec<Grant>> {
    let stored = "SELECT * FROM balance.share_grant WHERE book_id = $1 ORDER BY folded_name";
    let since = "SELECT id FROM balance.trade t JOIN balance.entries e ON (e.book_id, id) = (t.book_id, entry_id)
                 WHERE t.book_id = $1 AND symbol = $2 AND created_at > $3 AND date BETWEEN $4 AND $5
                     AND metadata ? 'split' AND reversed_by IS NULL AND reverses IS NULL";
    let after_splits = |(mut grant, saved_at): (Grant, Timestamp)| {
        let splits =
            sql(since, &[&book.id, &grant.symbol, &saved_at, &grant.vesting.start, &book.today])
                .all();
        for ratio in book.entries(&splits).iter().filter_map(|entry| Split::of(entry)) {
            let unit = Currency { code: grant.symbol, places: Currency::MOST_PLACES };
            grant.vesting.shares = unit.round(ratio.of(grant.vesting.shares.decimal())?).trimmed();
        }
        Ok(grant)
    };
    sql(stored, &[&book.id]).all().into_iter().map(after_splits).collect()
}

/// Saves a grant of employee shares (RSUs) that vest over time, or changes or removes the one with
/// this name. A new one needs symbol, shares, start and months. It posts nothing: record each vest
/// with record_trade.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveGrant {
    name: String,
    symbol: Option<CurrencyCode>,
    /// In all.
    shares: Option<Amount>,
    start: Option<Date>,
    /// From start to the last vest.
    months: Option<i32>,
    /// Default 0.
    cliff_months: Option<i32>,
    /// Between vests. Default 1.
    every_months: Option<i32>,
    /// Ends it early: nothing vests after this day. "none" lifts it.
    end: Option<OrNone<Date>>,
    remove: Option<bool>,
}

#[derive(Serialize)]
pub struct Saved {
    /// `None` if it is removed.
    grant: Option<Grant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<Grant>,
    tranches: Vec<Tranche>,
    forfeited: Amount,
}

impl Effect for Saved {
    fn summary(&self) -> String {
        let Some(Grant { name, symbol, vesting }) = &self.grant else {
            return format!(
                "Remove the grant {}.",
                quoted(self.was.as_ref().map_or("", |was| &was.name))
            );
        };
        let verb = if self.was.is_some() { "Change" } else { "Save" };
        let tranches = counted(self.tranches.len(), "tranche", "tranches");
        let end = vesting.end.filter(|_| !self.forfeited.is_zero());
        let end = end
            .map(|end| format!(", ending on {end} with {} forfeited", self.forfeited))
            .unwrap_or_default();
        format!(
            "{verb} the grant {}: {} {symbol} from {} in {tranches}{end}.",
            quoted(name),
            vesting.shares,
            vesting.start
        )
    }
}

impl Write for SaveGrant {
    const NAME: &str = "save_grant";
    const UNDO: &str = "A grant can be changed or removed again; it posts nothing.";
    type Effect = Saved;

    fn apply(self, book: &Book) -> Result<Saved> {
        let name = self.name.trim();
        check_length("grant's name", name, 80)?;
        if name.is_empty() || name.contains(is_control) {
            let message = "The grant's name is empty or has a control character.";
            return Err(Error::invalid(message, "Use one such as \"2026 refresher\"."));
        }
        let (folded, all) = (fold(name), grants(book)?);
        let was = all.iter().find(|grant| fold(&grant.name) == folded).cloned();
        book.touch("grants", name);
        sql(
            "DELETE FROM balance.share_grant WHERE book_id = $1 AND folded_name = $2",
            &[&book.id, &folded],
        )
        .run();
        if self.remove == Some(true) {
            let missing = || {
                Code::NotFound.error(
                    format!("There is no grant {}.", quoted(name)),
                    "upcoming_vesting lists them.",
                )
            };
            let was = Some(was.ok_or_else(missing)?);
            return Ok(Saved { grant: None, was, tranches: Vec::new(), forfeited: Amount::ZERO });
        }
        if was.is_none() && all.len() >= MOST_GRANTS {
            let message = format!("A book has at most {MOST_GRANTS} grants.");
            return Err(
                Code::TooLarge.error(message, "Remove one that has vested; its shares stay.")
            );
        }

        let grant = self.merged(name, was.as_ref())?;
        let Vesting { shares, start, months, cliff_months, every_months, end } = grant.vesting;
        sql(
            "INSERT INTO balance.share_grant VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            &[
                &book.id,
                &folded,
                &name,
                &grant.symbol,
                &shares,
                &start,
                &months,
                &cliff_months,
                &every_months,
                &end,
            ],
        )
        .run();
        let tranches = grant.vesting.tranches();
        Ok(Saved { forfeited: shares - total(&tranches), grant: Some(grant), was, tranches })
    }
}

impl SaveGrant {
    fn merged(&self, name: &str, was: Option<&Grant>) -> Result<Grant> {
        let old = was.map(|was| was.vesting);
        let incomplete = || {
            let message = format!(
                "{} is a new grant, and needs symbol, shares, start and months.",
                quoted(name)
            );
            Error::invalid(message, "Give them all. To change a grant, give its exact name.")
        };
        let symbol = self.symbol.or(was.map(|was| was.symbol)).ok_or_else(incomplete)?;
        check_symbol(symbol)?;
        let shares = self.shares.or(old.map(|old| old.shares)).ok_or_else(incomplete)?;
        let vesting = Vesting {
            shares: Currency { code: symbol, places: Currency::MOST_PLACES }
                .exact(shares)?
                .trimmed(),
            start: self.start.or(old.map(|old| old.start)).ok_or_else(incomplete)?,
            months: self.months.or(old.map(|old| old.months)).ok_or_else(incomplete)?,
            cliff_months: self.cliff_months.or(old.map(|old| old.cliff_months)).unwrap_or(0),
            every_months: self.every_months.or(old.map(|old| old.every_months)).unwrap_or(1),
            end: OrNone::over(self.end, old.and_then(|old| old.end)),
        };
        vesting.check()?;
        Ok(Grant { name: name.to_owned(), symbol, vesting })
    }
}

fn total(tranches: &[Tranche]) -> Amount {
    tranches.iter().map(|tranche| tranche.shares).sum()
}

/// The share grants, vested and unvested, and each vest in a range of days with its value before
/// tax, future ones at the latest price.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpcomingVesting {
    /// Default today.
    from: Option<Date>,
    /// Default: no end.
    to: Option<Date>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Report {
    currency: Currency,
    total: usize,
    total_value: Amount,
    vests: Vec<Vest>,
    next_cursor: Option<String>,
    grants: Vec<Standing>,
    prices: Vec<ShownPrice>,
    #[serde(flatten)]
    gaps: Gaps,
}

#[derive(Serialize)]
struct Vest {
    date: Date,
    grant: String,
    symbol: CurrencyCode,
    shares: Amount,
    value: Option<Amount>,
}

/// As of today.
#[derive(Serialize)]
struct Standing {
    #[serde(flatten)]
    grant: Grant,
    vested: Amount,
    unvested: Amount,
    unvested_value: Option<Amount>,
    forfeited: Amount,
}

impl Read for UpcomingVesting {
    const NAME: &str = "upcoming_vesting";
    const PAGED: &[&str] = &["vests"];
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let period = Period::new(self.from.unwrap_or(book.today), self.to)?;
        let valuation = Valuation::new(book);
        let (mut vests, mut standings) = (Vec::new(), Vec::new());
        for grant in grants(book)? {
            let (symbol, tranches) = (grant.symbol, grant.vesting.tranches());
            for &Tranche { date, shares } in
                tranches.iter().filter(|tranche| period.contains(tranche.date))
            {
                // A past vest has its own day's price if there is one.
                let priced = valuation.price(symbol, book.currency.code, date)?.is_some();
                let value = valuation.value(shares, symbol, if priced { date } else { book.today });
                vests.push(Vest { date, grant: grant.name.clone(), symbol, shares, value });
            }
            let (past, future) =
                tranches.split_at(tranches.partition_point(|tranche| tranche.date <= book.today));
            standings.push(Standing {
                vested: total(past),
                unvested: total(future),
                unvested_value: valuation.value(total(future), symbol, book.today),
                forfeited: grant.vesting.shares - total(&tranches),
                grant,
            });
        }
        let symbols: std::collections::BTreeSet<_> =
            standings.iter().map(|standing| standing.grant.symbol).collect();
        let prices = symbols.into_iter().filter_map(|symbol| {
            valuation.price(symbol, book.currency.code, book.today).transpose()
        });

        vests.sort_by(|one, other| (one.date, &one.grant).cmp(&(other.date, &other.grant)));
        let (total, total_value) = (vests.len(), vests.iter().filter_map(|vest| vest.value).sum());
        if let Some((date, grant)) = read_cursor::<Date, String>(self.cursor.as_deref())? {
            vests.retain(|vest| (vest.date, &vest.grant) > (date, &grant));
        }
        let last = Limit::with_default(self.limit, USUAL_VESTS)?.cut(&mut vests);
        Ok(Report {
            currency: book.currency,
            total,
            total_value: book.currency.zero() + total_value,
            next_cursor: last.map(|last| format!("{}/{}", last.date, last.grant)),
            vests,
            grants: standings,
            prices: prices.collect::<Result<_>>()?,
            gaps: valuation.gaps(),
        })
    }
}
