//! Opening balances and imported rows. Money that moved before an opening balance is part of it,
//! so such a row is booked only once the opening balance has moved back before it.

use balance_core::text::counted;
use balance_core::{Amount, Date, Error, Period, Result};
use serde::Serialize;

use super::opening_evidence::{against_first_statement, contradiction, suggestion};
use super::reading::File;
use super::row::{BankRow, ImportId, Status};
use super::tally;
use crate::bookkeeping::set_opening;
use crate::ledger::{Account, Book, EntryId};
use crate::pg::{FromRow, Row, sql, text_enum};

text_enum!(Choice { Set = "set", Keep = "keep" });

/// The account's opening balance, in its natural sign.
#[derive(Clone, Copy, Default)]
struct Current {
    entry: Option<EntryId>,
    balance: Amount,
    date: Option<Date>,
    /// The day for which it was given, before any import moved it back.
    given_for: Option<Date>,
    is_movable: bool,
}

/// A row of `balance.bank_opening`.
struct Move {
    import: Option<ImportId>,
    entry: Option<EntryId>,
    change: Amount,
    given_for: Option<Date>,
    was_dated: Option<Date>,
    was_for: Option<Date>,
}

impl FromRow for Move {
    fn from_row(row: &mut Row) -> Move {
        let (import, entry, change, given_for, was_dated, was_for) = row.skip(3).read();
        Move { import, entry, change, given_for, was_dated, was_for }
    }
}

/// Newest first.
fn moves(book: &Book, account: &Account) -> Vec<Move> {
    sql("SELECT * FROM balance.bank_opening WHERE book_id = $1 AND account_id = $2 ORDER BY id DESC", &[&book.id, &account.id]).all()
}

impl Current {
    fn of(book: &Book, account: &Account) -> Current {
        let entries = book.opening_entries(account.id);
        let lines =
            entries.iter().flat_map(|entry| &entry.lines).filter(|line| line.account == account.id);
        let (entry, date) = entries.last().map(|entry| (entry.id, entry.date)).unzip();
        let moved = moves(book, account).into_iter().next().filter(|last| last.entry == entry);
        Current {
            entry,
            balance: account.r#type.natural(lines.map(|line| line.amount).sum()),
            date,
            given_for: moved.map_or_else(
                || entries.last().map(|entry| book.opening_day(entry)),
                |last| last.given_for,
            ),
            is_movable: entries.len() <= 1
                && entries
                    .iter()
                    .all(|entry| entry.lines.len() == 2 && entry.date >= book.first_open_day()),
        }
    }

    fn change(
        self,
        book: &Book,
        account: &Account,
        import: Option<ImportId>,
        change: Amount,
        date: Option<Date>,
        given_for: Option<Date>,
    ) -> Result<()> {
        let entry = set_opening(book, account, Some(self.balance + change), date)?
            .entry
            .map(|entry| entry.id);
        sql(
            "INSERT INTO balance.bank_opening (book_id, account_id, import_id, entry_id, change, given_for, was_dated, was_for)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            &[&book.id, &account.id, &import, &entry, &change, &given_for, &self.date, &self.given_for],
        )
        .run();
        Ok(())
    }
}

/// What an import does about the opening balance.
#[derive(Serialize)]
pub(super) struct Outcome {
    /// `suggested`, `set`, `moved`, `kept` or `differs`.
    pub action: &'static str,
    pub opening_balance: Amount,
    pub opening_date: Date,
    pub message: String,
    /// New rows before this day are ignored.
    #[serde(skip)]
    pub ignore_before: Option<Date>,
}

