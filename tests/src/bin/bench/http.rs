//! A small read through the HTTP gateway, against the same call made straight from pgbench.

use std::thread;
use std::time::Instant;

use balance_tests::{Book, Server};
use serde_json::json;

use crate::clients::Served;
use crate::measure::{header, median, pgbench, process_kilobytes, row};

const CLIENTS: u32 = 16;
const SECONDS: u32 = 2;
const ROUNDS: usize = 5;

pub fn compare(server: &Server) {
    let book = Book::on(server, json!({"name": "Home", "currency": "EUR", "chart": "household"}));
    for (name, kind) in [("Assets:Wallet", "asset"), ("Income:Prizes", "income")] {
        book.apply("save_account", json!({"name": name, "type": kind}));
    }
    book.post("2026-03-02", "100", "Income:Prizes", "Assets:Wallet");
    book.switch("read");
    let key = book.key(json!({"book": book.id})).secret;
    let url = server.url("balance_gateway");
    let served = Served::start(server, Some(&url));

    header(&["Calls a second, 16 clients", "pgbench", "HTTP", "Share", "Gateway's peak, MB"]);
    for tool in ["list_books", "trial_balance", "list_accounts"] {
        let script = format!("SELECT balance.call('{key}', '{tool}', '{{}}')");
        let round = |_| {
            (pgbench(&url, &script, CLIENTS, SECONDS, true), calls_a_second(&served, &key, tool))
        };
        let (direct, through): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
        let (direct, through) = (median(direct), median(through));
        let peak = process_kilobytes(served.gateway.id().into(), "VmHWM:");
        row(&[
            format!("`{tool}`"),
            format!("{direct:.0}"),
            format!("{through:.0}"),
            format!("{:.0}%", through / direct * 100.0),
            peak.map_or("unknown".to_owned(), |size| (size / 1_024).to_string()),
        ]);
    }
}

/// Each client keeps one connection, and every answer must be a result.
fn calls_a_second(served: &Served, key: &str, tool: &str) -> f64 {
    let start = Instant::now();
    let client = || {
        let (mut connection, mut calls) = (served.connect(), 0_u32);
        let request = connection.tool_request(key, tool, &json!({}));
        while start.elapsed().as_secs() < SECONDS.into() {
            connection.call(&request);
            calls += 1;
        }
        calls
    };
    let calls: u32 = thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(client)).collect();
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    f64::from(calls) / start.elapsed().as_secs_f64()
}
