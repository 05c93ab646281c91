//! A security's lots on any day, derived from the lines of its entries however they were posted.
//!
//! From the day of its reversal on, an entry counts as never made, and its correction takes its
//! place in the order. Before that day it stands, so locked periods keep their figures.

use std::collections::BTreeMap;

use balance_core::lots::{Fault, Money, Position, Trade, portion};
use balance_core::{Amount, Code, Currency, Date, Error, Result};
use foldhash::HashMap;

use crate::ledger::{AccountId, AccountKind, Book, Draft, EntryId};
use crate::pg::{check_for_cancel, sql};
use crate::prices::Split;

struct Step {
    id: EntryId,
    date: Date,
    /// Its own date and id, or those of the entry that it corrects.
    place: (Date, EntryId),
    reversed_on: Option<Date>,
    /// For a reversal, the date of its original.
    undoes: Option<Date>,
    trade: Trade<AccountId>,
    fees: Vec<Money>,
}

pub struct History<'a> {
    book: &'a Book,
    pub security: Currency,
    /// By date and id.
    steps: Vec<Step>,
}

impl<'a> History<'a> {
    pub fn of(book: &'a Book, security: Currency) -> Result<History<'a>> {
        History::with(book, security, &[])
    }

    /// With entries that are about to be posted.
    pub fn with(
        book: &'a Book,
        security: Currency,
        pending: &[(EntryId, &Draft)],
    ) -> Result<History<'a>> {
        let ids = "SELECT entry_id FROM balance.trade WHERE book_id = $1 AND symbol = $2";
        let posted = book.entries(&sql(ids, &[&book.id, &security.code]).all());
        let mut entries: Vec<_> = posted.iter().map(|entry| (entry.id, &entry.body)).collect();
        entries.extend(pending);
        entries.sort_by_key(|(id, draft)| (draft.date, *id));

        let mut steps: Vec<Step> = Vec::with_capacity(entries.len());
        let mut indexes = HashMap::default();
        for (id, draft) in entries {
            check_for_cancel();
            let date = draft.date;
            let index_of =
                |other: Option<EntryId>| -> Option<usize> { indexes.get(&other?).copied() };
            let undoes = index_of(draft.reverses).map(|original| {
                steps[original].reversed_on = Some(date);
                steps[original].date
            });
            let corrected = index_of(draft.replaces).map(|original| &steps[original]);
            let corrected = corrected.filter(|original| original.reversed_on == Some(date));
            let place = corrected.map_or((date, id), |original| original.place);
            let (trade, fees) = read_lines(book, security, draft)?;
            indexes.insert(id, steps.len());
            steps.push(Step { id, date, place, reversed_on: None, undoes, trade, fees });
        }
        Ok(History { book, security, steps })
    }

    /// The currency of its latest trade for money.
    pub fn usual_currency(&self) -> Option<Currency> {
        let standing =
            self.steps.iter().rev().filter(|step| step.undoes.or(step.reversed_on).is_none());
        let paid = |worth: &Money| !worth.amount.is_zero() && worth.currency != self.security;
        standing.map(|step| step.trade.worth).find(paid).map(|worth| worth.currency)
    }

    pub fn replay(&self) -> Replay<'_> {
        let position = Position::new(self.security);
        Replay { history: self, done: 0, position, fees: Vec::new(), sellers: Vec::new() }
    }

    /// The lots at the end of a day.
    pub fn on(&self, date: Date) -> Result<Replay<'_>> {
        let mut replay = self.replay();
        replay.advance(date)?;
        Ok(replay)
    }

    /// Refuses a history in which, on any day, more is sold than is held.
    pub fn check(&self) -> Result<()> {
        let mut replay = self.replay();
        self.steps.iter().try_for_each(|step| replay.advance(step.date))
    }

    fn refusal(&self, date: Date, fault: Fault<AccountId>) -> Error {
        let (Fault::Oversold { account, held, .. } | Fault::SplitDiffers { account, held }) = fault;
        let name = self.book.account_with_id(account).map(|account| account.name.clone());
        let holds = format!(
            "On {date}, {} would hold {} {}",
            name.unwrap_or_default(),
            held.trimmed(),
            self.security
        );
        match fault {
            Fault::Oversold { taken, .. } => Code::InsufficientFunds.error(
                format!("{holds}, less than the {} that are sold or moved then.", taken.trimmed()),
                "Record the purchase or the opening shares first, or reverse that sale.",
            ),
            Fault::SplitDiffers { .. } => Code::InUse.error(
                format!("{holds}, but that day's split was recorded for another number."),
                "Reverse the split and the sales that need it, make this change, then record them again.",
            ),
        }
    }
}

