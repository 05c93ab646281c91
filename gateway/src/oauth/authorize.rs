//! The authorization endpoint: the consent page, and the person's decision.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{clients, document, in_oauth_terms, own_resource};
use crate::failure::{Failure, Result};
use crate::server::{Site, Visit, policy};
use crate::signin::Session;
use crate::web::respond::{Problem, render};

/// It travels in the consent form's own address, and is checked again when that comes back.
#[derive(Deserialize, Serialize)]
pub struct Request {
    #[serde(default)]
    client_id: String,
    #[serde(default)]
    redirect_uri: String,
    response_type: Option<String>,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    scope: Option<String>,
    resource: Option<String>,
    #[serde(skip_serializing)]
    state: Option<String>,
}

#[derive(Deserialize)]
struct Client {
    name: String,
    redirect_host: String,
    on_loopback: bool,
}

#[derive(Deserialize)]
struct Book {
    id: i64,
    name: String,
    role: String,
    assistant_access: bool,
    assistant_writes: bool,
}

#[derive(Template)]
#[template(path = "signin/consent.html")]
struct Consent<'a> {
    session: &'a Session,
    client: Client,
    publisher: Option<String>,
    books: Vec<Book>,
    may_write: bool,
    query: &'a str,
}

impl Request {
    /// Until this has succeeded, the browser must not be sent to `redirect_uri`.
    async fn client(&self, site: &Site) -> Result<Client> {
        site.signin()?.signin("find_client", self).await
    }

    /// Binds it to this server, and says whether it allows writing.
    async fn check(&mut self, site: &Site) -> Result<bool> {
        if self.response_type.as_deref() != Some("code") {
            let message = "That response_type is not supported.";
            return Err(Failure::new("unsupported_response_type", message, "Send code."));
        }
        self.resource = Some(own_resource(site, self.resource.as_deref())?);
        Ok(site.signin()?.signin::<String>("check_request", self).await? == "write")
    }

    fn answer(
        &self,
        visit: &Visit,
        session: &Session,
        outcome: Result<String>,
    ) -> Result<Response, Problem> {
        let mut back = Url::parse(&self.redirect_uri).map_err(|error| {
            Failure::invalid(
                format!("The redirect_uri is not valid: {error}."),
                "Register another.",
            )
        })?;
        let mut pairs = back.query_pairs_mut();
        match &outcome {
            Ok(code) => pairs.append_pair("code", code),
            Err(failure) => {
                let (code, description) = in_oauth_terms(failure);
                pairs.append_pair("error", code).append_pair("error_description", &description)
            }
        };
        pairs.extend_pairs(self.state.iter().map(|state| ("state", state)));
        pairs.append_pair("iss", &visit.origin);
        drop(pairs);
        let shares_cookies =
            !visit.is_secure() && back.host_str() == document::publisher(&visit.origin).as_deref();
        let parked = shares_cookies.then(|| AppendHeaders(session.park(visit)));
        Ok((parked, Redirect::to(back.as_str())).into_response())
    }
}

/// Someone who is not signed in can make the gateway neither fetch a document nor redirect.
pub async fn ask(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    Query(mut request): Query<Request>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let publisher = document::publisher(&request.client_id);
    let Some(session) = Session::find(&site, &visit, &headers).await? else {
        if publisher.is_none() {
            let check = async { request.client(&site).await.and(request.check(&site).await) };
            if let Err(refusal) = site.admission.attempt(visit.address, check).await {
                return Ok(refusal.into_page());
            }
        }
        return Ok(Session::sign_in_first(uri.path_and_query().map_or("/", |page| page.as_str())));
    };
    if publisher.is_some() {
        clients::learn_from_document(&site, &request.client_id).await?;
    }
    let client = request.client(&site).await?;
    let may_write = match request.check(&site).await {
        Ok(may_write) => may_write,
        Err(failure) if crate::web::respond::verdict(&failure).0.is_client_error() => {
            return request.answer(&visit, &session, Err(failure));
        }
        Err(failure) => return Err(failure.into()),
    };
    let books = site.signin()?.signin("list_books", &json!({"session": session.key})).await?;
    let query = uri.query().unwrap_or_default();
    let page = Consent { session: &session, client, publisher, books, may_write, query };
    Ok(([(header::CONTENT_SECURITY_POLICY, policy::LEADING_AWAY)], render(&page)).into_response())
}

#[derive(Deserialize)]
pub struct Decision {
    decision: String,
    book: Option<String>,
    scope: Option<String>,
    approval: Option<String>,
}

pub async fn decide(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    session: Session,
    Query(mut request): Query<Request>,
    Form(Decision { decision, book, scope, approval }): Form<Decision>,
) -> Result<Response, Problem> {
    request.client(&site).await?;
    request.check(&site).await?;
    if decision != "allow" {
        let denied = Failure::new("access_denied", "The person said no.", "Nothing was granted.");
        return request.answer(&visit, &session, Err(denied));
    }
    let consent = json!({
        "session": session.key, "request": request, "book": book, "scope": scope, "approval": approval,
    });
    let code = site.signin()?.signin("consent", &consent).await?;
    request.answer(&visit, &session, Ok(code))
}
