//! A small read through the HTTP gateway, against the same call made straight from pgbench.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use balance_tests::{Book, Server};
use serde_json::json;

use crate::measure::{header, median, pgbench, process_kilobytes, row};

const CLIENTS: u32 = 16;
const SECONDS: u32 = 3;
const ROUNDS: usize = 3;

pub fn compare(server: &Server) {
    let book = Book::on(server, json!({"name": "Home", "currency": "EUR", "chart": "household"}));
    for (name, kind) in [("Assets:Wallet", "asset"), ("Income:Prizes", "income")] {
        book.apply("save_account", json!({"name": name, "type": kind}));
    }
    book.post("2026-03-02", "100", "Income:Prizes", "Assets:Wallet");
    book.switch("read");
    let key = book.key(json!({"book": book.id})).secret;
    let url = server.url("balance_gateway");

    let log = tempfile::NamedTempFile::new().unwrap();
    let mut gateway = server.command();
    gateway.args(["serve", "--listen", "127.0.0.1:0", "--rate-limit", "0"]);
    gateway.stderr(File::create(log.path()).unwrap());
    let mut gateway = gateway.spawn().unwrap();
    let address = loop {
        if let Some(address) = fs::read_to_string(log.path()).unwrap().split_once("/mcp") {
            break address.0.rsplit('/').next().unwrap().to_owned();
        }
        assert!(gateway.try_wait().unwrap().is_none(), "the gateway starts");
        thread::sleep(Duration::from_millis(20));
    };

    header(&[
        "Calls a second, 16 clients",
        "pgbench",
        "HTTP",
        "Share",
        "Gateway's peak memory, MB",
    ]);
    for tool in ["list_books", "trial_balance", "list_accounts"] {
        let script = format!("SELECT balance.call('{key}', '{tool}', '{{}}')");
        let request = request(&key, tool);
        let round = |_| {
            (pgbench(&url, &script, CLIENTS, SECONDS, true), calls_a_second(&address, &request))
        };
        let (direct, served): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
        let (direct, served) = (median(direct), median(served));
        let peak = process_kilobytes(gateway.id().into(), "VmHWM:");
        row(&[
            format!("`{tool}`"),
            format!("{direct:.0}"),
            format!("{served:.0}"),
            format!("{:.0}%", served / direct * 100.0),
            peak.map_or("unknown".to_owned(), |size| (size / 1_024).to_string()),
        ]);
    }
    gateway.kill().and_then(|()| gateway.wait()).unwrap();
}

fn request(key: &str, tool: &str) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let parameters = json!({"name": tool, "arguments": {}, "_meta": meta});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters});
    format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\
         Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
         MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.to_string().len()
    )
}

/// Each client keeps one connection, and every answer must be a result.
fn calls_a_second(address: &str, request: &str) -> f64 {
    let start = Instant::now();
    let client = || {
        let mut connection = BufReader::new(TcpStream::connect(address).unwrap());
        let (mut calls, mut text) = (0_u32, String::new());
        while start.elapsed().as_secs() < SECONDS.into() {
            connection.get_mut().write_all(request.as_bytes()).unwrap();
            text.clear();
            while !text.ends_with("\r\n\r\n") {
                assert!(connection.read_line(&mut text).unwrap() > 0, "the gateway answers");
            }
            let length = text.lines().find_map(|line| line.strip_prefix("content-length: "));
            let length = length.expect("the answer has a length").parse().unwrap();
            connection.by_ref().take(length).read_to_string(&mut text).unwrap();
            assert!(text.contains("structuredContent"), "{text}");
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
