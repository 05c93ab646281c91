//! The proposals that wait, and a person's answer to one or to several together.

use std::borrow::Borrow;

use askama::Template;
use axum::Form;
use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::card::{Proposal, State};
use super::desk::Desk;
use super::joint_approval_path;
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
struct Chosen {
    desk: Desk,
    proposals: Vec<Proposal>,
    path: String,
    failure: Option<Failure>,
}

impl Chosen {
    fn any_is(&self, state: impl Borrow<State>) -> bool {
        self.proposals.iter().any(|proposal| proposal.state == *state.borrow())
    }

    fn may_decide(&self) -> bool {
        self.proposals.iter().all(|proposal| proposal.may_decide)
    }
}

#[derive(Deserialize)]
pub struct Others {
    /// Separated by commas.
    #[serde(default)]
    with: String,
}

impl Others {
    fn ids(&self) -> Result<Vec<&str>, Failure> {
        let ids = Vec::from_iter(self.with.split(',').filter(|id| !id.is_empty()));
        if ids.len() >= MOST_SHOWN {
            return Err(Failure::invalid("The link names too many proposals.", "Check the link."));
        }
        Ok(ids)
    }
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

pub async fn show(desk: Desk, Path(id): Path<String>, Query(others): Query<Others>) -> Page {
    cards(desk, &id, &others.ids()?, None).await
}

pub async fn decide(
    desk: Desk,
    Path(id): Path<String>,
    Query(others): Query<Others>,
    Form(decision): Form<Decision>,
) -> Page {
    let with = others.ids()?;
    let mut outcome = Ok(IgnoredAny);
    match decision {
        Decision::Accept => {
            outcome = desk.manage("approve", json!({"proposal": id, "with": with})).await
        }
        Decision::Deny => {
            for id in [&[id.as_str()], &with[..]].concat() {
                outcome = outcome.and(desk.manage("deny", json!({"proposal": id})).await);
            }
        }
    }
    match correctable(outcome)? {
        (_, None) => Ok(Redirect::to(&joint_approval_path(&id, &with)).into_response()),
        (_, failure) => cards(desk, &id, &with, failure).await,
    }
}

async fn cards(mut desk: Desk, id: &str, with: &[&str], failure: Option<Failure>) -> Page {
    let mut proposals: Vec<Proposal> = Vec::new();
    for id in [&[id], with].concat() {
        proposals.push(desk.manage("show_proposal", json!({"proposal": id})).await?);
    }
    desk.turn_to(proposals[0].book_id)?;
    let mut page = Chosen { desk, proposals, path: joint_approval_path(id, with), failure: None };
    // The card itself says that it is out of date, in words meant for a person.
    page.failure = failure.clone().filter(|_| !page.any_is(State::Stale));
    Ok(render_with(&page, failure.as_ref()))
}
