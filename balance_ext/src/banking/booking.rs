//! Posting entries for rows, and telling what was done.

use std::collections::BTreeMap;

use balance_core::text::{counted, one_line};
use balance_core::{Amount, Code, CurrencyCode, Result};
use foldhash::HashMap;
use serde::Serialize;

use super::events::Log;
use super::parts::{Part, Parts};
use super::row::{BankRow, Brief, Event, TransactionId};
use super::{MOST_SHOWN, opening};
use crate::ledger::{AccountId, Book, Draft, Entry, EntryId, ShownEntry};
use crate::pg::check_for_cancel;

/// Rules multiply rows by their splits, and all the lines are in memory at once.
const MOST_LINES: usize = 1_000_000;
const MOST_ACCOUNTS_SHOWN: usize = 40;
const MOST_ENTRY_BYTES: usize = 7_000;
const MOST_PAYEE_CHARACTERS: usize = 200;
const MOST_MEMO_CHARACTERS: usize = 1_900;

/// The work of one call on bank rows.
pub(super) struct Booking<'a> {
    pub book: &'a Book,
    pub log: Log<'a>,
    /// The entries that rows had, whose place their next ones take.
    pub replaced: HashMap<TransactionId, Entry>,
    posted: Vec<EntryId>,
    sums: HashMap<(AccountId, CurrencyCode), (usize, Amount)>,
    pub done: Booked,
}

#[derive(Default, Serialize)]
pub(super) struct Booked {
    /// Rows that got a new entry.
    pub posted: usize,
    /// Rows linked to an entry that was there, or to the other side of their transfer.
    pub matched: usize,
    pub reversed: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<Match>,
    /// Rows that are posted although an entry of their amount has no row.
    #[serde(skip_serializing_if = "is_zero")]
    possible_duplicate_count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    possible_duplicates: Vec<PossibleDuplicate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_account: Vec<AccountSum>,
    #[serde(skip_serializing_if = "is_zero")]
    accounts_not_shown: usize,
    entries: Vec<ShownEntry>,
    #[serde(skip_serializing_if = "is_zero")]
    entries_not_shown: usize,
}

#[derive(Serialize)]
pub(super) struct Match {
    #[serde(flatten)]
    row: Brief,
    with: String,
}

#[derive(Serialize)]
struct PossibleDuplicate {
    #[serde(flatten)]
    row: Brief,
    matching_entry: EntryId,
}

impl Booked {
    /// A sentence to end the summary with, or nothing.
    pub fn warning(&self) -> String {
        let Some(first) = self.possible_duplicates.first() else { return String::new() };
        format!(
            " {} COUNT TWICE: an entry of the same amount has no bank row, such as entry {}.",
            counted(self.possible_duplicate_count, "posted row may", "posted rows may"),
            first.matching_entry
        )
    }
}

/// What the new entries put on an account, in its natural sign.
#[derive(Serialize)]
pub(super) struct AccountSum {
    account: String,
    count: usize,
    amount: Amount,
    currency: CurrencyCode,
}

impl std::fmt::Display for AccountSum {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} ({} {})", self.account, self.amount, self.currency)
    }
}

