//! The one way into the journal, for tools, SQL functions and a raw INSERT alike.

use balance_core::text::check_length;
use balance_core::{Code, Error, Result, balancing};

use super::{AccountType, Book, Draft, Entry, EntryId, EntryKind, Line, limits, search, totals};
use crate::access::BookId;
use crate::pg::{self, Table, check_for_cancel};

const MOST_MEMO_CHARACTERS: usize = 2_000;
const MOST_LABEL_CHARACTERS: usize = 500;
const MOST_METADATA_BYTES: usize = 16 << 10;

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

    /// Checks what an entry can break by itself, and brings it into its stored form.
    pub(super) fn check(&self, draft: &mut Draft) -> Result<()> {
        for line in &mut draft.lines {
            line.amount = line.currency.exact(line.amount)?;
        }
        balancing::check(draft.lines.iter().map(|line| (line.currency.code, line.amount)))?;
        for line in &draft.lines {
            self.check_account(line, draft)?;
        }
        if let [first, second] = &mut draft.lines[..] {
            if first.account == second.account {
                return Err(Error::invalid(
                    "Both lines are on the same account.",
                    "Name two different accounts.",
                ));
            }
            if first.amount.is_negative() {
                std::mem::swap(first, second);
            }
        }
        if let Some(through) = self.locked_through.filter(|through| draft.date <= *through) {
            return Err(Code::PeriodLocked.error(
                format!(
                    "The book is locked through {through}, so nothing can be posted on {}.",
                    draft.date
                ),
                format!("A lock is permanent. Date it {} or later.", self.first_open_day()),
            ));
        }
        for (what, text, most) in [
            ("memo", &mut draft.memo, MOST_MEMO_CHARACTERS),
            ("payee", &mut draft.payee, MOST_LABEL_CHARACTERS),
            ("reference", &mut draft.reference, MOST_LABEL_CHARACTERS),
        ] {
            text.take_if(|text| text.is_empty());
            check_length(what, text.as_deref().unwrap_or_default(), most)?;
        }
        if draft
            .metadata
            .as_ref()
            .is_some_and(|metadata| metadata.bytes().len() > MOST_METADATA_BYTES)
        {
            let message = format!("The metadata is larger than {MOST_METADATA_BYTES} bytes.");
            return Err(
                Code::TooLarge.error(message, "Keep it in your own table, and its id here.")
            );
        }
        if draft.kind.is_none() {
            draft.kind = Some(self.kind_of(draft)?);
        }
        Ok(())
    }

    fn check_account(&self, line: &Line, draft: &Draft) -> Result<()> {
        let account = self.account_with_id(line.account)?;
        if account.archived {
            return Err(Code::AccountArchived.error(
                format!("{} is archived.", account.name),
                "Use another account, or bring it back: save_account with archived false.",
            ));
        }
        if let Some(held) = account.currency.filter(|held| *held != line.currency.code) {
            return Err(Error::invalid(
                format!("{} holds {held}, not {}.", account.name, line.currency),
                "Use an account in that currency, or record an exchange with both amounts.",
            ));
        }
        if account.min_balance.is_some() && draft.date > self.today {
            return Err(Error::invalid(
                format!(
                    "{} has a min_balance, so it takes no entry dated after today, {}.",
                    account.name, self.today
                ),
                "Post it when it happens: money dated later could be spent now.",
            ));
        }
        Ok(())
    }

    fn kind_of(&self, draft: &Draft) -> Result<EntryKind> {
        if draft.reverses.is_some() {
            return Ok(EntryKind::Reversal);
        }
        let (mut spent, mut refunded, mut earned, mut other) = (false, false, false, false);
        for line in &draft.lines {
            let account = self.account_with_id(line.account)?;
            match (account.r#type, account.kind, line.amount.is_positive()) {
                (_, Some(super::AccountKind::Opening), _) => return Ok(EntryKind::Opening),
                (AccountType::Expense, _, true) => spent = true,
                (AccountType::Expense, _, false) | (AccountType::Income, _, true) => {
                    refunded = true
                }
                (AccountType::Income, _, false) => earned = true,
                (AccountType::Equity, kind, _) => {
                    other |= kind != Some(super::AccountKind::Conversion)
                }
                _ => {}
            }
        }
        Ok(match (earned, spent, refunded) {
            (true, _, false) => EntryKind::Income,
            (false, true, false) => EntryKind::Expense,
            (false, false, true) => EntryKind::Refund,
            (false, false, false) if !other => EntryKind::Transfer,
            _ => EntryKind::Journal,
        })
    }

    fn claim_reversals(&self, postings: &[Posting]) -> Result<(), Refusal> {
        let mut reversals: Vec<_> = postings
            .iter()
            .filter_map(|posting| Some((posting.draft.reverses?, posting)))
            .collect();
        if reversals.is_empty() {
            return Ok(());
        }
        reversals.sort_by_key(|(original, _)| *original);
        let (entries, claims) = (Table::read(c"entry"), Table::write(c"reversal"));
        let mut originals = entries.latest(c"entry_pkey");
        for (id, posting) in reversals {
            let earlier =
                claims.claim(c"reversal_pkey", &[&self.id, &id], &[&self.id, &id, &posting.id]);
            let refusal = match (originals.first::<Entry>(&[&self.id, &id]), earlier) {
                (None, _) => Code::NotFound
                    .error(format!("There is no entry {id} in this book."), "Check the id."),
                (_, Some::<(BookId, EntryId, EntryId)>((_, _, by))) => Code::AlreadyReversed.error(
                    format!("Entry {id} was already reversed, by entry {by}."),
                    "It no longer counts. If it was corrected, change its replacement.",
                ),
                (Some(original), None) => match check_reversal(&original, &posting.draft) {
                    Ok(()) => continue,
                    Err(error) => error,
                },
            };
            return Err((posting.item, refusal));
        }
        Ok(())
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
    }
}

/// The debit and the credit, if the entry is stored as plain columns.
pub(super) fn as_pair(lines: &[Line]) -> Option<(&Line, &Line)> {
    match lines {
        [debit, credit] if debit.tax_rate.or(credit.tax_rate).is_none() => Some((debit, credit)),
        _ => None,
    }
}

fn check_reversal(original: &Entry, reversal: &Draft) -> Result<()> {
    let id = original.id;
    if let Some(reversed) = original.reverses {
        let message = format!("Entry {id} is itself the reversal of entry {reversed}.");
        return Err(Error::invalid(message, "To bring that entry back, post it again."));
    }
    if reversal.date < original.date {
        let message =
            format!("A reversal cannot come before entry {id}, which is dated {}.", original.date);
        return Err(Error::invalid(message, "Leave the date out, or give a later one."));
    }
    let sorted = |lines: &[Line], flip: bool| {
        let key = |line: &Line| {
            (
                line.account,
                line.currency,
                if flip { -line.amount } else { line.amount },
                line.tax_rate,
            )
        };
        let mut keys: Vec<_> = lines.iter().map(key).collect();
        keys.sort_unstable();
        keys
    };
    if sorted(&original.lines, true) != sorted(&reversal.lines, false) {
        let message = format!("The lines are not the opposite of entry {id}.");
        return Err(Error::invalid(message, "Use reverse_entry."));
    }
    Ok(())
}
