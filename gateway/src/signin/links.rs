//! The sign-in page, and one-time links.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::cookie::{Cookie, SetCookie};
use super::{Session, passkeys};
use crate::database::Database;
use crate::failure::{Failure, Result};
use crate::server::{Refusal, Site, Visit};
use crate::web::respond::{Problem, render};

const NEXT_SECONDS: u32 = 15 * 60;

#[derive(Deserialize)]
pub struct Link {
    token: String,
    pub email: String,
    pub minutes: u32,
    /// Of the gateway that started last.
    pub origin: Option<String>,
}

impl Link {
    pub async fn issue(signin: &Database, email: &str) -> Result<Self> {
        signin.signin("issue_link", &json!({"email": email})).await
    }

    pub fn url(&self, origin: &str) -> String {
        format!("{origin}/sign-in/link?token={}", self.token)
    }
}

/// A session that the database has just started.
#[derive(Deserialize)]
pub struct Started {
    session: String,
    seconds: u32,
}

impl Started {
    /// The cookies to set, and the page to go to.
    pub fn hand_over(self, visit: &Visit, headers: &HeaderMap) -> ([SetCookie; 2], String) {
        let session = Cookie::Session.set(visit, &self.session, self.seconds);
        let next = Cookie::Next.read(visit, headers);
        ([session, Cookie::Next.clear(visit)], own_page(next.as_deref()).to_owned())
    }
}

/// Browsers read `//host` and `/\host` as other sites, and skip tabs and line ends.
fn own_page(next: Option<&str>) -> &str {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'\\';
    let is_own = |next: &&str| {
        next.starts_with('/') && !next.starts_with("//") && next.bytes().all(is_plain)
    };
    next.filter(is_own).filter(|next| !next.starts_with("/sign-")).unwrap_or("/")
}

#[derive(Template)]
#[template(path = "signin/ask.html")]
struct Ask<'a> {
    site: &'a Site,
    next: &'a str,
    offers_passkey: bool,
    /// The address that was just given.
    sent_to: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Asked {
    next: Option<String>,
    #[serde(default)]
    email: String,
}

pub async fn ask(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let next = own_page(asked.next.as_deref());
    if Session::find(&site, &visit, &headers).await?.is_some() {
        return Ok(Redirect::to(next).into_response());
    }
    let offers_passkey = site.signin.is_some() && passkeys::relying_party(&visit).is_ok();
    let page = render(&Ask { site: &site, next, offers_passkey, sent_to: None });
    let remember = Cookie::Next.set(&visit, next, NEXT_SECONDS);
    let cookies = [remember, Cookie::Session.clear(&visit)];
    Ok((AppendHeaders(cookies), page).into_response())
}

/// Answers before it looks the address up, so that neither words nor timing say who has an account.
pub async fn send(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    Form(asked): Form<Asked>,
) -> Response {
    if let Err(refusal) = site.admission.count_attempt(visit.address) {
        return refusal.into_page();
    }
    let next = own_page(asked.next.as_deref());
    let sent_to = site.mailer.is_some().then_some(asked.email.trim());
    let page = render(&Ask { site: &site, next, offers_passkey: false, sent_to });
    let wanted = json!({"email": asked.email, "mailed": true});
    tokio::spawn(async move {
        let (Some(signin), Some(mailer)) = (&site.signin, &site.mailer) else { return };
        let sent = match signin.signin::<Link>("issue_link", &wanted).await {
            Ok(link) => mailer.send(&link, site.origins.main()).await,
            Err(failure) if ["not_found", "invalid_argument"].contains(&&*failure.code) => Ok(()),
            Err(failure) => Err(failure),
        };
        if let Err(cause) = sent {
            tracing::error!(%cause, "a sign-in link was not sent");
        }
    });
    page
}

#[derive(Deserialize, Serialize)]
pub struct Presented {
    #[serde(default)]
    token: String,
}

#[derive(Template)]
#[template(path = "signin/link.html")]
struct Confirm<'a> {
    token: &'a str,
    email: Result<String, Box<Failure>>,
}

/// Only the button spends the link, since mail scanners open whatever they find.
pub async fn show(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    Query(link): Query<Presented>,
) -> Response {
    let inspect = async { site.signin()?.signin("inspect_link", &link).await };
    match site.admission.attempt(visit.address, inspect).await {
        Ok(email) => render(&Confirm { token: &link.token, email: Ok(email) }),
        Err(refusal) => explain(refusal),
    }
}

pub async fn spend(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    headers: HeaderMap,
    Form(link): Form<Presented>,
) -> Response {
    let arguments = json!({"token": link.token, "brief": !visit.is_secure()});
    let spend = async { site.signin()?.signin::<Started>("use_link", &arguments).await };
    match site.admission.attempt(visit.address, spend).await {
        Ok(started) => {
            let (cookies, next) = started.hand_over(&visit, &headers);
            (AppendHeaders(cookies), Redirect::to(&next)).into_response()
        }
        Err(refusal) => explain(refusal),
    }
}

fn explain(refusal: Refusal) -> Response {
    let page = render(&Confirm { token: "", email: Err(refusal.failure.clone()) });
    refusal.with_body(page)
}

#[cfg(test)]
mod tests {
    use super::own_page;

    #[test]
    fn a_sign_in_leads_only_to_the_gateways_own_pages() {
        assert_eq!(own_page(Some("/approvals?book=1")), "/approvals?book=1");
        for next in
            ["//example.com", "/\\example.com", "/\t/example.com", "https://example.com", ""]
        {
            assert_eq!(own_page(Some(next)), "/", "{next}");
        }
    }
}
