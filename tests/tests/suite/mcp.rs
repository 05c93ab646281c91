//! The gateway's own part of MCP: keys, statuses, files and limits.
//! The official SDK drives whole jobs and approvals in `tests/clients`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use balance_tests::request;
use serde_json::{Value, json};

use crate::program::{Program, signal};

const STATEMENT: &str = "Date,Description,Amount\n2026-03-02,Bakery,-4.50\n";

pub struct Gateway {
    process: Child,
    /// Read all along, since a full pipe would stall the gateway.
    log: Option<JoinHandle<String>>,
    pub address: String,
    pub metrics_address: Option<String>,
}

impl Gateway {
    pub fn start(program: &Program, options: &str) -> Self {
        Self::run(&mut program.command(&format!("serve --listen 127.0.0.1:0 {options}")))
    }

    pub fn run(command: &mut Command) -> Self {
        let has_metrics = command.get_args().any(|argument| argument == "--metrics-listen");
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap());
        let mut next_address = || {
            let mut lines =
                (&mut log).lines().map(Result::unwrap).inspect(|line| println!("{line}"));
            let line = lines.find(|line| line.contains(" at http://")).expect("it serves");
            line.split('/').nth(2).unwrap().to_owned()
        };
        let address = next_address();
        let metrics_address = has_metrics.then(next_address);
        let log = Some(thread::spawn(|| std::io::read_to_string(log).unwrap()));
        Self { process, log, address, metrics_address }
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn send(&self, head: &str, body: &str) -> String {
        send(&self.address, head, body)
    }

    pub fn post(&self, key: &str, headers: &str, body: &str) -> String {
        let head = format!(
            "POST /mcp HTTP/1.1\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\n{headers}"
        );
        self.send(&head, body)
    }

    pub fn call(&self, key: &str, tool: &str, arguments: Value) -> String {
        let headers = format!(
            "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
        );
        let body = request("tools/call", json!({"name": tool, "arguments": arguments}));
        self.post(key, &headers, &body.to_string())
    }

    /// Asks it to stop, as a service manager would.
    pub fn terminate(&self) {
        signal("TERM", &self.process.id().to_string());
    }

