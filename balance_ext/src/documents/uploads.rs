//! Statements that a person uploads, so that a model imports them by id and retypes nothing.

use balance_core::{Code, Result};
use serde::{Deserialize, Serialize};

use super::{DocumentId, File, note_in_audit_log};
use crate::access::{BookChoice, Right};
use crate::call::Call;
use crate::ledger::Book;
use crate::pg::{Timestamp, sql};
use crate::tool::Action;

const MOST_BYTES: usize = 32 << 20;
const MOST_WAITING: i64 = 100;
const MOST_WAITING_BYTES: i64 = 256 << 20;
/// The latest imported ones stay, so that an import into the wrong account can be done again.
const IMPORTED_KEPT: i64 = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UploadStatement {
    book: Option<BookChoice>,
    filename: String,
    content: String,
}

#[derive(Serialize)]
pub struct Uploaded {
    document: DocumentId,
}

impl Action for UploadStatement {
    const NAME: &str = "upload_statement";
    type Answer = Uploaded;

    fn run(self, call: &Call) -> Result<Uploaded> {
        call.in_book(self.book.as_ref(), Right::Write, |book| {
            let file = File::new(&self.filename, self.content.as_bytes(), MOST_BYTES)?;
            let same = "SELECT id FROM balance.document
                        WHERE book_id = $1 AND entry_id IS NULL AND NOT imported AND sha256 = $2";
            let document = match sql(same, &[&book.id, &file.sha256]).optional() {
                Some(waiting) => waiting,
                None => {
                    make_room(book, &file)?;
                    file.store(book, None, Some(&self.content))
                }
            };
            note_in_audit_log(call, document);
            Ok(Uploaded { document })
        })
    }
}

fn make_room(book: &Book, file: &File) -> Result<()> {
    let waiting = "SELECT count(*), coalesce(sum(bytes), 0) FROM balance.document
                   WHERE book_id = $1 AND entry_id IS NULL AND NOT imported";
    let (count, bytes): (i64, i64) = sql(waiting, &[&book.id]).one();
    if count >= MOST_WAITING || bytes + i64::from(file.bytes) > MOST_WAITING_BYTES {
        return Err(Code::TooLarge.error(
            format!(
                "At most {MOST_WAITING} statements, of {} MB together, can wait to be imported.",
                MOST_WAITING_BYTES >> 20
            ),
            "Import or remove some of them first.",
        ));
    }
    sql(
        "DELETE FROM balance.document WHERE book_id = $1 AND id IN (
             SELECT id FROM balance.document WHERE book_id = $1 AND entry_id IS NULL AND imported
             ORDER BY id DESC OFFSET $2)",
        &[&book.id, &IMPORTED_KEPT],
    )
    .run();
    Ok(())
}

#[derive(Serialize)]
pub struct WaitingStatement {
    pub document: DocumentId,
    pub filename: String,
    pub bytes: i32,
    pub uploaded_at: Timestamp,
}

/// The uploads that have not been imported, oldest first.
pub fn waiting_statements(book: &Book) -> Vec<WaitingStatement> {
    let waiting = "SELECT id, filename, bytes, created_at FROM balance.document
                   WHERE book_id = $1 AND entry_id IS NULL AND NOT imported ORDER BY id";
    let statement = |(document, filename, bytes, uploaded_at)| WaitingStatement {
        document,
        filename,
        bytes,
        uploaded_at,
    };
    sql(waiting, &[&book.id]).all().into_iter().map(statement).collect()
}

/// An upload's file name and text. A receipt is as missing as an id that never was.
pub fn statement_text(book: &Book, id: DocumentId) -> Result<(String, String)> {
    let statement = "SELECT filename, statement FROM balance.document
                     WHERE book_id = $1 AND id = $2 AND entry_id IS NULL";
    sql(statement, &[&book.id, &id]).optional().ok_or_else(|| {
        Code::NotFound.error(
            format!("There is no uploaded statement {id} in this book."),
            "list_statements shows the uploads that wait.",
        )
    })
}

pub fn mark_imported(book: &Book, id: DocumentId) {
    let mark = "UPDATE balance.document SET imported = true
                WHERE book_id = $1 AND id = $2 AND entry_id IS NULL";
    sql(mark, &[&book.id, &id]).run();
}
