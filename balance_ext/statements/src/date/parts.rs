//! Splits a written date into its three parts.

use super::names;
use crate::words::Folded;

const GAPS: [char; 9] = [' ', '\u{a0}', '\u{202f}', '.', '/', '-', '–', '\'', ','];

#[derive(Clone, Copy)]
pub enum Part {
    /// A value and its count of digits.
    Digits(i32, usize),
    Month(i32),
}

pub struct Split<'a> {
    pub parts: [Part; 3],
    /// The punctuation after the first and the second part.
    pub gaps: [&'a str; 2],
    pub rest: &'a str,
}

pub fn split(text: &str, allows_weekday: bool) -> Option<Split<'_>> {
    let (mut parts, mut gaps) = ([Part::Month(0); 3], [""; 2]);
    let (mut count, mut rest) = (0, text);
    loop {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let letters = || rest.find(|letter: char| !letter.is_alphabetic()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(if digits > 0 { digits } else { letters() });
        let part = match digits {
            _ if word.is_empty() => return None,
            0 => {
                let word = Folded::new(word);
                // "mar." is Tuesday in "mar. 5 mars 2024".
                let is_weekday = allows_weekday && count == 0 && names::WEEKDAYS.equal(&word);
                match names::month(word.as_str()) {
                    Some(month) if !(is_weekday && names::has_month(after)) => {
                        Some(Part::Month(month))
                    }
                    _ if is_weekday || (count > 0 && names::FILLERS.equal(&word)) => None,
                    _ => return None,
                }
            }
            1..=4 => Some(Part::Digits(word.parse().ok()?, digits)),
            _ => return None,
        };
        if let Some(part) = part {
            parts[count] = part;
            count += 1;
        }
        rest = after.trim_start_matches(GAPS);
        match count {
            0 => {}
            1 | 2 => gaps[count - 1] = after[..after.len() - rest.len()].trim(),
            _ => return Some(Split { parts, gaps, rest: after }),
        }
    }
}
