//! The index for finding rows by a part of their text.
//!
//! Rows written together share one index row with the union of their trigrams, so an import pays
//! for each payee's trigrams about once. The index only narrows: its user reads the candidates
//! through row-level security and tests them with `balance.contains`.

use balance_core::Result;
use balance_core::text::{self, trigrams};

use super::Book;
use crate::pg::{Table, export, sql};

const ROWS_PER_CHUNK: usize = 128;
/// Past this many candidates, reading the range in order is quicker than looking each up.
const MOST_CANDIDATES: i32 = 20_000;

/// The numbers are part of the stored keys.
#[derive(Clone, Copy)]
pub enum Source {
    Entries = 1,
    BankTransactions = 2,
}

/// Keys are hashed with their book, so that a search never walks another tenant's rows.
fn keys<'a>(book: &Book, source: Source, folded: impl Iterator<Item = &'a str>) -> Vec<i32> {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let salt = ((book.id.0 as u64) << 4 | source as u64).wrapping_mul(ODD);
    let key = |trigram: u64| ((trigram ^ salt).wrapping_mul(ODD) >> 32) as i32;
    let mut keys: Vec<_> = folded.flat_map(trigrams).map(key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Indexes new rows, each given as its id and its texts.
pub fn index<'a, const TEXTS: usize>(
    book: &Book,
    source: Source,
    rows: impl Iterator<Item = (i64, [Option<&'a str>; TEXTS])>,
) {
    let joined = |texts: [Option<&str>; TEXTS]| {
        text::fold(&texts.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    };
    let with_text = rows.filter(|(_, texts)| texts.iter().any(Option::is_some));
    let mut rows: Vec<_> = with_text.map(|(id, texts)| (joined(texts), id)).collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_unstable();
    let chunks: Vec<_> = rows.chunks(ROWS_PER_CHUNK).collect();
    Table::write(c"search_chunk").insert_each(&chunks, |chunk, table| {
        let keys = keys(book, source, chunk.iter().map(|(text, _)| text.as_str()));
        if !keys.is_empty() {
            table.add(&[&book.id, &chunk.iter().map(|(_, id)| *id).collect::<Vec<_>>(), &keys]);
        }
    });
}

/// A text to look for, in any letter case.
#[derive(Default)]
pub struct Needle {
    pub folded: String,
    /// Ids among which every match is, or `None` if all rows must be tested.
    pub candidates: Option<Vec<i64>>,
}

impl Needle {
    pub fn new(book: &Book, source: Source, wanted: &str) -> Result<Needle> {
        text::check_length("text to search for", wanted, 200)?;
        let folded = text::fold(wanted.trim());
        let keys = keys(book, source, [folded.as_str()].into_iter());
        let look_up = || {
            sql(
                "SELECT balance.search_candidates($1, $2, $3)",
                &[&book.id, &keys, &MOST_CANDIDATES],
            )
            .all()
        };
        let candidates: Option<Vec<i64>> = (!keys.is_empty()).then(look_up);
        Ok(Needle {
            folded,
            candidates: candidates.filter(|ids| ids.len() < MOST_CANDIDATES as usize),
        })
    }
}

export!(any_version contains(text, folded));
fn contains(text: String, folded: String) -> Result<bool> {
    Ok(text::contains(&text, &folded))
}

export!(any_version fold(text));
fn fold(text: String) -> Result<String> {
    Ok(text::fold(&text))
}
