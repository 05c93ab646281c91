//! Making a book's totals anew from its entries.

use balance_core::{Code, Result};
use foldhash::HashMap;

use super::facets::Role;
use super::totals::{Key, Sum, Total};
use super::{Account, Book, Entry, Line, limits, totals};
use crate::access::BookId;
use crate::pg::Table;

/// It keeps writers out until the transaction ends, and checks no one's rights.
pub fn rebuild_totals(book: BookId) {
    totals::store(book, recount(book));
}

/// For a change of an account's role. Wrong totals may be the only sign of a changed entry, so
/// this leaves them to an administrator.
pub(super) fn rebuild_facets(book: BookId) -> Result<()> {
    Book::exclude_writers(book);
    let (mut stored, mut agree) = (HashMap::<Key, Sum>::default(), true);
    Table::read(c"total").latest(c"total_by_account").each(&[&book], |row| {
        let Total { key, amount, sum } = row.read();
        agree &= amount == sum.days.total();
        stored.entry(key).or_default().merge(&Sum { breakdown: Default::default(), ..sum });
    });
    let sums = recount(book);
    let is_stored = |(key, sum): (&Key, &Sum)| {
        stored.get(key) == Some(&Sum { breakdown: Default::default(), ..sum.clone() })
    };
    if !(agree && stored.len() == sums.len() && sums.iter().all(is_stored)) {
        return Err(Code::InUse.error(
            "The book's stored totals differ from its entries, so an account's kind cannot change.",
            "Run verify_book, and tell the database's administrator.",
        ));
    }
    totals::store(book, sums);
    Ok(())
}

/// Removes the stored totals, and returns what they should be.
fn recount(book: BookId) -> HashMap<Key, Sum> {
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
    sums
}
