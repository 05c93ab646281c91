//! `list_statements`.

use balance_core::{Amount, Date, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reading::Check;
use super::row::ImportId;
use crate::access::BookId;
use crate::documents::{self, WaitingStatement};
use crate::ledger::Book;
use crate::page::{Limit, read_cursor};
use crate::pg::{FromRow, Row, Timestamp, sql};
use crate::tool::Read;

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
