//! `categorize_transactions`.

use std::collections::BTreeMap;

use balance_core::text::counted;
use balance_core::{Amount, Code, Date, Error, Result};
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::booking::{Booked, Booking, is_zero};
use super::parts::{Parts, Split};
use super::release::Earlier;
use super::row::{self, BankRow, Event, Status, TransactionId};
use super::rules::{Direction, Rules};
use super::search::{Filter, Wanted};
use crate::ledger::{AccountId, Book, EntryId, Line};
use crate::tax::Rate;
use crate::tool::{Effect, Write};

const MOST_ITEMS: usize = 5_000;

/// Books imported bank rows, many in one call. Give one of: `items`; `account` with a filter, for
/// all uncategorized rows that fit; `apply_rules`. A transfer names the other own account, and is
/// booked once for both statements. An item for a categorized row changes it. For future imports
/// use save_rule.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CategorizeTransactions {
    items: Option<Vec<Item>>,
    /// The category for all that fit the filter.
    #[serde(alias = "category")]
    account: Option<String>,
    tax_rate: Option<Rate>,
    /// Run the saved rules on uncategorized rows.
    apply_rules: Option<bool>,
    /// Filter, as are text, from, to, the amounts and direction.
    bank_account: Option<String>,
    /// Part of the description.
    text: Option<String>,
    from: Option<Date>,
    to: Option<Date>,
    min_amount: Option<Amount>,
    max_amount: Option<Amount>,
    direction: Option<Direction>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Item {
    /// Its id in search_bank_transactions.
    transaction: TransactionId,
    /// The category, or the other own account.
    #[serde(alias = "category")]
    account: Option<String>,
    splits: Option<Vec<Split>>,
    /// Links it to this posted entry instead.
    entry: Option<EntryId>,
    /// Keeps it out of the books.
    ignore: Option<bool>,
    uncategorize: Option<bool>,
    /// Percent, taken out of the amount.
    tax_rate: Option<Rate>,
}

#[derive(Default)]
struct Plan {
    categorize: Vec<(BankRow, Parts)>,
    link: BTreeMap<(EntryId, AccountId), Vec<BankRow>>,
    ignore: Vec<BankRow>,
    reopen: Vec<BankRow>,
    unchanged: usize,
}

#[derive(Serialize)]
pub struct Categorized {
    count: usize,
    #[serde(skip_serializing_if = "is_zero")]
    unchanged: usize,
    #[serde(skip_serializing_if = "is_zero")]
    ignored: usize,
    #[serde(skip_serializing_if = "is_zero")]
    uncategorized: usize,
    /// Booked on the first open day.
    #[serde(skip_serializing_if = "is_zero")]
    in_locked_period: usize,
    #[serde(flatten)]
    booked: Booked,
}

impl Effect for Categorized {
    fn summary(&self) -> String {
        let Booked { posted, matched, reversed, by_account, .. } = &self.booked;
        let names: Vec<_> = by_account.iter().take(4).map(ToString::to_string).collect();
        let more = if by_account.len() > names.len() { " and others" } else { "" };
        let steps = [
            (*posted, format!("post {posted} to {}{more}", names.join(", "))),
            (*matched, format!("link {matched} without posting twice")),
            (self.ignored, format!("ignore {}", self.ignored)),
            (self.uncategorized, format!("uncategorize {}", self.uncategorized)),
            (self.unchanged, format!("leave {} unchanged", self.unchanged)),
            (
                *reversed,
                format!("reverse {}", counted(*reversed, "earlier entry", "earlier entries")),
            ),
            (
                self.in_locked_period,
                format!(
                    "book {} from the locked period on the first open day",
                    self.in_locked_period
                ),
            ),
        ];
        let steps: Vec<_> =
            steps.into_iter().filter(|(count, _)| *count > 0).map(|(_, step)| step).collect();
        match self.count {
            0 => "Categorize nothing: no uncategorized bank row fits.".to_owned(),
            count => format!(
                "Categorize {}: {}.{}",
                counted(count, "bank row", "bank rows"),
                steps.join("; "),
                self.booked.warning()
            ),
        }
    }
}

