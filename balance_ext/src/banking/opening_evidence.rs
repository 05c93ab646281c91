//! What a file's first balance says about the account's opening balance.

use balance_core::{Amount, Date, Result};

use super::opening::first_counted;
use super::reading::File;
use super::row;
use crate::ledger::{Account, AccountKind, AccountType, Book, EntryId};
use crate::pg::sql;

/// The opening balance, and its day, for an account that has none.
pub(super) fn suggestion(
    book: &Book,
    account: &Account,
    file: &File,
    first_day: Option<Date>,
) -> Result<Option<(Amount, Date)>> {
    let first_day = first_day.or(file.period.map(|period| period.from));
    let Some((balance, date)) =
        file.opening_balance.filter(|balance| !balance.is_zero()).zip(first_day)
    else {
        return Ok(None);
    };
    let is_first = is_earliest(book, account, date)
        && book.balance(account, book.currency_of(account)?, date.plus_days(-1)).is_zero()
        && !is_opened_by_hand(book, account, balance, date)?;
    Ok(is_first.then_some((balance, date)))
}

fn is_earliest(book: &Book, account: &Account, date: Date) -> bool {
    first_counted(book, account).is_none_or(|first| first >= date)
}

/// Whether an ordinary entry stands for the balance that the account had on that day.
fn is_opened_by_hand(book: &Book, account: &Account, balance: Amount, date: Date) -> Result<bool> {
    let until = "SELECT DISTINCT entry_id FROM balance.lines WHERE account_id = $1 AND date <= $2";
    let ids: Vec<EntryId> = sql(until, &[&account.id, &date]).all();
    let (reversals, linked) = (book.reversals_of(&ids), row::linked_to(book, &ids));
    for entry in book.entries(&ids) {
        if entry.reverses.is_some() || reversals.contains_key(&entry.id) {
            continue;
        }
        for line in &entry.lines {
            let other = book.account_with_id(line.account)?;
            let is_capital =
                other.r#type == AccountType::Equity && other.kind != Some(AccountKind::Conversion);
            let is_the_figure = (line.account, entry.date) == (account.id, date)
                && account.r#type.natural(line.amount) == balance
                && !linked
                    .iter()
                    .any(|row| (row.account, row.entry) == (account.id, Some(entry.id)));
            if is_capital || is_the_figure {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// How the earliest statement, which begins on `start`, contradicts the opening balance `given`.
pub(super) fn against_first_statement(
    book: &Book,
    account: &Account,
    file: &File,
    start: Option<Date>,
    given: Amount,
) -> Result<Option<String>> {
    let Some((at_bank, start)) = file.opening_balance.zip(start).filter(|(at_bank, start)| {
        *at_bank != given && !file.booked.is_empty() && is_earliest(book, account, *start)
    }) else {
        return Ok(None);
    };
    Ok(contradiction(
        at_bank,
        book.opened_balance(account, book.currency_of(account)?, start),
        start,
    ))
}

pub(super) fn contradiction(at_bank: Amount, in_books: Amount, day: Date) -> Option<String> {
    (at_bank != in_books).then(|| {
        format!(
            "The opening balance DIFFERS from the file by {}: at the start of {day} the bank had {at_bank}, the books {in_books}.",
            at_bank - in_books
        )
    })
}
