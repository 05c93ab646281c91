//! Passkeys. A challenge waits in the database, so that any gateway can take its answer.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::{Extension, Form, Json};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webauthn_rs::prelude::{
    Passkey, PublicKeyCredential, RegisterPublicKeyCredential, Url, Uuid, Webauthn,
    WebauthnBuilder, WebauthnError,
};

use super::Session;
use super::links::Started;
use crate::database::Database;
use crate::failure::{Failure, Result};
use crate::server::{Refusal, Site, Visit};
use crate::web::respond::{Problem, render};

pub fn relying_party(visit: &Visit) -> Result<Webauthn> {
    let origin = Url::parse(&visit.origin).map_err(Failure::internal)?;
    let name = origin.domain().filter(|name| visit.is_secure() || *name == "localhost");
    let name = name.ok_or_else(|| {
        let hint = "Open these pages under an https address, or under localhost.";
        Failure::invalid("Browsers offer no passkeys at this address.", hint)
    })?;
    let builder = WebauthnBuilder::new(name, &origin);
    builder.and_then(|builder| builder.rp_name("Balance").build()).map_err(Failure::internal)
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    name: String,
    created_at: String,
    used_at: Option<String>,
}

#[derive(Template)]
#[template(path = "signin/passkeys.html")]
struct Page {
    session: Session,
    passkeys: Vec<Listed>,
    unavailable: Option<Failure>,
}

async fn passkeys_of(site: &Site, session: &Session) -> Result<Vec<Listed>> {
    site.signin()?.signin("list_passkeys", &json!({"session": session.key})).await
}

pub async fn list(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    session: Session,
) -> Result<Response, Problem> {
    let passkeys = passkeys_of(&site, &session).await?;
    Ok(render(&Page { session, passkeys, unavailable: relying_party(&visit).err() }))
}

#[derive(Deserialize)]
pub struct Chosen {
    id: String,
}

pub async fn remove(
    State(site): State<Arc<Site>>,
    session: Session,
    Form(Chosen { id }): Form<Chosen>,
) -> Result<Redirect, Problem> {
    site.signin()?
        .signin::<()>("remove_passkey", &json!({"session": session.key, "id": id}))
        .await?;
    Ok(Redirect::to("/passkeys"))
}

async fn offer(
    signin: &Database,
    challenge: Result<(impl Serialize, impl Serialize), WebauthnError>,
) -> Result<Json<Value>> {
    let (options, state) = challenge
        .map(|(options, state)| (json!(options), json!(state)))
        .map_err(Failure::internal)?;
    let ticket: String =
        signin.signin("keep_challenge", &json!({"state": state.to_string()})).await?;
    Ok(Json(json!({"ticket": ticket, "options": options["publicKey"]})))
}

#[derive(Deserialize)]
pub struct Answer<T> {
    ticket: String,
    credential: T,
    #[serde(default)]
    name: String,
}

impl<T> Answer<T> {
    async fn challenge<S: DeserializeOwned>(&self, signin: &Database) -> Result<S> {
        let state: String =
            signin.signin("take_challenge", &json!({"ticket": self.ticket})).await?;
        serde_json::from_str(&state).map_err(refused)
    }
}

fn refused(cause: impl std::fmt::Display) -> Failure {
    Failure::invalid(format!("The passkey was not accepted: {cause}."), "Try again, or use a link.")
}

pub async fn offer_new(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    session: Session,
) -> Result<Json<Value>, Refusal> {
    let existing = passkeys_of(&site, &session).await?.into_iter();
    let existing = existing.filter_map(|passkey| BASE64_URL_SAFE_NO_PAD.decode(passkey.id).ok());
    let (name, existing) = (&session.person, Some(existing.collect()));
    // A passkey is found by its own id, so its user handle need say nothing about the person.
    let challenge =
        relying_party(&visit)?.start_passkey_registration(Uuid::new_v4(), name, name, existing);
    Ok(offer(site.signin()?, challenge).await?)
}

pub async fn add(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    session: Session,
    Json(answer): Json<Answer<RegisterPublicKeyCredential>>,
) -> Result<Json<Value>, Refusal> {
    let signin = site.signin()?;
    let challenge = answer.challenge(signin).await?;
    let passkey =
        relying_party(&visit)?.finish_passkey_registration(&answer.credential, &challenge);
    let passkey = passkey.map_err(refused)?;
    let (id, verifier) =
        (BASE64_URL_SAFE_NO_PAD.encode(passkey.cred_id()), json!(passkey).to_string());
    let added =
        json!({"session": session.key, "id": id, "name": answer.name, "verifier": verifier});
    signin.signin::<()>("add_passkey", &added).await?;
    Ok(Json(json!({"next": "/passkeys"})))
}

/// The browser finds the passkey itself, so no address is asked for and none is given away.
pub async fn offer_sign_in(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
) -> Result<Json<Value>, Refusal> {
    site.admission.count_attempt(visit.address)?;
    let challenge = relying_party(&visit)?.start_discoverable_authentication();
    Ok(offer(site.signin()?, challenge).await?)
}

pub async fn sign_in(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    headers: HeaderMap,
    Json(answer): Json<Answer<PublicKeyCredential>>,
) -> Result<Response, Refusal> {
    let started = site.admission.attempt(visit.address, verify(&site, &visit, &answer)).await?;
    let (cookies, next) = started.hand_over(&visit, &headers);
    Ok((AppendHeaders(cookies), Json(json!({"next": next}))).into_response())
}

async fn verify(
    site: &Site,
    visit: &Visit,
    answer: &Answer<PublicKeyCredential>,
) -> Result<Started> {
    let signin = site.signin()?;
    let challenge = answer.challenge(signin).await?;
    let id = BASE64_URL_SAFE_NO_PAD.encode(answer.credential.get_credential_id());
    let verifier: String = signin.signin("find_passkey", &json!({"id": id})).await?;
    let mut passkey: Passkey = serde_json::from_str(&verifier).map_err(Failure::internal)?;
    let proof = relying_party(visit)?
        .finish_discoverable_authentication_v2(&answer.credential, challenge, &passkey)
        .map_err(refused)?;
    passkey.update_credential(&proof);
    let verifier = json!(passkey).to_string();
    let verified = json!({"id": id, "verifier": verifier, "brief": !visit.is_secure()});
    signin.signin("use_passkey", &verified).await
}
