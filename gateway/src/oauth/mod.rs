//! OAuth 2.1 as the MCP authorization specification lays it out. The gateway speaks the protocol;
//! `balance.signin` keeps the state and decides.

mod authorize;
mod clients;
mod document;
mod tokens;

use std::sync::Arc;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::server::{Refusal, Site, Visit};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const SCOPES: [&str; 2] = ["read", "write"];
const AUTHENTICATIONS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];
const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

/// For people.
pub fn pages() -> Router<Arc<Site>> {
    Router::new()
        .route("/oauth/authorize", get(authorize::ask))
        .route("/oauth/consent", post(authorize::decide))
}

/// For clients.
pub fn endpoints() -> Router<Arc<Site>> {
    Router::new()
        .route(RESOURCE_METADATA, get(describe_resource))
        .route(&format!("{RESOURCE_METADATA}/mcp"), get(describe_resource))
        .route("/.well-known/oauth-authorization-server", get(describe_server))
        .route("/oauth/register", post(clients::register))
        .route("/oauth/token", post(tokens::issue))
        .route("/oauth/revoke", post(tokens::revoke))
}

/// The part of a `WWW-Authenticate` challenge that says where to get a token. It names both
/// scopes so that the person gets the choice; the consent page starts at read.
pub fn directions(Visit { origin, .. }: &Visit) -> String {
    format!(r#"resource_metadata="{origin}{RESOURCE_METADATA}/mcp", scope="{}""#, SCOPES.join(" "))
}

async fn describe_resource(Extension(Visit { origin, .. }): Extension<Visit>) -> Json<Value> {
    Json(json!({
        "resource": format!("{origin}/mcp"),
        "resource_name": "Balance",
        "authorization_servers": [&*origin],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
    }))
}

async fn describe_server(Extension(Visit { origin, .. }): Extension<Visit>) -> Json<Value> {
    Json(json!({
        "issuer": &*origin,
        "authorization_endpoint": format!("{origin}/oauth/authorize"),
        "token_endpoint": format!("{origin}/oauth/token"),
        "registration_endpoint": format!("{origin}/oauth/register"),
        "revocation_endpoint": format!("{origin}/oauth/revoke"),
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTHENTICATIONS,
        "revocation_endpoint_auth_methods_supported": AUTHENTICATIONS,
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    }))
}

/// A failure's OAuth error code and description, which allows only some of ASCII.
fn in_oauth_terms(failure: &Failure) -> (&str, String) {
    let code = match &*failure.code {
        "invalid_argument" | "too_large" => "invalid_request",
        "rate_limited" | crate::database::UNAVAILABLE => "temporarily_unavailable",
        code => code,
    };
    let text = format!("{} {}", failure.message, failure.hint.as_deref().unwrap_or_default());
    (code, text.replace(|letter| !matches!(letter, ' ' | '!' | '#'..='[' | ']'..='~'), "'"))
}

/// A refusal as RFC 6749, 5.2 has it.
struct Error(Refusal);

impl<T: Into<Refusal>> From<T> for Error {
    fn from(refusal: T) -> Self {
        Self(refusal.into())
    }
}

impl IntoResponse for Error {
    fn into_response(mut self) -> Response {
        let (code, description) = in_oauth_terms(&self.0.failure);
        let body = Json(json!({"error": code, "error_description": description}));
        let challenge = (code == "invalid_client").then(|| {
            self.0.status = StatusCode::UNAUTHORIZED;
            [(header::WWW_AUTHENTICATE, r#"Basic realm="Balance""#)]
        });
        self.0.with_body((challenge, body))
    }
}

/// The resource to bind to, if the client named this one or none.
fn own_resource(site: &Site, named: Option<&str>) -> Result<String, Failure> {
    let own = site.origins.resource();
    match named {
        Some(named) if !site.origins.is_resource(named) => Err(Failure::new(
            "invalid_target",
            "The resource is not this MCP server.",
            format!("Send {own}."),
        )),
        _ => Ok(own),
    }
}
