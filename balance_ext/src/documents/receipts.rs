//! Receipts. Tools learn that an entry has them; only a person reads one.

use balance_core::{Code, Error, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{DocumentId, File, check_size, note_in_audit_log};
use crate::access::{BookChoice, Right};
use crate::call::Call;
use crate::ledger::{Book, EntryId};
use crate::pg::{Bytes, sql};
use crate::tool::Action;

const MOST_BYTES: usize = 20 << 20;
const MOST_PER_ENTRY: usize = 20;

#[derive(Serialize)]
pub struct Receipt {
    receipt: DocumentId,
    filename: String,
    #[serde(skip)]
    sha256: Bytes,
}

/// The receipts of each of the entries that has any, with those of the entries that it corrects.
pub fn receipts_of(book: &Book, entries: &[EntryId]) -> HashMap<EntryId, Vec<Receipt>> {
    let found = sql(
        "WITH RECURSIVE version (latest, id) AS (
             SELECT id, id FROM unnest($2) id
             WHERE EXISTS (SELECT FROM balance.document WHERE book_id = $1 AND entry_id IS NOT NULL)
             UNION ALL
             SELECT latest, (SELECT replaces FROM balance.entries e WHERE e.book_id = $1 AND e.id = version.id)
             FROM version WHERE id IS NOT NULL)
         SELECT latest, d.id, filename, sha256
         FROM version JOIN balance.document d ON d.book_id = $1 AND d.entry_id = version.id ORDER BY d.id",
        &[&book.id, &entries],
    )
    .all();
    let mut receipts = HashMap::<EntryId, Vec<Receipt>>::default();
    for (entry, receipt, filename, sha256) in found {
        receipts.entry(entry).or_default().push(Receipt { receipt, filename, sha256 });
    }
    receipts
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AttachReceipt {
    book: Option<BookChoice>,
    entry: EntryId,
    filename: String,
    /// In base64.
    content: String,
}

impl Action for AttachReceipt {
    const NAME: &str = "attach_receipt";
    type Answer = Receipt;

    fn run(self, call: &Call) -> Result<Receipt> {
        call.in_book(self.book.as_ref(), Right::Write, |book| {
            let entry = book.entry(self.entry)?.id;
            check_size((self.content.len() / 4 * 3).saturating_sub(2), MOST_BYTES)?;
            let content = BASE64_STANDARD.decode(&self.content).map_err(|_| {
                Error::invalid("The content is not base64.", "Encode it with padding, on one line.")
            })?;
            let file = File::new(&self.filename, &content, MOST_BYTES)?;
            let attached = receipts_of(book, &[entry]).remove(&entry).unwrap_or_default();
            let is_full = attached.len() >= MOST_PER_ENTRY;
            if let Some(same) = attached.into_iter().find(|known| known.sha256 == file.sha256) {
                return Ok(same);
            }
            if is_full {
                return Err(Code::TooLarge.error(
                    format!("An entry has at most {MOST_PER_ENTRY} receipts."),
                    "Join the pages into one PDF.",
                ));
            }
            let receipt = file.store(book, Some(entry), None);
            let store = "INSERT INTO balance.receipt_content VALUES ($1, $2, $3)";
            sql(store, &[&book.id, &receipt, &Bytes(content)]).run();
            note_in_audit_log(call, receipt);
            Ok(Receipt { receipt, filename: file.name, sha256: file.sha256 })
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadReceipt {
    book: Option<BookChoice>,
    receipt: DocumentId,
}

#[derive(Serialize)]
pub struct ReceiptFile {
    filename: String,
    media_type: &'static str,
    /// In base64.
    content: String,
}

impl Action for ReadReceipt {
    const NAME: &str = "read_receipt";
    const OUTCOME: &str = "ok";
    type Answer = ReceiptFile;

    fn run(self, call: &Call) -> Result<ReceiptFile> {
        call.in_book(self.book.as_ref(), Right::Read, |book| {
            let file = "SELECT filename, content FROM balance.document d
                        JOIN balance.receipt_content c ON c.book_id = d.book_id AND c.document_id = d.id
                        WHERE d.book_id = $1 AND d.id = $2";
            let (filename, Bytes(content)) =
                sql(file, &[&book.id, &self.receipt]).optional().ok_or_else(|| {
                    Code::NotFound.error(
                        format!("There is no receipt {} in this book.", self.receipt),
                        "search_entries shows each entry's receipts.",
                    )
                })?;
            let media_type = media_type(&content);
            Ok(ReceiptFile { filename, media_type, content: BASE64_STANDARD.encode(content) })
        })
    }
}

/// Told by content, and never a type in which a browser would run scripts, such as HTML or SVG.
fn media_type(content: &[u8]) -> &'static str {
    let has = |offset: usize, mark: &[u8]| content.get(offset..offset + mark.len()) == Some(mark);
    let is_text =
        |text: &str| text.chars().all(|found| !found.is_control() || found.is_whitespace());
    if has(0, b"%PDF-") {
        "application/pdf"
    } else if has(0, b"\x89PNG\r\n\x1a\n") {
        "image/png"
    } else if has(0, b"\xff\xd8\xff") {
        "image/jpeg"
    } else if has(0, b"RIFF") && has(8, b"WEBP") {
        "image/webp"
    } else if has(4, b"ftypheic") || has(4, b"ftypheix") {
        "image/heic"
    } else if str::from_utf8(content).is_ok_and(is_text) {
        "text/plain; charset=utf-8"
    } else {
        "application/octet-stream"
    }
}
