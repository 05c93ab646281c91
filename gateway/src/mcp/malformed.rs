//! Messages that rmcp would settle before the handler sees them: it drops a line that is not JSON,
//! and refuses a tool call of the wrong shape with no audit row.

use std::io::{self, Cursor};
use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::stream::try_unfold;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

use super::LARGEST_MESSAGE;
use super::handler::Caller;
use crate::database::Database;
use crate::failure::Failure;

/// The method under which a tool call of the wrong shape reaches the handler.
pub const MALFORMED_CALL: &str = "balance/malformed-call";
/// The notification that stands in for a line that is not JSON.
const UNPARSABLE: &str = "balance/unparsable";

pub fn wrong_shape() -> Failure {
    Failure::invalid(
        "The request's `name` is not text, or its `arguments` are not a JSON object.",
        "Pass the arguments as an object, such as {}, and not as text that holds one.",
    )
}

pub async fn audit_call(database: &Database, key: &str, parameters: Option<&Value>) -> Failure {
    let tool = parameters.and_then(|given| given["name"].as_str());
    database.record_failure(key, tool.unwrap_or_default(), wrong_shape()).await
}

/// Over HTTP rmcp's own refusal stands. Only a body that no tool call came of is read again.
pub async fn audit_over_http(
    State(database): State<Database>,
    Extension(caller): Extension<Arc<Caller>>,
    Extension(body): Extension<Bytes>,
    request: Request,
    next: Next,
) -> Response {
    let response = next.run(request).await;
    if caller.verdict.get().is_none()
        && let Ok(ClientJsonRpcMessage::Request(sent)) = serde_json::from_slice(&body)
        && let ClientRequest::CustomRequest(request) = sent.request
        && request.method == "tools/call"
    {
        audit_call(&database, &caller.key, request.params.as_ref()).await;
    }
    response
}

/// The input with a stand-in for each line that is not JSON. A line that is too long passes in
/// parts, for rmcp to refuse.
pub fn marking_unparsable(input: impl AsyncRead + Send + Unpin) -> impl AsyncRead + Send + Unpin {
    let lines = try_unfold((BufReader::new(input), true), async |(mut input, starts_line)| {
        let mut line = Vec::new();
        (&mut input).take(LARGEST_MESSAGE as u64).read_until(b'\n', &mut line).await?;
        let ends_line = line.ends_with(b"\n");
        let marked = (starts_line && ends_line).then(|| stand_in(&line)).flatten();
        let line = Some(marked.unwrap_or(line)).filter(|line| !line.is_empty());
        io::Result::Ok(line.map(|line| (Cursor::new(line), (input, ends_line))))
    });
    StreamReader::new(Box::pin(lines))
}

fn stand_in(line: &[u8]) -> Option<Vec<u8>> {
    /// What can still be read of a request with half a surrogate pair or too deep a nesting.
    #[derive(Deserialize)]
    struct Outline {
        id: RequestId,
        #[serde(rename = "method")]
        _method: String,
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let cause = serde_json::from_slice::<Value>(line).err().filter(|_| !line.is_empty())?;
    let id = serde_json::from_slice::<Outline>(line).ok().map(|request| request.id);
    let parameters =
        json!({"id": id, "message": format!("The message is not valid JSON: {cause}.")});
    Some(
        format!("{}\n", json!({"jsonrpc": "2.0", "method": UNPARSABLE, "params": parameters}))
            .into(),
    )
}

/// A transport that answers the stand-ins, and lets malformed tool calls through to the handler.
pub struct Answering<T>(pub T);

impl<T: Transport<RoleServer>> Transport<RoleServer> for Answering<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.0.send(item)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let mut message = self.0.receive().await?;
            if let JsonRpcMessage::Request(sent) = &mut message
                && let ClientRequest::CustomRequest(request) = &mut sent.request
                && request.method == "tools/call"
            {
                request.method = MALFORMED_CALL.to_owned();
            }
            let Some(reply) = parse_error(&message) else { return Some(message) };
            // rmcp may drop this future at any await, so the reply goes out on its own.
            tokio::spawn(self.0.send(reply));
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.0.close().await
    }
}

fn parse_error(message: &ClientJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
    let JsonRpcMessage::Notification(sent) = message else { return None };
    let ClientNotification::CustomNotification(notice) = &sent.notification else { return None };
    let given = notice.params.as_ref().filter(|_| notice.method == UNPARSABLE)?;
    let error = ErrorData::parse_error(given["message"].as_str()?.to_owned(), None);
    Some(ServerJsonRpcMessage::error(error, RequestId::deserialize(&given["id"]).ok()))
}
