//! `list_statements` and `undo_import`.

use balance_core::matching::USUAL_DELAY;
use balance_core::text::counted;
use balance_core::{Amount, Code, Date, Period, Result};
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::booking::{Booked, Booking, is_zero};
use super::opening;
use super::parts::Parts;
use super::reading::Check;
use super::release::Earlier;
use super::row::{self, BankRow, Event, ImportId, Status, TransactionId, movements, reach};
use crate::access::BookId;
use crate::documents::{self, WaitingStatement};
use crate::ledger::{AccountId, Book};
use crate::page::{Limit, read_cursor};
use crate::pg::{FromRow, Row, Timestamp, sql};
use crate::tool::{Effect, Read, Write};

const MOST_RECONCILIATIONS: i64 = 24;
const MOST_UPLOADS: usize = 15;

/// Lists past imports with their ids and dates, uploaded statements that wait to be imported, and
/// the latest reconciliations. Its upload_url, if any, is where the person uploads a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListStatements {
    account: Option<String>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Statements {
    /// For the gateway's upload link.
    book_id: BookId,
    total: i64,
    imports: Vec<Import>,
    next_cursor: Option<String>,
    upload_count: usize,
    uploads: Vec<WaitingStatement>,
    reconciliation_count: i64,
    reconciliations: Vec<Reconciliation>,
}

#[derive(Serialize)]
struct Import {
    id: ImportId,
    account: String,
    filename: Option<String>,
    format: String,
    from: Option<Date>,
    to: Option<Date>,
    rows: i64,
    added: i64,
    closing_balance: Option<Amount>,
    balance_check: Check,
    imported_at: Timestamp,
    undone: bool,
}

impl FromRow for Import {
    fn from_row(row: &mut Row) -> Import {
        let (id, account, filename, format, from, to) = row.read();
        let (rows, added, closing_balance, balance_check, imported_at, undone) = row.read();
        Import {
            id,
            account,
            filename,
            format,
            from,
            to,
            rows,
            added,
            closing_balance,
            balance_check,
            imported_at,
            undone,
        }
    }
}

#[derive(Serialize)]
struct Reconciliation {
    id: i64,
    account: String,
    date: Date,
    closing_balance: Amount,
    book_balance: Amount,
    outstanding_count: i32,
    difference: Amount,
}

impl FromRow for Reconciliation {
    fn from_row(row: &mut Row) -> Reconciliation {
        let (id, account, date, closing_balance, book_balance, outstanding_count, difference) =
            row.read();
        Reconciliation {
            id,
            account,
            date,
            closing_balance,
            book_balance,
            outstanding_count,
            difference,
        }
    }
}

impl Read for ListStatements {
    const NAME: &str = "list_statements";
    const PAGED: &[&str] = &["imports"];
    type Answer = Statements;

    fn read(self, book: &Book) -> Result<Statements> {
        let limit = Limit::new(self.limit)?;
        let account = self.account.as_deref().map(|name| book.money_account(name)).transpose()?;
        let accounts = account.map(|account| book.subtree(&account));
        let before =
            read_cursor::<String, i64>(self.cursor.as_deref())?.map_or(i64::MAX, |(_, id)| id);
        let mut imports: Vec<Import> = sql(
            "SELECT id, (SELECT name FROM balance.account WHERE book_id = $1 AND id = account_id), filename, format,
                 period_from, period_to, row_count, added_count, closing_balance, balance_check, created_at, undone
             FROM balance.bank_imports WHERE book_id = $1 AND ($2 IS NULL OR account_id = ANY ($2)) AND id < $3
             ORDER BY id DESC LIMIT $4",
            &[&book.id, &accounts, &before, &limit.fetch()],
        )
        .all();
        let next_cursor = limit.cut(&mut imports).map(|last| format!("before/{}", last.id));
        let reconciliations = sql(
            "SELECT id, (SELECT name FROM balance.account WHERE book_id = $1 AND id = account_id), date,
                 closing_balance, book_balance, cardinality(outstanding), difference
             FROM balance.reconciliation WHERE book_id = $1 AND ($2 IS NULL OR account_id = ANY ($2)) ORDER BY id DESC LIMIT $3",
            &[&book.id, &accounts, &MOST_RECONCILIATIONS],
        )
        .all();
        let (total, reconciliation_count) = sql(
            "SELECT (SELECT count(*) FROM balance.bank_import WHERE book_id = $1 AND ($2 IS NULL OR account_id = ANY ($2))),
                 (SELECT count(*) FROM balance.reconciliation WHERE book_id = $1 AND ($2 IS NULL OR account_id = ANY ($2)))",
            &[&book.id, &accounts],
        )
        .one();
        let mut uploads = documents::waiting_statements(book);
        let upload_count = uploads.len();
        uploads.truncate(MOST_UPLOADS);
        Ok(Statements {
            book_id: book.id,
            total,
            imports,
            next_cursor,
            upload_count,
            uploads,
            reconciliation_count,
            reconciliations,
        })
    }
}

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
