//! Users' text: comparing it, limiting it, and quoting it in messages.

use crate::{Code, Result};

const QUOTED_CHARACTERS: usize = 80;

/// The form in which names and searches are compared.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Letter by letter, so that a part of a text folds as it does within the whole.
    let lower = text.chars().flat_map(char::to_lowercase);
    lower.map(|letter| if letter == 'ς' { 'σ' } else { letter }).collect()
}

/// Whether `text` contains `folded`, in any letter case.
pub fn contains(text: &str, folded: &str) -> bool {
    fold(text).contains(folded)
}

/// Whether `words` stands in `text` with no letter or digit touching it.
pub fn contains_words(text: &str, words: &str) -> bool {
    // `contains` sets up no searcher for a short text, and most texts fail it.
    text.contains(words)
        && text.match_indices(words).any(|(start, _)| {
            let neighbours =
                [text[..start].chars().next_back(), text[start + words.len()..].chars().next()];
            !neighbours.into_iter().flatten().any(char::is_alphanumeric)
        })
}

/// Each run of three letters in a folded text, as a number. A text that contains another has all
/// of its trigrams. Digits are left out: references would make nearly every one of theirs common.
pub fn trigrams(folded: &str) -> impl Iterator<Item = u64> {
    let window = |(packed, run): &mut (u64, u32), character: char| {
        *run = if character.is_alphabetic() { *run + 1 } else { 0 };
        *packed = (*packed << 21 | u64::from(character)) & (u64::MAX >> 1);
        Some((*run >= 3).then_some(*packed))
    };
    folded.chars().scan((0, 0), window).flatten()
}

/// Characters that move the cursor, break the line or reorder what follows.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line of at most `most` characters, with `…` where it was cut.
pub fn one_line(text: &str, most: usize) -> String {
    let mut characters = text.chars().map(|found| if is_control(found) { ' ' } else { found });
    let mut line: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() {
        line.push('…');
    }
    line
}

/// Users' text as it stands inside a message: short, on one line, unable to end its own quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text, QUOTED_CHARACTERS).replace('"', "'"))
}

pub fn check_length(what: &str, text: &str, most: usize) -> Result<()> {
    if text.len() <= most || text.chars().nth(most).is_none() {
        return Ok(());
    }
    Err(Code::TooLarge
        .error(format!("The {what} is longer than {most} characters."), "Shorten it."))
}

/// Such as `1 entry` or `3 entries`.
pub fn counted(
    count: impl TryInto<u64> + std::fmt::Display + Copy,
    one: &str,
    many: &str,
) -> String {
    format!("{count} {}", if matches!(count.try_into(), Ok(1)) { one } else { many })
}

/// Up to five of `names` that look most like `wanted`, by their whole or their last part.
pub fn closest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = fold(&one_line(wanted, 255));
    let last = crate::account_name::last_part;
    // Two changes turn a word of four letters into any other.
    let tolerance = match last(&wanted).chars().count() {
        ..=4 => 1,
        length => (length / 3).max(2),
    };
    let distance = |name: &str| {
        crate::cancel::check();
        let name = fold(name);
        let whole = strsim::osa_distance(&wanted, &name);
        let part = strsim::osa_distance(last(&wanted), last(&name));
        if name.contains(last(&wanted)) { part.min(2).min(tolerance) } else { whole.min(part) }
    };
    let mut near: Vec<_> = names.map(|name| (distance(name), name)).collect();
    near.retain(|(distance, _)| *distance <= tolerance);
    near.sort_unstable();
    near.into_iter().take(5).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn quoted_text_cannot_leave_its_line_or_quotes() {
        assert_eq!(quoted("a\"\n\u{1b}[2J\u{202e}b"), "\"a'  [2J b\"");
    }

    #[test]
    fn near_misses_come_first() {
        let names = ["Expenses:Rent", "Expenses:Food:Groceries", "Income:Sales"];
        assert_eq!(closest("grocerys", names.into_iter()), ["Expenses:Food:Groceries"]);
        assert_eq!(closest("rnet", names.into_iter()), ["Expenses:Rent"]);
        assert_eq!(closest("bank", ["Friends:Ben", "Big Bank"].into_iter()), ["Big Bank"]);
    }

    proptest! {
        #[test]
        fn a_part_is_found_and_has_no_trigram_of_its_own(
            before in "\\PC{0,6}", part in "[a-cA-CÄäΣσς1 ]{0,8}", after in "\\PC{0,6}",
        ) {
            let whole = format!("{before}{part}{after}");
            prop_assert!(contains(&whole, &fold(&part)));
            let all: Vec<u64> = trigrams(&fold(&whole)).collect();
            prop_assert!(trigrams(&fold(&part)).all(|trigram| all.contains(&trigram)));
        }
    }
}
