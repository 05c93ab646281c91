//! Matching words across languages, whatever their letter case, accents and punctuation.

use std::sync::OnceLock;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Lower-case words without accents, each between single spaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folded(String);

impl Folded {
    pub fn new(text: &str) -> Self {
        let mut folded = String::with_capacity(text.len() + 2);
        folded.push(' ');
        let mut push = |letter: char| match letter {
            _ if letter.is_ascii_alphanumeric() => folded.push(letter.to_ascii_lowercase()),
            _ if !letter.is_ascii() && is_combining_mark(letter) => {}
            'ß' | 'ẞ' => folded.push_str("ss"),
            'ø' | 'Ø' => folded.push('o'),
            'ł' | 'Ł' => folded.push('l'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ if letter.is_alphanumeric() => folded.extend(letter.to_lowercase()),
            _ if folded.ends_with(' ') => {}
            _ => folded.push(' '),
        };
        for letter in text.chars().chain([' ']) {
            if letter.is_ascii() {
                push(letter);
            } else {
                decompose_compatible(letter, &mut push);
            }
        }
        Self(folded)
    }

    /// Also parts the words of `PostedDate` and `Description1`.
    pub fn name(text: &str) -> Self {
        let mut parted = String::new();
        for letter in crate::text::start(text, 80).chars() {
            if (letter.is_uppercase() || letter.is_ascii_digit())
                && parted.ends_with(char::is_lowercase)
            {
                parted.push(' ');
            }
            parted.push(letter);
        }
        Self::new(&parted)
    }

    pub fn as_str(&self) -> &str {
        self.0.trim()
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 1
    }
}

/// Phrases separated by `|`. A `*` at either end lets the word go on. A leading
/// `=` matches only the whole text.
pub struct Words {
    source: &'static str,
    phrases: OnceLock<Vec<Phrase>>,
}

struct Phrase {
    needle: String,
    joined: String,
    is_whole: bool,
}

impl Words {
    pub const fn new(source: &'static str) -> Self {
        Self { source, phrases: OnceLock::new() }
    }

    fn phrases(&self) -> &[Phrase] {
        self.phrases.get_or_init(|| self.source.split('|').map(Phrase::new).collect())
    }

    /// Where the earliest phrase starts.
    pub fn position(&self, text: &Folded) -> Option<usize> {
        self.phrases().iter().filter_map(|phrase| phrase.position(text)).min()
    }

    pub fn are_in(&self, text: &Folded) -> bool {
        self.phrases().iter().any(|phrase| phrase.position(text).is_some()) || self.equal(text)
    }

    /// Whether one phrase is all of the text, with or without its spaces.
    pub fn equal(&self, text: &Folded) -> bool {
        let joined = text.0.replace(' ', "");
        self.phrases().iter().any(|phrase| phrase.joined == joined)
    }

    /// Each phrase without its spaces.
    pub fn joined(&self) -> impl Iterator<Item = &str> {
        self.phrases().iter().map(|phrase| phrase.joined.as_str())
    }
}

impl Phrase {
    fn new(source: &str) -> Self {
        let Folded(folded) = Folded::new(source);
        // These scripts put no spaces between words.
        let is_unspaced = source
            .contains(|letter| matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{d7af}'));
        let is_whole = source.starts_with('=');
        let mut needle = folded.as_str();
        if !is_whole && (is_unspaced || source.starts_with('*')) {
            needle = needle.trim_start();
        }
        if !is_whole && (is_unspaced || source.ends_with('*')) {
            needle = needle.trim_end();
        }
        Self { needle: needle.to_owned(), joined: folded.replace(' ', ""), is_whole }
    }

    fn position(&self, Folded(text): &Folded) -> Option<usize> {
        if self.is_whole {
            return (*text == self.needle).then_some(0);
        }
        // `contains` is far quicker than `find` at saying no.
        text.contains(&self.needle).then(|| text.find(&self.needle))?
    }
}
