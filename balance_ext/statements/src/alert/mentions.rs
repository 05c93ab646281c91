//! Finds the sums of money in prose: numbers with a currency beside them.

use std::ops::Range;

use super::phrases;
use crate::currency::Currency;
use crate::date::Written;
use crate::number::Number;
use crate::words::Folded;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Called the amount.
    Amount,
    Plain,
    Balance,
    Aside,
}

pub struct Mention {
    pub range: Range<usize>,
    pub number: Number,
    pub currency: Currency,
    pub role: Role,
}

pub fn find(text: &str) -> Vec<Mention> {
    let mut mentions: Vec<Mention> = Vec::new();
    let (mut at, mut last_end) = (0, 0);
    while let Some(first) =
        text[at..].find(|letter: char| letter.is_ascii_digit()).map(|offset| at + offset)
    {
        let run = &text[first..];
        at = first
            + run
                .find(|letter: char| !letter.is_ascii_digit() && !matches!(letter, '.' | ','))
                .unwrap_or(run.len());
        // A space goes on with the number only before a group of three digits.
        while let Some(rest) =
            text[at..].strip_prefix([' ', '\u{a0}', '\u{202f}', '\'', '’']).filter(|rest| {
                at - first < 20
                    && text[first..at].bytes().rev().take_while(u8::is_ascii_digit).count() <= 3
                    && !text[first..at].contains(['.', ','])
                    && rest.bytes().take_while(u8::is_ascii_digit).count() == 3
            })
        {
            at = text.len() - rest.len()
                + rest
                    .find(|letter: char| !letter.is_ascii_digit() && !matches!(letter, '.' | ','))
                    .unwrap_or(rest.len());
        }
        let digits = first..first + text[first..at].trim_end_matches(['.', ',']).len();
        if let Some(mut mention) = mention(text, digits, last_end) {
            mention.role = role(&text[last_end.min(mention.range.start)..mention.range.start]);
            last_end = mention.range.end;
            mentions.push(mention);
        }
    }
    mentions
}

fn mention(text: &str, digits: Range<usize>, last_end: usize) -> Option<Mention> {
    let is_gap = |letter: char| matches!(letter, ' ' | '\u{a0}' | '\u{202f}');
    let is_sign = |letter: char| matches!(letter, '+' | '-' | '−');
    let is_symbol = |letter: char| {
        !letter.is_whitespace()
            && !letter.is_ascii_digit()
            && (!letter.is_ascii_punctuation() || letter == '$')
            && !"，。：（）".contains(letter)
    };
    let before = text[..digits.start].trim_end_matches(is_sign).trim_end_matches(is_gap);
    let before = before
        .strip_suffix('.')
        .filter(|rest| rest.ends_with("Rs") || rest.ends_with("Fr"))
        .unwrap_or(before);
    let prefix_start = before.trim_end_matches(is_symbol).len();
    let after = text[digits.end..].trim_start_matches(",-").trim_start_matches(is_gap);
    let suffix = &after[..after.len() - after.trim_start_matches(is_symbol).len()];
    // In prose a code is in capitals: "all 3" and "try 2" are no money.
    let currency = |word: &str| {
        Currency::parse(word).filter(|_| {
            !(word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_alphabetic()))
                || word == word.to_uppercase()
                || word == "lei"
        })
    };
    let unspaced = |word: &'_ str| {
        ["円", "元", "원"]
            .into_iter()
            .find(|symbol| word.starts_with(symbol))
            .map_or(word.len(), str::len)
    };
    let suffix = &suffix[..unspaced(suffix)];
    let prefix = before[prefix_start..]
        .trim_start_matches(|letter| matches!(letter, '\u{3040}'..='\u{d7af}'));
    let (currency, range) =
        match currency(prefix).filter(|_| prefix_start >= last_end && prefix != "r") {
            // "$12.00 CAD" is in Canadian dollars.
            Some(symbol) => (
                currency(suffix).filter(|code| symbol.can_be(code.code())).unwrap_or(symbol),
                before.len() - prefix.len()..digits.end,
            ),
            None => (
                currency(suffix).filter(|_| suffix.len() > 1 || suffix == "$")?,
                digits.start..text.len() - after.len() + suffix.len(),
            ),
        };
    if Written::parse(&text[digits.clone()]).is_some() && text[digits.clone()].contains('.') {
        return None;
    }
    let mut number = Number::parse(&text[digits.clone()])?;
    // A dash with a space after it is punctuation.
    let sign = [digits.start, range.start].into_iter().find_map(|at| {
        text[..at].chars().next_back().filter(|letter| {
            is_sign(*letter)
                && !text[..at - letter.len_utf8()]
                    .ends_with(|letter: char| letter.is_lowercase() || letter.is_ascii_digit())
        })
    });
    (number.plus, number.minus) = (sign == Some('+'), sign.is_some_and(|sign| sign != '+'));
    Some(Mention { range, number, currency, role: Role::Plain })
}

/// What the words before a figure, within its sentence or on the line above, call it.
fn role(before: &str) -> Role {
    let before = before.trim_end_matches(|letter: char| {
        letter.is_whitespace() || matches!(letter, '+' | '-' | '−')
    });
    let line = before.rsplit('\n').next().unwrap_or(before);
    let sentence = line.rsplit(". ").next().unwrap_or(line);
    let folded = Folded::new(sentence);
    let words: Vec<&str> = folded.as_str().split(' ').collect();
    let last = |count: usize| Folded::new(&words[words.len().saturating_sub(count)..].join(" "));
    if phrases::ASIDE.are_in(&last(3))
        || (phrases::BALANCE.are_in(&last(8)) && phrases::ASIDE.are_in(&last(8)))
    {
        Role::Aside
    } else if phrases::BALANCE.are_in(&last(9))
        && !matches!(words.last(), Some(&("o" | "by" | "um" | "castku")))
    {
        Role::Balance
    } else if phrases::AMOUNT.are_in(&last(3)) {
        Role::Amount
    } else {
        Role::Plain
    }
}
