//! The one way into the journal, for tools, SQL functions and a raw INSERT alike.

use balance_core::{Code, Error, Result};

use super::{Book, Draft, Entry, EntryId, EntryKind, Line, limits, search, totals};
use crate::pg::{self, Table, check_for_cancel};

/// An entry on its way in, and its place in the caller's batch.
pub(super) struct Posting {
    pub item: usize,
    pub id: EntryId,
    pub draft: Draft,
}

/// A refusal, and the place in the batch of the entry that it is about.
pub(super) type Refusal = (usize, Error);

/// For a place in the batch, the first of the entries that a `min_balance` judges together with it.
type Grouping = fn(usize) -> usize;

impl Book {
    pub fn post(&self, draft: Draft) -> Result<EntryId> {
        self.post_batch(vec![draft]).map(|ids| ids[0]).map_err(|(_, error)| error)
    }

    /// Posts all or none, and returns the ids in order. An error names the failing item.
    pub fn post_all(&self, drafts: Vec<Draft>) -> Result<Vec<EntryId>> {
        self.post_batch(drafts)
            .map_err(|(item, error)| error.within(format_args!("item {}", item + 1)))
    }

    /// Posts a reversal and its replacement. A `min_balance` judges only what they do together.
    pub fn post_together(&self, drafts: [Draft; 2]) -> Result<[EntryId; 2]> {
        let ids = self.post_grouped(drafts.into(), |_| 0);
        ids.map(|ids| [ids[0], ids[1]]).map_err(|(_, error)| error)
    }

    /// As `post_all`, for a caller that names the failing item itself, by its index.
    pub fn post_batch(&self, drafts: Vec<Draft>) -> Result<Vec<EntryId>, Refusal> {
        self.post_grouped(drafts, |item| item)
    }

    fn post_grouped(&self, drafts: Vec<Draft>, group: Grouping) -> Result<Vec<EntryId>, Refusal> {
        self.check_writable().map_err(|error| (0, error))?;
        let numbered = drafts.into_iter().zip(pg::next_ids(c"entry_id_seq")).enumerate();
        let mut postings: Vec<_> =
            numbered.map(|(item, (draft, id))| Posting { item, id: EntryId(id), draft }).collect();
        // Keys come before every other check, so that a retry succeeds whatever has changed since.
        let ids = self.claim_keys(&postings)?;
        postings.retain(|posting| ids[posting.item] == posting.id);
        if !postings.is_empty() {
            self.admit(&mut postings, group)?;
            self.insert(&postings);
            self.derive(&postings);
        }
        Ok(ids)
    }

    /// Holds a row that SQL has just inserted to the same rules, and derives the same from it.
    pub(super) fn adopt(&self, entry: Entry) -> Result<()> {
        let mut postings = [Posting { item: 0, id: entry.id, draft: entry.body.clone() }];
        self.admit(&mut postings, |item| item).map_err(|(_, error)| error)?;
        let admitted = &postings[0].draft;
        let (size, currency) = admitted.size();
        let as_stored =
            |(line, stored): (&Line, &Line)| line.amount.places() == stored.amount.places();
        if !admitted.lines.iter().zip(&entry.lines).all(as_stored)
            || entry.stored_size != (size, currency.code)
        {
            return Err(Error::invalid(
                "The row's amounts do not have their currency's places, or `amount` is not its debits.",
                "Post with balance.transfer or balance.post_entry.",
            ));
        }
        if Some(entry.credential) != self.caller.id || entry.via.is_none() {
            let message = "An entry must name the credential that posts it, and how.";
            return Err(
                Code::Forbidden.error(message, "Leave credential_id and via to their defaults.")
            );
        }
        self.derive(&postings);
        Ok(())
    }

