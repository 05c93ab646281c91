//! Accepting connections. `axum::serve` would wait for ever for a request's head.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use crate::failure::{Failure, Result};

/// Also how long an idle connection is kept.
const HEAD_TIMEOUT: Duration = Duration::from_secs(60);
const LARGEST_HEAD: usize = 64 << 10;
/// How long requests under way may take to finish after a signal.
const DRAIN: Duration = Duration::from_secs(30);

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

impl Listener {
    pub async fn bind(listen: &str) -> Result<Self> {
        let cannot_listen = |error| {
            let hint = "Choose another address, such as 127.0.0.1:8081.";
            Failure::invalid(format!("Cannot listen on {listen}: {error}."), hint)
        };
        let socket = TcpListener::bind(listen).await.map_err(cannot_listen)?;
        Ok(Self { address: socket.local_addr().map_err(cannot_listen)?, socket })
    }

    pub async fn serve(self, routes: Router, until: impl Future<Output = ()>) {
        let (routes, open) = (TowerToHyperService::new(routes), GracefulShutdown::new());
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(LARGEST_HEAD);
        let mut until = std::pin::pin!(until);
        loop {
            let accepted = tokio::select! {
                accepted = self.socket.accept() => accepted,
                () = &mut until => break,
            };
            let (stream, peer) = match accepted {
                Ok(accepted) => accepted,
                Err(cause) => {
                    tracing::error!(%cause, "a connection could not be accepted");
                    sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let routes = routes.clone();
            let service = service_fn(move |mut request: Request<_>| {
                request.extensions_mut().insert(ConnectInfo(peer));
                routes.call(request)
            });
            tokio::spawn(open.watch(http.serve_connection(TokioIo::new(stream), service)));
        }
        drop(self.socket);
        let _ = timeout(DRAIN, open.shutdown()).await;
    }
}

/// Resolves at SIGINT or SIGTERM. Listens from this call on, not from the first poll.
pub fn shutdown_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Failure::internal)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Failure::internal)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
