//! The token endpoint, and revocation (RFC 7009).

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{HeaderMap, header};
use axum::{Extension, Form, Json};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Error, GRANT_TYPES, own_resource};
use crate::failure::{Failure, Result};
use crate::server::{Site, Visit};

/// Which of these a step needs is for the database to say.
#[derive(Deserialize, Serialize)]
pub struct Request {
    grant_type: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
    code: Option<String>,
    code_verifier: Option<String>,
    redirect_uri: Option<String>,
    refresh_token: Option<String>,
    resource: Option<String>,
    token: Option<String>,
}

type Sent = Result<Form<Request>, FormRejection>;

impl Request {
    fn read(headers: &HeaderMap, form: Sent) -> Result<Self> {
        let Form(mut request) = form.map_err(|rejection| {
            Failure::invalid(format!("{rejection}."), "Send a form, with each parameter once.")
        })?;
        if let Some((id, secret)) = basic_authentication(headers) {
            (request.client_id, request.client_secret) = (Some(id), Some(secret));
        }
        Ok(request)
    }

    async fn run(&self, site: &Site, step: &str) -> Result<Json<Value>> {
        let mut given = json!(self);
        if let Some(fields) = given.as_object_mut() {
            // A parameter without a value counts as left out (RFC 6749, 3.2).
            fields.retain(|_, value| !value.is_null() && value != "");
        }
        site.signin()?.signin(step, &given).await.map(Json)
    }
}

fn basic_authentication(headers: &HeaderMap) -> Option<(String, String)> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair =
        BASE64_STANDARD.decode(encoded).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let (id, secret) = str::from_utf8(&pair).ok()?.rsplit_once(':')?;
    let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    Some((decode(id), decode(secret)))
}

pub(super) async fn issue(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    headers: HeaderMap,
    form: Sent,
) -> Result<Json<Value>, Error> {
    let issue = async {
        let mut request = Request::read(&headers, form)?;
        let hint = format!("Use {}.", GRANT_TYPES.join(" or "));
        let step = match request.grant_type.as_deref() {
            Some("authorization_code") => "exchange_code",
            Some("refresh_token") => "refresh",
            Some(_) => {
                return Err(Failure::new(
                    "unsupported_grant_type",
                    "That grant_type is not supported.",
                    hint,
                ));
            }
            None => return Err(Failure::invalid("The grant_type is missing.", hint)),
        };
        request.resource = Some(own_resource(&site, request.resource.as_deref())?);
        request.run(&site, step).await
    };
    Ok(site.admission.attempt(visit.address, issue).await?)
}

pub(super) async fn revoke(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    headers: HeaderMap,
    form: Sent,
) -> Result<(), Error> {
    let revoke = async { Request::read(&headers, form)?.run(&site, "revoke_token").await };
    Ok(site.admission.attempt(visit.address, revoke).await.map(drop)?)
}
