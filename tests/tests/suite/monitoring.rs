//! `/healthz` and the metrics.

use std::thread;

use balance_tests::Sql;
use serde_json::json;

use crate::mcp::{Gateway, send, status};
use crate::program::Program;

const WATCHED: &str = "--metrics-listen 127.0.0.1:0";

fn scrape(gateway: &Gateway) -> String {
    send(gateway.metrics_address.as_ref().unwrap(), "GET /metrics HTTP/1.1\r\n", "")
}

#[track_caller]
fn assert_shows(metrics: &str, samples: &[&str]) {
    for sample in samples {
        assert!(metrics.contains(&format!("\nbalance_{sample}\n")), "no {sample} in {metrics}");
    }
}

#[track_caller]
fn assert_health(gateway: &Gateway, expected: &str, word: &str) {
    let response = gateway.send("GET /healthz HTTP/1.1\r\nHost: 192.0.2.1\r\n", "");
    assert_eq!(status(&response), expected, "{response}");
    assert!(response.ends_with(&format!("\r\n\r\n{word}\n")), "{response}");
    assert_shows(&scrape(gateway), &[&format!("database_up {}", u8::from(word == "ok"))]);
}

#[test]
fn metrics_count_calls_and_refusals_without_a_word_of_the_callers() {
    let (program, key) = Program::with_book();
    let gateway = Gateway::start(&program, &format!("{WATCHED} --rate-limit 5 --attempt-limit 1"));
    gateway.call(&key, "list_accounts", json!({}));
    gateway.call(&key, "list_accounts", json!({}));
    gateway.call(&key, "list_accounts", json!({"book": "Private"}));
    gateway.call(&key, "save_account", json!({"name": "Assets:Private", "type": "asset"}));
    gateway.call(&key, "Private", json!({}));
    assert_eq!(status(&gateway.call(&key, "list_accounts", json!({}))), "429");
    assert_eq!(status(&gateway.call("unknown", "Private", json!({}))), "401");
    assert_eq!(status(&gateway.call("unknown", "Private", json!({}))), "429");
    assert_eq!(status(&gateway.send("GET /metrics HTTP/1.1\r\n", "")), "404");

    let metrics = scrape(&gateway);
    assert_shows(
        &metrics,
        &[
            r#"calls_total{tool="list_accounts",outcome="ok"} 2"#,
            r#"calls_total{tool="list_accounts",outcome="not_found"} 1"#,
            r#"calls_total{tool="save_account",outcome="preview"} 1"#,
            r#"calls_total{tool="other",outcome="unknown_tool"} 1"#,
            r#"calls_total{tool="other",outcome="unauthenticated"} 1"#,
            r#"call_duration_seconds_count{tool="list_accounts"} 3"#,
            r#"rate_limited_total{limit="calls"} 1"#,
            r#"rate_limited_total{limit="attempts"} 1"#,
            r#"http_responses_total{status="429"} 2"#,
        ],
    );
    for private in ["Private", "Shop", "@", &key] {
        assert!(!metrics.contains(private), "{private} in {metrics}");
    }
}

#[test]
fn a_gateway_whose_connections_are_all_busy_shows_that_and_is_healthy() {
    let (program, key) = Program::with_book();
    let gateway = Gateway::start(&program, &format!("{WATCHED} --connections 1"));
    thread::scope(|scope| {
        let mut blocker = Sql::connect(&program.text("db url --admin"));
        blocker.run("BEGIN; LOCK balance.account");
        scope.spawn(|| gateway.call(&key, "list_accounts", json!({})));
        while blocker.id("SELECT count(*) FROM pg_locks WHERE NOT granted") == 0 {
            thread::yield_now();
        }
        assert_shows(&scrape(&gateway), &["pool_connections_limit 1", "pool_connections_busy 1"]);
        assert_health(&gateway, "200", "ok");
    });
    assert_shows(&scrape(&gateway), &["pool_connections_open 1", "pool_connections_busy 0"]);
}

#[test]
fn health_fails_whenever_a_call_would_and_says_only_why() {
    let (mut program, _) = Program::with_book();
    let mut admin = Sql::connect(&program.text("db url --admin"));
    program.set("BALANCE_DATABASE_URL", &program.text("db url"));
    admin.run("ALTER ROLE balance_gateway SET default_transaction_read_only = on");
    assert_health(&Gateway::start(&program, WATCHED), "503", "read_only");
    admin.run("ALTER ROLE balance_gateway RESET default_transaction_read_only");

    let gateway = Gateway::start(&program, WATCHED);
    admin.run("REVOKE balance_client FROM balance_gateway");
    assert_health(&gateway, "503", "forbidden");
    admin.run("GRANT balance_client TO balance_gateway");
    assert_health(&gateway, "200", "ok");
    program.text("db stop");
    assert_health(&gateway, "503", "database_unavailable");
    program.sql("SELECT");
    assert_health(&gateway, "200", "ok");
    program.sql("DROP EXTENSION balance CASCADE");
    assert_health(&gateway, "503", "not_installed");
}
