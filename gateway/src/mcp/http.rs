//! MCP over stateless streamable HTTP, with a bearer key on each request.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use url::Url;

use super::handler::{Caller, Handler};
use super::{LARGEST_MESSAGE, check_key, shutdown_signal};
use crate::database::Database;
use crate::failure::{Failure, Result};

/// How long requests under way may take to finish after a signal.
const DRAIN: Duration = Duration::from_secs(30);

pub async fn serve(database: Database, listen: &str, public_url: Option<&Url>) -> Result<()> {
    database.check_login().await?;
    let cannot_listen = |error| {
        let hint = "Choose another address, such as --listen 127.0.0.1:8081.";
        Failure::invalid(format!("Cannot listen on {listen}: {error}."), hint)
    };
    let listener = TcpListener::bind(listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let (signal, last_signal) = (shutdown_signal()?, shutdown_signal()?);
    tracing::info!("serving MCP at http://{address}/mcp");
    if !address.ip().is_loopback() {
        tracing::warn!("keys cross the network in clear unless a TLS proxy stands in front");
    }

    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let routes = routes(database, transport_settings(address, public_url));
    let serving = axum::serve(listener, routes).with_graceful_shutdown(signal);
    tokio::select! {
        served = serving => served.map_err(Failure::internal)?,
        () = async { last_signal.await; tokio::time::sleep(DRAIN).await } => {}
    }
    tracing::info!("stopped");
    Ok(())
}

fn routes(database: Database, settings: StreamableHttpServerConfig) -> Router {
    let handler = Handler { database: database.clone(), caller: None, files: None };
    let sessions = Arc::new(NeverSessionManager::default());
    let mcp = StreamableHttpService::new(move || Ok(handler.clone()), sessions, settings);
    Router::new()
        .route_service("/mcp", mcp)
        .route_layer(middleware::from_fn_with_state(database.clone(), authenticate))
        .route("/healthz", get(health))
        .merge(crate::web::routes())
        .with_state(database)
}

/// Host and Origin are checked so that a web page cannot reach the gateway by DNS rebinding.
fn transport_settings(address: SocketAddr, public_url: Option<&Url>) -> StreamableHttpServerConfig {
    let mut hosts = ["localhost", "127.0.0.1", "::1"].map(String::from).to_vec();
    hosts.push(address.ip().to_string());
    let port = address.port();
    let mut origins = vec![format!("http://{address}"), format!("http://localhost:{port}")];
    if let Some(url) = public_url
        && let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default())
    {
        hosts.push(host.to_owned());
        origins.push(format!("{}://{host}:{port}", url.scheme()));
    }
    StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_allowed_hosts(hosts)
        .with_allowed_origins(origins)
        .with_max_request_body_bytes(LARGEST_MESSAGE)
}

/// A tool call checks its own key, in the round trip that also audits it. Any other request's
/// key is checked here, before its answer is let out.
async fn authenticate(
    State(database): State<Database>,
    mut request: Request,
    next: Next,
) -> Response {
    let Some(key) = bearer_key(&request) else {
        let hint = "Send the header `Authorization: Bearer KEY`, with an assistant key.";
        let failure = Failure::new("unauthenticated", "The request has no key.", hint);
        return refusal(&failure, "Bearer");
    };
    let caller = Arc::new(Caller::new(key.to_owned()));
    request.extensions_mut().insert(caller.clone());
    let response = next.run(request).await;
    let verdict = match caller.verdict.get() {
        Some(verdict) => verdict.clone(),
        None if response.status() == StatusCode::FORBIDDEN => Ok(()),
        None => check_key(&database, &caller.key).await,
    };
    match verdict {
        Ok(()) => response,
        Err(failure) => refusal(&failure, r#"Bearer error="invalid_token""#),
    }
}

fn bearer_key(request: &Request) -> Option<&str> {
    let authorization = request.headers().get(header::AUTHORIZATION)?;
    let (scheme, key) = authorization.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}

fn refusal(failure: &Failure, challenge: &'static str) -> Response {
    if !failure.is_unauthenticated() {
        return unavailable(failure);
    }
    let headers =
        [(header::WWW_AUTHENTICATE, challenge), (header::CONTENT_TYPE, "application/json")];
    (StatusCode::UNAUTHORIZED, headers, failure.to_json()).into_response()
}

/// The cause goes to the log only: the caller has not been authenticated.
fn unavailable(cause: &Failure) -> Response {
    tracing::error!(%cause, "the database is unavailable");
    let text = "The database is unavailable. Try again shortly.\n";
    (StatusCode::SERVICE_UNAVAILABLE, text).into_response()
}

async fn health(State(database): State<Database>) -> Response {
    match database.ping().await {
        Ok(()) => "ok\n".into_response(),
        Err(cause) => unavailable(&cause),
    }
}
