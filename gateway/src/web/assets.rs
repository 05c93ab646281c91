//! The files under `/assets`, which are part of the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

pub const STYLE: &str = concat!(
    include_str!("assets/style/base.css"),
    include_str!("assets/style/forms.css"),
    include_str!("assets/style/tables.css"),
    include_str!("assets/style/layout.css"),
    include_str!("assets/style/charts.css"),
    include_str!("assets/style/card.css"),
    include_str!("assets/style/screens.css")
);
pub const CHAT_SCRIPT: &str = include_str!("assets/chat.js");

/// Name, media type and text.
const ASSETS: &[(&str, &str, &str)] = &[
    ("style.css", "text/css; charset=utf-8", STYLE),
    ("signin.js", "text/javascript; charset=utf-8", crate::signin::SCRIPT),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// Pages put this in an asset's URL, so that a browser's copy never outlives an upgrade.
pub fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let digest = ASSETS.iter().fold(Sha256::new(), |hash, asset| hash.chain_update(asset.2));
        hex::encode(&digest.finalize()[..6])
    });
    &VERSION
}

pub async fn serve(Path(name): Path<String>) -> Response {
    let Some(&(_, media_type, text)) = ASSETS.iter().find(|asset| asset.0 == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=86400")], text)
        .into_response()
}
