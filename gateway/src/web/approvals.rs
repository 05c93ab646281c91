//! The proposals that wait, and a person's answer to one.

use askama::Template;
use axum::Form;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::card::{Proposal, State};
use super::desk::Desk;
use super::respond::{Page, correctable, render, render_with};
use crate::failure::Failure;

const MOST_SHOWN: usize = 25;

#[derive(Deserialize)]
struct Waiting {
    total: usize,
    proposals: Vec<Proposal>,
}

#[derive(Template)]
#[template(path = "approvals.html")]
struct List {
    desk: Desk,
    waiting: Waiting,
}

#[derive(Template)]
#[template(path = "approval.html")]
struct One {
    desk: Desk,
    proposal: Proposal,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(tag = "answer", rename_all = "lowercase")]
pub enum Decision {
    Accept,
    Deny,
}

pub async fn list(desk: Desk) -> Page {
    let waiting = desk.manage("list_proposals", json!({"limit": MOST_SHOWN})).await?;
    Ok(render(&List { desk, waiting }))
}

pub async fn show(desk: Desk, Path(id): Path<String>) -> Page {
    one(desk, &id, None).await
}

pub async fn decide(desk: Desk, Path(id): Path<String>, Form(decision): Form<Decision>) -> Page {
    let action = match decision {
        Decision::Accept => "approve",
        Decision::Deny => "deny",
    };
    match correctable(desk.manage::<IgnoredAny>(action, json!({"proposal": id})).await)? {
        (_, None) => Ok(Redirect::to(&super::approval_path(&id)).into_response()),
        (_, failure) => one(desk, &id, failure).await,
    }
}

async fn one(mut desk: Desk, id: &str, failure: Option<Failure>) -> Page {
    let proposal: Proposal = desk.manage("show_proposal", json!({"proposal": id})).await?;
    desk.turn_to(proposal.book_id)?;
    // The card itself says that it is out of date, in words meant for a person.
    let shown = failure.clone().filter(|_| proposal.state != State::Stale);
    Ok(render_with(&One { desk, proposal, failure: shown }, failure.as_ref()))
}
