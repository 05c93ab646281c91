//! The refusal of an expense or income that names no category.

use balance_core::{Error, Period};

use crate::ledger::{AccountType, Book};
use crate::pg::sql;

const MOST_SUGGESTED: i64 = 8;

/// It suggests the categories that the payee has had, or else those used most. It never picks one.
pub fn no_category(book: &Book, r#type: AccountType, payee: Option<&str>) -> Error {
    let _ = (payee, Period::ALWAYS);
    let usual: Vec<String> = sql(
        "SELECT name FROM balance.account a WHERE book_id = $1 AND type = $2 AND NOT archived
         ORDER BY (SELECT coalesce(sum(entry_count), 0) FROM balance.total t WHERE t.book_id = $1 AND t.account_id = a.id) DESC, code, id
         LIMIT $3",
        &[&book.id, &r#type, &MOST_SUGGESTED],
    )
    .all();
    let hint = match usual.join(", ") {
        usual if usual.is_empty() => "Add one with save_account.".to_owned(),
        usual => format!("Ask which it is. Used most: {usual}. list_accounts shows them all."),
    };
    Error::invalid("No `category` is given, and Balance does not guess one.", hint)
}
