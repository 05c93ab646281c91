//! Shared expenses and settlements as they are kept and listed, and `remove_shared`.

use balance_core::text::quoted;
use balance_core::{Amount, Code, CurrencyCode, Date, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::debts::{self, Owing};
use super::friends::Friends;
use super::groups;
use crate::ledger::{Book, EntryId, Line, ShownEntry};
use crate::pg::{FromRow, Row, id_type, sql, text_enum};
use crate::tool::{Effect, Write};

id_type!(RecordId);
text_enum!(RecordKind { Expense = "expense", Refund = "refund", Settlement = "settlement" });

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub name: String,
    pub amount: Amount,
}

/// In a settlement, the one share is what its receiver got.
#[derive(Serialize)]
pub struct Record {
    pub kind: RecordKind,
    pub date: Date,
    pub description: String,
    pub amount: Amount,
    pub currency: CurrencyCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub paid: Vec<Part>,
    pub shares: Vec<Part>,
}

#[derive(Serialize)]
pub struct Listed {
    pub id: RecordId,
    #[serde(flatten)]
    pub record: Record,
    entry: Option<EntryId>,
    /// The entry was corrected since, and debts with us follow it rather than these shares.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    corrected: bool,
}

/// Reads a whole row of `balance.shared_record`.
impl FromRow for Listed {
    fn from_row(row: &mut Row) -> Listed {
        let (id, kind, date, description, currency, group) = row.skip(1).read();
        let mut parts = || -> Vec<Part> {
            let (names, amounts): (Vec<_>, Vec<_>) = row.read();
            names.into_iter().zip(amounts).map(|(name, amount)| Part { name, amount }).collect()
        };
        let (paid, shares) = (parts(), parts());
        let amount = paid.iter().map(|part| part.amount).sum();
        let record = Record { kind, date, description, amount, currency, group, paid, shares };
        Listed { id, record, entry: row.take(), corrected: row.take() }
    }
}

#[derive(Serialize)]
pub struct Recorded {
    id: RecordId,
    #[serde(flatten)]
    record: Record,
    entry: Option<ShownEntry>,
}

impl Record {
    pub fn store(self, book: &Book, debts: &[Owing], entry: Option<ShownEntry>) -> Recorded {
        let columns = |parts: &[Part]| -> (Vec<_>, Vec<_>) {
            parts.iter().map(|part| (part.name.clone(), part.amount)).unzip()
        };
        let ((payers, paid), (participants, shares)) = (columns(&self.paid), columns(&self.shares));
        let Record { kind, date, description, currency, group, .. } = &self;
        let entry_id = entry.as_ref().map(|entry| entry.id);
        let id = sql(
            "INSERT INTO balance.shared_record
             VALUES ($1, DEFAULT, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id",
            &[
                &book.id,
                kind,
                date,
                description,
                currency,
                group,
                &payers,
                &paid,
                &participants,
                &shares,
                &entry_id,
            ],
        )
        .one();
        debts::add(book, id, debts);
        book.touch("shared_records", id);
        Recorded { id, record: self, entry }
    }
}

impl std::fmt::Display for Record {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Record { date, amount, currency, .. } = self;
        let listed = |parts: &[Part]| match parts {
            [only] => quoted(&only.name),
            _ => {
                let part = |part: &Part| format!("{} {}", quoted(&part.name), part.amount);
                let more = if parts.len() > 6 { ", …" } else { "" };
                parts.iter().take(6).map(part).collect::<Vec<_>>().join(", ") + more
            }
        };
        let (paid, shares) = (listed(&self.paid), listed(&self.shares));
        match self.kind {
            RecordKind::Expense => write!(
                formatter,
                "the shared expense {} of {amount} {currency} on {date}, paid by {paid} for {shares}",
                quoted(&self.description)
            ),
            RecordKind::Refund => write!(
                formatter,
                "the shared refund {} of {amount} {currency} on {date}, received by {paid} for {shares}",
                quoted(&self.description)
            ),
            RecordKind::Settlement => {
                write!(
                    formatter,
                    "a settlement of {amount} {currency} on {date} from {paid} to {shares}"
                )
            }
        }
    }
}

fn posting(entry: Option<&ShownEntry>) -> String {
    entry.map_or("nothing is posted".to_owned(), |entry| format!("post {entry}"))
}

impl Effect for Recorded {
    fn summary(&self) -> String {
        format!("Record {}; {}.", self.record, posting(self.entry.as_ref()))
    }
}

