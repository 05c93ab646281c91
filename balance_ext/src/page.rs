//! Pages of a list, kept within what a model can read.

use balance_core::{Code, Error, Result};
use serde::Serialize;

use crate::size::json_bytes;

const USUAL_ITEMS: u32 = 50;
const MOST_ITEMS: u32 = 1_000;
/// Leaves room within 40 KB for the rest of an answer.
const USUAL_BYTES: usize = 30_000;

/// The `limit` argument.
#[derive(Clone, Copy)]
pub struct Limit {
    items: usize,
    bytes: usize,
}

impl Limit {
    pub fn new(given: Option<u32>) -> Result<Limit> {
        Limit::with_default(given, USUAL_ITEMS)
    }

    /// Without a given limit, a page also ends when it grows large.
    pub fn with_default(given: Option<u32>, usual: u32) -> Result<Limit> {
        match given {
            None => Ok(Limit { items: usual as usize, bytes: USUAL_BYTES }),
            Some(0) => Err(Error::invalid("The limit is 0.", format!("Give 1 to {MOST_ITEMS}."))),
            Some(items @ 1..=MOST_ITEMS) => Ok(Limit { items: items as usize, bytes: usize::MAX }),
            Some(_) => Err(Code::TooLarge.error(
                format!("A page has at most {MOST_ITEMS} items."),
                "Pass next_cursor as `cursor` to get the next one.",
            )),
        }
    }

    /// How many rows to fetch: one more than a page, to learn whether there is another.
    pub fn fetch(self) -> i64 {
        self.items as i64 + 1
    }

    /// Cuts the fetched items to one page. Returns the last one kept, if more follow it.
    pub fn cut<T: Serialize>(self, items: &mut Vec<T>) -> Option<&T> {
        let mut bytes = 0;
        let fits = |item: &&T| {
            bytes += json_bytes(item);
            bytes <= self.bytes
        };
        let kept = items.iter().take(self.items).take_while(fits).count().max(1);
        let more = items.len() > kept;
        items.truncate(kept);
        items.last().filter(|_| more)
    }
}

/// Reads a cursor of two parts, as `format!("{first}/{second}")` wrote it.
pub fn read_cursor<A: std::str::FromStr, B: std::str::FromStr>(
    cursor: Option<&str>,
) -> Result<Option<(A, B)>> {
    let read = |cursor: &str| {
        let (first, second) = cursor.split_once('/')?;
        first.parse().ok().zip(second.parse().ok())
    };
    let invalid = || {
        Error::invalid(
            "The cursor is not one that this tool gave.",
            "Pass next_cursor as it is, or none.",
        )
    };
    cursor.map(|cursor| read(cursor).ok_or_else(invalid)).transpose()
}
