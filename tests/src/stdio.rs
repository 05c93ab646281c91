//! The least that an MCP client of `balance stdio` must do.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// A request in the stateless revision of MCP.
pub fn request(method: &str, mut parameters: Value) -> Value {
    parameters["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
}

pub struct StdioClient {
    pub gateway: Child,
    messages: BufReader<ChildStdout>,
}

impl StdioClient {
    pub fn launch(command: &mut Command) -> Self {
        let mut gateway = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { messages: BufReader::new(gateway.stdout.take().unwrap()), gateway }
    }

    pub fn write_line(&mut self, message: &str) {
        let input = self.gateway.stdin.as_mut().unwrap();
        input.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn read_line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.messages.read_line(&mut line).unwrap() > 0, "the gateway answers");
        line
    }

    pub fn send_line(&mut self, message: &str) -> Value {
        self.write_line(message);
        self.read_line().parse().unwrap()
    }

    pub fn send(&mut self, method: &str, parameters: Value) -> Value {
        self.send_line(&request(method, parameters).to_string())
    }

    /// The tool's result, or its error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let answer = self.send("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = answer["result"]["content"][0]["text"].as_str();
        text.unwrap_or_else(|| panic!("{answer}")).parse().unwrap()
    }
}

impl Drop for StdioClient {
    fn drop(&mut self) {
        // This closes its input first, which is how a client ends the gateway.
        let _ = self.gateway.wait();
    }
}
