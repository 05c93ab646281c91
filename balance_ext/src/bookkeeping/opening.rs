//! Opening balances. An account has one at most, so none can count twice.

use balance_core::{Amount, Code, Date, Error, Result};
use serde::Serialize;

use crate::banking;
use crate::ledger::{Account, AccountKind, Book, Draft, Entry, EntryKind, Line, ShownEntry};

#[derive(Default, Serialize)]
pub struct Opened {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversal: Option<ShownEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<ShownEntry>,
}

/// Sets the balance, in its natural sign, at the start of a day, in place of the one it had.
/// What is not given stays as it was.
pub fn set_opening(
    book: &Book,
    account: &Account,
    balance: Option<Amount>,
    date: Option<Date>,
) -> Result<Opened> {
    let earlier = book.opening_entries(account.id);
    if earlier.len() > 1 || earlier.iter().any(|entry| entry.lines.len() > 2) {
        return Err(Code::Ambiguous.error(
            format!(
                "{} gets its opening balance from entry {} and others, or shares it.",
                account.name, earlier[0].id
            ),
            "Change that entry with correct_entry.",
        ));
    }
    let earlier = earlier.first();
    let on_account = |entry: &Entry| {
        entry.lines.iter().find(|line| line.account == account.id).map(|line| line.amount)
    };
    let amount =
        balance.map(|balance| account.r#type.natural(balance)).or(earlier.and_then(on_account));
    let amount = amount.ok_or_else(|| {
        Error::invalid("There is an opening_date but no opening_balance.", "Give both.")
    })?;
    if earlier.is_some_and(|entry| {
        on_account(entry) == Some(amount) && date.is_none_or(|date| date == entry.date)
    }) {
        return Ok(Opened::default());
    }
    // A locked one is corrected for its own day, so a balance for another day is no correction of it.
    let corrected = earlier.filter(|entry| date.is_none() || entry.date >= book.first_open_day());
    let date =
        date.or(earlier.map(|entry| entry.date.max(book.first_open_day()))).unwrap_or(book.today);

    // The new one first, so that a min_balance is not broken in between.
    let mut opened = Opened::default();
    if !amount.is_zero() {
        let (currency, equity) =
            (book.currency_of(account)?, book.own_account(AccountKind::Opening)?);
        let lines =
            vec![Line::new(account, amount, currency), Line::new(&equity, -amount, currency)];
        let draft = Draft {
            kind: Some(EntryKind::Opening),
            replaces: corrected.map(|entry| entry.id),
            ..Draft::new(date, lines)
        };
        opened.entry = Some(book.post_and_show(draft)?);
    }
    opened.reversal =
        earlier.map(|entry| book.post_and_show(entry.reversal(book, None, None))).transpose()?;
    Ok(opened)
}

/// As `set_opening`, for a figure that a person gives: it must not contain what is already booked.
/// Also returns what the summary must add.
pub fn give_opening(
    book: &Book,
    account: &Account,
    balance: Option<Amount>,
    date: Option<Date>,
) -> Result<(Opened, Option<String>)> {
    let (was, currency) = (book.opening_entries(account.id).pop(), book.currency_of(account)?);
    let new_day =
        was.map_or(date.or(Some(book.today)), |was| date.filter(|date| *date != was.date));
    let before = new_day.map(|day| book.posted_before(account, currency, day));
    let opened = set_opening(book, account, balance, date)?;
    let Some(entry) = &opened.entry else { return Ok((opened, None)) };
    banking::check_opening_date(book, account, entry.date)?;
    let date = entry.date;
    let remark = match before.filter(|before| !before.is_zero()) {
        Some(before) if date > book.first_open_day() => {
            let message = format!(
                "{} has entries of {before} {currency} before {date}, which an opening balance on that day would count twice.",
                account.name
            );
            let hint = "Give the balance before its first entry. Date it as that entry, or if that is locked, on the first open day.";
            return Err(Error::invalid(message, hint));
        }
        Some(before) => Some(format!(
            "Locked entries of {before} {currency} come on top, so it must be the balance from BEFORE them."
        )),
        None => {
            let day = book.opening_day(&book.entry(entry.id)?);
            (day != date).then(|| format!("It corrects the locked opening balance of {day}."))
        }
    };
    Ok((opened, remark))
}