impl Write for CategorizeTransactions {
    const NAME: &str = "categorize_transactions";
    const UNDO: &str = "It can be undone by categorizing the rows again or uncategorizing them; every entry stays visible.";
    type Effect = Categorized;

    fn apply(self, book: &Book) -> Result<Categorized> {
        let mut booking = Booking::new(book)?;
        let Plan { categorize, link, ignore, reopen, unchanged } = self.plan(&booking)?;
        let categorizing: Vec<_> = categorize.iter().map(|(row, _)| row).collect();
        let freeing: Vec<_> = link.values().flatten().chain(&reopen).collect();
        let all = || categorizing.iter().copied().chain(freeing.iter().copied()).chain(&ignore);
        book.witness(&all().map(|row| row.id).collect::<Vec<_>>());
        let count = all().count() + unchanged;
        let in_locked_period =
            categorizing.iter().filter(|row| row.date < book.first_open_day()).count();

        // Each release can free rows of the next, so those are read again.
        let mut release = |rows: &[&BankRow], earlier, next| {
            let again = |row: &&BankRow| {
                row.entry.map_or(Ok((*row).clone()), |_| row::with_id(book, row.id))
            };
            let rows = rows.iter().filter(|row| row.event.is_some() || next == Event::Ignored);
            let rows = rows.map(again).collect::<Result<Vec<_>>>()?;
            booking.release(&rows.iter().collect::<Vec<_>>(), earlier, next)
        };
        check_transfers(&[&categorizing, &freeing, &ignore.iter().collect::<Vec<_>>()])?;
        release(&ignore.iter().collect::<Vec<_>>(), Earlier::Stays, Event::Ignored)?;
        release(&freeing, Earlier::Stays, Event::Reopened)?;
        release(&categorizing, Earlier::IsReplaced, Event::Reopened)?;
        for ((entry, _), rows) in &link {
            booking.match_named(&rows.iter().collect::<Vec<_>>(), *entry)?;
        }
        booking.categorize(categorize)?;
        let (ignored, uncategorized, booked) = (ignore.len(), reopen.len(), booking.finish()?);
        Ok(Categorized { count, unchanged, ignored, uncategorized, in_locked_period, booked })
    }
}

/// Freeing one side of a transfer posts the other side anew, which the same call cannot then reverse.
fn check_transfers(groups: &[&[&BankRow]]) -> Result<()> {
    for (place, group) in groups.iter().enumerate() {
        let partners: HashSet<_> =
            group.iter().filter(|row| row.entry.is_some()).filter_map(|row| row.partner).collect();
        if let Some(row) =
            groups[place + 1..].iter().copied().flatten().find(|row| partners.contains(&row.id))
        {
            let message =
                format!("{row} and the other side of its transfer are changed in different ways.");
            return Err(Error::invalid(message, "Change one, then the other in a second call."));
        }
    }
    Ok(())
}

impl CategorizeTransactions {
    fn plan(&self, booking: &Booking) -> Result<Plan> {
        let (book, Self { from, to, min_amount, max_amount, direction, .. }) = (booking.book, self);
        let wanted = Wanted {
            account: self.bank_account.as_deref(),
            status: Some(Status::Uncategorized),
            text: self.text.as_deref(),
            from: *from,
            to: *to,
            min_amount: *min_amount,
            max_amount: *max_amount,
            direction: *direction,
        };
        let is_filtered = wanted != Wanted { status: wanted.status, ..Wanted::default() };
        let categorize = match (
            &self.items,
            &self.account,
            self.apply_rules == Some(true),
            self.tax_rate,
        ) {
            (Some(items), None, false, _) if !is_filtered => {
                return plan_items(booking, items, self.tax_rate);
            }
            (None, Some(account), false, tax_rate) if is_filtered => {
                let parts = Parts::given(book, Some(account), None, tax_rate)?;
                let rows = Filter::new(book, wanted)?.all(book).into_iter();
                rows.filter(|row| !parts.has(row.account)).map(|row| (row, parts.clone())).collect()
            }
            (None, None, true, None) => {
                Rules::load(book)?.assign(book, Filter::new(book, wanted)?.all(book))?
            }
            _ => {
                return Err(Error::invalid(
                    "Give one of: `items`; `account` with a filter, such as `text` or `bank_account`; `apply_rules`.",
                    "search_bank_transactions shows the rows and their ids.",
                ));
            }
        };
        Ok(Plan { categorize, ..Plan::default() })
    }
}

