//! The refusal of an expense or income that names no category.

use balance_core::Error;

use crate::banking::suggested_categories;
use crate::ledger::{AccountType, Book};

const MOST_SUGGESTED: usize = 8;

/// It suggests the categories that the payee has had, or else those used most. It never picks one.
pub fn no_category(book: &Book, r#type: AccountType, payee: Option<&str>) -> Error {
    let had = payee.and_then(|payee| suggested_categories(book, payee).ok()).into_iter().flatten();
    let had = had.filter(|account| account.r#type == r#type && !account.archived);
    let had: Vec<_> = had.take(MOST_SUGGESTED).map(|account| account.name.clone()).collect();
    let (why, names) = match had.is_empty() {
        true => ("Used most", book.most_used(r#type, MOST_SUGGESTED)),
        false => ("This payee has had", had),
    };
    let hint = match names.join(", ") {
        names if names.is_empty() => "Add one with save_account.".to_owned(),
        names => format!("Ask which it is. {why}: {names}. list_accounts shows them all."),
    };
    Error::invalid("No `category` is given, and Balance does not guess one.", hint)
}
