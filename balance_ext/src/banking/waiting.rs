//! The uncategorized rows, listed so that finding a few does not take reading all the others.

use balance_core::{Date, Period};
use foldhash::HashMap;

use super::row::{BankRow, Status, TransactionId};
use crate::ledger::verify::Findings;
use crate::ledger::{AccountId, Book};
use crate::pg::{Table, sql};

/// Rows `t` of book $1 from day $2 to day $3, in the accounts $4 or in all, that a reversal freed.
/// Any writer may post one, so no cache knows of them. Those of undone imports aside reversals are
/// few, so the search starts from them.
macro_rules! freed {
    () => {
        " FROM unnest('{[0,9223372036854775807)}' - (
            SELECT coalesce(range_agg(reversed), '{}') FROM balance.bank_undo WHERE book_id = $1)) gap,
        LATERAL (SELECT entry_id FROM balance.reversal
            WHERE book_id = $1 AND entry_id >= lower(gap) AND entry_id < upper(gap) OFFSET 0) r,
        LATERAL (SELECT id, transaction_id FROM balance.bank_event WHERE entry_id = r.entry_id OFFSET 0) event,
        LATERAL (SELECT * FROM balance.bank_transaction WHERE book_id = $1 AND id = event.transaction_id
            AND event.id = (SELECT max(id) FROM balance.bank_event WHERE book_id = $1 AND transaction_id = event.transaction_id)
            OFFSET 0) t
        WHERE NOT t.pending AND t.date BETWEEN $2 AND $3 AND ($4 IS NULL OR t.account_id = ANY ($4))
            AND EXISTS (SELECT FROM balance.bank_tally WHERE book_id = $1 AND status = 'categorized' AND date BETWEEN $2 AND $3) "
    };
}
pub(super) use freed;

/// For each row, 1 if it has begun to wait and -1 if it has ceased to.
#[derive(Default)]
pub(super) struct Changes(HashMap<(Date, TransactionId, AccountId), i64>);

impl Changes {
    pub fn add(&mut self, row: &BankRow, status: Status, count: i64) {
        if status == Status::Uncategorized {
            *self.0.entry((row.date, row.id, row.account)).or_default() += count;
        }
    }

    pub fn store(self, book: &Book) {
        let with =
            |count| self.0.iter().filter(move |(_, net)| **net == count).map(|(key, _)| *key);
        let (dates, ids): (Vec<_>, Vec<_>) = with(-1).map(|(date, id, _)| (date, id)).unzip();
        if !ids.is_empty() {
            let remove = "DELETE FROM balance.bank_waiting WHERE ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM balance.bank_waiting WHERE book_id = $1 AND date = day AND transaction_id = id)
                FROM unnest($2, $3) done (day, id)))";
            sql(remove, &[&book.id, &dates, &ids]).run();
        }
        let mut added: Vec<_> = with(1).collect();
        added.sort_unstable();
        Table::write(c"bank_waiting").insert_each(&added, |(date, id, account), rows| {
            rows.add(&[&book.id, date, id, account]);
        });
    }
}

/// Ids among which are the `most` newest uncategorized rows from before a place.
pub(super) fn newest(
    book: &Book,
    accounts: &[AccountId],
    days: Period,
    (date, id): (Date, i64),
    most: i64,
) -> Vec<i64> {
    let newest = concat!(
        "(SELECT transaction_id FROM balance.bank_waiting
          WHERE book_id = $1 AND date BETWEEN $2 AND $3 AND account_id = ANY ($4) AND (date, transaction_id) < ($5, $6)
          ORDER BY date DESC, transaction_id DESC LIMIT $7)
         UNION ALL SELECT t.id",
        freed!()
    );
    sql(newest, &[&book.id, &days.from, &days.to.min(date), &accounts, &date, &id, &most]).all()
}

/// The rows of book $1 that should be listed.
macro_rules! waiting {
    () => {
        "SELECT book_id, date, id, account_id FROM balance.bank_states
         WHERE book_id = $1 AND NOT pending AND coalesce(event, 'reopened') = 'reopened'"
    };
}

pub(super) fn verify(book: &Book, findings: &mut Findings) {
    let differing = concat!(
        "SELECT min(id) FROM (SELECT id FROM (",
        waiting!(),
        " UNION ALL SELECT * FROM balance.bank_waiting WHERE book_id = $1) either
         GROUP BY date, id, account_id HAVING count(*) <> 2) rows"
    );
    if let Some(id) = sql(differing, &[&book.id]).one::<Option<i64>>() {
        let message =
            format!("The list of uncategorized bank rows is wrong, first about row {id}.");
        findings.add("bank_tally", message);
    }
}

pub(super) fn rebuild(book: &Book) {
    sql("DELETE FROM balance.bank_waiting WHERE book_id = $1", &[&book.id]).run();
    sql(concat!("INSERT INTO balance.bank_waiting ", waiting!()), &[&book.id]).run();
}
