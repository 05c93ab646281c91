//! How a client becomes known: by its metadata document, or by registering (RFC 7591).

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{AUTHENTICATIONS, Error, GRANT_TYPES, document};
use crate::failure::{Failure, Result};
use crate::server::{Site, Visit};

#[derive(Deserialize)]
struct Metadata {
    client_id: Option<String>,
    client_name: Option<String>,
    redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

impl Metadata {
    fn parse(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).map_err(|error| {
            let message = format!("The client's metadata cannot be read: {error}.");
            unusable(message, "It must be a JSON object with client_name and redirect_uris.")
        })
    }

    fn authentication(&self) -> &str {
        self.token_endpoint_auth_method.as_deref().unwrap_or("none")
    }

    async fn store(&self, site: &Site, document: Option<&str>) -> Result<Value> {
        let client = json!({
            "document": document,
            "client_name": self.client_name,
            "redirect_uris": self.redirect_uris,
            "confidential": document.is_none() && self.authentication() != "none",
        });
        site.signin()?.signin("register_client", &client).await.map_err(|mut failure| {
            if failure.message.starts_with("redirect_uris") {
                failure.code = "invalid_redirect_uri".into();
            }
            failure
        })
    }
}

fn unusable(message: impl Into<String>, hint: impl Into<String>) -> Failure {
    Failure::new("invalid_client_metadata", message, hint)
}

pub(super) async fn register(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), Error> {
    site.admission.count_attempt(visit.address)?;
    let metadata = Metadata::parse(&body)?;
    if !AUTHENTICATIONS.contains(&metadata.authentication()) {
        let hint = format!("Use one of {}.", AUTHENTICATIONS.join(", "));
        return Err(unusable("That token_endpoint_auth_method is not supported.", hint).into());
    }
    let mut client = metadata.store(&site, None).await?;
    client["token_endpoint_auth_method"] = metadata.authentication().into();
    client["grant_types"] = json!(GRANT_TYPES);
    client["response_types"] = json!(["code"]);
    client["client_id_issued_at"] = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().into();
    if client.get("client_secret").is_some() {
        client["client_secret_expires_at"] = 0.into();
    }
    Ok((StatusCode::CREATED, Json(client)))
}

/// Fetched for each request, so that a redirect that its publisher withdraws is gone at once.
pub async fn learn_from_document(site: &Site, client_id: &str) -> Result<()> {
    let metadata = Metadata::parse(&document::fetch(client_id, &site.private_client_hosts).await?)?;
    let fault = if metadata.client_id.as_deref() != Some(client_id) {
        "its client_id is not its own address"
    } else if metadata.authentication() != "none"
        && !metadata.token_endpoint_auth_methods_supported.iter().any(|method| method == "none")
    {
        "it does not allow the token_endpoint_auth_method none"
    } else {
        return metadata.store(site, Some(client_id)).await.map(drop);
    };
    let message = format!("The client's metadata document cannot be used: {fault}.");
    Err(unusable(message, "Its publisher has to correct it."))
}
