//! `undo_import`.

use balance_core::matching::USUAL_DELAY;
use balance_core::text::counted;
use balance_core::{Amount, Code, Period, Result};
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::booking::{Booked, Booking, is_zero};
use super::opening;
use super::parts::Parts;
use super::release::Earlier;
use super::row::{self, BankRow, Event, ImportId, Status, TransactionId, movements, reach};
use crate::ledger::{AccountId, Book};
use crate::pg::sql;
use crate::tool::{Effect, Write};

/// Undoes an import, such as one into the wrong account: voids its rows and reverses the entries
/// posted for them. Entries they were only linked to stay. The file can then be imported again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoImport {
    /// From list_statements.
    import: ImportId,
}

#[derive(Serialize)]
pub struct Undone {
    import: ImportId,
    account: String,
    voided: usize,
    sum: Amount,
    /// Rows that another import has too.
    #[serde(skip_serializing_if = "is_zero")]
    kept: usize,
    /// Rows that the voided ones had taken the place of.
    #[serde(skip_serializing_if = "is_zero")]
    pending_again: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    opening: Option<String>,
    #[serde(flatten)]
    booked: Booked,
}

impl Effect for Undone {
    fn summary(&self) -> String {
        let (rows, entries) = (
            counted(self.voided, "row", "rows"),
            counted(self.booked.reversed, "entry", "entries"),
        );
        let kept =
            (self.kept > 0).then(|| format!(" Keep {} that another import has too.", self.kept));
        let opening = self.opening.as_ref().map(|sentence| format!(" {sentence}"));
        let more = kept.unwrap_or_default() + &opening.unwrap_or_default();
        format!(
            "Undo import {} into {}: void {rows} and reverse {entries}.{more}",
            self.import, self.account
        )
    }
}

impl Write for UndoImport {
    const NAME: &str = "undo_import";
    const UNDO: &str =
        "The file can be imported again, but its rows must then be categorized again.";
    type Effect = Undone;

    fn apply(self, book: &Book) -> Result<Undone> {
        let import = self.import;
        let found =
            "SELECT account_id, undone FROM balance.bank_imports WHERE book_id = $1 AND id = $2";
        let hint = "list_statements shows the imports.";
        let account = match sql(found, &[&book.id, &import]).optional::<(AccountId, bool)>() {
            Some((account, false)) => book.account_with_id(account)?,
            Some(_) => {
                return Err(Code::AlreadyReversed
                    .error(format!("Import {import} was already undone."), hint));
            }
            None => {
                return Err(Code::NotFound
                    .error(format!("There is no import {import} in this book."), hint));
            }
        };
        let (rows, kept) = rows_of(book, account.id, import);
        let posted = rows.iter().filter(|row| row.event == Some(Event::Posted));
        sql(
            "INSERT INTO balance.bank_undo SELECT $1, $2, range_agg(int8range(entry, entry + 1)) FROM unnest($3) entry
             WHERE (SELECT count(*) FROM balance.bank_event WHERE entry_id = entry) = 1",
            &[&book.id, &import, &posted.filter_map(|row| row.entry).collect::<Vec<_>>()],
        )
        .replanned()
        .run();
        book.touch("imports", import);
        let voided: Vec<_> = rows.iter().collect();
        book.witness(&rows.iter().map(|row| row.id).collect::<Vec<_>>());

        let mut booking = Booking::new(book)?;
        let (pending, rebooked) = superseded_by(book, account.id, &rows)?;
        booking.release(&voided, Earlier::Stays, Event::Voided)?;
        pending.iter().for_each(|row| booking.log.record(row, Event::Reopened, None, None));
        booking.categorize(rebooked)?;
        let booked = booking.finish()?;
        let real: Vec<_> = voided.into_iter().filter(|row| !row.pending).collect();
        Ok(Undone {
            import,
            account: account.name.clone(),
            voided: rows.len(),
            sum: book.currency_of(&account)?.zero() + real.iter().map(|row| row.amount).sum(),
            kept,
            pending_again: pending.len(),
            opening: opening::undo(book, &account, import, &real)?,
            booked,
        })
    }
}

/// The rows that only this import stands for, and how many more it shares with others.
fn rows_of(book: &Book, account: AccountId, import: ImportId) -> (Vec<BankRow>, usize) {
    let imports = "SELECT id, repeats FROM balance.bank_import i WHERE book_id = $1 AND account_id = $2
                   AND NOT EXISTS (SELECT FROM balance.bank_undo WHERE book_id = $1 AND import_id = i.id)";
    let mut standing: HashMap<ImportId, Vec<TransactionId>> =
        sql(imports, &[&book.id, &account]).all().into_iter().collect();
    let repeated: HashSet<_> = standing.remove(&import).into_iter().flatten().collect();
    let elsewhere: HashSet<_> = standing.values().flatten().collect();
    let is_own = |row: &BankRow| {
        row.import == import || repeated.contains(&row.id) && !standing.contains_key(&row.import)
    };
    let mut rows =
        row::on_days(account, Period::ALWAYS, |row| row.status != Status::Voided && is_own(row));
    let kept = rows.extract_if(.., |row| elsewhere.contains(&row.id)).count();
    (rows, kept)
}

type Restored = (Vec<BankRow>, Vec<(BankRow, Parts)>);

/// The pending rows of other imports that these rows superseded, and the categories that they had.
fn superseded_by(book: &Book, account: AccountId, rows: &[BankRow]) -> Result<Restored> {
    let Some(period) = reach(&movements(rows), &USUAL_DELAY) else {
        return Ok(Restored::default());
    };
    let by_id: HashMap<_, _> = rows.iter().map(|row| (Some(row.id), row)).collect();
    let pending = row::on_days(account, period, |row| {
        row.status == Status::Superseded
            && by_id.contains_key(&row.partner)
            && !by_id.contains_key(&Some(row.id))
    });
    let was_linked = "SELECT EXISTS (SELECT FROM balance.bank_event WHERE book_id = $1 AND transaction_id = $2 AND entry_id > 0)";
    let mut rebooked = Vec::new();
    for held in pending.iter().filter(|held| sql(was_linked, &[&book.id, &held.id]).one()) {
        let row = by_id[&held.partner];
        if let Some(entry) =
            row.entry.filter(|_| row.event == Some(Event::Posted) && row.partner.is_none())
        {
            rebooked.extend(
                Parts::of_entry(book, row, &book.entry(entry)?)?.map(|parts| (held.clone(), parts)),
            );
        }
    }
    Ok((pending, rebooked))
}
