//! The authorization endpoint: the consent page, and the person's decision.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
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
    signs_out: bool,
    query: &'a str,
}

#[derive(Template)]
#[template(path = "signin/faulty.html")]
struct Faulty<'a> {
    client: &'a Client,
    failure: &'a Failure,
    back: &'a str,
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

    fn redirect(&self) -> Result<Url> {
        Url::parse(&self.redirect_uri).map_err(|error| {
            Failure::invalid(
                format!("The redirect_uri is not valid: {error}."),
                "Register another.",
            )
        })
    }

    /// Takes the person to the answer's address, by then without a session to lose there.
    async fn answer(
        &self,
        site: &Site,
        visit: &Visit,
        session: &Session,
        outcome: Result<&str, &Failure>,
    ) -> Result<Response, Problem> {
        let mut back = self.redirect()?;
        self.add_outcome(&mut back, visit, outcome);
        // Over HTTP a browser shows a host's cookies to all its ports, and any client can send it to one.
        let cleared = match visit.is_secure() {
            true => None,
            false => Some(session.end(site, visit, false).await?),
        };
        Ok((AppendHeaders(cleared), Redirect::to(back.as_str())).into_response())
    }

    fn add_outcome(&self, back: &mut Url, visit: &Visit, outcome: Result<&str, &Failure>) {
        let mut pairs = back.query_pairs_mut();
        match outcome {
            Ok(code) => pairs.append_pair("code", code),
            Err(failure) => {
                let (code, description) = in_oauth_terms(failure);
                pairs.append_pair("error", code).append_pair("error_description", &description)
            }
        };
        pairs.extend_pairs(self.state.iter().map(|state| ("state", state)));
        pairs.append_pair("iss", &visit.origin);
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
            if client.on_loopback {
                return request.answer(&site, &visit, &session, Err(&failure)).await;
            }
            // Anyone can register any address, so only a click leads there (RFC 9700, 4.11.2).
            let mut back = request.redirect()?;
            request.add_outcome(&mut back, &visit, Err(&failure));
            let page = Faulty { client: &client, failure: &failure, back: back.as_str() };
            return Ok((StatusCode::BAD_REQUEST, render(&page)).into_response());
        }
        Err(failure) => return Err(failure.into()),
    };
    let books = site.signin()?.signin("list_books", &json!({"session": session.key})).await?;
    let query = uri.query().unwrap_or_default();
    let signs_out = !visit.is_secure();
    let page = Consent { session: &session, client, publisher, books, may_write, signs_out, query };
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
        return request.answer(&site, &visit, &session, Err(&denied)).await;
    }
    let consent = json!({
        "session": session.key, "request": request, "book": book, "scope": scope, "approval": approval,
    });
    let code: String = site.signin()?.signin("consent", &consent).await?;
    request.answer(&site, &visit, &session, Ok(&code)).await
}
