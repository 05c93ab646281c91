//! The signed-in person behind a request for a page.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::cookie::{Cookie, SetCookie};
use crate::failure::Result;
use crate::server::{Refusal, SMALL_BODY, Site, Visit, buffered};
use crate::web::respond::Problem;

/// The largest upload, and the form around it.
const LARGEST_FORM: usize = 33 << 20;

/// As an extractor, it sends someone who is not signed in to sign in, and back afterwards.
pub struct Session {
    /// For `balance.call` and `balance.manage`.
    pub key: String,
    /// For each form's hidden field `csrf`. `guard_page` checks it.
    pub csrf: String,
    /// Their email address.
    pub person: String,
    credential: i64,
}

impl Session {
    pub async fn find(site: &Site, visit: &Visit, headers: &HeaderMap) -> Result<Option<Self>> {
        let Some(key) = Cookie::Session.read(visit, headers) else { return Ok(None) };
        match site.database.whoami(&key).await {
            Ok(identity) if identity.kind == "person" => {
                let (csrf, person) = (csrf_token(&key), identity.person);
                Ok(Some(Self { key, csrf, person, credential: identity.credential }))
            }
            Err(failure) if !failure.is_unauthenticated() => Err(failure),
            _ => Ok(None),
        }
    }

    /// Ends it in the database, and returns the header that clears its cookie.
    pub async fn end(&self, site: &Site, visit: &Visit, everywhere: bool) -> Result<SetCookie> {
        if site.signin.is_some() || everywhere {
            let arguments = json!({"session": self.key, "everywhere": everywhere});
            site.signin()?.signin::<()>("sign_out", &arguments).await?;
        } else {
            site.database.manage(&self.key, "revoke_key", &json!({"id": self.credential})).await?;
        }
        Ok(Cookie::Session.clear(visit))
    }

    pub fn sign_in_first(next: &str) -> Response {
        let next = utf8_percent_encode(next, NON_ALPHANUMERIC);
        Redirect::to(&format!("/sign-in?next={next}")).into_response()
    }
}

impl FromRequestParts<Arc<Site>> for Session {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        let visit = request.extensions.get().expect("the server notes each visit");
        let found = Self::find(site, visit, &request.headers).await;
        found.map_err(|failure| Problem::from(failure).into_response())?.ok_or_else(|| {
            // A form cannot be sent again by a redirect, so that leads back to the form's page.
            let form = request.headers.get(header::REFERER).and_then(|page| page.to_str().ok());
            let next = match request.method {
                Method::GET => request.uri.path_and_query().map(|page| page.as_str()),
                _ => form.and_then(|page| page.strip_prefix(&*visit.origin)),
            };
            Self::sign_in_first(next.unwrap_or("/"))
        })
    }
}

fn csrf_token(key: &str) -> String {
    hex::encode(&Sha256::new().chain_update("csrf ").chain_update(key).finalize()[..16])
}

/// Stands in front of every page: rations it as a call is, and refuses forged forms.
pub async fn guard_page(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    request: Request,
    next: Next,
) -> Response {
    if request.uri().path().starts_with("/assets/") && request.method().is_safe() {
        return next.run(request).await;
    }
    admit(&site, &visit, request, next).await.unwrap_or_else(Refusal::into_page)
}

async fn admit(
    site: &Site,
    visit: &Visit,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let key = Cookie::Session.read(visit, request.headers());
    let known = match &key {
        Some(key) => site.admission.identify(&site.database, key, visit.address).await?,
        None => None,
    };
    let is_forged = match request.headers().get("sec-fetch-site") {
        _ if request.method().is_safe() => false,
        Some(sender) => sender != "same-origin",
        // The server has let only its own origin through.
        None if request.headers().contains_key(header::ORIGIN) => false,
        None if known.is_none() || request.uri().path().starts_with("/sign-in") => false,
        None => {
            request = buffered(request, LARGEST_FORM).await?;
            // Only the session's own pages know the token, so it need not be found by its name.
            let token = csrf_token(key.as_deref().unwrap_or_default());
            let body: &Bytes = request.extensions().get().expect("the body is buffered");
            !body.windows(token.len()).any(|part| part == token.as_bytes())
        }
    };
    if is_forged {
        let message = "The form was not sent from one of these pages.";
        return Err(Refusal::forbidden(message, "Load its page again, and send it from there."));
    }
    if let Some(known) = known {
        return site.admission.admit(known, request, LARGEST_FORM, next).await;
    }
    // So that an ended session's cookie is counted once, and then troubles no one.
    let ended = key.map(|_| site.admission.count_attempt(visit.address)).transpose()?;
    let mut response = match buffered(request, SMALL_BODY).await {
        Ok(request) => next.run(request).await,
        Err(_) if ended.is_some() => Session::sign_in_first("/"),
        Err(refusal) => return Err(refusal),
    };
    if ended.is_some() && !response.headers().contains_key(header::SET_COOKIE) {
        response = ([Cookie::Session.clear(visit)], response).into_response();
    }
    Ok(response)
}

#[derive(Deserialize)]
pub struct SignOut {
    everywhere: Option<String>,
}

pub async fn sign_out(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    session: Session,
    form: Result<Form<SignOut>, axum::extract::rejection::FormRejection>,
) -> Result<Response, Problem> {
    let everywhere = form.is_ok_and(|form| form.everywhere.is_some());
    let cleared = session.end(&site, &visit, everywhere).await?;
    Ok(([cleared], Redirect::to("/sign-in")).into_response())
}
