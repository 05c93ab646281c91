//! Making a book's totals anew from its entries.

use balance_core::{Code, Result};
use foldhash::HashMap;

use super::facets::Role;
use super::totals::{Key, Stored, Sum};
use super::{Account, Book, Entry, Line, limits, totals};
use crate::access::BookId;
use crate::pg::Table;

/// It keeps writers out until the transaction ends, and checks no one's rights.
pub fn rebuild_totals(book: BookId) {
    Book::exclude_writers(book);
    totals::store(book, recount(book));
}

/// For a change of an account's role. Wrong totals may be the only sign of a changed entry, so
/// this leaves them to an administrator.
pub(super) fn rebuild_facets(book: BookId) -> Result<()> {
    Book::exclude_writers(book);
    let mut stored = Stored::default();
    Table::read(c"total").latest(c"total_by_account").each(&[&book], |row| stored.add(row.read()));
    let sums = recount(book);
    let same_but_for_facets =
        |one: &Sum, other: &Sum| *one == Sum { breakdown: one.breakdown.clone(), ..other.clone() };
    if !stored.differing(&sums, same_but_for_facets).is_empty() {
        return Err(Code::InUse.error(
            "The book's stored totals differ from its entries, so an account's kind cannot change.",
            "Run verify_book, and tell the database's administrator.",
        ));
    }
    totals::store(book, sums);
    Ok(())
}

/// Removes the stored totals, and returns what they should be. Writers must be excluded.
fn recount(book: BookId) -> HashMap<Key, Sum> {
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
    sums
}
