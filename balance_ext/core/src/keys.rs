//! What a key looks like, so that none is written to a log.

use std::borrow::Cow;

pub const KEY_PREFIX: &str = "bal_";

/// The text with anything shaped like a key, or the start of one, blanked.
pub fn without_keys(text: &str) -> Cow<'_, str> {
    let Some((before, rest)) = text.split_once(KEY_PREFIX) else { return text.into() };
    let blank = |part: &str| {
        let after = part.trim_start_matches(|digit: char| digit.is_ascii_hexdigit());
        if part.len() - after.len() >= 8 {
            format!("[key]{after}")
        } else {
            format!("{KEY_PREFIX}{part}")
        }
    };
    std::iter::once(before.to_owned())
        .chain(rest.split(KEY_PREFIX).map(blank))
        .collect::<String>()
        .into()
}