    /// Returns its log.
    pub fn stop(mut self) -> String {
        self.terminate();
        let log = self.log.take().unwrap().join().unwrap();
        assert!(self.process.wait().unwrap().success(), "{log}");
        log
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The raw response, which is empty if none came.
pub fn send(address: &str, head: &str, body: &str) -> String {
    let mut response = String::new();
    let Ok(mut stream) = TcpStream::connect(address) else { return response };
    let host = if head.contains("Host:") { "" } else { "Host: localhost\r\n" };
    let request =
        format!("{head}{host}Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    // The gateway may answer and hang up before it has read everything.
    let _ = stream.write_all(request.as_bytes());
    let _ = stream.read_to_string(&mut response);
    response
}

pub fn status(response: &str) -> &str {
    &response[9..12]
}

/// How many audit rows a tool has with that outcome.
pub fn audited(program: &Program, tool: &str, outcome: &str) -> String {
    program.sql(&format!(
        "SELECT count(*) FROM balance.audit_log WHERE tool = '{tool}' AND outcome = '{outcome}'"
    ))
}

#[test]
fn http_takes_only_a_live_assistant_key() {
    let (program, _) = Program::with_book();
    let created = program.result("key create");
    let key = created["key"].as_str().unwrap();
    let person = program.text("key create --kind person");
    let gateway = Gateway::start(&program, "");
    let list = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
    assert!(gateway.post(key, "", list).contains("balance_sheet"));
    assert!(gateway.call(key, "list_accounts", json!({})).contains("Assets:Bank"));
    assert_eq!(status(&gateway.send("GET /healthz HTTP/1.1\r\n", "")), "200");
    assert_eq!(status(&gateway.send("POST /mcp HTTP/1.1\r\n", list)), "401");

    program.text(&format!("key revoke {}", created["id"]));
    for key in [key, &person, "unknown"] {
        for response in [
            gateway.post(key, "", list),
            gateway.call(key, "list_accounts", json!({})),
            gateway.call(key, "list_books", json!({"book": "\0"})),
            gateway.call(key, "import_statement", json!({"path": "march.csv"})),
        ] {
            assert_eq!(status(&response), "401", "{response}");
            assert!(response.contains("www-authenticate: Bearer") && !response.contains("Assets"));
        }
    }
    assert_eq!(audited(&program, "list_accounts", "unauthenticated"), "2");
    let logs = gateway.stop()
        + &std::fs::read_to_string(program.home.join("postgres/server.log")).unwrap();
    assert!(logs.contains("list_accounts") && !logs.contains(key) && !logs.contains(&person));
}

#[test]
fn http_refuses_foreign_pages_and_bad_bodies() {
    let (program, key) = Program::with_book();
    let gateway = Gateway::start(&program, "--public-url https://books.example.com");
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    for (headers, body, expected) in [
        ("Host: books.example.com\r\nOrigin: https://books.example.com\r\n", ping, "200"),
        ("Host: other.example.com\r\n", ping, "403"),
        ("Origin: https://other.example.com\r\n", ping, "403"),
        ("Origin: http://localhost:1\r\n", ping, "403"),
        ("", "{", "400"),
        ("", &" ".repeat((16 << 20) + 1), "413"),
    ] {
        assert_eq!(status(&gateway.post(&key, headers, body)), expected, "{headers}");
    }
}

#[test]
fn the_gateway_refuses_a_superusers_login_and_a_persons_key() {
    let (mut program, key) = Program::with_book();
    let refusal = |program: &Program, line| {
        let output = program.typing(line, "");
        assert!(!output.status.success() && output.stdout.is_empty());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refusal(&program, "stdio").contains("BALANCE_KEY"));
    program.set("BALANCE_KEY", &program.text("key create --kind person"));
    assert!(refusal(&program, "stdio").contains("assistant"));
    program.set("BALANCE_KEY", &key);
    program.set("BALANCE_DATABASE_URL", &program.text("db url --admin"));
    assert!(refusal(&program, "stdio").contains("row-level security"));
    assert!(refusal(&program, "serve --listen 127.0.0.1:0").contains("row-level security"));
}

#[test]
fn a_path_names_only_a_file_under_the_folder() {
    let (program, key) = Program::with_book();
    let inside = program.write("inbox/march.csv", STATEMENT);
    let outside = program.write("inbox-old/march.csv", STATEMENT);
    symlink(&outside, inside.with_file_name("link.csv")).unwrap();
    let huge = std::fs::File::create(inside.with_file_name("huge.csv")).unwrap();
    huge.set_len(1 << 32).unwrap();
    let import = |path: &str| json!({"account": "Bank", "path": path});

    let mut client = program.stdio(&key, "--files inbox");
    assert!(client.send("tools/list", json!({})).to_string().contains(r#""path":{"#));
    for path in ["march.csv", inside.to_str().unwrap()] {
        assert_eq!(client.call("import_statement", import(path))["effect"]["rows"], 1);
    }
    for path in
        ["../inbox-old/march.csv", outside.to_str().unwrap(), "link.csv", ".", "gone.csv", "a\0b"]
    {
        assert_eq!(client.call("import_statement", import(path))["code"], "not_found", "{path}");
    }
    assert_eq!(client.call("import_statement", import("huge.csv"))["code"], "too_large");
    assert_eq!(audited(&program, "import_statement", "not_found"), "6");

    let mut client = program.stdio(&key, "");
    assert!(!client.send("tools/list", json!({})).to_string().contains(r#""path":{"#));
    let error = client.call("import_statement", import(inside.to_str().unwrap()));
    assert!(error["hint"].to_string().contains("--files"), "{error}");
    assert_eq!(audited(&program, "import_statement", "invalid_argument"), "1");
}

#[test]
fn failures_before_the_handler_are_audited() {
    let (program, key) = Program::with_book();
    let mut client = program.stdio(&key, "--timeout 1");
    assert_eq!(client.call("search_entries", json!({"text": "a\0b"}))["code"], "invalid_argument");
    assert_eq!(audited(&program, "search_entries", "invalid_argument"), "1");
    assert_eq!(client.send("tools/call", json!({"name": "no\0tool"}))["error"]["code"], -32602);

    let mut blocker = program.psql().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(blocker.stdin.as_ref().unwrap(), "BEGIN; LOCK balance.account; SELECT 1;").unwrap();
    blocker.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
    assert_eq!(client.call("list_accounts", json!({}))["code"], "timeout");
    blocker.wait().unwrap();
    assert_eq!(audited(&program, "list_accounts", "timeout"), "1");
    assert!(client.call("list_accounts", json!({}))["accounts"].is_array());
}
