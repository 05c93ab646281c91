//! Translates MCP requests into calls of the extension, and its answers back.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::http::request::Parts;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::approval::{Approval, Asked};
use super::files::{self, Folder};
use crate::database::{Answer, Database, UNAVAILABLE};
use crate::failure::Result;

#[derive(Clone)]
pub struct Handler {
    pub database: Database,
    /// Fixed on stdio. Over HTTP each request brings its own.
    pub caller: Option<Arc<Caller>>,
    pub files: Option<Folder>,
}

pub struct Caller {
    pub key: String,
    /// What a tool call found out about the key, for HTTP to turn into a status.
    pub verdict: OnceLock<Result<()>>,
}

impl Caller {
    pub fn new(key: String) -> Self {
        let verdict = OnceLock::new();
        Self { key, verdict }
    }
}

type Reply<T> = std::result::Result<T, ErrorData>;

impl Handler {
    fn caller<'a>(&'a self, context: &'a RequestContext<RoleServer>) -> Reply<&'a Caller> {
        let from_request = || context.extensions.get::<Parts>()?.extensions.get();
        let caller: Option<&Arc<Caller>> = self.caller.as_ref().or_else(from_request);
        caller
            .map(Arc::as_ref)
            .ok_or_else(|| ErrorData::internal_error("The request has no key.", None))
    }

    async fn run(
        &self,
        caller: &Caller,
        tool: &str,
        arguments: &JsonObject,
        answer: Option<Answer>,
    ) -> Result<Value> {
        let started = Instant::now();
        let outcome = self.database.mcp_call(&caller.key, tool, arguments, answer).await;
        let code = outcome.as_ref().map_or_else(|failure| &*failure.code, |_| "ok");
        let name: String = tool.chars().take(64).collect();
        tracing::info!(tool = name, outcome = code, elapsed = ?started.elapsed(), "call");
        match &outcome {
            Err(failure)
                if failure.is_unauthenticated() || code == super::http::INSUFFICIENT_SCOPE =>
            {
                let _ = caller.verdict.set(Err(failure.clone()));
            }
            // These can arise before the extension has seen the key.
            Err(_) if [UNAVAILABLE, "invalid_argument", "internal"].contains(&code) => {}
            _ => drop(caller.verdict.set(Ok(()))),
        }
        outcome
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let identity = Implementation::new("balance", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(identity.with_title("Balance"))
            .with_instructions(include_str!("instructions.txt"))
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Reply<ListToolsResult> {
        let tools = self.database.tools(&self.caller(&context)?.key).await;
        let mut tools: Vec<Tool> = tools.map_err(|failure| {
            ErrorData::internal_error(failure.message.clone(), Some(json!(failure)))
        })?;
        if let Some(folder) = &self.files {
            folder.offer_path(&mut tools);
        }
        // The list depends on the key, so no shared cache may keep it.
        Ok(ListToolsResult::with_all_items(tools).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Reply<CallToolResponse> {
        let caller = self.caller(&context)?;
        let mut arguments = request.arguments.take().unwrap_or_default();
        let (key, tool) = (&caller.key, &*request.name);
        if let Err(failure) = files::attach(self.files.as_ref(), tool, &mut arguments).await {
            return reply(Err(self.database.record_failure(key, tool, failure).await));
        }

        let approval = Approval { key, tool, arguments: &arguments };
        let answer = match approval.answer_in(&request) {
            Ok(answer) => answer,
            Err(failure) => {
                return reply(Err(self.database.record_failure(key, tool, failure).await));
            }
        };
        let outcome = self.run(caller, tool, &arguments, answer).await;
        let question = outcome.as_ref().err().and_then(|failure| failure.question.as_ref());
        // A retry has been asked already: asking again after a cancel would never end.
        let Some(question) = question.filter(|_| request.request_state.is_none()) else {
            return reply(outcome);
        };
        match approval.ask(question, &context).await {
            Asked::Later(input_required) => Ok(input_required.into()),
            Asked::Answered(answer) => {
                reply(self.run(caller, tool, &arguments, Some(answer)).await)
            }
            Asked::Unanswered => reply(outcome),
        }
    }
}

fn reply(outcome: Result<Value>) -> Reply<CallToolResponse> {
    match outcome {
        Ok(result) => Ok(CallToolResult::structured(result).into()),
        Err(failure) if failure.code == "unknown_tool" => {
            Err(ErrorData::invalid_params(failure.message.clone(), Some(json!(failure))))
        }
        Err(failure) => {
            Ok(CallToolResult::error(vec![ContentBlock::text(failure.to_json())]).into())
        }
    }
}
