//! The least that an MCP client or a browser must do, so that the timings are the server's.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;
use std::thread;
use std::time::Duration;

use balance_tests::{Book, Server, StdioClient, request};
use serde_json::{Value, json};

/// `balance stdio`, whose answers are not parsed.
pub struct Piped(StdioClient);

impl Piped {
    pub fn launch(server: &Server, key: &str) -> Piped {
        Piped(StdioClient::launch(server.command().arg("stdio").env("BALANCE_KEY", key)))
    }

    pub fn send(&mut self, method: &str, parameters: Value) -> String {
        self.0.write_line(&request(method, parameters).to_string());
        self.0.read_line()
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) {
        let answer = self.send("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(answer.contains("structuredContent"), "{answer}");
    }
}

/// `balance serve`, without a rate limit.
pub struct Served {
    pub gateway: Child,
    address: String,
}

impl Served {
    /// With `url`, it takes the server for someone else's.
    pub fn start(server: &Server, url: Option<&str>) -> Served {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = server.command();
        command.args(["serve", "--listen", "127.0.0.1:0", "--rate-limit", "0"]);
        command.envs(url.map(|url| ("BALANCE_DATABASE_URL", url)));
        let mut gateway = command.stderr(File::create(log.path()).unwrap()).spawn().unwrap();
        loop {
            if let Some((before, _)) = fs::read_to_string(log.path()).unwrap().split_once("/mcp") {
                return Served { gateway, address: before.rsplit('/').next().unwrap().to_owned() };
            }
            assert!(gateway.try_wait().unwrap().is_none(), "the gateway starts");
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn connect(&self) -> Connection {
        let stream = BufReader::new(TcpStream::connect(&self.address).unwrap());
        Connection { stream, host: self.address.clone(), answer: String::new() }
    }

    /// Signs the book's owner in, and returns the `Cookie` header.
    pub fn sign_in(&self, book: &Book) -> String {
        let link = book.server.command().args(["login-link", &book.owner]).output().unwrap();
        let link = String::from_utf8(link.stdout).unwrap();
        let (mut connection, form) = (self.connect(), link.trim().split_once('?').unwrap().1);
        let kind = "Content-Type: application/x-www-form-urlencoded\r\n";
        let answer = connection.send(&connection.request("POST /sign-in/link", kind, form));
        let cookie = answer.lines().find_map(|line| line.strip_prefix("set-cookie: "));
        format!("Cookie: {}\r\n", cookie.unwrap().split(';').next().unwrap())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.gateway.kill().and_then(|()| self.gateway.wait());
    }
}

pub struct Connection {
    stream: BufReader<TcpStream>,
    host: String,
    answer: String,
}

impl Connection {
    pub fn request(&self, target: &str, headers: &str, body: &str) -> String {
        let (host, length) = (&self.host, body.len());
        format!(
            "{target} HTTP/1.1\r\nHost: {host}\r\n{headers}Content-Length: {length}\r\n\r\n{body}"
        )
    }

    pub fn tool_request(&self, key: &str, tool: &str, arguments: &Value) -> String {
        let headers = format!(
            "Authorization: Bearer {key}\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2026-07-28\r\n\
             Mcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
        );
        let body = request("tools/call", json!({"name": tool, "arguments": arguments}));
        self.request("POST /mcp", &headers, &body.to_string())
    }

    /// The answer's head and body.
    pub fn send(&mut self, request: &str) -> &str {
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        self.answer.clear();
        while !self.answer.ends_with("\r\n\r\n") {
            assert!(self.stream.read_line(&mut self.answer).unwrap() > 0, "the gateway answers");
        }
        let length = self.answer.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.expect("the answer has a length").parse().unwrap();
        self.stream.by_ref().take(length).read_to_string(&mut self.answer).unwrap();
        &self.answer
    }

    pub fn call(&mut self, request: &str) {
        let answer = self.send(request);
        assert!(answer.contains("structuredContent"), "{answer}");
    }
}
