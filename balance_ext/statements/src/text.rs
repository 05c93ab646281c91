//! Tidying and quoting the text that banks write.

/// The most characters kept of a description, a payee or an id.
const MAX_TEXT: usize = 1000;
const MAX_QUOTED: usize = 40;

/// The first `count` characters.
pub fn start(text: &str, count: usize) -> &str {
    if text.len() <= count {
        return text;
    }
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// One line with single spaces and no control characters.
pub fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len().min(MAX_TEXT));
    let gap = |letter: char| letter.is_whitespace() || letter.is_control() || letter == '\u{feff}';
    for word in start(text.trim_start(), MAX_TEXT).split(gap).filter(|word| !word.is_empty()) {
        if !tidied.is_empty() {
            tidied.push(' ');
        }
        tidied.push_str(word);
    }
    tidied
}

pub fn present(text: &str) -> Option<String> {
    Some(tidy(text)).filter(|text| !text.is_empty())
}

/// Joins the parts. Banks often repeat the payee in the memo, whole or cut
/// short, so a part that another starts with is written once.
pub fn describe<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut description = String::new();
    for part in parts {
        let part = tidy(part);
        let repeats = |long: &str, short: &str| {
            long.get(..short.len()).is_some_and(|start| start.eq_ignore_ascii_case(short))
        };
        if repeats(&part, &description) {
            description = part;
        } else if !repeats(&description, &part) && !has_phrase(&description, &part) {
            description.push(' ');
            description.push_str(&part);
            description.truncate(start(&description, MAX_TEXT).trim_end().len());
        }
    }
    description
}

/// Whether `phrase` stands in `text` as whole words.
fn has_phrase(text: &str, phrase: &str) -> bool {
    text.contains(phrase)
        && text.match_indices(phrase).any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
        })
}

/// A cell as a message shows it.
pub fn quote(cell: &str) -> String {
    let cell = tidy(cell);
    let shown = start(&cell, MAX_QUOTED);
    let more = if shown.len() < cell.len() { "…" } else { "" };
    format!("\"{}{more}\"", shown.replace('"', "'"))
}
