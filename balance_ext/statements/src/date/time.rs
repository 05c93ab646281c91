//! The time of day before or after a date, which is not applied.

pub fn skip_time(text: &str) -> &str {
    match text.split_once(' ') {
        Some((time, rest))
            if time.len() <= 9 && time.get(1..3).is_some_and(|part| part.contains(':')) =>
        {
            rest
        }
        _ => text,
    }
}

/// Whether what follows a date is at most a time, a zone and short words such as "PM" or "Uhr".
pub fn is_time_or_nothing(rest: &str) -> bool {
    if rest.is_empty() {
        return true;
    }
    // Any other comma separates the cells of a row.
    let rest = rest.strip_prefix(", ").filter(|time| time.contains(':')).unwrap_or(rest);
    let is_clock =
        |letter: char| letter.is_ascii_digit() || " \u{a0}\u{202f}:.+-/[]()_".contains(letter);
    let is_short_word =
        |word: &str| word.chars().count() <= 4 && word.chars().all(char::is_alphabetic);
    let digits = rest.trim_start_matches([' ', 'T']).bytes().take_while(u8::is_ascii_digit).count();
    let has_time =
        rest.contains([':', '時', '时']) || digits >= 4 || rest.starts_with(['+', '-', ' ']);
    rest.split(is_clock).all(is_short_word)
        && (has_time || !rest.contains(|letter: char| letter.is_ascii_digit()))
}
