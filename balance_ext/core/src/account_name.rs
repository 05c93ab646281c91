//! Account paths such as `Expenses:Food:Groceries`.

use crate::text::{check_length, is_control, quoted};
use crate::{Code, Error, Result};

const MOST_CHARACTERS: usize = 255;
pub const MOST_PARTS: usize = 10;

/// The path without spaces around its parts or doubled within them.
pub fn tidy(name: &str) -> String {
    let part = |part: &str| part.split_whitespace().collect::<Vec<_>>().join(" ");
    name.split(':').map(part).collect::<Vec<_>>().join(":")
}

/// The tidied path, if an account may bear it.
pub fn check(name: &str) -> Result<String> {
    check_length("account name", name, MOST_CHARACTERS)?;
    let name = tidy(name);
    if name.split(':').any(str::is_empty) || name.contains(is_control) {
        return Err(Error::invalid(
            format!("The account name {} has an empty part or a control character.", quoted(&name)),
            "Write a path such as Expenses:Food:Groceries.",
        ));
    }
    if name.split(':').count() > MOST_PARTS {
        let message = format!("The account name has more than {MOST_PARTS} parts.");
        return Err(Code::TooLarge.error(message, "Use fewer levels."));
    }
    Ok(name)
}

pub fn last_part(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, last)| last)
}

pub fn parent(name: &str) -> Option<&str> {
    name.rsplit_once(':').map(|(parent, _)| parent)
}

/// The first `depth` parts.
pub fn shortened(name: &str, depth: usize) -> &str {
    name.match_indices(':').nth(depth - 1).map_or(name, |(end, _)| &name[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_tidied_or_refused() {
        assert_eq!(check(" Expenses : Eating  out ").unwrap(), "Expenses:Eating out");
        for name in ["", "A::B", "A:", "A\u{7}", "a:b:c:d:e:f:g:h:i:j:k"] {
            assert!(check(name).is_err(), "{name}");
        }
        assert_eq!((shortened("a:b:c", 2), shortened("a", 2)), ("a:b", "a"));
    }
}
