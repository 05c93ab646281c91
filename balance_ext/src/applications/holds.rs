//! Holding, capturing and releasing.

use balance_core::{Amount, Result};

use super::audit;
use super::entries::Details;
use crate::access::{BookId, Right};
use crate::ledger::holds::HoldId;
use crate::ledger::{AccountId, Book, EntryId, Idempotency};
use crate::pg::session::Span;
use crate::pg::{Jsonb, Timestamp, export};

export!(hold(
    book,
    debit_account,
    credit_account,
    amount,
    expires_in,
    memo,
    idempotency_key,
    metadata
));
#[allow(clippy::too_many_arguments, reason = "they are the SQL function's")]
fn hold(
    book: BookId,
    debit: AccountId,
    credit: AccountId,
    amount: Amount,
    expires_in: Option<Span>,
    memo: Option<String>,
    key: Option<String>,
    metadata: Option<Jsonb>,
) -> Result<HoldId> {
    let book = Book::open(book, Right::Write)?;
    let input = ("hold", debit, credit, amount.trimmed(), expires_in.as_ref().map(Span::parts));
    let details = Details { date: None, memo, key, metadata, allow_overdraft: false };
    let transfer = details.added_to(book.transfer(debit, credit, amount, None)?, input)?;
    let (id, new) =
        book.hold(transfer, expires_in.map_or(Timestamp::NEVER, |span| span.after(book.now)))?;
    if new {
        book.touch("holds", id);
        audit(&book, "hold");
    }
    Ok(id)
}

export!(capture(book, hold, amount, idempotency_key));
fn capture(
    book: BookId,
    hold: HoldId,
    amount: Option<Amount>,
    key: Option<String>,
) -> Result<EntryId> {
    let key = Idempotency::new(key, ("capture", hold, amount.map(Amount::trimmed)))?;
    Book::open_for("capture", book)?.capture(hold, amount, key)
}

export!(release(book, hold, idempotency_key));
fn release(book: BookId, hold: HoldId, key: Option<String>) -> Result<()> {
    let book = Book::open(book, Right::Write)?;
    if book.release(hold, Idempotency::new(key, ("release", hold))?)? {
        book.touch("holds", hold);
        audit(&book, "release");
    }
    Ok(())
}
