//! An entry is reversed at most once, by its exact opposite.

use balance_core::{Code, Error, Result};

use super::posting::{Posting, Refusal};
use super::{Book, Draft, Entry, EntryId, Line};
use crate::access::BookId;
use crate::pg::Table;

impl Book {
    pub(super) fn claim_reversals(&self, postings: &[Posting]) -> Result<(), Refusal> {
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
