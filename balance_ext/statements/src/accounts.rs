//! Chooses among the accounts of a file that holds several.

use std::collections::{BTreeMap, BTreeSet};

use crate::text::quote;
use crate::words::Folded;
use crate::{Context, Problem, ProblemKind};

const ALL_ACCOUNTS: &str = "*";
const MAX_LISTED_ACCOUNTS: usize = 10;

fn plain(number: &str) -> String {
    Folded::new(crate::text::start(number, 100)).as_str().replace(' ', "")
}

/// Whether a row or section of `account` is read, given what [`choose_account`] returned.
pub fn is_chosen(account: Option<&str>, chosen: Option<&str>) -> bool {
    account.is_none()
        || chosen.is_none_or(|chosen| chosen == ALL_ACCOUNTS)
        || account == chosen
        || account.map(plain) == chosen.map(plain)
}

/// The account to read, or `None` if the file leaves no choice.
pub fn choose_account<'a>(
    numbers: impl Iterator<Item = &'a str>,
    context: &Context,
) -> Result<Option<String>, Problem> {
    let spellings: BTreeSet<&str> = numbers.collect();
    let numbers: BTreeMap<String, &str> =
        spellings.into_iter().map(|number| (plain(number), number)).collect();
    if context.mapping.account.as_deref() == Some(ALL_ACCOUNTS) {
        return Ok(Some(ALL_ACCOUNTS.into()));
    }

    let only = |test: &dyn Fn(&str) -> bool| {
        let mut found = numbers.iter().filter(|(plain, _)| test(plain)).map(|(_, number)| number);
        found.next().filter(|_| found.next().is_none()).map(|number| (*number).to_owned())
    };
    let list = || {
        numbers
            .values()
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
    let Some(first) = numbers.values().next().filter(|_| numbers.len() > 1) else {
        return Ok(None);
    };
    let remembered = context.remembered.and_then(|mapping| mapping.account.clone());
    remembered.and_then(|wanted| if wanted == ALL_ACCOUNTS { Some(wanted) } else { only(&|number| number == plain(&wanted)) })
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
