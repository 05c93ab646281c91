//! The HTTP server: which routes there are, and what stands in front of each.

mod admission;
mod counter;
mod guard;
mod health;
mod listener;
mod metrics;
mod refusal;
mod site;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};

pub use self::admission::{Admission, Rates};
pub use self::guard::{SMALL_BODY, Visit, buffered, policy};
pub use self::health::Health;
pub use self::listener::{Listener, shutdown_signal};
pub use self::metrics::Metrics;
pub use self::refusal::Refusal;
pub use self::site::{Origins, Site};
use crate::{mcp, oauth, signin, web};

pub fn router(site: Site) -> Router {
    let site = Arc::new(site);
    let pages = web::routes().merge(signin::routes()).merge(oauth::pages());
    let pages = pages.layer(axum::middleware::map_response(web::respond::explain_rejection));
    let mut routes = pages.layer(from_fn_with_state(site.clone(), signin::guard_page));
    if site.serves_mcp {
        routes = routes.merge(mcp::http::routes(&site));
        if site.signin.is_some() {
            routes = routes.merge(oauth::endpoints().route_layer(from_fn(guard::small_body)));
        }
    }
    routes.layer(from_fn_with_state(site.clone(), guard::check)).with_state(site)
}
