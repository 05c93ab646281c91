//! Reading entries by id, by date and by account.

use balance_core::{Code, Date, Period, Result};
use foldhash::HashMap;

use super::register::Place;
use super::{AccountId, Book, Entry, EntryId};
use crate::pg::{Table, sql};

impl Book {
    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        Table::read(c"entry").find(c"entry_pkey", &[&self.id, &id]).ok_or_else(|| {
            Code::NotFound.error(
                format!("There is no entry {id} in this book."),
                "search_entries shows entries' ids.",
            )
        })
    }

    /// Those of the entries that exist, oldest first.
    pub fn entries(&self, ids: &[EntryId]) -> Vec<Entry> {
        sql(
            "SELECT * FROM balance.entry WHERE book_id = $1 AND id = ANY ($2) ORDER BY date, id",
            &[&self.id, &ids],
        )
        .all()
    }

    /// Streams the entries of a range of days, oldest first.
    pub fn each_entry(&self, period: Period, visit: impl FnMut(Entry)) {
        let dated = "SELECT * FROM balance.entry WHERE book_id = $1 AND date BETWEEN $2 AND $3 ORDER BY date, id";
        sql(dated, &[&self.id, &period.from, &period.to]).replanned().each(visit);
    }

    /// Streams up to `limit` entries that follow a place in the journal, oldest first.
    pub fn each_entry_after(&self, (date, id): Place, limit: usize, mut visit: impl FnMut(Entry)) {
        // The rest of the day is asked for apart, so that a busy day is not sorted for every page.
        let same_day = "SELECT * FROM balance.entry WHERE book_id = $1 AND date = $2 AND id > $3 ORDER BY id LIMIT $4";
        let mut left = limit as i64;
        sql(same_day, &[&self.id, &date, &id, &(limit as i64)]).replanned().each(|entry| {
            left -= 1;
            visit(entry);
        });
        let later = "SELECT * FROM balance.entry WHERE book_id = $1 AND date > $2 ORDER BY date, id LIMIT $3";
        sql(later, &[&self.id, &date, &left]).replanned().each(visit);
    }

    /// Streams the entries of a range of days that have a line on one of the accounts, in no order.
    pub fn each_entry_on(&self, accounts: &[AccountId], period: Period, visit: impl FnMut(Entry)) {
        sql(
            "SELECT * FROM balance.entry WHERE book_id = $1 AND date BETWEEN $2 AND $3
                 AND (debit_account = ANY ($4) OR credit_account = ANY ($4))
             UNION ALL SELECT * FROM balance.entry WHERE book_id = $1 AND id = ANY (ARRAY(
                 SELECT entry_id FROM balance.entry_line WHERE account_id = ANY ($4) AND date BETWEEN $2 AND $3))",
            &[&self.id, &period.from, &period.to, &accounts],
        )
        .replanned()
        .each(visit);
    }

    /// The entries on these accounts that are more than two plain lines.
    pub fn long_entries_on(&self, accounts: &[AccountId]) -> Vec<EntryId> {
        sql("SELECT entry_id FROM balance.entry_line WHERE account_id = ANY ($1)", &[&accounts])
            .all()
    }

    /// For each of the entries that was reversed, the entry that did it.
    pub fn reversals_of(&self, ids: &[EntryId]) -> HashMap<EntryId, EntryId> {
        let reversals = "SELECT entry_id, reversed_by FROM balance.reversal WHERE book_id = $1 AND entry_id = ANY ($2)";
        sql(reversals, &[&self.id, &ids]).all().into_iter().collect()
    }

    /// The dates of the entries that any of these reverse.
    pub fn days_of_originals(&self, ids: &[EntryId]) -> Vec<Date> {
        let days = "SELECT (SELECT date FROM balance.entry WHERE book_id = $1 AND id = e.reverses)
                    FROM balance.entry e WHERE book_id = $1 AND id = ANY ($2) AND reverses IS NOT NULL";
        sql(days, &[&self.id, &ids]).all()
    }

    /// The entries of a range of days that were reversed, or are reversals.
    pub fn cancelled_in(&self, period: Period) -> Vec<EntryId> {
        let cancelled = "SELECT e.id FROM balance.reversal r JOIN balance.entry e ON e.book_id = $1 AND e.id = r.entry_id
                WHERE r.book_id = $1 AND e.date BETWEEN $2 AND $3
            UNION ALL SELECT e.id FROM balance.reversal r JOIN balance.entry e ON e.book_id = $1 AND e.id = r.reversed_by
                WHERE r.book_id = $1 AND e.date BETWEEN $2 AND $3";
        sql(cancelled, &[&self.id, &period.from, &period.to]).replanned().all()
    }
}