    fn admit(&self, postings: &mut [Posting], group: Grouping) -> Result<(), Refusal> {
        self.load_accounts(
            postings.iter().flat_map(|posting| &posting.draft.lines).map(|line| line.account),
        );
        for posting in postings.iter_mut() {
            check_for_cancel();
            self.check(&mut posting.draft).map_err(|error| (posting.item, error))?;
        }
        self.claim_reversals(postings)?;
        crate::investments::admit(self, postings.iter().map(|one| (one.item, one.id, &one.draft)))?;
        limits::enforce(self, postings.iter().map(|posting| (group(posting.item), &posting.draft)))
    }

    fn insert(&self, postings: &[Posting]) {
        Table::write(c"entry").insert_each(postings, |Posting { id, draft, .. }, rows| {
            let (amount, currency) = draft.size();
            let kind = draft.kind.filter(|kind| *kind != EntryKind::Transfer);
            let pair = as_pair(&draft.lines);
            let long = pair.is_none().then_some(&draft.lines);
            fn column<T>(lines: Option<&Vec<Line>>, part: fn(&Line) -> T) -> Option<Vec<T>> {
                lines.map(|lines| lines.iter().map(part).collect())
            }
            let taxed = long.filter(|lines| lines.iter().any(|line| line.tax_rate.is_some()));
            rows.add(&[
                &self.id,
                id,
                &pair.map(|(debit, _)| debit.account),
                &pair.map(|(_, credit)| credit.account),
                &self.caller.id.expect("only a credential posts"),
                &self.now,
                &draft.date,
                &amount,
                &currency.code,
                &self.via,
                &kind,
                &draft.payee,
                &draft.memo,
                &draft.reference,
                &draft.metadata,
                &draft.reverses,
                &draft.replaces,
                &column(long, |line| line.account),
                &column(long, |line| line.amount),
                &column(long, |line| line.currency.code),
                &column(taxed, |line| line.tax_rate),
            ]);
        });
    }

    /// Keeps everything that is computed from entries.
    fn derive(&self, postings: &[Posting]) {
        let long: Vec<_> =
            postings.iter().filter(|posting| as_pair(&posting.draft.lines).is_none()).collect();
        if !long.is_empty() {
            Table::write(c"entry_line").insert_each(&long, |Posting { id, draft, .. }, rows| {
                for (position, line) in (1_i32..).zip(&draft.lines) {
                    let Line { account, amount, currency, tax_rate } = line;
                    rows.add(&[
                        &self.id,
                        id,
                        account,
                        &position,
                        &draft.date,
                        &currency.code,
                        amount,
                        tax_rate,
                    ]);
                }
            });
        }
        totals::add(self, postings.iter().map(|posting| &posting.draft));
        let texts = postings.iter().map(|Posting { id, draft, .. }| {
            (id.0, [draft.payee.as_deref(), draft.memo.as_deref(), draft.reference.as_deref()])
        });
        search::index(self, search::Source::Entries, texts);
        if self.via.is_none() {
            postings.iter().for_each(|posting| self.note(posting));
        }
    }

    /// Makes a tool's entry part of its preview's digest and of its audit event.
    fn note(&self, Posting { id, draft, .. }: &Posting) {
        // By name: an account made by the same call has another id at the confirm.
        let named = |line: &Line| {
            let account = self.account_with_id(line.account).ok();
            let name = account.map(|account| (account.name.clone(), account.r#type));
            (name, line.amount, line.currency, line.tax_rate)
        };
        let lines: Vec<_> = draft.lines.iter().map(named).collect();
        self.witness(&(
            draft.date.number(),
            lines,
            &draft.payee,
            &draft.memo,
            &draft.reference,
            draft.reverses,
        ));
        self.touch("entries", id);
        self.note_earliest(draft);
    }
}

/// The debit and the credit, if the entry is stored as plain columns.
pub(super) fn as_pair(lines: &[Line]) -> Option<(&Line, &Line)> {
    match lines {
        [debit, credit] if debit.tax_rate.or(credit.tax_rate).is_none() => Some((debit, credit)),
        _ => None,
    }
}
