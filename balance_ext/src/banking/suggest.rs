//! What a row probably is, from the rules and from how the book treated similar payees.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use balance_core::matching::{self, LONGEST_DELAY};
use balance_core::payee_words::{alike, telling};
use balance_core::text::one_line;
use balance_core::{Period, Result};
use foldhash::HashMap;
use serde::Serialize;

use super::links::{OpenLine, open_lines};
use super::row::{self, BankRow, Status, movements};
use super::rules::Rules;
use crate::ledger::register::Filter;
use crate::ledger::search::{Needle, Source};
use crate::ledger::{Account, AccountId, AccountKind, Book, Entry, EntryId, EntryKind};
use crate::tax;

/// How many of a payee's latest entries have a say.
const ENTRIES_WEIGHED: i64 = 24;
const CANDIDATES_READ: usize = 512;

#[derive(Default, Serialize)]
pub(super) struct Hint {
    suggestion: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matching_entry: Option<EntryId>,
}

/// The categories that the book used for payees like this one, likeliest first.
pub fn suggested_categories(book: &Book, payee: &str) -> Result<Vec<Rc<Account>>> {
    let mut accounts = accounts_used(book, &telling(payee), None)?;
    accounts.retain(|account| account.r#type.is_category());
    Ok(accounts)
}

/// The accounts of the entries whose payee is most like these words, other than the one that paid.
fn accounts_used(
    book: &Book,
    words: &[String],
    paying: Option<AccountId>,
) -> Result<Vec<Rc<Account>>> {
    let mut votes: BTreeMap<AccountId, (usize, usize)> = BTreeMap::new();
    for word in words.iter().take(2) {
        let mut needle = Needle::new(book, Source::Entries, &one_line(word, 100))?;
        if let Some(ids) = &mut needle.candidates {
            ids.sort_unstable_by_key(|id| Reverse(*id));
            ids.truncate(CANDIDATES_READ);
        }
        let filter = Filter {
            accounts: None,
            period: Period::ALWAYS,
            text: Some(needle),
            kind: None,
            min_amount: None,
            max_amount: None,
        };
        let entries = filter.page(book, None, ENTRIES_WEIGHED);
        let reversed = book.reversals_of(&entries.iter().map(|entry| entry.id).collect::<Vec<_>>());
        for (age, entry) in entries.iter().enumerate() {
            let likeness = likeness(words, entry);
            let counts = !reversed.contains_key(&entry.id)
                && !matches!(entry.kind, Some(EntryKind::Reversal | EntryKind::Opening));
            if likeness > 0
                && counts
                && let Some(account) = chosen(book, entry, paying)?
            {
                let (best, weight) = votes.entry(account).or_default();
                (*best, *weight) =
                    (likeness.max(*best), *weight + 2 * ENTRIES_WEIGHED as usize - age);
            }
        }
        if !votes.is_empty() {
            break;
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    ranked.sort_by_key(|(_, vote)| Reverse(*vote));
    ranked.into_iter().map(|(account, _)| book.account_with_id(account)).collect()
}

/// How many words they share, if one name's first word is in the other. A town alone is no likeness.
fn likeness(words: &[String], entry: &Entry) -> usize {
    let theirs = telling(entry.payee.as_deref().or(entry.memo.as_deref()).unwrap_or_default());
    let is_in = |word: &String, others: &[String]| others.iter().any(|other| alike(word, other));
    let leads =
        is_in(&words[0], &theirs) || theirs.first().is_some_and(|first| is_in(first, words));
    if leads { words.iter().filter(|word| is_in(word, &theirs)).count() } else { 0 }
}

/// The entry's largest category, or else the account that `paying` made a transfer with.
fn chosen(book: &Book, entry: &Entry, paying: Option<AccountId>) -> Result<Option<AccountId>> {
    let is_own = entry.lines.iter().any(|line| Some(line.account) == paying);
    let mut candidates = Vec::new();
    for line in entry.lines.iter().filter(|line| Some(line.account) != paying) {
        let mut account = book.account_with_id(line.account)?;
        if account.kind == Some(AccountKind::Transit) {
            let other = row::linked_to(book, &[entry.id])
                .first()
                .and_then(|row| row::with_id(book, row.partner?).ok());
            let Some(other) = other else { continue };
            account = book.account_with_id(other.account)?;
        }
        let is_helper =
            tax::is_tax_account(&account) || account.kind == Some(AccountKind::Conversion);
        if (account.r#type.is_category() || is_own && !is_helper) && !account.archived {
            candidates.push((account.r#type.is_category(), line.amount.abs(), account.id));
        }
    }
    Ok(candidates.into_iter().max().map(|(.., account)| account))
}

/// One hint for each row; those that have an entry get an empty one.
pub(super) fn hints(book: &Book, rows: &[BankRow]) -> Result<Vec<Hint>> {
    let mut hints: Vec<_> = rows.iter().map(|_| Hint::default()).collect();
    let mut waiting: BTreeMap<AccountId, Vec<usize>> = BTreeMap::new();
    for (place, row) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.entry.is_none() && row.status != Status::Ignored)
    {
        waiting.entry(row.account).or_default().push(place);
    }
    let rules = if waiting.is_empty() { Rules::default() } else { Rules::load(book)? };
    for (account, places) in waiting {
        let own: Vec<_> = places.iter().map(|place| &rows[*place]).collect();
        let open = open_lines(book, &own, LONGEST_DELAY);
        let lines: Vec<_> = open.iter().map(OpenLine::movement).collect();
        let found = matching::nearest(&movements(own), &lines, LONGEST_DELAY, |_, _| true);
        let mut learned: HashMap<Vec<String>, Option<String>> = HashMap::default();
        for (place, line) in places.into_iter().zip(found) {
            let (row, words) = (&rows[place], telling(rows[place].name()));
            let suggestion = match (rules.first_for(book, row)?, learned.get(&words)) {
                (Some(rule), _) => Some(rule.parts.0[0].account.name.clone()),
                (None, Some(known)) => known.clone(),
                (None, None) => {
                    let used = accounts_used(book, &words, Some(account))?;
                    learned
                        .entry(words)
                        .or_insert(used.first().map(|account| account.name.clone()))
                        .clone()
                }
            };
            hints[place] =
                Hint { suggestion, matching_entry: line.map(|line| open[line].entry.id) };
        }
    }
    Ok(hints)
}
