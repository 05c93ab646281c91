//! Posting.

use balance_core::{Amount, Code, CurrencyCode, Date, Error, Result, balancing};
use serde::Serialize;

use crate::access::BookId;
use crate::ledger::{AccountId, Book, Draft, EntryId, Idempotency};
use crate::pg::{Jsonb, Set, check_for_cancel, export};

const MOST_TRANSFERS: usize = 100_000;

/// The arguments that every posting function ends with.
pub(super) struct Details {
    pub date: Option<Date>,
    pub memo: Option<String>,
    pub key: Option<String>,
    pub metadata: Option<Jsonb>,
    pub allow_overdraft: bool,
}

impl Details {
    /// `input` is the rest of the call, for the idempotency key.
    pub fn added_to(self, draft: Draft, input: impl Serialize) -> Result<Draft> {
        let Details { date, memo, key, metadata, allow_overdraft } = self;
        let hashed = metadata.as_ref().filter(|_| key.is_some()).map(Jsonb::text);
        let idempotency = Idempotency::new(key, (input, date, &memo, hashed, allow_overdraft))?;
        Ok(Draft { memo, metadata, idempotency, allow_overdraft, ..draft })
    }

    /// A key replays the same transfer whether it came singly or in a batch.
    fn transfer(
        self,
        book: &Book,
        debit: AccountId,
        credit: AccountId,
        amount: Amount,
    ) -> Result<Draft> {
        let draft = book.transfer(debit, credit, amount, self.date)?;
        self.added_to(draft, ("transfer", debit, credit, amount.trimmed()))
    }
}

export!(transfer(
    book,
    debit_account,
    credit_account,
    amount,
    date,
    memo,
    idempotency_key,
    metadata,
    allow_overdraft
));
#[allow(clippy::too_many_arguments, reason = "they are the SQL function's")]
fn transfer(
    book: BookId,
    debit: AccountId,
    credit: AccountId,
    amount: Amount,
    date: Option<Date>,
    memo: Option<String>,
    key: Option<String>,
    metadata: Option<Jsonb>,
    allow_overdraft: bool,
) -> Result<EntryId> {
    let book = Book::open_for("transfer", book)?;
    book.post(
        Details { date, memo, key, metadata, allow_overdraft }
            .transfer(&book, debit, credit, amount)?,
    )
}

/// An optional array's items, with `None` for each if it is absent.
fn items<T>(
    name: &str,
    array: Option<Vec<Option<T>>>,
    count: usize,
) -> Result<impl FnMut() -> Option<T> + use<T>> {
    check_same_length(name, array.as_ref().map_or(count, Vec::len), count)?;
    let mut items = array.unwrap_or_default().into_iter();
    Ok(move || items.next().flatten())
}

fn check_same_length(name: &str, length: usize, count: usize) -> Result<()> {
    if length == count {
        return Ok(());
    }
    Err(Error::invalid(
        format!("{name} has {length} items, but amounts has {count}."),
        "Give arrays of one length.",
    ))
}

export!(transfer_many(
    book,
    debit_accounts,
    credit_accounts,
    amounts,
    dates,
    memos,
    idempotency_keys,
    metadata
));
#[allow(clippy::too_many_arguments, reason = "they are the SQL function's")]
fn transfer_many(
    book: BookId,
    debits: Vec<AccountId>,
    credits: Vec<AccountId>,
    amounts: Vec<Amount>,
    dates: Option<Vec<Option<Date>>>,
    memos: Option<Vec<Option<String>>>,
    keys: Option<Vec<Option<String>>>,
    metadata: Option<Vec<Option<Jsonb>>>,
) -> Result<Set<EntryId>> {
    let (book, count) = (Book::open_for("transfer_many", book)?, amounts.len());
    if count > MOST_TRANSFERS {
        let message = format!("The batch has {count} transfers; the limit is {MOST_TRANSFERS}.");
        return Err(Code::TooLarge.error(message, "Send several batches in one transaction."));
    }
    check_same_length("debit_accounts", debits.len(), count)?;
    check_same_length("credit_accounts", credits.len(), count)?;
    let (mut date, mut memo) = (items("dates", dates, count)?, items("memos", memos, count)?);
    let (mut key, mut metadata) =
        (items("idempotency_keys", keys, count)?, items("metadata", metadata, count)?);

    book.load_accounts(debits.iter().chain(&credits).copied());
    let mut drafts = Vec::with_capacity(count);
    for (index, amount) in amounts.into_iter().enumerate() {
        check_for_cancel();
        let details = Details {
            date: date(),
            memo: memo(),
            key: key(),
            metadata: metadata(),
            allow_overdraft: false,
        };
        let draft = details.transfer(&book, debits[index], credits[index], amount);
        drafts.push(draft.map_err(|error| error.within(format_args!("item {}", index + 1)))?);
    }
    book.post_all(drafts).map(Set)
}

export!(post_entry(
    book,
    accounts,
    amounts,
    currencies,
    date,
    memo,
    idempotency_key,
    metadata,
    allow_overdraft
));
#[allow(clippy::too_many_arguments, reason = "they are the SQL function's")]
fn post_entry(
    book: BookId,
    accounts: Vec<AccountId>,
    amounts: Vec<Amount>,
    currencies: Option<Vec<Option<CurrencyCode>>>,
    date: Option<Date>,
    memo: Option<String>,
    key: Option<String>,
    metadata: Option<Jsonb>,
    allow_overdraft: bool,
) -> Result<EntryId> {
    let book = Book::open_for("post_entry", book)?;
    check_same_length("accounts", accounts.len(), amounts.len())?;
    balancing::check_line_count(amounts.len())?;
    let mut currency = items("currencies", currencies, amounts.len())?;
    let given: Vec<_> = accounts
        .into_iter()
        .zip(amounts)
        .map(|(account, amount)| (account, amount.trimmed(), currency()))
        .collect();
    let draft = Draft::new(date.unwrap_or(book.today), book.lines(&given)?);
    book.post(
        Details { date, memo, key, metadata, allow_overdraft }
            .added_to(draft, ("post_entry", given))?,
    )
}

export!(reverse_entry(book, entry, date, memo, idempotency_key, metadata, allow_overdraft));
fn reverse_entry(
    book: BookId,
    entry: EntryId,
    date: Option<Date>,
    memo: Option<String>,
    key: Option<String>,
    metadata: Option<Jsonb>,
    allow_overdraft: bool,
) -> Result<EntryId> {
    let book = Book::open_for("reverse_entry", book)?;
    let draft = book.entry(entry)?.reversal(&book, date, None);
    book.post(
        Details { date, memo, key, metadata, allow_overdraft }
            .added_to(draft, ("reverse_entry", entry))?,
    )
}
