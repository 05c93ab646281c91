//! Which of a journal's entries the book has already. Each of the book's answers for one only, so
//! two equal entries in a file both stay.

use std::hash::{BuildHasher, Hash};

use balance_core::Period;
use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::ledger::{Book, Draft, EntryId};
use crate::pg::check_for_cancel;

#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    New,
    Same,
    /// The same day and amounts, with another text or else other accounts.
    Similar(EntryId),
}

/// Two hashes, so that no two of a book's entries agree by chance.
type Print = [u64; 2];

fn print(parts: impl Hash) -> Print {
    [1, 2].map(|seed| FixedState::with_seed(seed).hash_one(&parts))
}

/// Of everything, of all but the text, and of all but the accounts.
fn prints(draft: &Draft) -> [Option<Print>; 3] {
    let mut lines: Vec<_> =
        draft.lines.iter().map(|line| (line.currency.code, line.amount, line.account)).collect();
    lines.sort_unstable();
    let amounts: Vec<_> = lines.iter().map(|(code, amount, _)| (code, amount)).collect();
    // Other programs change punctuation, and move text between the payee and the memo.
    let texts = [&draft.payee, &draft.memo, &draft.reference].into_iter().flatten();
    let letters = texts.flat_map(|text| text.chars()).filter(|found| found.is_alphanumeric());
    let text: String = letters.flat_map(char::to_lowercase).collect();
    let (lines, amounts) = (print((draft.date, &lines)), print((draft.date, amounts)));
    [Some(print((lines, &text))), Some(lines), (!text.is_empty()).then(|| print((amounts, &text)))]
}

/// Reversed entries count too: what a person has corrected must not come back.
pub fn find<'a>(
    book: &Book,
    drafts: impl Iterator<Item = &'a Draft>,
    period: Period,
) -> Vec<Repeat> {
    let wanted: Vec<_> = drafts.inspect(|_| check_for_cancel()).map(prints).collect();
    let mut known: HashMap<Print, Vec<EntryId>> =
        wanted.iter().flatten().flatten().map(|print| (*print, Vec::new())).collect();
    book.each_entry(period, |entry| {
        for print in prints(&entry).iter().flatten() {
            known.get_mut(print).into_iter().for_each(|ids| ids.push(entry.id));
        }
    });
    let mut taken = foldhash::HashSet::default();
    let mut repeats = vec![Repeat::New; wanted.len()];
    for pass in 0..3 {
        for (repeat, prints) in repeats.iter_mut().zip(&wanted) {
            let print = prints[pass].filter(|_| *repeat == Repeat::New);
            let Some(ids) = print.and_then(|print| known.get_mut(&print)) else { continue };
            if let Some(id) = std::iter::from_fn(|| ids.pop()).find(|id| taken.insert(*id)) {
                *repeat = if pass == 0 { Repeat::Same } else { Repeat::Similar(id) };
            }
        }
    }
    repeats
}
