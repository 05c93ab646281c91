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

/// Whether letters touch the date that cannot belong to it, as the O for a zero in `2026-05-1O`.
pub fn is_mistyped(date: &str, rest: &str) -> bool {
    let after = rest.trim_start_matches(char::is_alphabetic);
    let letters = rest[..rest.len() - after.len()].to_lowercase();
    let digits = date.bytes().rev().take_while(u8::is_ascii_digit).count();
    match letters.as_str() {
        "" | "st" | "nd" | "rd" | "th" => false,
        "t" => !after.starts_with(|next: char| next.is_ascii_digit()),
        // UTC, and "year" in Polish and Russian.
        "z" | "r" | "г" => digits < 2,
        _ => !letters.starts_with(['日', '일', '号', '號', '年']),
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
