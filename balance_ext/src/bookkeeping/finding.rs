//! `search_entries`.

use std::collections::BTreeMap;

use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::{Receipt, receipts_of};
use crate::ledger::register::{Filter, Sums, Totals, balances_after};
use crate::ledger::search::{Needle, Source};
use crate::ledger::{AccountId, AccountType, Book, Entry, EntryId, EntryKind, ShownEntry};
use crate::page::{Limit, read_cursor};
use crate::sharing::entries_of_group;
use crate::tool::Read;

const MOST_LINES_SHOWN: usize = 50;

/// Finds transactions in the books by payee, text, account, category, date or amount, newest first,
/// with ids, and the count and (unless only dates are given) sums of all matches. With `account` it
/// is a register with a running balance. Bank rows not yet categorized are only in search_bank_transactions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchEntries {
    /// An account or category, with those below it.
    #[serde(alias = "category")]
    account: Option<String>,
    /// Only this kind, without reversed entries.
    kind: Option<EntryKind>,
    /// A trip or group of shared expenses.
    group: Option<String>,
    /// Part of the payee, memo or reference.
    text: Option<String>,
    from: Option<Date>,
    to: Option<Date>,
    /// Of the whole entry, in its own currency, without sign.
    min_amount: Option<Amount>,
    max_amount: Option<Amount>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Entries {
    total: i64,
    /// The account's change, or else the size of the matches that were not reversed.
    #[serde(skip_serializing_if = "Option::is_none")]
    sums: Option<Sums>,
    /// Instead, for matches of several kinds: a refund added to an expense is no figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    sums_by_kind: Option<BTreeMap<EntryKind, Sums>>,
    entries: Vec<Found>,
    next_cursor: Option<String>,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    entry: ShownEntry,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines_not_shown: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reversed_by: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipts: Option<Vec<Receipt>>,
    #[serde(flatten)]
    step: Option<Step>,
}

/// What an entry does to the account, in its natural sign.
#[derive(Serialize)]
struct Step {
    amount: Amount,
    currency: CurrencyCode,
    running_balance: Amount,
}

impl Read for SearchEntries {
    const NAME: &str = "search_entries";
    const PAGED: &[&str] = &["entries"];
    type Answer = Entries;

    fn read(self, book: &Book) -> Result<Entries> {
        let limit = Limit::new(self.limit)?;
        let account = self.account.as_deref().map(|account| book.account(account)).transpose()?;
        let mut accounts = account.as_ref().map(|account| book.subtree(account));
        accounts.iter_mut().for_each(|ids| ids.sort_unstable());
        let mut text =
            self.text.map(|text| Needle::new(book, Source::Entries, &text)).transpose()?;
        if let Some(group) = &self.group {
            // The text is still tested on each of these.
            text.get_or_insert_default().candidates = Some(entries_of_group(book, group)?);
        }
        let filter = Filter {
            accounts,
            period: Period::new(self.from, self.to)?,
            text,
            kind: self.kind,
            min_amount: self.min_amount,
            max_amount: self.max_amount,
        };
        let before = read_cursor(self.cursor.as_deref())?.map(|(date, id)| (date, EntryId(id)));
        let page = filter.page(book, before, limit.fetch());
        let ids: Vec<_> = page.iter().map(|entry| entry.id).collect();
        let (reversals, mut receipts) = (book.reversals_of(&ids), receipts_of(book, &ids));

        let mut balances = None;
        let mut entries = Vec::new();
        for stored in &page {
            let step = account.as_ref().zip(filter.accounts.as_deref()).map(|(account, ids)| {
                // Without gaps between the entries, each balance follows from the one after it.
                balances.take_if(|_| !filter.is_plain());
                let balances = balances
                    .get_or_insert_with(|| balances_after(book, ids, (stored.date, stored.id)));
                step_back(balances, stored, ids, account.r#type)
            });
            let mut entry = book.show(stored)?;
            let lines_not_shown =
                entry.lines.len().checked_sub(MOST_LINES_SHOWN).filter(|more| *more > 0);
            entry.lines.truncate(MOST_LINES_SHOWN);
            entries.push(Found {
                entry,
                lines_not_shown,
                reversed_by: reversals.get(&stored.id).copied(),
                receipts: receipts.remove(&stored.id),
                step,
            });
        }
        let next_cursor =
            limit.cut(&mut entries).map(|last| format!("{}/{}", last.entry.date, last.entry.id));
        let Totals { count: total, mut change, mut sizes } = filter.totals(book);
        if let Some((account, sums)) = account.zip(change.as_mut()) {
            sums.values_mut().for_each(|sum| *sum = account.r#type.natural(*sum));
        }
        let of_one_kind = sizes.take_if(|sizes| sizes.len() <= 1);
        let sums = change.or(of_one_kind.map(|sizes| sizes.into_values().flatten().collect()));
        Ok(Entries { total, sums, sums_by_kind: sizes, entries, next_cursor })
    }
}

/// Takes the entry off the balances that stood just after it.
fn step_back(
    balances: &mut Sums,
    entry: &Entry,
    accounts: &[AccountId],
    r#type: AccountType,
) -> Step {
    let lines: Vec<_> =
        entry.lines.iter().filter(|line| accounts.binary_search(&line.account).is_ok()).collect();
    let currency = lines[0].currency;
    let after = currency.zero() + balances.get(&currency.code).copied().unwrap_or_default();
    for line in &lines {
        *balances.entry(line.currency.code).or_default() -= line.amount;
    }
    let amount = r#type.natural(after - balances[&currency.code]);
    Step { amount, currency: currency.code, running_balance: r#type.natural(after) }
}
