//! Fitting names and texts to another program's grammar.

use std::collections::{HashMap, HashSet};

use super::book::Account;

/// Spellings that are in use. Two names that a format would spell alike must not become one.
#[derive(Default)]
pub struct Taken(HashSet<String>);

impl Taken {
    /// The spelling, with `-2`, `-3` and so on if it is taken.
    pub fn claim(&mut self, spelling: &str) -> String {
        let numbered = (2..).map(|number| format!("{spelling}-{number}"));
        let mut choices = std::iter::once(spelling.to_owned()).chain(numbered);
        choices.find(|choice| self.0.insert(choice.clone())).expect("numbers do not run out")
    }
}

/// Each account's name in a format, by id. A name that the format allows is kept.
pub fn of_accounts(accounts: &[Account], spell: fn(&Account) -> String) -> HashMap<i64, String> {
    let mut spelled: Vec<_> = accounts.iter().map(|account| (account, spell(account))).collect();
    spelled.sort_by_key(|(account, spelling)| account.name != *spelling);
    let mut taken = Taken::default();
    let mut name = |(account, spelling): (&Account, String)| {
        let is_free = !taken.0.contains(&spelling);
        let spelling = if is_free { spelling } else { format!("{spelling}-{}", account.id) };
        (account.id, taken.claim(&spelling))
    };
    spelled.into_iter().map(&mut name).collect()
}

/// A line break would let the rest of a text be read as entries.
pub fn on_one_line(text: &str) -> String {
    let breaks = |found: char| found.is_control() || matches!(found, '\u{2028}' | '\u{2029}');
    text.replace(breaks, " ")
}
