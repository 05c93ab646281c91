//! Files that a person gives to a book: statements for the assistant to import, and receipts.

mod receipts;
mod uploads;

use balance_core::text::{check_length, one_line, quoted};
use balance_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::receipts::{AttachReceipt, ReadReceipt, Receipt, receipts_of};
pub use self::uploads::*;
use crate::access::{BookChoice, Right};
use crate::call::Call;
use crate::ledger::{Book, EntryId};
use crate::pg::{Bytes, id_type, sql};
use crate::tool::Action;

id_type!(DocumentId);

const LONGEST_FILENAME: usize = 255;

/// What is kept about any file.
struct File {
    name: String,
    bytes: i32,
    sha256: Bytes,
}

impl File {
    fn new(filename: &str, content: &[u8], most_bytes: usize) -> Result<File> {
        // Some browsers send the whole path, and a download must not choose its own folder.
        let name = filename.rsplit(['/', '\\']).next().unwrap_or_default().trim();
        check_length("file's name", name, LONGEST_FILENAME)?;
        let name = one_line(name, LONGEST_FILENAME);
        if name.trim_matches(['.', ' ']).is_empty() {
            return Err(Error::invalid("The file has no name.", "Give one, such as march.csv."));
        }
        if content.is_empty() {
            let message = format!("The file {} is empty.", quoted(&name));
            return Err(Code::UnreadableFile.error(message, "Save or download it again."));
        }
        check_size(content.len(), most_bytes)?;
        Ok(File {
            name,
            bytes: content.len() as i32,
            sha256: Bytes(Sha256::digest(content).to_vec()),
        })
    }

    fn store(&self, book: &Book, entry: Option<EntryId>, statement: Option<&str>) -> DocumentId {
        sql(
            "INSERT INTO balance.document (book_id, entry_id, filename, bytes, sha256, statement)
             VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
            &[&book.id, &entry, &self.name, &self.bytes, &self.sha256, &statement],
        )
        .one()
    }
}

fn check_size(bytes: usize, most: usize) -> Result<()> {
    if bytes <= most {
        return Ok(());
    }
    Err(Code::TooLarge.error(
        format!("The file is over the limit of {} MB.", most >> 20),
        "Download a shorter period, or scan at a lower resolution.",
    ))
}

fn note_in_audit_log(call: &Call, id: DocumentId) {
    call.note(|event| event.touched.add("documents", id));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoveDocument {
    book: Option<BookChoice>,
    document: DocumentId,
}

#[derive(Serialize)]
pub struct Removed {
    removed: String,
}

impl Action for RemoveDocument {
    const NAME: &str = "remove_document";
    type Answer = Removed;

    fn run(self, call: &Call) -> Result<Removed> {
        call.in_book(self.book.as_ref(), Right::Write, |book| {
            let remove =
                "DELETE FROM balance.document WHERE book_id = $1 AND id = $2 RETURNING filename";
            let removed: String =
                sql(remove, &[&book.id, &self.document]).optional().ok_or_else(|| {
                    Code::NotFound.error(
                        format!("There is no document {} in this book.", self.document),
                        "list_statements shows uploads, and search_entries shows receipts.",
                    )
                })?;
            note_in_audit_log(call, self.document);
            call.note(|event| event.summary = Some(format!("Remove {}.", quoted(&removed))));
            Ok(Removed { removed })
        })
    }
}
