//! Trips and groups.

use balance_core::text::fold;
use balance_core::{Error, Result};

use super::friends::{tidy_name, unknown};
use crate::ledger::Book;
use crate::pg::sql;

const MOST_HEADS: u32 = 50;

/// The group's name as it was first spelled.
pub fn find(book: &Book, given: &str) -> Result<String> {
    stored(book, given)?.map(|(name, _)| name).ok_or_else(|| {
        let all = "SELECT name FROM balance.shared_group WHERE book_id = $1";
        let names: Vec<String> = sql(all, &[&book.id]).all();
        unknown("group", given, names.iter().map(String::as_str))
    })
}

fn stored(book: &Book, given: &str) -> Result<Option<(String, i32)>> {
    Ok(sql(
        "SELECT name, our_heads FROM balance.shared_group WHERE book_id = $1 AND balance.fold(name) = $2",
        &[&book.id, &fold(&tidy_name("group", given)?)],
    )
    .optional())
}

/// The group, added if it is new, and how many heads we count for. It remembers `our_heads`.
pub fn join(
    book: &Book,
    given: Option<&str>,
    our_heads: Option<u32>,
) -> Result<(Option<String>, i32)> {
    if our_heads.is_some_and(|heads| !(1..=MOST_HEADS).contains(&heads)) {
        return Err(Error::invalid(
            format!("our_heads is not between 1 and {MOST_HEADS}."),
            "If none of us took part, leave \"us\" out of the participants.",
        ));
    }
    let our_heads = our_heads.map(|heads| heads as i32);
    let Some(given) = given else { return Ok((None, our_heads.unwrap_or(1))) };
    let (name, remembered) = stored(book, given)?.unwrap_or((tidy_name("group", given)?, 1));
    let heads = our_heads.unwrap_or(remembered);
    sql(
        "INSERT INTO balance.shared_group VALUES ($1, $2, $3)
         ON CONFLICT (book_id, name) DO UPDATE SET our_heads = $3",
        &[&book.id, &name, &heads],
    )
    .run();
    Ok((Some(name), heads))
}
