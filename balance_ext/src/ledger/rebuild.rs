//! Making a book's totals anew from its entries.

use foldhash::HashMap;

use super::facets::Role;
use super::{Account, Book, Entry, Line, limits, totals};
use crate::access::BookId;
use crate::pg::Table;

/// It keeps writers out until the transaction ends, and checks no one's rights.
pub fn rebuild_totals(book: BookId) {
    Book::exclude_writers(book);
    Table::write(c"total").delete_all(c"total_by_account", &[&book]);
    limits::forget();

    let mut roles = HashMap::default();
    Table::read(c"account").latest(c"account_pkey").each(&[&book], |row| {
        let account: Account = row.read();
        roles.insert(account.id, Role::of(&account));
    });
    let role_of = |line: &Line| roles.get(&line.account).copied().unwrap_or(Role::Other);
    let mut sums = HashMap::default();
    Table::read(c"entry").latest(c"entry_pkey").each(&[&book], |row| {
        let entry: Entry = row.read();
        totals::accumulate(&mut sums, &entry, entry.via.is_some(), role_of);
    });
    totals::store(book, sums);
}
