//! Opening balances. An account has one at most, so none can count twice.

use std::collections::BTreeSet;

use balance_core::{Amount, Code, Date, Error, Result};
use serde::Serialize;

use crate::ledger::{Account, AccountKind, Book, Draft, Entry, EntryKind, Line, ShownEntry};

#[derive(Default, Serialize)]
pub struct Opened {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversal: Option<ShownEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<ShownEntry>,
    /// The locked day that the entry gives the balance for.
    #[serde(skip)]
    pub corrects: Option<Date>,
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
            replaces: earlier.map(|entry| entry.id),
            ..Draft::new(date, lines)
        };
        opened.entry = Some(book.post_and_show(draft)?);
    }
    opened.reversal =
        earlier.map(|entry| book.post_and_show(entry.reversal(book, None, None))).transpose()?;
    if let Some(ShownEntry { id, date, .. }) = opened.entry {
        opened.corrects = Some(book.opening_day(&book.entry(id)?)).filter(|day| *day != date);
    }
    Ok(opened)
}

/// Refuses an opening balance that would come on top of what earlier entries left in the account.
pub fn check_nothing_before(book: &Book, account: &Account, date: Date) -> Result<()> {
    let currency = book.currency_of(account)?;
    let before = book.balance(account, currency, date.plus_days(-1));
    if before.is_zero() || date <= book.first_open_day() {
        return Ok(());
    }
    Err(Error::invalid(
        format!(
            "{} has entries of {before} {currency} before {date}, which an opening balance on that day would count twice.",
            account.name
        ),
        "Give the balance before its first entry, with that entry's day as opening_date; search_entries shows it.",
    ))
}

/// Says so if the entry is older than the opening balance of one of its accounts.
pub fn predated(book: &Book, draft: &Draft) -> Result<Option<String>> {
    for id in BTreeSet::from_iter(draft.lines.iter().map(|line| line.account)) {
        let account = book.account_with_id(id)?;
        let opening =
            account.r#type.holds_money().then(|| book.opening_entries(id).pop()).flatten();
        if let Some(day) =
            opening.map(|entry| book.opening_day(&entry)).filter(|day| draft.date < *day)
        {
            return Ok(Some(format!(
                "The opening balance of {} is of {day}: if it already contains this, it counts TWICE. save_account can give an earlier one.",
                account.name
            )));
        }
    }
    Ok(None)
}
