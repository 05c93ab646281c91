//! The pages. Each calls the extension with the signed-in person's key, and decides nothing.

pub mod assets;
pub mod respond;

use axum::Router;
use axum::routing::get;

use self::respond::Problem;
use crate::failure::Failure;

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new().route("/assets/{name}", get(assets::serve)).fallback(missing)
}

async fn missing() -> Problem {
    Failure::new("not_found", "There is no page at this address.", "Check the link.").into()
}
