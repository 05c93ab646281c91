//! Audit events, and `read_audit_log`.

use serde_json::{Value, json};

use super::World;
use super::access::Key;
use super::page::{Page, by_index};
use super::values::*;

#[derive(Clone, Default)]
pub struct Event {
    pub step: usize,
    pub book: Option<usize>,
    pub person: usize,
    /// `None` if an administrator acted for the person.
    pub key: Option<usize>,
    pub tool: &'static str,
    pub outcome: &'static str,
    pub approved_by: Option<usize>,
    /// An entry that a SQL function posts is its own event, and has no audit row.
    pub is_entry: bool,
}

impl Event {
    pub fn shown(&self) -> Value {
        json!({
            "credential": self.key.map(|key| placeholder("key", key)), "person": placeholder("person", self.person),
            "tool": self.tool, "outcome": self.outcome,
            "approved_by": self.approved_by.map(|person| placeholder("person", person)),
        })
    }
}

impl World {
    pub fn read_audit_log(&self, key: &Key, book: usize, arguments: &Value) -> Outcome {
        let (days, outcome) = (arguments.days()?, arguments.text("outcome"));
        let page = Page::new(&self.books[book], "events", arguments, 50)?;
        let fits = |index: &usize| {
            let event = &self.events[*index];
            let failed = !["ok", "preview", "applied"].contains(&event.outcome);
            event.book.map_or(event.person == key.person, |filed| filed == book)
                && arguments.text("tool").is_none_or(|tool| tool == event.tool)
                && outcome
                    .is_none_or(|outcome| outcome == event.outcome || outcome == "error" && failed)
                && days.contains(&self.today)
        };
        let found = (0..self.events.len()).filter(fits).collect();
        Ok(page.descending(found, by_index, |index| self.events[index].shown()))
    }
}
