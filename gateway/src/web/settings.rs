//! The switches, the members and the keys.

use askama::Template;
use axum::Form;
use axum::extract::Query;
use axum::response::{IntoResponse, Redirect};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::desk::Desk;
use super::respond::{Page, correctable, render_with};
use crate::failure::Failure;

const ROLES: [&str; 3] = ["viewer", "editor", "owner"];

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings {
    desk: Desk,
    members: Vec<Member>,
    keys: Vec<Key>,
    saved: bool,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Members {
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    email: String,
    role: String,
}

#[derive(Deserialize)]
struct Keys {
    keys: Vec<Key>,
}

#[derive(Deserialize)]
struct Key {
    id: i64,
    name: Option<String>,
    person: String,
    kind: String,
    source: String,
    scope: String,
    approval: String,
    book: Option<String>,
    tools: Option<Vec<String>>,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    revoked_at: Option<Timestamp>,
}

impl Key {
    fn is_live(&self) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| end > Timestamp::now())
    }
}

#[derive(Deserialize)]
pub struct Arrival {
    saved: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Access { assistant: String },
    Role { email: String, role: String },
    Remove { email: String },
    Revoke { key: String },
}

pub async fn show(desk: Desk, Query(arrival): Query<Arrival>) -> Page {
    page(desk, arrival.saved.is_some(), None).await
}

pub async fn change(desk: Desk, Form(change): Form<Change>) -> Page {
    let mut next = desk.link_with("/settings", &[("saved", "1")]);
    let outcome = match change {
        Change::Access { assistant } => {
            desk.change("set_access", json!({"assistant": assistant})).await
        }
        Change::Role { email, role } => {
            desk.change("add_member", json!({"email": email, "role": role})).await
        }
        Change::Remove { email } => {
            if email == desk.session.person {
                next = "/".to_owned();
            }
            desk.change("remove_member", json!({"email": email})).await
        }
        Change::Revoke { key } => {
            let id = key.parse::<i64>().ok();
            desk.manage::<IgnoredAny>("revoke_key", json!({"id": id})).await.map(drop)
        }
    };
    match correctable(outcome)? {
        (_, None) => Ok(Redirect::to(&next).into_response()),
        (_, failure) => page(desk, false, failure).await,
    }
}

async fn page(desk: Desk, saved: bool, failure: Option<Failure>) -> Page {
    let Members { members } = desk.manage_book("list_members", json!({})).await?;
    let Keys { mut keys } = desk.manage("list_keys", json!({})).await?;
    keys.retain(Key::is_live);
    let page = Settings { desk, members, keys, saved, failure };
    Ok(render_with(&page, page.failure.as_ref()))
}
