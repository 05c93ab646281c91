//! Links to the pages, added to answers by the gateway because only it knows its address.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::database::Database;
use crate::failure::{Failure, Result};
use crate::server::{self, Listener, Site};
use crate::web::{approval_path, joint_approval_path};

#[derive(Clone)]
pub enum Links {
    At(Arc<str>),
    /// For stdio: the pages are served on loopback once a link is first needed.
    OnDemand(Database, Arc<OnceCell<Arc<str>>>),
    /// No one can sign in to this gateway.
    None,
}

impl Links {
    pub fn of(site: &Site) -> Self {
        site.signin.as_ref().map_or(Self::None, |_| Self::At(site.origins.main().clone()))
    }

    pub fn on_demand(database: Database) -> Self {
        Self::OnDemand(database, Arc::default())
    }

    pub async fn approval(&self, proposal: &str) -> Option<String> {
        self.to(&approval_path(proposal)).await
    }

    pub async fn add(&self, tool: &str, arguments: &JsonObject, outcome: &mut Result<Value>) {
        match outcome {
            Ok(result) => self.add_to_result(tool, result).await,
            Err(failure) if failure.code == "approval_required" => {
                self.add_to_refusal(arguments, failure).await
            }
            Err(_) => {}
        }
    }

    async fn add_to_result(&self, tool: &str, result: &mut Value) {
        let (field, link) = match result["proposal"].as_str() {
            Some(proposal) if result["needs_approval"] == true => {
                ("approval_url", self.approval(proposal).await)
            }
            _ if tool == "list_statements" => {
                ("upload_url", self.to(&format!("/files?book={}", result["book_id"])).await)
            }
            _ => return,
        };
        if let Some(link) = link {
            result[field] = link.into();
        }
    }

    async fn add_to_refusal(&self, arguments: &JsonObject, failure: &mut Failure) {
        let Some(proposal) = arguments.get("proposal").and_then(Value::as_str) else { return };
        let with = arguments.get("with").and_then(Value::as_array).into_iter().flatten();
        let path = joint_approval_path(proposal, &Vec::from_iter(with.filter_map(Value::as_str)));
        if let (Some(link), Some(hint)) = (self.to(&path).await, &mut failure.hint) {
            let offer = format!("this link, to decide in a browser: {link}");
            // A missing summary is the assistant's own to put right, so that hint stays first.
            *hint = match hint.strip_prefix("Ask them") {
                Some(rest) => format!("Give the person {offer} Or ask them{rest}"),
                None => format!("{hint} Or give them {offer}"),
            };
        }
    }

    async fn to(&self, path: &str) -> Option<String> {
        let origin = match self {
            Self::At(origin) => origin,
            Self::OnDemand(database, origin) => {
                let started = origin.get_or_try_init(|| serve_pages(database.clone())).await;
                started
                    .inspect_err(|cause| tracing::error!(%cause, "the pages cannot be served"))
                    .ok()?
            }
            Self::None => return None,
        };
        Some(format!("{origin}{path}"))
    }
}

/// Without the sign-in login: an assistant's process must be unable to sign anyone in.
async fn serve_pages(database: Database) -> Result<Arc<str>> {
    let listener = Listener::bind("127.0.0.1:0").await?;
    let site = Site::pages(database, listener.address);
    let origin = site.origins.main().clone();
    tokio::spawn(listener.serve(server::router(site), std::future::pending()));
    Ok(origin)
}
