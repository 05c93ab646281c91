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
    let gateways = [(); 3].map(|()| Served::start(server, Some(&url)));
    let (one, served) = (&gateways[..1], &gateways[0]);

    header(&[
        "Calls a second, 16 clients",
        "pgbench",
        "HTTP",
        "Share",
        "Peak MB",
        "Three gateways",
    ]);
    for tool in ["list_books", "trial_balance", "list_accounts"] {
        let script = format!("SELECT balance.call('{key}', '{tool}', '{{}}')");
        let round = |_| {
            let direct = pgbench(&url, &script, CLIENTS, SECONDS, true);
            [direct, calls_a_second(one, &key, tool), calls_a_second(&gateways, &key, tool)]
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let [direct, through, spread] =
            [0, 1, 2].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
        let peak = process_kilobytes(served.gateway.id().into(), "VmHWM:");
        row(&[
            format!("`{tool}`"),
            format!("{direct:.0}"),
            format!("{through:.0}"),
            format!("{:.0}%", through / direct * 100.0),
            peak.map_or("unknown".to_owned(), |size| (size / 1_024).to_string()),
            format!("{spread:.0}"),
        ]);
    }
}

/// Each client keeps one connection, and every answer must be a result.
fn calls_a_second(gateways: &[Served], key: &str, tool: &str) -> f64 {
    let start = Instant::now();
    let client = |served: &Served| {
        let (mut connection, mut calls) = (served.connect(), 0_u32);
        let request = connection.tool_request(key, tool, &json!({}));
        while start.elapsed().as_secs() < SECONDS.into() {
            connection.call(&request);
            calls += 1;
        }
        calls
    };
    let calls: u32 = thread::scope(|scope| {
        let targets = gateways.iter().cycle().take(CLIENTS as usize);
        let clients: Vec<_> = targets.map(|served| scope.spawn(move || client(served))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    f64::from(calls) / start.elapsed().as_secs_f64()
}
