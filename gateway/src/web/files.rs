//! Uploading statements, price files and receipts.

use std::collections::HashMap;

use askama::Template;
use axum::Form;
use axum::body::Bytes;
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Query};
use axum::response::{IntoResponse, Redirect};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::desk::Desk;
use super::respond::{Page, correctable, render_with};
use crate::failure::{Failure, Result};
use crate::statement_file::text_of;

/// Address, name and what each is for.
const EXPORTS: [(&str, &str, &str); 4] = [
    ("/exports/xlsx", "Excel workbook", "For an accountant or a spreadsheet"),
    ("/exports/csv", "CSV", "A row for each line of each entry"),
    ("/exports/hledger", "hledger journal", "Plain-text accounting"),
    ("/exports/beancount", "Beancount journal", "Plain-text accounting"),
];

#[derive(Template)]
#[template(path = "files.html")]
struct Files {
    desk: Desk,
    arrival: Arrival,
    waiting: Waiting,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Waiting {
    upload_count: usize,
    uploads: Vec<Statement>,
}

#[derive(Deserialize)]
struct Statement {
    document: i64,
    filename: String,
    uploaded_at: Timestamp,
}

#[derive(Default, Deserialize)]
pub struct Arrival {
    /// The statement that was just uploaded.
    document: Option<i64>,
    /// The entry that was just given a receipt.
    attached: Option<i64>,
    /// The entry that is to get one.
    entry: Option<i64>,
}

#[derive(Deserialize)]
struct Uploaded {
    document: i64,
}

#[derive(Deserialize)]
struct Preview {
    proposal: String,
}

#[derive(Deserialize)]
pub struct Removal {
    document: i64,
}

#[derive(Default)]
struct Upload {
    filename: String,
    bytes: Bytes,
    /// The form's other fields, if they were filled in.
    fields: HashMap<String, String>,
}

impl Upload {
    async fn read(mut form: Multipart) -> Result<Upload> {
        let broken = |_: MultipartError| {
            Failure::invalid("The file did not arrive whole.", "Upload it again.")
        };
        let mut upload = Upload::default();
        while let Some(field) = form.next_field().await.map_err(broken)? {
            match field.name() {
                Some("file") => {
                    upload.filename = field.file_name().unwrap_or_default().to_owned();
                    upload.bytes = field.bytes().await.map_err(broken)?;
                }
                Some(name @ ("entry" | "date_order" | "decimal_mark")) => {
                    let (name, text) = (name.to_owned(), field.text().await.map_err(broken)?);
                    upload.fields.extend((!text.is_empty()).then_some((name, text)));
                }
                _ => {}
            }
        }
        Ok(upload)
    }

    async fn text(&self) -> Result<String> {
        let bytes = self.bytes.clone();
        tokio::task::spawn_blocking(move || text_of(&bytes)).await.map_err(Failure::internal)?
    }
}

pub async fn show(desk: Desk, Query(arrival): Query<Arrival>) -> Page {
    page(desk, arrival, None).await
}

pub async fn statement(desk: Desk, form: Multipart) -> Page {
    let outcome = async {
        let upload = Upload::read(form).await?;
        let file = json!({"filename": upload.filename, "content": upload.text().await?});
        let Uploaded { document } = desk.manage_book("upload_statement", file).await?;
        Ok(desk.link_with("/files", &[("document", &document.to_string())]))
    }
    .await;
    go_on(desk, outcome).await
}

/// Prices change figures, so they are previewed like any write.
pub async fn prices(desk: Desk, form: Multipart) -> Page {
    let outcome = async {
        let upload = Upload::read(form).await?;
        let file = json!({"content": upload.text().await?, "mapping": upload.fields});
        let Preview { proposal } = desk.call("set_prices", file).await?;
        Ok(super::approval_path(&proposal))
    }
    .await;
    go_on(desk, outcome).await
}

pub async fn receipt(desk: Desk, form: Multipart) -> Page {
    let outcome = async {
        let Upload { filename, bytes, fields } = Upload::read(form).await?;
        let entry = fields.get("entry").and_then(|entry| entry.trim().parse::<i64>().ok());
        let entry = entry.ok_or_else(|| {
            Failure::invalid("The entry is not a number.", "Transactions shows each entry's.")
        })?;
        let file =
            json!({"entry": entry, "filename": filename, "content": BASE64_STANDARD.encode(bytes)});
        desk.change("attach_receipt", file).await?;
        Ok(desk.link_with("/files", &[("attached", &entry.to_string())]))
    }
    .await;
    go_on(desk, outcome).await
}

pub async fn remove(desk: Desk, Form(Removal { document }): Form<Removal>) -> Page {
    let outcome = desk.change("remove_document", json!({"document": document})).await;
    let outcome = outcome.map(|()| desk.link("/files"));
    go_on(desk, outcome).await
}

async fn go_on(desk: Desk, next: Result<String>) -> Page {
    match correctable(next)? {
        (Some(next), _) => Ok(Redirect::to(&next).into_response()),
        (None, failure) => page(desk, Arrival::default(), failure).await,
    }
}

async fn page(desk: Desk, arrival: Arrival, failure: Option<Failure>) -> Page {
    let waiting = desk.call("list_statements", json!({"limit": 1})).await?;
    let page = Files { desk, arrival, waiting, failure };
    Ok(render_with(&page, page.failure.as_ref()))
}
