//! MCP Apps: the approval card and the charts, for clients that can show them.
//!
//! A card's answer comes through a tool that the client keeps from the model, and counts only with
//! a secret that travels in the preview's `_meta`, which the client keeps from the model too.

use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue};
use rmcp::model::{
    CallToolResult, ClientCapabilities, ContentBlock, ExtensionCapabilities, JsonObject,
    MetaObject, ReadResourceResult, Resource, ResourceContents, Tool, ToolAnnotations, object,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::handler::{Caller, Handler};
use crate::database::{Answer, parse};
use crate::failure::{Failure, Result};
use crate::web::card::{Proposal, State};
use crate::web::chat;

pub const ANSWER_TOOL: &str = "answer_card";
const EXTENSION: &str = "io.modelcontextprotocol/ui";
const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
const RESOURCE: &str = "ui://balance/view.html";
const WRITES_WITHOUT_PREVIEW: [&str; 2] = ["confirm", "create_book"];

/// An older client declares itself once, to one gateway. Given this as its session id, it repeats
/// it in each request, and no gateway has to remember anything. It grants no right.
pub const REMINDER: (HeaderName, HeaderValue) =
    (HeaderName::from_static("mcp-session-id"), HeaderValue::from_static("mcp-apps"));

/// What the app shows, as `assets/chat.js` reads it.
#[derive(Serialize)]
struct View {
    html: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<Value>,
    /// For the model, once a person has decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<String>,
}

#[derive(Deserialize)]
struct Card {
    secret: String,
    card: Proposal,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Click {
    proposal: String,
    secret: String,
    answer: Option<Answer>,
}

pub fn capability() -> ExtensionCapabilities {
    [(EXTENSION.to_owned(), JsonObject::new())].into()
}

pub fn is_declared(capabilities: &ClientCapabilities) -> bool {
    let settings = capabilities.extensions.as_ref().and_then(|all| all.get(EXTENSION));
    let types = settings.and_then(|settings| settings.get("mimeTypes")?.as_array());
    types.is_some_and(|types| types.iter().any(|given| given == MEDIA_TYPE))
}

pub fn can_show(context: &RequestContext<RoleServer>) -> bool {
    let (header, value) = REMINDER;
    let reminds = |request: &Parts| request.headers.get(header) == Some(&value);
    context.client_capabilities().is_some_and(|capabilities| is_declared(&capabilities))
        || context.extensions.get::<Parts>().is_some_and(reminds)
}

pub fn offer(tools: &mut Vec<Tool>) {
    let previews = |tool: &Tool| {
        let only_reads = tool.annotations.as_ref().and_then(|hints| hints.read_only_hint);
        only_reads != Some(true) && !WRITES_WITHOUT_PREVIEW.contains(&&*tool.name)
    };
    for tool in
        tools.iter_mut().filter(|tool| previews(tool) || chat::CHARTED.contains(&&*tool.name))
    {
        tool.meta = Some(meta(json!({"ui": {"resourceUri": RESOURCE}})));
    }
    if tools.iter().any(previews) {
        let schema = json!({
            "type": "object",
            "properties": {
                "proposal": {"type": "string"},
                "secret": {"type": "string"},
                "answer": {"type": "string", "enum": ["accept", "decline"]},
            },
            "required": ["proposal", "secret"],
            "additionalProperties": false,
        });
        let description = "For the approval card only: passes on the person's click.";
        let hints = ToolAnnotations::new().read_only(false).idempotent(true).open_world(false);
        let tool = Tool::new(ANSWER_TOOL, description, object(schema)).with_annotations(hints);
        tools.push(
            tool.with_title("Answer card").with_meta(meta(json!({"ui": {"visibility": ["app"]}}))),
        );
    }
}

pub fn resource() -> Resource {
    Resource::new(RESOURCE, "view")
        .with_title("Approval card and charts")
        .with_description("Shows a proposed write with Accept and Deny, or a report as a chart.")
        .with_mime_type(MEDIA_TYPE)
}

pub fn read(uri: &str) -> std::result::Result<ReadResourceResult, ErrorData> {
    if uri != RESOURCE {
        return Err(ErrorData::resource_not_found(
            "There is no such resource.",
            Some(json!({"uri": uri})),
        ));
    }
    let html = chat::app().map_err(|failure| ErrorData::internal_error(failure.message, None))?;
    let contents = ResourceContents::text(html, RESOURCE).with_mime_type(MEDIA_TYPE);
    Ok(ReadResourceResult::new(vec![
        contents.with_meta(meta(json!({"ui": {"prefersBorder": false}}))),
    ]))
}

fn meta(fields: Value) -> MetaObject {
    MetaObject(object(fields))
}

impl View {
    fn into_meta(self) -> MetaObject {
        meta(json!({"balance/view": self}))
    }
}

impl Handler {
    /// The `_meta` for a result that has a view. The result stands even if its view fails.
    pub(super) async fn view(&self, key: &str, tool: &str, result: &Value) -> Option<MetaObject> {
        let view = match result["proposal"].as_str().filter(|_| result["status"] == "preview") {
            Some(proposal) => async { self.view_of(&self.card(key, proposal).await?).await }.await,
            None => chat::chart(tool, result)?.map(|html| View { html, ticket: None, news: None }),
        };
        view.inspect_err(|cause| tracing::error!(%cause, "a view failed")).ok().map(View::into_meta)
    }

    pub(super) async fn answer_card(
        &self,
        caller: &Caller,
        arguments: JsonObject,
    ) -> Result<CallToolResult> {
        let key = &caller.key;
        let (click, mut card) = match self.check_click(key, arguments).await {
            Ok(checked) => checked,
            Err(failure) => {
                return Err(self.database.record_failure(key, ANSWER_TOOL, failure).await);
            }
        };
        if click.answer.is_some() {
            let confirm = object(json!({"proposal": click.proposal}));
            let outcome = self.run(caller, "confirm", &confirm, click.answer).await;
            card = self.card(key, &click.proposal).await?;
            // Once it is closed, the card says how.
            if card.card.state == State::Open {
                outcome?;
            }
        }
        let view = self.view_of(&card).await?;
        let text = view.news.as_deref().unwrap_or("The proposal is waiting.");
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        result.meta = Some(view.into_meta());
        Ok(result)
    }

    async fn check_click(&self, key: &str, arguments: JsonObject) -> Result<(Click, Card)> {
        let refusal = || {
            let hint = "Only the person can answer, by a click on the card. Wait for them.";
            Failure::new("forbidden", "This answer does not carry the card's secret.", hint)
        };
        let click: Click = serde_json::from_value(arguments.into()).map_err(|_| refusal())?;
        let card = self.card(key, &click.proposal).await?;
        // Digests, so that the time taken tells nothing of the secret.
        if Sha256::digest(&click.secret) != Sha256::digest(&card.secret) {
            return Err(refusal());
        }
        Ok((click, card))
    }

    async fn card(&self, key: &str, proposal: &str) -> Result<Card> {
        parse(&self.database.proposal_card(key, proposal).await?)
    }

    async fn view_of(&self, Card { secret, card }: &Card) -> Result<View> {
        let (id, link) = (&card.id, self.links.approval(&card.id).await);
        let news = match card.state {
            State::Open => None,
            State::Applied => {
                Some(format!("Proposal {id} is applied. confirm returns its result."))
            }
            State::Denied => Some(format!("The person denied proposal {id}. Nothing was written.")),
            State::Stale => Some(format!("Proposal {id} is out of date. Preview the write again.")),
        };
        let ticket = Some(json!({"proposal": id, "secret": secret}));
        Ok(View { html: chat::card(card, link.as_deref())?, ticket, news })
    }
}
