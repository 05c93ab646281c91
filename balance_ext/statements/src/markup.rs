//! Tags and text of XML and of OFX's SGML, whose end tags are optional and
//! whose text may hold a bare `&` or `<`. Entities that a file declares are not expanded.

use std::borrow::Cow;

use mail_parser::decoders::html::html_to_text;

pub enum Token<'a> {
    /// The name has no namespace prefix.
    Open {
        name: &'a str,
        attributes: &'a str,
    },
    Close(&'a str),
    Text(Cow<'a, str>),
}

/// Yields each token with its line.
pub struct Tokens<'a> {
    rest: &'a str,
    line: u32,
    /// The end of an empty element, `<a/>`.
    closing: Option<&'a str>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, closing: None }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.bytes().filter(|byte| *byte == b'\n').count() as u32;
        self.rest = rest;
        taken
    }

    /// Takes what lies between `opening` and `closing`, if the text goes on with `opening`.
    fn between(&mut self, opening: &str, closing: &str) -> Option<&'a str> {
        let inner = self.rest.strip_prefix(opening)?;
        let inner = inner.find(closing).map_or(inner, |end| &inner[..end]);
        self.advance((opening.len() + inner.len() + closing.len()).min(self.rest.len()));
        Some(inner)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (u32, Token<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(name) = self.closing.take() {
            return Some((self.line, Token::Close(name)));
        }
        while !self.rest.is_empty() {
            let line = self.line;
            if let Some(text) = self.between("<![CDATA[", "]]>") {
                return Some((line, Token::Text(text.into())));
            }
            if self
                .between("<!--", "-->")
                .or_else(|| self.between("<!", ">"))
                .or_else(|| self.between("<?", ">"))
                .is_some()
            {
                continue;
            }
            if let Some(tag) = tag_at(self.rest) {
                self.advance(tag.len() + 2);
                let inner = tag.trim_matches('/');
                let (name, attributes) =
                    inner.split_once(char::is_whitespace).unwrap_or((inner, ""));
                let name = name.rsplit(':').next().unwrap_or(name);
                if tag.starts_with('/') {
                    return Some((line, Token::Close(name)));
                }
                self.closing = tag.ends_with('/').then_some(name);
                return Some((line, Token::Open { name, attributes }));
            }
            let rest = self.rest;
            let ends_text = |at: &usize| {
                *at > 0
                    && (rest[at + 1..].starts_with(['!', '?']) || tag_at(&rest[*at..]).is_some())
            };
            let end = rest.match_indices('<').map(|(at, _)| at).find(ends_text);
            let text = self.advance(end.unwrap_or(rest.len()));
            if !text.trim().is_empty() {
                return Some((line, Token::Text(unescape(text))));
            }
        }
        None
    }
}

/// What lies between `<` and `>`, if `text` starts with a tag.
fn tag_at(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('<')?;
    let end = inner.find(['<', '>']).filter(|end| inner[*end..].starts_with('>'))?;
    let is_named =
        inner.trim_start_matches('/').starts_with(|letter: char| letter.is_ascii_alphabetic());
    is_named.then(|| &inner[..end])
}

fn unescape(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once('&') else {
        return text.into();
    };
    let mut plain = first.to_owned();
    for part in rest.split('&') {
        let entity = part.split_once(';').and_then(|(name, after)| Some((entity(name)?, after)));
        let (letter, after) = entity.unwrap_or(('&', part));
        plain.push(letter);
        plain.push_str(after);
    }
    plain.into()
}

fn entity(name: &str) -> Option<char> {
    match name {
        "amp" | "AMP" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ if (2..=8).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
        {
            html_to_text(&format!("&{name};")).parse().ok()
        }
        _ => {
            let number = name.strip_prefix('#')?;
            let code = match number.strip_prefix(['x', 'X']) {
                Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
                None => number.parse(),
            };
            char::from_u32(code.ok()?)
        }
    }
}