fn plan_items(booking: &Booking, items: &[Item], tax_rate: Option<Rate>) -> Result<Plan> {
    if items.len() > MOST_ITEMS {
        let message = format!("There are more than {MOST_ITEMS} items.");
        return Err(Code::TooLarge.error(message, "Send them in parts, or use a filter or rules."));
    }
    let (mut plan, mut seen) = (Plan::default(), HashSet::default());
    for (place, item) in items.iter().enumerate() {
        let added = match seen.insert(item.transaction) {
            true => plan.add(booking, item, item.tax_rate.or(tax_rate)),
            false => Err(Error::invalid(
                format!("Transaction {} is named twice.", item.transaction),
                "Use `splits` to divide a row.",
            )),
        };
        added.map_err(|error| error.within(format_args!("item {}", place + 1)))?;
    }
    Ok(plan)
}

impl Plan {
    fn add(&mut self, booking: &Booking, item: &Item, tax_rate: Option<Rate>) -> Result<()> {
        let (book, row) = (booking.book, row::with_id(booking.book, item.transaction)?);
        let has_parts = item.account.is_some() || item.splits.is_some();
        let is_bare = !has_parts && item.tax_rate.is_none();
        match (item.entry, item.ignore == Some(true), item.uncategorize == Some(true)) {
            (None, false, false) if has_parts => {
                let mut splits = item.splits.clone();
                let amounts = || item.splits.iter().flatten().filter_map(|split| split.amount);
                // Amounts may carry the row's own sign.
                if row.amount.is_negative()
                    && amounts().next().is_some()
                    && (amounts().all(Amount::is_negative) || is_sum(amounts(), row.amount))
                {
                    splits
                        .iter_mut()
                        .flatten()
                        .for_each(|split| split.amount = split.amount.map(|amount| -amount));
                }
                let parts =
                    Parts::given(book, item.account.as_deref(), splits.as_deref(), tax_rate)?;
                let lines = parts.lines(book, &row, book.currency_named(row.currency)?)?;
                match is_booked_as(booking, &row, &parts, &lines)? {
                    true => self.unchanged += 1,
                    false => self.categorize.push((row, parts)),
                }
            }
            (Some(entry), false, false) if is_bare && row.entry == Some(entry) => {
                self.unchanged += 1
            }
            (Some(entry), false, false) if is_bare => {
                self.link.entry((entry, row.account)).or_default().push(row)
            }
            (None, true, false) if is_bare => self.ignore.push(row),
            (None, false, true) if is_bare => self.reopen.push(row),
            _ => {
                return Err(Error::invalid(
                    "An item takes one of `account`, `splits`, `entry`, `ignore` and `uncategorize`.",
                    "A tax_rate goes with the first two.",
                ));
            }
        }
        Ok(())
    }
}

/// Amounts too large to add up are refused later, by name.
fn is_sum(amounts: impl Iterator<Item = Amount>, total: Amount) -> bool {
    let mut decimals = amounts.map(Amount::decimal);
    decimals.try_fold(rust_decimal::Decimal::ZERO, rust_decimal::Decimal::checked_add)
        == Some(total.decimal())
}

fn is_booked_as(booking: &Booking, row: &BankRow, parts: &Parts, lines: &[Line]) -> Result<bool> {
    let Some(entry) = row.entry else { return Ok(false) };
    if let Some((other, _)) = booking.other_side(row)? {
        return Ok(parts.whole().is_some_and(|account| account.id == other.account));
    }
    let posted = booking.book.entry(entry)?.body.lines;
    Ok(posted.len() == lines.len() && lines.iter().all(|line| posted.contains(line)))
}
