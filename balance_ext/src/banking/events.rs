//! Writing bank transactions and their events, with the tally that follows from them.

use balance_core::Result;
use foldhash::HashMap;

use super::row::{BankRow, Event, Status, TransactionId};
use super::tally::Changes;
use crate::ledger::search::{self, Source};
use crate::ledger::{Book, EntryId};
use crate::pg::{self, Table};

pub(super) struct Log<'a> {
    book: &'a Book,
    unwritten: Vec<(TransactionId, Event, Option<EntryId>, Option<TransactionId>)>,
    /// The events of this call, which rows that were read earlier do not know of.
    latest: HashMap<TransactionId, Event>,
    tally: Changes,
}

/// The status that an event gives a row, as long as no reversal frees it.
fn status_after(row: &BankRow, event: Option<Event>) -> Status {
    match event {
        Some(Event::Ignored) => Status::Ignored,
        Some(Event::Superseded) => Status::Superseded,
        Some(Event::Voided) => Status::Voided,
        _ if row.pending => Status::Pending,
        Some(Event::Posted | Event::Matched) => Status::Categorized,
        Some(Event::Reopened) | None => Status::Uncategorized,
    }
}

impl<'a> Log<'a> {
    pub fn new(book: &'a Book) -> Result<Log<'a>> {
        book.check_writable()?;
        Ok(Log {
            book,
            unwritten: Vec::new(),
            latest: HashMap::default(),
            tally: Changes::default(),
        })
    }

    /// Stores new rows, and gives them their ids.
    pub fn add(&mut self, rows: &mut [BankRow]) {
        for (row, id) in rows.iter_mut().zip(pg::next_ids(c"bank_transaction_id_seq")) {
            row.id = TransactionId(id);
            self.tally.add(row, status_after(row, None), 1);
        }
        Table::write(c"bank_transaction").insert_each(rows, |row, table| {
            let BankRow { id, account, import, date, pending, amount, currency, .. } = row;
            table.add(&[
                &self.book.id,
                id,
                account,
                import,
                date,
                pending,
                amount,
                currency,
                &row.description,
                &row.payee,
                &row.bank_id,
            ]);
        });
        let texts = rows.iter().map(|row| (row.id.0, [Some(row.description.as_str())]));
        search::index(self.book, Source::BankTransactions, texts);
    }

    pub fn record(
        &mut self,
        row: &BankRow,
        event: Event,
        entry: Option<EntryId>,
        partner: Option<TransactionId>,
    ) {
        let before = self.latest.insert(row.id, event).or(row.event);
        self.tally.add(row, status_after(row, before), -1);
        self.tally.add(row, status_after(row, Some(event)), 1);
        self.unwritten.push((row.id, event, entry, partner));
        self.book.witness(&(row.date.number(), row.amount, event));
        self.book.touch("bank_transactions", row.id);
    }

    /// Whether this call has linked the row, or has put it aside.
    pub fn has_settled(&self, row: &BankRow) -> bool {
        self.latest.get(&row.id).is_some_and(|event| *event != Event::Reopened)
    }

    /// Makes the events visible to statements.
    pub fn flush(&mut self) {
        let numbered: Vec<_> =
            self.unwritten.drain(..).zip(pg::next_ids(c"bank_event_id_seq")).collect();
        Table::write(c"bank_event").insert_each(
            &numbered,
            |((row, event, entry, partner), id), table| {
                table.add(&[&self.book.id, row, id, entry, partner, event]);
            },
        );
    }

    pub fn finish(mut self) {
        self.flush();
        self.tally.store(self.book);
    }
}
