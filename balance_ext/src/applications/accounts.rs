//! Finding, creating and limiting accounts, their balances, and locking a period.

use balance_core::text::quoted;
use balance_core::{Amount, Code, CurrencyCode, Date, Result};

use super::audit;
use crate::access::{BookChoice, BookId, Right, Standing, identity};
use crate::bookkeeping::LockPeriod;
use crate::ledger::{Account, AccountId, AccountType, Book, Idempotency, NewAccount};
use crate::pg::{self, export};
use crate::tool::Write;

export!(book_id(name));
fn book_id(name: String) -> Result<BookId> {
    Ok(Standing::choose(&*identity::caller()?, Some(&BookChoice::Name(name)))?.book.id)
}

export!(account_id(book, name));
fn account_id(book: BookId, name: String) -> Result<AccountId> {
    Book::open(book, Right::Read)?.account_at(&name).map(|account| account.id).ok_or_else(|| {
        Code::NotFound.error(
            format!("There is no account {}.", quoted(&name)),
            "Give its whole path; balance.accounts lists them.",
        )
    })
}

export!(create_account(book, name, r#type, currency, min_balance, places, idempotency_key));
fn create_account(
    book: BookId,
    name: String,
    r#type: AccountType,
    currency: Option<CurrencyCode>,
    min_balance: Option<Amount>,
    places: Option<i32>,
    key: Option<String>,
) -> Result<AccountId> {
    let book = Book::open(book, Right::Write)?;
    let key = Idempotency::new(
        key,
        ("create_account", &name, r#type, currency, min_balance.map(Amount::trimmed), places),
    )?;
    let new = NewAccount { currency, min_balance, ..NewAccount::named(&name, r#type) };
    let id = new.id;
    if let Some(earlier) = book.claim(key.as_ref(), id.0)? {
        return Ok(AccountId(earlier));
    }
    book.define_currency_if_named(currency, places.map(|places| places as u32))?;
    book.create_account(new)?;
    audit(&book, "create_account");
    Ok(id)
}

fn change(
    book: BookId,
    id: AccountId,
    function: &str,
    key: Option<Idempotency>,
    change: impl FnOnce(&mut Account),
) -> Result<()> {
    let book = Book::open_in_turn(book, Right::Write)?;
    if book.claim(key.as_ref(), id.0)?.is_none() {
        let old = book.account_with_id(id)?;
        let mut new = (*old).clone();
        change(&mut new);
        book.change_account(&old, new)?;
        audit(&book, function);
    }
    Ok(())
}

export!(set_min_balance(book, account, min_balance, idempotency_key));
fn set_min_balance(
    book: BookId,
    account: AccountId,
    limit: Option<Amount>,
    key: Option<String>,
) -> Result<()> {
    let key = Idempotency::new(key, ("set_min_balance", account, limit.map(Amount::trimmed)))?;
    change(book, account, "set_min_balance", key, |account| account.min_balance = limit)
}

export!(archive_account(book, account, idempotency_key));
fn archive_account(book: BookId, account: AccountId, key: Option<String>) -> Result<()> {
    let key = Idempotency::new(key, ("archive_account", account))?;
    change(book, account, "archive_account", key, |account| account.archived = true)
}

export!(account_balance(book, account, as_of, currency));
fn account_balance(
    book: BookId,
    account: AccountId,
    as_of: Option<Date>,
    currency: Option<CurrencyCode>,
) -> Result<Amount> {
    let book = Book::open(book, Right::Read)?;
    let account = book.account_with_id(account)?;
    let currency = currency.map_or(book.currency_of(&account), |code| book.currency_named(code))?;
    Ok(pg::with_one_snapshot(|| book.balance(&account, currency, as_of.unwrap_or(book.today))))
}

export!(available_balance(book, account));
fn available_balance(book: BookId, account: AccountId) -> Result<Amount> {
    let book = Book::open(book, Right::Read)?;
    let account = book.account_with_id(account)?;
    let currency = book.currency_of(&account)?;
    Ok(pg::with_one_snapshot(|| {
        book.balance(&account, currency, book.today) - book.held(&account, currency)
    }))
}

export!(lock_period(book, through, accept_open_work, idempotency_key));
fn lock_period(
    book: BookId,
    through: Date,
    accept_open_work: Option<bool>,
    key: Option<String>,
) -> Result<Option<String>> {
    let book = Book::open_in_turn(book, LockPeriod::RIGHT)?;
    if book.claim(Idempotency::new(key, (LockPeriod::NAME, through))?.as_ref(), 0)?.is_some() {
        return Ok(book
            .seals()
            .into_iter()
            .find(|(date, _)| *date == through)
            .map(|(_, seal)| seal));
    }
    let locked = LockPeriod { through, accept_open_work }.apply(&book)?;
    audit(&book, LockPeriod::NAME);
    Ok(Some(locked.seal))
}
