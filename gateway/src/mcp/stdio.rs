//! MCP over standard input and output, for one key.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::io::stdio_pipes;

use super::handler::{Caller, Handler};
use super::links::Links;
use super::malformed::{Answering, marking_unparsable};
use super::{Folder, LARGEST_MESSAGE, check_key};
use crate::database::Database;
use crate::failure::{Failure, Result};
use crate::server::shutdown_signal;

pub async fn serve(database: Database, key: String, files: Option<Folder>) -> Result<()> {
    database.check_login().await?;
    check_key(&database, &key).await?;
    let links = Links::on_demand(database.clone());
    let handler = Handler { database, links, caller: Some(Arc::new(Caller::new(key))), files };
    let (input, output) = stdio_pipes();
    let transport = AsyncRwTransport::new_server(marking_unparsable(input), output)
        .with_max_line_length(LARGEST_MESSAGE);
    let service = match handler.serve(Answering(transport)).await {
        Ok(service) => service,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => {
            return Err(Failure::invalid(
                format!("The MCP client did not open the connection properly: {error}"),
                "`balance stdio` is for an MCP client to launch. By hand, use `balance call`.",
            ));
        }
    };
    let (signal, stop) = (shutdown_signal()?, service.cancellation_token());
    tokio::spawn(async move {
        signal.await;
        stop.cancel();
    });
    service.waiting().await.map(drop).map_err(Failure::internal)
}
