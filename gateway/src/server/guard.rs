//! What every request must satisfy, and what every answer carries.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::timeout;

use super::{Refusal, Site};
use crate::failure::Failure;

/// The largest body from someone who has not shown who they are.
pub const SMALL_BODY: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

pub mod policy {
    macro_rules! strict {
        () => {
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
             connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
        };
    }
    pub const USUAL: &str = concat!(strict!(), "; form-action 'self'");
    /// Browsers hold every redirect after a form to `form-action`, the client's own included.
    pub const LEADING_AWAY: &str = strict!();
}

/// In each request's extensions.
#[derive(Clone)]
pub struct Visit {
    /// The gateway as this client knows it, such as `https://books.example.com`.
    pub origin: Arc<str>,
    pub address: IpAddr,
}

impl Visit {
    pub fn is_secure(&self) -> bool {
        self.origin.starts_with("https:")
    }
}

pub async fn check(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let mut response = match visit(&site, &request) {
        Ok(visit) => {
            request.extensions_mut().insert(visit);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    let mut add = |name, value| {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    };
    add(header::CACHE_CONTROL, "no-store");
    add(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    if !is_json {
        add(header::CONTENT_SECURITY_POLICY, policy::USUAL);
        add(header::X_FRAME_OPTIONS, "DENY");
        // With no-referrer, a form's Origin would be null.
        add(header::REFERRER_POLICY, "same-origin");
    }
    if site.origins.main().starts_with("https:") {
        add(header::STRICT_TRANSPORT_SECURITY, "max-age=31536000");
    }
    response
}

/// Host and Origin are checked so that no other site's page reaches the gateway, even by DNS
/// rebinding.
fn visit(site: &Site, request: &Request) -> Result<Visit, Refusal> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).and_then(|host| site.origins.of_host(host));
    let origin = host.cloned().ok_or_else(|| {
        let hint = "Use its public URL, or start it with --public-url set to this one.";
        Refusal::forbidden("The gateway does not answer to this host name.", hint)
    })?;
    if text(header::ORIGIN).is_some_and(|origin| !site.origins.includes(origin)) {
        let hint = "Make it from the gateway's own pages, or from outside a browser.";
        return Err(Refusal::forbidden("The request comes from another site's page.", hint));
    }
    let ConnectInfo(peer): &ConnectInfo<SocketAddr> =
        request.extensions().get().expect("the listener notes the peer");
    // A proxy appends what it saw. Whatever stands before that, the client wrote.
    let forwarded = site.address_header.as_ref().and_then(|name| {
        let list = request.headers().get_all(name).iter().next_back()?.to_str().ok()?;
        let last = list.rsplit(',').next()?.trim();
        last.parse().or(last.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
    });
    Ok(Visit { origin, address: forwarded.unwrap_or(peer.ip()) })
}

pub async fn small_body(request: Request, next: Next) -> Result<Response, Refusal> {
    Ok(next.run(buffered(request, SMALL_BODY).await?).await)
}

/// Reads the whole body within a size and a time. Its bytes are also put in the extensions.
pub async fn buffered(request: Request, largest: usize) -> Result<Request, Refusal> {
    let too_large = || {
        let message = format!("The request is over {} KiB.", largest >> 10);
        Refusal::from(Failure::new("too_large", message, "Send it in smaller parts."))
    };
    let (mut head, body) = request.into_parts();
    if body.size_hint().lower() > largest as u64 {
        return Err(too_large());
    }
    let bytes = match timeout(BODY_TIMEOUT, Limited::new(body, largest).collect()).await {
        Ok(Ok(collected)) => collected.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(_)) | Err(_) => {
            let failure = Failure::invalid("The request's body did not arrive.", "Send it again.");
            return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, failure));
        }
    };
    head.extensions.insert(bytes.clone());
    Ok(Request::from_parts(head, Body::from(bytes)))
}
