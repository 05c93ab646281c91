//! How often each call had each outcome, so that a run cannot pass by doing nothing.

use std::collections::BTreeMap;

use super::choices::FUNCTIONS;
use super::model::tools::{READERS, WRITERS};
use super::model::{Call, Door};

const REFUSALS: &str = "unauthenticated forbidden assistant_access_off approval_required denied \
    stale_preview unknown_tool not_found ambiguous invalid_argument unbalanced period_locked \
    already_reversed insufficient_funds idempotency_conflict immutable hold_closed \
    account_archived already_exists in_use too_large open_work";

#[derive(Default)]
pub struct Tally(BTreeMap<String, BTreeMap<&'static str, usize>>);

impl Tally {
    pub fn count(&mut self, call: &Call, outcome: &'static str) {
        let door = if call.door == Door::Sql { "SQL " } else { "" };
        *self.0.entry(format!("{door}{}", call.name)).or_default().entry(outcome).or_default() += 1;
    }

    pub fn assert_covers_the_model(&self) {
        let writers = WRITERS.iter().map(|(name, _)| (name.to_string(), "applied"));
        let readers = READERS.iter().map(|(name, _)| (name.to_string(), "ok"));
        let functions = FUNCTIONS.iter().map(|(_, name, _)| (format!("SQL {name}"), "ok"));
        for (name, outcome) in writers.chain(readers).chain(functions) {
            let seen = self.0.get(&name).is_some_and(|outcomes| outcomes.contains_key(outcome));
            assert!(seen, "{name} never succeeded\n{self}");
        }
        for code in REFUSALS.split_whitespace() {
            let seen = self.0.values().any(|outcomes| outcomes.contains_key(code));
            assert!(seen, "nothing was refused as {code}\n{self}");
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.iter().try_for_each(|(name, outcomes)| writeln!(formatter, "{name}: {outcomes:?}"))
    }
}
