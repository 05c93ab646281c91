//! Signing people in, with a link or a passkey, and knowing them from then on.

mod cookie;
mod links;
mod mail;
mod passkeys;
pub mod session;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};

pub use self::links::Link;
pub use self::mail::Mailer;
pub use self::session::{Session, guard_page};
use crate::server::Site;

pub const SCRIPT: &str = include_str!("signin.js");

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/sign-in", get(links::ask).post(links::send))
        .route("/sign-in/link", get(links::show).post(links::spend))
        .route("/sign-in/passkey/options", post(passkeys::offer_sign_in))
        .route("/sign-in/passkey", post(passkeys::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/passkeys", get(passkeys::list).post(passkeys::add))
        .route("/passkeys/options", post(passkeys::offer_new))
        .route("/passkeys/remove", post(passkeys::remove))
}