/// Selects from the records of book $1 that still count, and that belong to group $2 if one is
/// given: a settlement outside any group belongs to each whose debts it cleared.
macro_rules! counting {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM balance.shared_record r WHERE book_id = $1
              AND ($2 IS NULL OR group_name = $2
                  OR id IN (SELECT record_id FROM balance.shared_debt WHERE book_id = $1 AND group_name = $2))
              AND NOT EXISTS (SELECT FROM balance.reversal v WHERE v.book_id = $1 AND v.entry_id = r.entry_id) ",
            $rest
        )
    };
}

/// How many records there are, and up to `limit` from before `before`, newest first.
pub fn page(
    book: &Book,
    group: Option<&str>,
    before: Option<(Date, i64)>,
    limit: i64,
) -> (i64, Vec<Listed>) {
    let (date, id) = before.unwrap_or((Date::LAST, i64::MAX));
    let page = counting!("*", "AND (date, id) < ($3, $4) ORDER BY date DESC, id DESC LIMIT $5");
    (
        sql(counting!("count(*)", ""), &[&book.id, &group]).replanned().one(),
        sql(page, &[&book.id, &group, &date, &id, &limit]).replanned().all(),
    )
}

/// The entries that count in the group.
pub fn entries_of_group(book: &Book, group: &str) -> Result<Vec<i64>> {
    let entries = counting!("entry_id", "AND entry_id IS NOT NULL");
    Ok(sql(entries, &[&book.id, &groups::find(book, group)?]).replanned().all())
}

/// Moves a record to the entry that replaced its own, and takes on what that changed for friends.
pub fn follow_correction(book: &Book, original: EntryId, replacement: EntryId) -> Result<()> {
    let Some(listed) = of_entry(book, original) else {
        return Ok(());
    };
    let (old, new) = (book.entry(original)?, book.entry(replacement)?);
    let undone = old.lines.iter().map(|line| Line { amount: -line.amount, ..line.clone() });
    let lines = undone.chain(new.lines.iter().cloned());
    let owed = Friends::load(book)
        .owed_by(lines.map(|line| (line.account, line.currency.code, line.amount)));
    let changes: Vec<_> = debts::with_us(listed.record.group.as_ref(), owed).collect();
    debts::add(book, listed.id, &changes);
    sql(
        "UPDATE balance.shared_record SET entry_id = $3, date = $4, corrected = corrected OR $5
         WHERE book_id = $1 AND id = $2",
        &[
            &book.id,
            &listed.id,
            &new.id,
            &new.date,
            &(!changes.is_empty() || old.size() != new.size()),
        ],
    )
    .run();
    book.touch("shared_records", listed.id);
    Ok(())
}

/// Removes a shared expense or settlement, and reverses its entry if it has one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveShared {
    /// Its id in shared_balances.
    record: RecordId,
}

#[derive(Serialize)]
pub struct Removed {
    record: RecordId,
    removed: Record,
    entry: Option<ShownEntry>,
}

impl Effect for Removed {
    fn summary(&self) -> String {
        format!("Remove {}; {}.", self.removed, posting(self.entry.as_ref()))
    }
}

impl Write for RemoveShared {
    const NAME: &str = "remove_shared";
    const UNDO: &str = "It can be undone by recording it again.";
    type Effect = Removed;

    fn apply(self, book: &Book) -> Result<Removed> {
        let id = self.record;
        let found = sql(counting!("*", "AND id = $3"), &[&book.id, &None::<&str>, &id]).optional();
        let Listed { record, entry, .. } = found.ok_or_else(|| {
            let message = format!("There is no shared expense or settlement {id} in this book.");
            Code::NotFound.error(message, "shared_balances lists them with their ids.")
        })?;
        let reverse = |entry| book.post_and_show(book.entry(entry)?.reversal(book, None, None));
        let entry = entry.map(reverse).transpose()?;
        if entry.is_none() {
            let delete = "DELETE FROM balance.shared_record WHERE book_id = $1 AND id = $2";
            sql(delete, &[&book.id, &id]).run();
        }
        book.touch("shared_records", id);
        Ok(Removed { record: id, removed: record, entry })
    }
}

/// A shared bill's entry has only our part of it, so a new amount there would be nobody's share.
pub fn check_amount_can_change(book: &Book, entry: EntryId) -> Result<()> {
    match of_entry(book, entry) {
        Some(listed) if listed.record.kind != RecordKind::Settlement => {
            Err(balance_core::Error::invalid(
                format!(
                    "Entry {entry} is our part of a shared bill, whose amount would have to be split again."
                ),
                "Take it out with remove_shared, and add it anew with add_shared_expense.",
            ))
        }
        _ => Ok(()),
    }
}

fn of_entry(book: &Book, entry: EntryId) -> Option<Listed> {
    sql(
        "SELECT * FROM balance.shared_record WHERE book_id = $1 AND entry_id = $2",
        &[&book.id, &entry],
    )
    .optional()
}