/// A history played forward.
pub struct Replay<'a> {
    history: &'a History<'a>,
    done: usize,
    pub position: Position<AccountId>,
    pub fees: Vec<(Date, Money)>,
    /// The entry of each of the position's sales.
    pub sellers: Vec<EntryId>,
}

impl Replay<'_> {
    /// Moves on to the end of a later day.
    pub fn advance(&mut self, date: Date) -> Result<()> {
        let steps = &self.history.steps;
        let end = steps.partition_point(|step| step.date <= date);
        let played = steps[..self.done].last().map(|step| step.date);
        if steps[self.done..end].iter().any(|step| step.undoes.is_some() && step.undoes <= played) {
            *self = self.history.replay();
        }
        let counts =
            |step: &&Step| step.undoes.is_none() && step.reversed_on.is_none_or(|day| day > date);
        let mut counting: Vec<_> = steps[self.done..end].iter().filter(counts).collect();
        // A day starts with its split and its purchases, in whatever order they were entered.
        counting.sort_by_key(|Step { place, trade, .. }| {
            (place.0, trade.split.is_none(), !trade.only_adds(), place.1)
        });
        for Step { id, place: (day, _), trade, fees, .. } in counting {
            check_for_cancel();
            self.position.apply(*day, trade).map_err(|fault| self.history.refusal(*day, fault))?;
            self.sellers.resize(self.position.sales.len(), *id);
            self.fees.extend(fees.iter().map(|fee| (*day, *fee)));
        }
        self.done = end;
        Ok(())
    }
}

/// What an entry does to the security, and its fees.
fn read_lines(
    book: &Book,
    security: Currency,
    draft: &Draft,
) -> Result<(Trade<AccountId>, Vec<Money>)> {
    let mut changes: BTreeMap<AccountId, Amount> = BTreeMap::new();
    let mut converted: BTreeMap<Currency, Amount> = BTreeMap::new();
    let mut fees = Vec::new();
    for line in &draft.lines {
        let account = book.account_with_id(line.account)?;
        match account.kind {
            Some(AccountKind::Conversion) => {
                *converted.entry(line.currency).or_default() += line.amount
            }
            Some(AccountKind::Fees) => {
                fees.push(Money { amount: line.amount, currency: line.currency })
            }
            _ if line.currency == security && account.r#type.holds_money() => {
                *changes.entry(account.id).or_default() += line.amount
            }
            _ => {}
        }
    }
    changes.retain(|_, change| !change.is_zero());
    converted.retain(|_, amount| !amount.is_zero());
    let net = changes.values().copied().sum::<Amount>().abs();
    let shares = converted.remove(&security);
    let (worth, split) = match (shares, &Vec::from_iter(converted)[..]) {
        (Some(_), []) => {
            (Money { amount: book.currency.zero(), currency: book.currency }, Split::of(draft))
        }
        (Some(shares), &[(currency, paid)])
            if shares.is_negative() != paid.is_negative() && net <= shares.abs() =>
        {
            (Money { amount: portion(paid.abs(), net, shares.abs(), currency), currency }, None)
        }
        // Earned, spent or given as shares: they are worth what the market says that day.
        _ => (Money { amount: net, currency: security }, None),
    };
    Ok((Trade { changes: changes.into_iter().collect(), worth, split }, fees))
}
