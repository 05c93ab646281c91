//! A bank transaction, and reading it back.

use balance_core::matching::Movement;
use balance_core::text::{one_line, quoted};
use balance_core::{Amount, Code, CurrencyCode, Date, Error, Period, Result};
use serde::Serialize;

use crate::ledger::{Account, AccountId, Book, EntryId};
use crate::pg::{FromRow, Row, id_type, sql, text_enum};

id_type!(TransactionId);
id_type!(ImportId);
text_enum!(Status {
    Uncategorized = "uncategorized", Categorized = "categorized", Pending = "pending",
    Ignored = "ignored", Superseded = "superseded", Voided = "voided",
});
text_enum!(
    /// A `Posted` entry was made for its row and goes with it. A `Matched` one was there before.
    Event {
        Posted = "posted", Matched = "matched", Ignored = "ignored", Reopened = "reopened",
        Superseded = "superseded", Voided = "voided",
    }
);

impl Status {
    pub(super) fn is_live(self) -> bool {
        !matches!(self, Status::Superseded | Status::Voided)
    }
}

#[derive(Clone)]
pub struct BankRow {
    pub id: TransactionId,
    pub account: AccountId,
    pub(super) import: ImportId,
    /// The bank's, which may be locked. See `booking_date`.
    pub date: Date,
    pub(super) pending: bool,
    /// Money in is positive, so it is also the amount of the entry's line on `account`.
    pub amount: Amount,
    pub currency: CurrencyCode,
    pub description: String,
    pub payee: Option<String>,
    pub(super) bank_id: Option<String>,
    pub(super) event: Option<Event>,
    pub(super) partner: Option<TransactionId>,
    /// The entry that it is linked to, unless that was reversed.
    pub(super) entry: Option<EntryId>,
    pub(super) status: Status,
}

/// Reads a whole row of `balance.bank_states`.
impl FromRow for BankRow {
    fn from_row(row: &mut Row) -> BankRow {
        let (id, account, import, date, pending, amount, currency) = row.skip(1).read();
        let (description, payee, bank_id, event, partner, entry, status) = row.read();
        BankRow {
            id,
            account,
            import,
            date,
            pending,
            amount,
            currency,
            description,
            payee,
            bank_id,
            event,
            partner,
            entry,
            status,
        }
    }
}

/// A row in an effect. It has no id, which a new row gets only at the confirm.
#[derive(Serialize)]
pub(super) struct Brief {
    date: Date,
    amount: Amount,
    description: String,
}

impl BankRow {
    /// Its own date, or the first open day if that is locked.
    pub fn booking_date(&self, book: &Book) -> Date {
        self.date.max(book.first_open_day())
    }

    pub(super) fn name(&self) -> &str {
        self.payee.as_deref().unwrap_or(&self.description)
    }

    pub(super) fn movement(&self) -> Movement<'_> {
        let BankRow { date, amount, .. } = *self;
        Movement { date, amount, text: &self.description, bank_id: self.bank_id.as_deref() }
    }

    pub(super) fn brief(&self) -> Brief {
        let description = one_line(&self.description, 80);
        Brief { date: self.date, amount: self.amount, description }
    }
}

impl std::fmt::Display for BankRow {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let BankRow { amount, currency, date, .. } = self;
        write!(formatter, "The row of {amount} {currency} on {date} ({})", quoted(self.name()))
    }
}

pub(super) fn movements<'a>(rows: impl IntoIterator<Item = &'a BankRow>) -> Vec<Movement<'a>> {
    rows.into_iter().map(BankRow::movement).collect()
}

/// The days in which the partners of these movements can lie, if they come `days` after them.
pub(super) fn reach(rows: &[Movement], days: &std::ops::RangeInclusive<i32>) -> Option<Period> {
    let Period { from, to } = balance_core::matching::days_of(rows)?;
    Some(Period { from: from.plus_days(-days.end()), to: to.plus_days(-days.start()) })
}

pub(super) fn with_id(book: &Book, id: TransactionId) -> Result<BankRow> {
    let found =
        sql("SELECT * FROM balance.bank_states WHERE book_id = $1 AND id = $2", &[&book.id, &id])
            .optional::<BankRow>();
    let hint = "search_bank_transactions shows the rows and their ids.";
    match found {
        Some(row) if row.status.is_live() => Ok(row),
        Some(row) => {
            Err(Code::NotFound.error(format!("Bank transaction {id} was {}.", row.status), hint))
        }
        None => {
            Err(Code::NotFound
                .error(format!("There is no bank transaction {id} in this book."), hint))
        }
    }
}

/// The row, for a tool that books it in a way of its own and then calls `link`.
pub fn uncategorized_row(book: &Book, id: TransactionId) -> Result<BankRow> {
    match with_id(book, id)? {
        row if row.status == Status::Uncategorized => {
            super::opening::check_after(book, &row).map(|()| row)
        }
        row => Err(Error::invalid(
            format!("Bank transaction {id} is {}, not uncategorized.", row.status),
            "Wait for a pending one's statement; free another with `uncategorize` in categorize_transactions.",
        )),
    }
}

/// The account's rows on these days that are `wanted`, oldest first.
pub(super) fn on_days(
    account: AccountId,
    period: Period,
    wanted: impl Fn(&BankRow) -> bool,
) -> Vec<BankRow> {
    let dated = "SELECT * FROM balance.bank_states WHERE account_id = $1 AND date BETWEEN $2 AND $3 ORDER BY date, id";
    let mut rows = Vec::new();
    sql(dated, &[&account, &period.from, &period.to])
        .each(|row| rows.extend(wanted(&row).then_some(row)));
    rows
}

/// The rows that are linked to these entries, in the order of their ids.
pub(super) fn linked_to(book: &Book, entries: &[EntryId]) -> Vec<BankRow> {
    // OFFSET keeps each step a look-up, whatever the planner believes of a table just filled.
    let linked = "SELECT state.* FROM unnest($2) wanted (id),
        LATERAL (SELECT transaction_id FROM balance.bank_event WHERE entry_id = wanted.id OFFSET 0) event,
        LATERAL (SELECT * FROM balance.bank_states WHERE book_id = $1 AND id = event.transaction_id OFFSET 0) state
        WHERE state.entry_id = wanted.id";
    let mut rows: Vec<BankRow> = Vec::new();
    sql(linked, &[&book.id, &entries]).replanned().each(|row| rows.push(row));
    rows.sort_by_key(|row| row.id);
    rows.dedup_by_key(|row| row.id);
    rows
}

/// The accounts that something was imported into.
pub(super) fn bank_accounts(book: &Book) -> Vec<AccountId> {
    sql(
        "SELECT DISTINCT account_id FROM balance.bank_import WHERE book_id = $1 ORDER BY 1",
        &[&book.id],
    )
    .all()
}

/// Refuses to change what an account's bank transactions were read as.
pub fn check_change(book: &Book, old: &Account, new: &Account) -> Result<()> {
    let counted =
        "SELECT EXISTS (SELECT FROM balance.bank_tally WHERE book_id = $1 AND account_id = $2)";
    if (old.r#type, old.currency) == (new.r#type, new.currency)
        || !sql(counted, &[&book.id, &old.id]).one::<bool>()
    {
        return Ok(());
    }
    Err(Code::InUse.error(
        format!("{} has bank transactions, so its type and currency are fixed.", old.name),
        "Create another account, or undo its imports first.",
    ))
}
