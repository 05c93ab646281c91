//! Translates MCP requests into calls of the extension, and its answers back.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::http::request::Parts;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    CustomRequest, CustomResult, ErrorCode, GetPromptRequestParams, GetPromptResponse,
    Implementation, InitializeRequestParams, InitializeResult, JsonObject, ListPromptsResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::approval::{Approval, Asked};
use super::apps;
use super::files::{self, Folder};
use super::links::Links;
use super::{malformed, prompts};
use crate::database::{Answer, Database, may_precede_key_check};
use crate::failure::{Failure, Result};

#[derive(Clone)]
pub struct Handler {
    pub database: Database,
    pub links: Links,
    /// Fixed on stdio. Over HTTP each request brings its own.
    pub caller: Option<Arc<Caller>>,
    pub files: Option<Folder>,
}

pub struct Caller {
    pub key: String,
    /// What a tool call found out about the key, for HTTP to turn into a status.
    pub verdict: OnceLock<Result<()>>,
    /// Set by an `initialize` that declares MCP Apps, for HTTP to turn into a header.
    pub declared_apps: OnceLock<()>,
}

impl Caller {
    pub fn new(key: String) -> Self {
        Self { key, verdict: OnceLock::new(), declared_apps: OnceLock::new() }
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

    async fn tools(&self, context: &RequestContext<RoleServer>) -> Reply<Vec<Tool>> {
        let tools = self.database.tools(&self.caller(context)?.key).await;
        tools.map_err(|failure| {
            ErrorData::internal_error(failure.message.clone(), Some(json!(failure)))
        })
    }

    pub(super) async fn run(
        &self,
        caller: &Caller,
        tool: &str,
        arguments: &JsonObject,
        answer: Option<Answer>,
    ) -> Result<Value> {
        let started = Instant::now();
        let mut outcome = self.database.mcp_call(&caller.key, tool, arguments, answer).await;
        let code = outcome.as_ref().map_or_else(
            |failure| &*failure.code,
            |result| result["status"].as_str().unwrap_or("ok"),
        );
        let name: String = tool.chars().take(64).collect();
        tracing::info!(tool = name, outcome = code, elapsed = ?started.elapsed(), "call");
        match &outcome {
            Err(failure)
                if failure.is_unauthenticated() || code == super::http::INSUFFICIENT_SCOPE =>
            {
                let _ = caller.verdict.set(Err(failure.clone()));
            }
            Err(failure) if may_precede_key_check(failure) => {}
            _ => drop(caller.verdict.set(Ok(()))),
        }
        self.links.add(tool, arguments, &mut outcome).await;
        outcome
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let identity = Implementation::new("balance", env!("CARGO_PKG_VERSION"));
        let capabilities = ServerCapabilities::builder().enable_extensions_with(apps::capability());
        ServerConfig::new(capabilities.enable_prompts().enable_resources().enable_tools().build())
            .with_server_info(identity.with_title("Balance"))
            .with_instructions(include_str!("instructions.txt"))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Reply<InitializeResult> {
        if apps::is_declared(&request.capabilities) {
            self.caller(&context)?.declared_apps.get_or_init(|| ());
        }
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    async fn list_resources(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Reply<ListResourcesResult> {
        let resources = Vec::from_iter(apps::can_show(&context).then(apps::resource));
        Ok(ListResourcesResult::with_all_items(resources).with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Reply<ReadResourceResponse> {
        apps::read(&request.uri).map(Into::into)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Reply<ListToolsResult> {
        let mut tools = self.tools(&context).await?;
        if let Some(folder) = &self.files {
            folder.offer_path(&mut tools);
        }
        if apps::can_show(&context) {
            apps::offer(&mut tools);
        }
        // The list depends on the key, so no shared cache may keep it.
        Ok(ListToolsResult::with_all_items(tools).with_cache_scope(CacheScope::Private))
    }

    async fn list_prompts(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Reply<ListPromptsResult> {
        let prompts = prompts::list(&self.tools(&context).await?);
        Ok(ListPromptsResult::with_all_items(prompts).with_cache_scope(CacheScope::Private))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Reply<GetPromptResponse> {
        let tools = self.tools(&context).await?;
        let prompt = prompts::get(&tools, &request.name, request.arguments.unwrap_or_default());
        prompt.map(Into::into).map_err(invalid_params)
    }

    /// A request of a known method also comes here if its parameters have the wrong shape.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Reply<CustomResult> {
        Err(match &*request.method {
            malformed::MALFORMED_CALL => {
                let (key, parameters) = (&self.caller(&context)?.key, request.params.as_ref());
                invalid_params(malformed::audit_call(&self.database, key, parameters).await)
            }
            "prompts/get" => invalid_params(malformed::wrong_shape()),
            _ => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None),
        })
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Reply<CallToolResponse> {
        let caller = self.caller(&context)?;
        let mut arguments = request.arguments.take().unwrap_or_default();
        let (key, tool) = (&caller.key, &*request.name);
        if tool == apps::ANSWER_TOOL && apps::can_show(&context) {
            let answered = self.answer_card(caller, arguments).await;
            return answered.map(Into::into).or_else(|failure| reply(Err(failure)));
        }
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
        if let Ok(result) = &outcome
            && apps::can_show(&context)
            && let Some(view) = self.view(key, tool, result).await
        {
            let mut shown = CallToolResult::structured(result.clone());
            shown.meta = Some(view);
            return Ok(shown.into());
        }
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

fn invalid_params(failure: Failure) -> ErrorData {
    ErrorData::invalid_params(failure.message.clone(), Some(json!(failure)))
}

fn reply(outcome: Result<Value>) -> Reply<CallToolResponse> {
    match outcome {
        Ok(result) => Ok(CallToolResult::structured(result).into()),
        Err(failure) if failure.code == "unknown_tool" => Err(invalid_params(failure)),
        Err(failure) => {
            Ok(CallToolResult::error(vec![ContentBlock::text(failure.to_json())]).into())
        }
    }
}
