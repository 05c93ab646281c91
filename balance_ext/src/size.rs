//! The last guard of an answer's size. Tools size their lists for ordinary names; this is for the
//! book with hundreds of securities, or with names of a thousand bytes.

use std::collections::BTreeSet;

use balance_core::text::one_line;
use serde::Serialize;
use serde_json::Value;

/// Leaves room within 40 KB for the note, and for the gateway's links.
const MOST_BYTES: usize = 39_000;
/// An object with more fields than this is a list by currency.
const MOST_NAMED_FIELDS: usize = 40;
const SHORTEST_TEXT: usize = 300;

pub fn json_bytes(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}

/// Drops the ends of the largest lists until the answer fits, and names them in `shortened`.
/// The `paged` lists keep every item, since their cursor would pass over the dropped ones.
pub fn keep_usual(answer: &mut Value, paged: &[&str]) {
    let mut shortened = BTreeSet::new();
    while json_bytes(answer) > MOST_BYTES {
        crate::pg::check_for_cancel();
        let fields = answer.as_object_mut().into_iter().flatten();
        let parts = fields.filter(|(name, _)| *name != "next_cursor").flat_map(|(name, field)| {
            let parts = match (field, paged.contains(&name.as_str())) {
                (Value::Array(items), true) => items.iter_mut().collect(),
                (field, _) => vec![field],
            };
            parts.into_iter().map(move |part| (name.as_str(), part))
        });
        let Some(path) = shorten_largest(parts) else { break };
        shortened.insert(path);
    }
    if !shortened.is_empty() {
        let names = Vec::from_iter(shortened).join(", ");
        let note = format!(
            "To stay within 40 KB, these end early: {names}. Each figure shown is whole. Ask for less, or give a `limit` if the tool has one."
        );
        answer["shortened"] = note.into();
    }
}

/// Returns the path of what it shortened, if anything can be.
fn shorten_largest<'a>(parts: impl Iterator<Item = (&'a str, &'a mut Value)>) -> Option<String> {
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_cached_key(|(_, part)| std::cmp::Reverse(json_bytes(part)));
    parts.into_iter().find_map(|(name, part)| Some(format!("{name}{}", shorten(part)?)))
}

fn shorten(part: &mut Value) -> Option<String> {
    let kept = |length: usize| length * 3 / 4;
    match part {
        Value::Array(items) if items.len() > 1 => items.truncate(kept(items.len())),
        Value::Array(items) => return shorten(items.first_mut()?),
        Value::Object(sums) if sums.len() > MOST_NAMED_FIELDS => {
            let count = kept(sums.len());
            *sums = std::mem::take(sums).into_iter().take(count).collect();
        }
        Value::Object(fields) => {
            let fields = fields.iter_mut().map(|(name, field)| (name.as_str(), field));
            return shorten_largest(fields).map(|path| format!(".{path}"));
        }
        Value::String(text) if text.chars().nth(SHORTEST_TEXT).is_some() => {
            *text = one_line(text, kept(text.chars().count()));
        }
        _ => return None,
    }
    Some(String::new())
}
