//! Proposals that are applied under one approval.

use balance_core::{Code, Error, Result};

use super::proposal::{self, Proposal};
use crate::access::{BookChoice, Right, Standing};
use crate::call::Call;

const MOST_TOGETHER: usize = 20;

/// Runs `work` on the book's name and the proposals, if the caller's role allows every one.
pub(super) fn in_turn<T>(
    call: &Call,
    first: &str,
    with: &[String],
    find: impl Fn(&str) -> Result<Proposal>,
    work: impl FnOnce(&str, &[Proposal]) -> Result<T>,
) -> Result<T> {
    if with.len() >= MOST_TOGETHER {
        let message = format!("At most {MOST_TOGETHER} proposals can be applied together.");
        return Err(Code::TooLarge.error(message, "Apply them in several groups."));
    }
    let book = find(first)?.book;
    call.in_book(Some(&BookChoice::Id(book.0)), Right::Write, |opened| {
        // Read again now that it is this call's turn: a person may have just decided.
        let ids = [first].into_iter().chain(with.iter().map(String::as_str));
        let proposals = ids.map(&find).collect::<Result<Vec<_>>>()?;
        for (index, proposal) in proposals.iter().enumerate() {
            if proposal.book != book
                || proposals[..index].iter().any(|earlier| earlier.id == proposal.id)
            {
                let message = "Proposals applied together must be different ones in the same book.";
                return Err(Error::invalid(message, "Apply them one by one."));
            }
            Standing::of(&call.caller, book)?.permit(&call.caller, proposal.writer()?.right)?;
        }
        proposal::note(call, &proposals);
        work(&opened.name, &proposals)
    })
}
