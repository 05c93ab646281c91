//! The HTTP server: which routes there are, and what stands in front of each.

mod admission;
mod counter;
mod guard;
mod listener;
mod refusal;
mod site;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;

pub use self::admission::{Admission, Rates};
pub use self::guard::{SMALL_BODY, Visit, buffered, policy};
pub use self::listener::{Listener, shutdown_signal};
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
    routes
        .layer(from_fn_with_state(site.clone(), guard::check))
        // Under any host name, since a load balancer asks by address.
        .route("/healthz", get(health))
        .with_state(site)
}

async fn health(State(site): State<Arc<Site>>) -> Result<&'static str, Refusal> {
    Ok(site.database.ping().await.map(|()| "ok\n")?)
}
