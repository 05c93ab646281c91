//! Taking rows out of the books again.

use balance_core::Result;
use foldhash::{HashMap, HashSet};

use super::booking::Booking;
use super::row::{self, BankRow, Event};
use crate::ledger::EntryId;

/// What becomes of an entry that was there before its row was linked to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Earlier {
    Stays,
    /// Unless another row shows that it is right as it is.
    IsReplaced,
}

impl Booking<'_> {
    /// Unlinks the rows, reverses the entries that were posted for them, and records `next`.
    pub fn release(&mut self, rows: &[&BankRow], earlier: Earlier, next: Event) -> Result<()> {
        let book = self.book;
        let leaving: HashSet<_> = rows.iter().map(|row| row.id).collect();
        let (mut linked, mut in_transit) =
            (HashMap::<EntryId, &BankRow>::default(), HashSet::default());
        for row in rows {
            if in_transit.contains(&row.id) {
                continue;
            } else if self
                .leave_transfer(row, row.partner.is_some_and(|id| leaving.contains(&id)))?
            {
                in_transit.extend(row.partner);
            } else if let Some(entry) = row
                .entry
                .filter(|_| row.event == Some(Event::Posted) || earlier == Earlier::IsReplaced)
            {
                let first = linked.entry(entry).or_insert(row);
                if row.event == Some(Event::Posted) {
                    *first = row;
                }
            }
        }
        let matched = linked.iter().filter(|(_, row)| row.event == Some(Event::Matched));
        let matched: Vec<_> = matched.map(|(entry, _)| *entry).collect();
        for staying in
            row::linked_to(book, &matched).iter().filter(|row| !leaving.contains(&row.id))
        {
            staying.entry.and_then(|entry| linked.remove(&entry));
        }

        let mut ids: Vec<_> = linked.keys().copied().collect();
        ids.sort_unstable();
        // Newest first, so that a min_balance sees the account pass through states that it was in.
        for ids in ids.rchunks(10_000) {
            let entries: Vec<_> = book.entries(ids).into_iter().rev().collect();
            let reversals = entries.iter().map(|entry| entry.reversal(book, None, None)).collect();
            self.post(reversals, |place| linked[&entries[place].id])?;
            if earlier == Earlier::IsReplaced {
                self.replaced
                    .extend(entries.into_iter().map(|entry| (linked[&entry.id].id, entry)));
            }
        }
        for row in rows.iter().filter(|row| row.event.unwrap_or(Event::Reopened) != next) {
            self.log.record(row, next, None, None);
        }
        self.log.flush();
        Ok(())
    }
}
