//! Pages. A cursor's placeholder holds the last item's place in the order.

use serde_json::{Value, json};

use super::book::Book;
use super::day::Day;
use super::values::*;

pub struct Page {
    field: &'static str,
    limit: usize,
    prefix: String,
    after: Option<String>,
}

pub fn by_date(date: Day, index: usize) -> String {
    format!("{date}/{}", by_index(index))
}

pub fn by_index(index: usize) -> String {
    format!("{index:06}")
}

impl Page {
    pub fn new(book: &Book, field: &'static str, arguments: &Value, usual: u64) -> Outcome<Page> {
        let limit = arguments["limit"].as_u64().unwrap_or(usual) as usize;
        require(limit > 0, INVALID)?;
        require(limit <= 1_000, "too_large")?;
        let list = format!("#cursor {field} {}", book.number);
        let after = match arguments.text("cursor") {
            Some(cursor) => cursor.strip_prefix(&list).ok_or(UNMODELLED)?.split_once(": "),
            None => None,
        };
        // Each answer's cursor is its own: the product may spell one place in several ways.
        let prefix = format!("{list} at step {}: ", arguments["$step"]);
        Ok(Page { field, limit, prefix, after: after.map(|(_, place)| place.to_owned()) })
    }

    pub fn ascending(
        self,
        items: Vec<usize>,
        place: impl Fn(usize) -> String,
        show: impl Fn(usize) -> Value,
    ) -> Value {
        self.of(items, false, place, show)
    }

    pub fn descending(
        self,
        items: Vec<usize>,
        place: impl Fn(usize) -> String,
        show: impl Fn(usize) -> Value,
    ) -> Value {
        self.of(items, true, place, show)
    }

    fn of(
        self,
        items: Vec<usize>,
        descending: bool,
        place: impl Fn(usize) -> String,
        show: impl Fn(usize) -> Value,
    ) -> Value {
        let mut placed: Vec<_> = items.iter().map(|item| (place(*item), *item)).collect();
        placed.sort();
        if descending {
            placed.reverse();
        }
        if let Some(after) = &self.after {
            placed.retain(|(place, _)| if descending { place < after } else { place > after });
        }
        let more = placed.len() > self.limit;
        placed.truncate(self.limit);
        let cursor =
            placed.last().filter(|_| more).map(|last| format!("{}{}", self.prefix, last.0));
        let shown: Vec<_> = placed.iter().map(|(_, item)| show(*item)).collect();
        json!({"total": items.len(), self.field: shown, "next_cursor": cursor})
    }
}
