//! Chooses among the accounts of a file that holds several.

use std::collections::BTreeSet;

use crate::text::quote;
use crate::{Context, Problem, ProblemKind};

const ALL_ACCOUNTS: &str = "*";
const MAX_LISTED_ACCOUNTS: usize = 10;

/// Whether a row or section of `account` is read, given what [`choose_account`] returned.
pub fn is_chosen(account: Option<&str>, chosen: Option<&str>) -> bool {
    account.is_none() || chosen.is_none_or(|chosen| chosen == ALL_ACCOUNTS) || account == chosen
}

/// The account to read, or `None` if the file leaves no choice.
pub fn choose_account<'a>(
    numbers: impl Iterator<Item = &'a str>,
    context: &Context,
) -> Result<Option<String>, Problem> {
    let numbers: BTreeSet<&str> = numbers.collect();
    if context.mapping.account.as_deref() == Some(ALL_ACCOUNTS) {
        return Ok(Some(ALL_ACCOUNTS.into()));
    }
    let plain = |number: &str| number.replace([' ', '-'], "").to_lowercase();
    let only = |test: &dyn Fn(&str) -> bool| {
        let mut found = numbers.iter().filter(|number| test(&plain(number)));
        found.next().filter(|_| found.next().is_none()).map(|number| (*number).to_owned())
    };
    let list = || {
        numbers
            .iter()
            .take(MAX_LISTED_ACCOUNTS)
            .map(|number| quote(number))
            .collect::<Vec<_>>()
            .join(", ")
    };
    if let Some(wanted) = context.mapping.account.as_deref().filter(|_| !numbers.is_empty()) {
        let ending = plain(wanted);
        let found =
            only(&|number| number == ending).or_else(|| only(&|number| number.ends_with(&ending)));
        return found.map(Some).ok_or_else(|| {
            Problem::new(
                ProblemKind::InvalidMapping,
                format!("{} does not name one of the file's accounts.", quote(wanted)),
                format!("Pass one of these as mapping.account: {}.", list()),
            )
        });
    }
    let Some(first) = numbers.first().filter(|_| numbers.len() > 1) else {
        return Ok(None);
    };
    let remembered = context.remembered.and_then(|mapping| mapping.account.as_deref()).map(plain);
    remembered.and_then(|wanted| if wanted == ALL_ACCOUNTS { Some(wanted) } else { only(&|number| number == wanted) })
        .map(Some)
        .ok_or_else(|| {
            Problem::ambiguous(
                format!("The file holds {} accounts: {}.", numbers.len(), list()),
                format!(
                    "Say which account to import, such as mapping {{\"account\": {}}}, or \"*\" if all are one account.",
                    quote(first)
                ),
            )
        })
}
