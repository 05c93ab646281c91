//! Prometheus metrics. Every label comes from a fixed set, so none holds a tenant's words.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::middleware::map_response_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use serde_json::Value;

use super::Health;
use super::refusal::Limit;
use crate::database::Database;
use crate::failure::Result;

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 11] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];

type Label<T> = (&'static str, T);

pub struct Metrics {
    calls: Arc<Calls>,
    responses: Family<[Label<u16>; 1], Counter>,
    limited: Family<[Label<&'static str>; 1], Counter>,
    database: Database,
    health: Health,
}

struct Calls {
    /// The tools that have succeeded. Any other name may be whatever a caller typed.
    tools: Mutex<HashSet<&'static str>>,
    counts: Family<[Label<Cow<'static, str>>; 2], Counter>,
    durations: Family<[Label<&'static str>; 1], Histogram>,
}

impl Calls {
    fn add(&self, tool: &str, outcome: &Result<Value>, took: Duration) {
        let tool = self.label(tool, outcome.is_ok());
        let outcome: Cow<str> = match outcome {
            Ok(result) if result["status"] == "preview" => "preview".into(),
            Ok(result) if result["status"] == "applied" => "applied".into(),
            Ok(_) => "ok".into(),
            Err(failure) => failure.code.clone().into(),
        };
        self.counts.get_or_create(&[("tool", tool.into()), ("outcome", outcome)]).inc();
        self.durations.get_or_create(&[("tool", tool)]).observe(took.as_secs_f64());
    }

    fn label(&self, tool: &str, succeeded: bool) -> &'static str {
        let mut tools = self.tools.lock().unwrap_or_else(PoisonError::into_inner);
        if succeeded && !tools.contains(tool) {
            tools.insert(tool.to_owned().leak());
        }
        tools.get(tool).unwrap_or(&"other")
    }
}

impl Metrics {
    /// Counts the calls of this database, and of the clones made of it from now on.
    pub fn of(database: &mut Database, health: Health) -> Arc<Self> {
        let calls = Arc::new(Calls {
            tools: Mutex::default(),
            counts: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
        });
        let observed = calls.clone();
        database.observe(Arc::new(move |tool, outcome, took| observed.add(tool, outcome, took)));
        let (responses, limited) = Default::default();
        Arc::new(Self { calls, responses, limited, database: database.clone(), health })
    }

    /// The same routes, with their responses counted.
    pub fn counting(self: &Arc<Self>, routes: Router) -> Router {
        routes.layer(map_response_with_state(self.clone(), count))
    }

    /// For a listener of their own, so that no proxy's rule can make them public.
    pub fn routes(self: Arc<Self>) -> Router {
        Router::new().route("/metrics", get(scrape)).with_state(self)
    }
}

async fn count(State(metrics): State<Arc<Metrics>>, response: Response) -> Response {
    metrics.responses.get_or_create(&[("status", response.status().as_u16())]).inc();
    if let Some(limit) = response.extensions().get() {
        let limit = match limit {
            Limit::Calls => "calls",
            Limit::Attempts => "attempts",
            Limit::Connections => "connections",
        };
        metrics.limited.get_or_create(&[("limit", limit)]).inc();
    }
    response
}

async fn scrape(State(metrics): State<Arc<Metrics>>) -> impl IntoResponse {
    let Metrics { calls, responses, limited, database, health } = &*metrics;
    let (is_up, pool) = (health.check().await.is_ok(), database.pool_status());
    let mut registry = Registry::with_prefix("balance");
    registry.register("calls", "Calls of tools, for assistants and pages", calls.counts.clone());
    let help = "How long calls took, with the wait for a connection";
    registry.register("call_duration_seconds", help, calls.durations.clone());
    registry.register("http_responses", "Responses, but for /healthz", responses.clone());
    registry.register("rate_limited", "Requests refused by a limit", limited.clone());
    for (name, help, value) in [
        ("database_up", "1 if /healthz would answer 200", is_up.into()),
        ("pool_connections_limit", "The most connections for calls", pool.max_size),
        ("pool_connections_open", "Open connections for calls", pool.size),
        ("pool_connections_busy", "Connections in use", pool.size - pool.available),
        ("pool_waiting_calls", "Calls that wait for a connection", pool.waiting),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    // A gauge, since parsers of the older text format refuse the type `info`.
    let version = ("version".into(), env!("CARGO_PKG_VERSION").into());
    registry.sub_registry_with_label(version).register(
        "build_info",
        "The version",
        ConstGauge::new(1_i64),
    );
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string takes any text");
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], text)
}
