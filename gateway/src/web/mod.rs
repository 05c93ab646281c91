//! The pages. Each calls the extension with the signed-in person's key, and decides nothing.

mod approvals;
pub mod assets;
mod audit;
pub mod card;
mod chart;
pub mod chat;
mod desk;
mod downloads;
mod files;
mod money;
mod notes;
mod overview;
mod panels;
mod reports;
pub mod respond;
mod settings;
mod sheets;
mod transactions;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use self::respond::Problem;
use crate::failure::Failure;
use crate::server::Site;

/// The navigation.
const SECTIONS: [(&str, &str); 6] = [
    ("/", "Overview"),
    ("/approvals", "Approvals"),
    ("/transactions", "Transactions"),
    ("/reports/balance-sheet", "Reports"),
    ("/files", "Files"),
    ("/settings", "Settings"),
];

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/files/statement", post(files::statement))
        .route("/files/prices", post(files::prices))
        .route("/files/receipt", post(files::receipt))
        // The guard in front of every page has limited the size.
        .layer(DefaultBodyLimit::disable())
        .route("/", get(overview::show))
        .route("/approvals", get(approvals::list))
        .route("/approvals/{proposal}", get(approvals::show).post(approvals::decide))
        .route("/transactions", get(transactions::entries))
        .route("/transactions/bank", get(transactions::bank))
        .route("/reports/{report}", get(reports::show))
        .route("/files", get(files::show))
        .route("/files/remove", post(files::remove))
        .route("/exports/{format}", get(downloads::export))
        .route("/receipts/{receipt}", get(downloads::receipt))
        .route("/settings", get(settings::show).post(settings::change))
        .route("/audit", get(audit::show))
        .route("/assets/{name}", get(assets::serve))
        .fallback(missing)
}

pub fn approval_path(proposal: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');
    format!("/approvals/{}", utf8_percent_encode(proposal.trim(), ESCAPED))
}

/// The page on which they are all decided at once.
pub fn joint_approval_path(proposal: &str, with: &[&str]) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    match with {
        [] => approval_path(proposal),
        _ => format!(
            "{}?{}",
            approval_path(proposal),
            query.append_pair("with", &with.join(",")).finish()
        ),
    }
}

async fn missing() -> Problem {
    Failure::new("not_found", "There is no page at this address.", "Check the link.").into()
}
