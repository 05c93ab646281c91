//! Exports and receipts, as files that a browser saves and never runs.

use axum::body::Body;
use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use tokio_util::io::ReaderStream;

use super::desk::Desk;
use super::respond::Page;
use crate::export::{self, Format};
use crate::failure::Failure;

#[derive(Deserialize)]
struct Receipt {
    filename: String,
    media_type: String,
    content: String,
}

/// Through a file without a name, so that a download starts only once the export is whole.
pub async fn export(desk: Desk, Path(format): Path<Format>) -> Page {
    let Desk { database, session, book, .. } = desk;
    let file = tempfile::tempfile().map_err(Failure::internal)?;
    export::write(&database, &session.key, Some(&book.id.to_string()), format, &file).await?;
    let length = file.metadata().map_err(Failure::internal)?.len();
    let body =
        Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 16));
    let name = format!("{} {}.{}", book.name, book.today, format.extension());
    let download = attachment(&name, "application/octet-stream", body);
    Ok(([(header::CONTENT_LENGTH, length)], download).into_response())
}

pub async fn receipt(desk: Desk, Path(id): Path<i64>) -> Page {
    let receipt: Receipt = desk.manage_book("read_receipt", json!({"receipt": id})).await?;
    let bytes = BASE64_STANDARD.decode(receipt.content).map_err(Failure::internal)?;
    Ok(attachment(&receipt.filename, &receipt.media_type, bytes.into()))
}

fn attachment(name: &str, media_type: &str, body: Body) -> Response {
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], body)
        .into_response()
}
