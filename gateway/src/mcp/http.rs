//! MCP over stateless streamable HTTP, with a bearer key or access token on each request.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::handler::{Caller, Handler};
use super::links::Links;
use super::malformed::audit_over_http;
use super::{LARGEST_MESSAGE, apps, check_key};
use crate::failure::Failure;
use crate::oauth;
use crate::server::{Refusal, SMALL_BODY, Site, Visit, buffered};

pub const INSUFFICIENT_SCOPE: &str = "insufficient_scope";

pub fn routes(site: &Arc<Site>) -> Router<Arc<Site>> {
    let handler = Handler {
        database: site.database.clone(),
        links: Links::of(site),
        caller: None,
        files: None,
    };
    // The server checks Host and Origin for every route.
    let settings = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(LARGEST_MESSAGE);
    let sessions = Arc::new(NeverSessionManager::default());
    let mcp = StreamableHttpService::new(move || Ok(handler.clone()), sessions, settings);
    Router::new()
        .route_service("/mcp", mcp)
        .route_layer(middleware::from_fn_with_state(site.database.clone(), audit_over_http))
        .route_layer(middleware::from_fn_with_state(site.clone(), authenticate))
}

/// A tool call checks its own key, in the round trip that also audits it. Any other request's
/// key is checked here, before its answer is let out.
async fn authenticate(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let Some(key) = bearer_key(request.headers()) else {
        let hint = "Connect by OAuth, or send `Authorization: Bearer KEY` with an assistant key.";
        let failure = Failure::new("unauthenticated", "The request has no key.", hint);
        return Ok(challenge(&site, &visit, None, failure));
    };
    let caller = Arc::new(Caller::new(key.to_owned()));
    request.extensions_mut().insert(caller.clone());
    let refuse = |failure| {
        site.admission.forget(&caller.key);
        site.admission.count_attempt(visit.address)?;
        Ok(challenge(&site, &visit, Some("invalid_token"), failure))
    };
    let response = match site.admission.identify(&site.database, &caller.key, visit.address).await?
    {
        Some(known) if !accepts_tokens_for(&site, known.identity.resource.as_deref()) => {
            let hint = "Connect to this one by OAuth, or use an assistant key.";
            return refuse(Failure::new(
                "unauthenticated",
                "The token is for another server.",
                hint,
            ));
        }
        Some(known) => site.admission.admit(known, request, LARGEST_MESSAGE, next).await?,
        // It will be refused, but a revoked key's call belongs in the audit log.
        None => match buffered(request, SMALL_BODY).await {
            Ok(request) => next.run(request).await,
            Err(refusal) => refusal.into_response(),
        },
    };
    let verdict = match caller.verdict.get() {
        Some(verdict) => verdict.clone(),
        None => check_key(&site.database, &caller.key).await,
    };
    match verdict {
        Ok(()) => {
            Ok((caller.declared_apps.get().map(|()| [apps::REMINDER]), response).into_response())
        }
        Err(failure) if failure.code == INSUFFICIENT_SCOPE => {
            Ok(challenge(&site, &visit, Some(INSUFFICIENT_SCOPE), failure))
        }
        Err(failure) if failure.is_unauthenticated() => refuse(failure),
        Err(failure) => Err(failure.into()),
    }
}

/// A key is bound to no resource.
fn accepts_tokens_for(site: &Site, resource: Option<&str>) -> bool {
    resource.is_none_or(|resource| resource == site.origins.resource())
}

fn bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}

fn challenge(site: &Site, visit: &Visit, error: Option<&str>, failure: Failure) -> Response {
    let status = match error {
        Some(INSUFFICIENT_SCOPE) => StatusCode::FORBIDDEN,
        _ => StatusCode::UNAUTHORIZED,
    };
    let error = error.map(|error| format!(r#"error="{error}""#));
    let directions = site.signin.is_some().then(|| oauth::directions(visit));
    let parameters: Vec<_> = error.into_iter().chain(directions).collect();
    let challenge = format!("Bearer {}", parameters.join(", ")).trim_end().to_owned();
    ([(header::WWW_AUTHENTICATE, challenge)], Refusal::new(status, failure)).into_response()
}
