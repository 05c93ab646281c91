//! Finds the other party, the memo and the holder's card in an alert.

use super::{mentions, phrases};
use crate::date::Written;
use crate::number::Direction;
use crate::text::present;
use crate::words::{Folded, Words};

const MAX_NAME_WORDS: usize = 7;

/// The value of `Label: value`, or of a label with its value on the next line.
pub fn labelled(text: &str, labels: &Words) -> Option<String> {
    let lines: Vec<&str> =
        text.lines().map(str::trim).flat_map(fields).filter(|line| !line.is_empty()).collect();
    lines.iter().enumerate().find_map(|(at, line)| {
        let (label, value) = line.split_once([':', '：', '\t']).unwrap_or((line, ""));
        let value = if value.trim().is_empty() { lines.get(at + 1)? } else { value };
        let value = value.trim().trim_start_matches("at ");
        let is_own = value.contains('@')
            || value.split_whitespace().next().is_some_and(|word| {
                phrases::OWN.equal(&Folded::new(word)) && !word.eq_ignore_ascii_case("the")
            });
        (label.len() < 40 && labels.equal(&Folded::new(label)) && !is_own)
            .then(|| present(value))?
    })
}

/// The line, or its sentences if labels stand within it: `Amount: $5. Merchant: SHOP. Thanks.`
fn fields(line: &str) -> Vec<&str> {
    let (mut sentences, mut from) = (Vec::new(), 0);
    for (at, stop) in line.match_indices(". ") {
        if !is_abbreviation(line[..at].rsplit(' ').next().unwrap_or("")) {
            sentences.push(&line[from..at]);
            from = at + stop.len();
        }
    }
    sentences.push(line[from..].trim_end_matches('.'));
    if sentences[1..].iter().any(|sentence| sentence.contains(": ")) {
        sentences
    } else {
        vec![line]
    }
}

/// Whether a point after the word leaves the sentence open.
fn is_abbreviation(word: &str) -> bool {
    (word.len() == 1 && word.starts_with(char::is_uppercase))
        || ["st", "mt", "dr", "mr", "mrs", "ms"]
            .iter()
            .any(|short| short.eq_ignore_ascii_case(word))
}

/// The name before "sent you" or "paid you". The body's goes before the subject's.
pub fn sender(text: &str) -> Option<String> {
    let is_among = |word: &str, list: &[&str]| list.iter().any(|it| it.eq_ignore_ascii_case(word));
    let is_name = |word: &&&str| {
        let is_open =
            word.strip_suffix('.').map_or(!word.ends_with([',', ':', ';', '!']), is_abbreviation);
        is_open
            && (word.starts_with(char::is_uppercase)
                || word.contains('@')
                || is_among(word, &["&", "de", "van", "von"]))
            && !is_among(word, &["we", "someone"])
    };
    text.lines().rev().find_map(|line| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let verb = words
            .windows(2)
            .position(|pair| is_among(pair[0], &["sent", "paid"]) && is_among(pair[1], &["you"]))?;
        let end = words[..verb].iter().rposition(|word| !is_among(word, &["has", "just"]))? + 1;
        let count = words[..end].iter().rev().take(MAX_NAME_WORDS).take_while(is_name).count();
        present(&words[end - count..end].join(" "))
    })
}

/// The name after "at", "to" or "from".
pub fn in_sentence(text: &str, direction: Direction) -> Option<String> {
    let prepositions: &[&str] = if direction == Direction::Out {
        &phrases::BEFORE_RECIPIENT
    } else {
        &phrases::BEFORE_SENDER
    };
    prepositions.iter().find_map(|preposition| {
        text.lines().find_map(|line| {
            let words: Vec<&str> = line.split_whitespace().collect();
            (1..words.len())
                .filter(|at| words[at - 1].eq_ignore_ascii_case(preposition))
                .find_map(|at| name(&words[at..]))
        })
    })
}

fn name(words: &[&str]) -> Option<String> {
    let first = words.first()?;
    let is_figure = |word: &str| {
        !word.contains(char::is_alphabetic)
            || !mentions::find(word).is_empty()
            || word.contains(':')
            || Written::parse(word.trim_end_matches(['.', ','])).is_some()
    };
    if first.starts_with(char::is_lowercase) && !first.contains(['.', '@'])
        || is_figure(first)
        || phrases::OWN.equal(&Folded::new(first)) && !first.eq_ignore_ascii_case("the")
    {
        return None;
    }
    let mut name = Vec::new();
    for word in words.iter().take(MAX_NAME_WORDS) {
        let is_link =
            !word.chars().all(char::is_uppercase) && phrases::AFTER_NAME.equal(&Folded::new(word));
        if !name.is_empty()
            && (is_link
                || word.starts_with('(')
                || !mentions::find(word).is_empty()
                || Written::parse(word.trim_end_matches(['.', ','])).is_some())
        {
            break;
        }
        name.push(word.trim_end_matches(['.', ',', ';', '!']));
        if word.ends_with(['.', ',', ';', '!']) {
            break;
        }
    }
    present(&name.join(" "))
}

/// The last four digits in "card ending in 1234" or "A/c XX1234".
pub fn account(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.iter().enumerate().find_map(|(at, word)| {
        let word = word.trim_end_matches(['.', ',', ')', ':', ';']);
        let (mask, digits) = word
            .split_at_checked(word.len().checked_sub(4)?)
            .filter(|(_, digits)| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
        let is_masked = ["xx", "XX", "**", "...", "…", "•"].iter().any(|end| mask.ends_with(end))
            || matches!(mask, "x" | "X" | "*");
        let is_announced = || {
            mask.is_empty()
                && phrases::ACCOUNT.are_in(&Folded::new(&words[at.saturating_sub(2)..at].join(" ")))
        };
        (is_masked || is_announced()).then(|| digits.to_owned())
    })
}