/// `first_day` is that of the file's first booked row, and `file.booked` its new ones.
pub(super) fn settle(
    book: &Book,
    account: &Account,
    import: ImportId,
    file: &File,
    first_day: Option<Date>,
    choice: Option<Choice>,
) -> Result<Option<Outcome>> {
    let current = Current::of(book, account);
    let outcome = |action, opening_balance, opening_date, message| Outcome {
        action,
        opening_balance,
        opening_date,
        message,
        ignore_before: None,
    };
    let Some(given_for) = current.given_for else {
        let Some((balance, date)) = suggestion(book, account, file, first_day)? else {
            return match choice {
                Some(Choice::Set)
                    if file.opening_balance.is_none_or(|balance| !balance.is_zero()) =>
                {
                    Err(Error::invalid(
                        "The file gives no opening balance, or the account has rows or entries that stand for it.",
                        "Leave `opening` out. If the books lack an opening balance, give it with save_account.",
                    ))
                }
                _ => Ok(None),
            };
        };
        if choice == Some(Choice::Set) {
            current.change(
                book,
                account,
                Some(import),
                balance,
                Some(date.max(book.first_open_day())),
                Some(date),
            )?;
            return Ok(Some(outcome(
                "set",
                balance,
                date,
                format!("Set the opening balance to {balance} on {date}."),
            )));
        }
        let message = format!(
            "The account has no opening balance; by the file it was {balance} at the start of {date}. Import with opening \"set\", or give it with save_account."
        );
        return Ok(Some(outcome("suggested", balance, date, message)));
    };
    let older = &file.booked[..file.booked.partition_point(|row| row.date < given_for)];
    let was_dated = current.date.unwrap_or(given_for);
    let Some(first) = older.first() else {
        let start = first_day.filter(|day| *day >= given_for);
        let message = against_first_statement(book, account, file, start, current.balance)?;
        return Ok(message.map(|message| outcome("differs", current.balance, was_dated, message)));
    };
    let rows = counted(older.len(), "row", "rows");
    let sum: Amount = older.iter().map(|row| row.amount).sum();
    let is_whole = first_day == Some(first.date) && was_dated == given_for;
    // The right figure under too late a date, as when save_account was given no date at all.
    let only_misdated = is_whole && file.opening_balance == Some(current.balance);
    let reaches_it = file.period.is_some_and(|period| period.to.plus_days(1) >= given_for);
    let doubt = file
        .opening_balance
        .filter(|_| is_whole && reaches_it && !only_misdated)
        .and_then(|opened| {
            contradiction(opened + account.r#type.natural(sum), current.balance, given_for)
        })
        .map_or(String::new(), |message| format!(" {message}"));
    if choice == Some(Choice::Keep) || !current.is_movable || first.date < book.first_open_day() {
        let message = format!(
            "Ignore {rows} from before {given_for}, which the opening balance already contains.{doubt}"
        );
        return Ok(Some(Outcome {
            ignore_before: Some(given_for),
            ..outcome("kept", current.balance, was_dated, message)
        }));
    }
    let date = first.date.min(was_dated);
    let (change, given_for) = if only_misdated {
        (Amount::ZERO, date)
    } else {
        (-account.r#type.natural(sum), given_for)
    };
    current.change(book, account, Some(import), change, Some(date), Some(given_for))?;
    let balance = current.balance + change;
    let message = format!(
        "Move the opening balance of {} on {was_dated} back to {balance} on {date}, so that {rows} from before it cannot count twice.{doubt}",
        current.balance
    );
    Ok(Some(outcome("moved", balance, date, message)))
}

/// The day of the account's first row that is booked or waits to be.
pub(super) fn first_counted(book: &Book, account: &Account) -> Option<Date> {
    let first = |status| tally::count(book, Some(&[account.id]), Some(status), Period::ALWAYS).days;
    [Status::Uncategorized, Status::Categorized]
        .into_iter()
        .filter_map(first)
        .map(|days| days.from)
        .min()
}

/// Takes back what the import did to the opening balance, unless a person has changed it since.
/// `voided` are the booked rows that go with it.
pub(super) fn undo(
    book: &Book,
    account: &Account,
    import: ImportId,
    voided: &[&BankRow],
) -> Result<Option<String>> {
    let (current, moves) = (Current::of(book, account), moves(book, account));
    if moves.first().is_none_or(|last| last.entry != current.entry) {
        return Ok(None);
    }
    let own = moves.iter().find(|made| made.import == Some(import));
    // Rows of other imports that stay still need it where it is.
    let staying = first_counted(book, account);
    let was_set = |own: &Move| own.was_for.is_none() && moves[0].import == own.import;
    let restorable = own.filter(|own| {
        was_set(own) || staying.is_none_or(|first| own.was_for.is_some_and(|was| first >= was))
    });
    let taken_out = voided.iter().filter(|row| {
        row.status != Status::Ignored && current.given_for.is_some_and(|day| row.date < day)
    });
    let (change, date, given_for) = match restorable {
        Some(own) if own.was_for != own.given_for => (-own.change, own.was_dated, own.was_for),
        _ => {
            let change = account.r#type.natural(taken_out.map(|row| row.amount).sum());
            (change, staying.into_iter().chain(current.given_for).min(), current.given_for)
        }
    };
    if change.is_zero() && (own.is_none() || date == current.date)
        || !current.is_movable && change.is_zero()
    {
        return Ok(None);
    }
    let date = date.map(|date| date.max(book.first_open_day()));
    current.change(book, account, None, change, date, given_for)?;
    let balance = current.balance + change;
    Ok(Some(match date.filter(|_| !balance.is_zero()) {
        Some(date) => format!("Put the opening balance back to {balance} on {date}."),
        None => "Reverse the opening balance.".to_owned(),
    }))
}

/// Refuses to book a row that the opening balance contains.
pub(super) fn check_after(book: &Book, row: &BankRow) -> Result<()> {
    let account = book.account_with_id(row.account)?;
    let Current { date, given_for, .. } = Current::of(book, &account);
    match date.min(given_for).filter(|date| row.date < *date) {
        Some(date) => Err(Error::invalid(
            format!(
                "{row} is older than the opening balance of {} on {date}, which already contains it.",
                account.name
            ),
            "Ignore the row, or first give an earlier opening balance with save_account.",
        )),
        None => Ok(()),
    }
}

/// Refuses an opening balance that would contain rows which are booked, or wait to be.
pub fn check_opening_date(book: &Book, account: &Account, date: Date) -> Result<()> {
    match first_counted(book, account).filter(|first| *first < date && date > book.first_open_day())
    {
        Some(first) => Err(Error::invalid(
            format!(
                "{} has bank rows from {first} on, which an opening balance on {date} would count twice.",
                account.name
            ),
            format!("Give the balance at the start of {first}, with that opening_date."),
        )),
        None => Ok(()),
    }
}
