//! A whole book as a file for another program. It is written page by page, so memory does not
//! grow with the number of entries.

mod beancount;
mod book;
mod hledger;
mod names;
mod table;
mod workbook;

use std::fs::File;
use std::io::{self, BufWriter, Seek};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use self::book::{Entry, Head, Page, Price};
use crate::database::{Database, Snapshot};
use crate::failure::{Failure, Result};

const ACTION: &str = "export_book";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Hledger,
    Beancount,
    Csv,
    Xlsx,
}

#[derive(Serialize)]
pub struct Exported {
    pub book: String,
    pub accounts: usize,
    pub entries: usize,
    pub prices: usize,
}

/// One format. It is given every entry by date, and then every price.
trait Writer: Send {
    fn entry(&mut self, entry: &Entry) -> io::Result<()>;
    fn price(&mut self, price: &Price) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl Format {
    pub fn extension(self) -> &'static str {
        ["journal", "beancount", "csv", "xlsx"][self as usize]
    }

    fn writer(self, head: Head, file: File) -> io::Result<Box<dyn Writer>> {
        let out = BufWriter::with_capacity(1 << 16, file);
        Ok(match self {
            Self::Hledger => Box::new(hledger::Journal::new(&head, out)?),
            Self::Beancount => Box::new(beancount::Journal::new(&head, out)?),
            Self::Csv => Box::new(table::Csv::new(head, out)?),
            Self::Xlsx => Box::new(workbook::Sheets::new(head, out).map_err(io::Error::other)?),
        })
    }
}

/// Writes the book into an empty file, such as `tempfile::tempfile()`, and rewinds that. Hand the
/// file on only after success: by then it is whole, and the export is in the audit log.
pub async fn write(
    database: &Database,
    key: &str,
    book: Option<&str>,
    format: Format,
    mut file: &File,
) -> Result<Exported> {
    let snapshot = database.snapshot().await?;
    let written = write_pages(&snapshot, key, book, format, file).await;
    let ended = snapshot.end().await;
    let (writer, exported) = written?;
    ended?;
    blocking(|| writer.finish()).await?;
    file.rewind().map_err(unwritable)?;
    Ok(exported)
}

async fn write_pages(
    snapshot: &Snapshot,
    key: &str,
    book: Option<&str>,
    format: Format,
    file: &File,
) -> Result<(Box<dyn Writer>, Exported)> {
    let fetch = async |arguments: Value| -> Result<Page> {
        serde_json::from_value(snapshot.manage(key, ACTION, &arguments).await?)
            .map_err(Failure::internal)
    };
    let mut page = fetch(json!({"book": book, "format": format})).await?;
    let head = page.head.take().ok_or_else(|| Failure::internal("The export has no head."))?;
    let id = head.id;
    let mut exported =
        Exported { book: head.name.clone(), accounts: head.accounts.len(), entries: 0, prices: 0 };
    let file = file.try_clone().map_err(unwritable)?;
    let mut writer = blocking(move || format.writer(head, file)).await?;
    loop {
        exported.entries += page.entries.lines().count();
        exported.prices += page.prices.len();
        let cursor = page.next_cursor.take();
        let writing = blocking(move || write_page(&mut *writer, &page).map(|()| writer));
        let Some(cursor) = cursor else { return Ok((writing.await?, exported)) };
        // The server reads the next page while this one is written.
        let (written, next) = tokio::join!(writing, fetch(json!({"book": id, "cursor": cursor})));
        (writer, page) = (written?, next?);
    }
}

fn write_page(writer: &mut dyn Writer, page: &Page) -> io::Result<()> {
    for line in page.entries.lines() {
        writer.entry(&serde_json::from_str(line)?)?;
    }
    page.prices.iter().try_for_each(|price| writer.price(price))
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T> {
    spawn_blocking(work).await.map_err(Failure::internal)?.map_err(unwritable)
}

fn unwritable(error: io::Error) -> Failure {
    let hint = "Check the free space on its disk and in the folder for temporary files.";
    Failure::new("file_system", format!("Cannot write the export: {error}."), hint)
}