pub(super) fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl<'a> Booking<'a> {
    pub fn new(book: &'a Book) -> Result<Booking<'a>> {
        let (replaced, sums, done) = Default::default();
        Ok(Booking { book, log: Log::new(book)?, replaced, posted: Vec::new(), sums, done })
    }

    /// Books rows that have no entry. One that an entry or the other side of a transfer already
    /// records is linked to that instead.
    pub fn categorize(&mut self, rows: Vec<(BankRow, Parts)>) -> Result<()> {
        let transfers_to =
            |(row, parts): &(BankRow, Parts)| (row.id, parts.whole().map(|account| account.id));
        let intended: HashMap<_, _> = rows.iter().map(transfers_to).collect();
        let mut by_account: BTreeMap<AccountId, Vec<_>> = BTreeMap::new();
        rows.into_iter().for_each(|row| by_account.entry(row.0.account).or_default().push(row));
        for mut rows in by_account.into_values() {
            rows.sort_by_key(|(row, _)| (row.date, row.id));
            opening::check_after(self.book, &rows[0].0)?;
            rows.retain(|(row, _)| !self.log.has_settled(row));
            self.match_categorized(&rows)?;
            rows.retain(|(row, _)| !self.log.has_settled(row));
            self.pair_transfers(&rows, &intended)?;
            rows.retain(|(row, _)| !self.log.has_settled(row));
            self.post_each(&rows)?;
        }
        Ok(())
    }

    fn post_each(&mut self, rows: &[(BankRow, Parts)]) -> Result<()> {
        let lines_of = |part: &Part| 1 + usize::from(part.tax_rate.is_some());
        let parts = rows.iter().flat_map(|(_, parts)| parts.0.iter());
        if rows.len() + parts.map(lines_of).sum::<usize>() > MOST_LINES {
            return Err(Code::TooLarge.error(
                format!("With their splits, the rows would post more than {MOST_LINES} lines."),
                "Import or categorize a shorter period at a time.",
            ));
        }
        let drafts = rows.iter().inspect(|_| check_for_cancel());
        let drafts =
            drafts.map(|(row, parts)| self.draft(row, parts)).collect::<Result<Vec<_>>>()?;
        let ids = self.post(drafts, |place| &rows[place].0)?;
        for ((row, _), id) in rows.iter().zip(ids) {
            self.log.record(row, Event::Posted, Some(id), None);
        }
        self.log.flush();
        Ok(())
    }

    /// The row's entry, which counts from now on as posted.
    pub fn draft(&mut self, row: &BankRow, parts: &Parts) -> Result<Draft> {
        let currency = self.book.currency_named(row.currency)?;
        let lines = parts.lines(self.book, row, currency).map_err(|error| error.within(row))?;
        for line in &lines[1..] {
            let (count, sum) = self.sums.entry((line.account, row.currency)).or_default();
            (*count, *sum) = (*count + 1, *sum + line.amount);
        }
        self.done.posted += 1;
        let draft = Draft::new(row.booking_date(self.book), lines);
        if let Some(Entry { id, body, .. }) = self.replaced.remove(&row.id) {
            let Draft { payee, memo, reference, .. } = body;
            return Ok(Draft { payee, memo, reference, replaces: Some(id), ..draft });
        }
        let payee = one_line(row.name(), MOST_PAYEE_CHARACTERS);
        let mut memo =
            (payee != row.description).then(|| one_line(&row.description, MOST_MEMO_CHARACTERS));
        if draft.date != row.date {
            memo = Some(
                format!("Bank date {}. {}", row.date, memo.unwrap_or_default())
                    .trim_end()
                    .to_owned(),
            );
        }
        Ok(Draft { payee: Some(payee), memo, ..draft })
    }

    /// Posts the drafts. A refusal names the row that `row_at` gives for the draft's place.
    pub fn post<'r>(
        &mut self,
        drafts: Vec<Draft>,
        row_at: impl Fn(usize) -> &'r BankRow,
    ) -> Result<Vec<EntryId>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        self.done.reversed += drafts.iter().filter(|draft| draft.reverses.is_some()).count();
        let ids =
            self.book.post_batch(drafts).map_err(|(place, error)| error.within(row_at(place)))?;
        self.posted.extend(&ids);
        Ok(ids)
    }

    /// Whether this call posted it. Such an id differs between the preview and the confirm.
    pub fn is_new(&self, entry: EntryId) -> bool {
        self.posted.binary_search(&entry).is_ok()
    }

    pub fn note_match(
        &mut self,
        row: &BankRow,
        with: impl FnOnce() -> Result<String>,
    ) -> Result<()> {
        self.done.matched += 1;
        if self.done.matches.len() < MOST_SHOWN {
            self.done.matches.push(Match { row: row.brief(), with: one_line(&with()?, 200) });
        }
        Ok(())
    }

    pub fn note_possible_duplicate(&mut self, row: &BankRow, matching_entry: EntryId) {
        self.done.possible_duplicate_count += 1;
        if self.done.possible_duplicates.len() < MOST_SHOWN {
            self.done
                .possible_duplicates
                .push(PossibleDuplicate { row: row.brief(), matching_entry });
        }
    }

    pub fn finish(self) -> Result<Booked> {
        let Booking { book, log, posted, sums, mut done, .. } = self;
        log.finish();
        for ((account, currency), (count, amount)) in sums {
            let account = book.account_with_id(account)?;
            let amount = account.r#type.natural(amount);
            done.by_account.push(AccountSum {
                account: account.name.clone(),
                count,
                amount,
                currency,
            });
        }
        done.by_account
            .sort_by_cached_key(|sum| (-sum.amount.abs(), sum.account.clone(), sum.currency));
        done.accounts_not_shown = done.by_account.len().saturating_sub(MOST_ACCOUNTS_SHOWN);
        done.by_account.truncate(MOST_ACCOUNTS_SHOWN);
        let mut bytes = 0;
        for entry in book.entries(&posted[..posted.len().min(50)]) {
            let shown = book.show(&entry)?;
            // Measured without its id, so that the preview and the confirm cut at the same place.
            bytes += 60
                + serde_json::to_vec(&(&shown.lines, &shown.payee, &shown.memo))
                    .map_or(0, |json| json.len());
            done.entries.extend((bytes <= MOST_ENTRY_BYTES).then_some(shown));
        }
        done.entries_not_shown = posted.len() - done.entries.len();
        Ok(done)
    }
}
