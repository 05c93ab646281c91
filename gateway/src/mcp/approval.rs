//! Asks the person, through the MCP client, to approve a proposal.
//!
//! An answer comes only from the protocol's elicitation fields, which a model cannot fill.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult, JsonObject, ProtocolVersion,
    RequestStateCodec, SealOptions,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::database::Answer;
use crate::failure::{Failure, Result};

const QUESTION: &str = "approval";
const TIME_TO_ANSWER: Duration = Duration::from_secs(60 * 60);

/// The call that a question is about.
pub struct Approval<'a> {
    pub key: &'a str,
    pub tool: &'a str,
    pub arguments: &'a JsonObject,
}

pub enum Asked {
    /// The client is to ask, and then repeat the call.
    Later(InputRequiredResult),
    Answered(Answer),
    /// The client cannot ask, or the person closed the question.
    Unanswered,
}

impl Approval<'_> {
    pub async fn ask(&self, question: &str, context: &RequestContext<RoleServer>) -> Asked {
        let capabilities = context.client_capabilities();
        let elicitation = capabilities.and_then(|capabilities| capabilities.elicitation);
        if !elicitation.is_some_and(|elicitation| elicitation.supports_form()) {
            return Asked::Unanswered;
        }
        // No fields: the client's own Accept and Decline are the answer.
        let form = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: question.to_owned(),
            requested_schema: ElicitationSchema::new(BTreeMap::new()),
        };
        let is_stateless =
            |version: ProtocolVersion| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str();
        if context.protocol_version().is_some_and(is_stateless) {
            let call = self.call();
            let options = SealOptions::new().associated_data(&call).ttl(TIME_TO_ANSWER);
            let state = self.codec().seal_with(b"", &options);
            let request = InputRequest::Elicitation(ElicitRequest::new(form));
            let requests = BTreeMap::from([(QUESTION.to_owned(), request)]);
            return Asked::Later(InputRequiredResult::new(Some(requests), Some(state)));
        }
        // An older client's answer over HTTP would be a new request, to any gateway.
        if context.extensions.get::<axum::http::request::Parts>().is_some() {
            return Asked::Unanswered;
        }
        let asking = context.peer.create_elicitation_with_timeout(form, Some(TIME_TO_ANSWER));
        let result = context.ct.run_until_cancelled(asking).await;
        let answer = result.and_then(|result| answer_of(&result.ok()?));
        answer.map_or(Asked::Unanswered, Asked::Answered)
    }

    /// The answer that a repeated call carries, if it is to a question about this very call.
    pub fn answer_in(&self, request: &CallToolRequestParams) -> Result<Option<Answer>> {
        let Some(state) = &request.request_state else {
            return Ok(None);
        };
        self.codec().open_with(state, &self.call()).map_err(|_| {
            Failure::invalid(
                "The approval question has expired, or was about another call.",
                "Call the tool again, so that the person is asked anew.",
            )
        })?;
        let responses = request.input_responses.as_ref();
        let response = responses.and_then(|responses| responses.get(QUESTION));
        Ok(response.and_then(|response| answer_of(&ElicitResult::deserialize(response).ok()?)))
    }

    /// Derived from the caller's key, so that any gateway can verify it with no shared secret.
    /// The key's holder could forge it, but is the client that is trusted to ask in any case.
    fn codec(&self) -> RequestStateCodec {
        let secret = Sha256::new_with_prefix("balance request state\0").chain_update(self.key);
        RequestStateCodec::new_unchecked(secret.finalize().to_vec())
    }

    fn call(&self) -> Vec<u8> {
        let mut call = json!([self.tool, self.arguments]);
        call.sort_all_objects();
        call.to_string().into_bytes()
    }
}

fn answer_of(result: &ElicitResult) -> Option<Answer> {
    match result.action {
        ElicitationAction::Accept => Some(Answer::Accept),
        ElicitationAction::Decline => Some(Answer::Decline),
        _ => None,
    }
}
