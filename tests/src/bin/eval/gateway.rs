//! An MCP client of `balance stdio`, which answers approval questions for the person.

use std::process::Stdio;

use balance_tests::StdioClient;
use serde_json::{Value, json};

use crate::Result;
use crate::answer::{Call, Event, is_approved};
use crate::books::Books;
use crate::questions::Question;

pub struct Gateway {
    client: StdioClient,
    pub instructions: String,
}

impl Gateway {
    /// With the key for `book`, on the copy of the books that has this name.
    pub fn launch(books: &Books, copy: &str, book: &str) -> Result<Gateway> {
        let mut command = books.command();
        command.arg("stdio").env("BALANCE_DATABASE_URL", books.copy(copy));
        command.env("BALANCE_KEY", &books.keys[book]).env_remove(crate::endpoint::KEY);
        let client = StdioClient::launch(command.stderr(Stdio::null()));
        let mut gateway = Gateway { client, instructions: String::new() };
        let hello = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"elicitation": {"form": {}}},
            "clientInfo": {"name": "balance-eval", "version": env!("CARGO_PKG_VERSION")},
        });
        let mut greeting = gateway.request("initialize", hello, false)?;
        gateway.instructions = serde_json::from_value(greeting["result"]["instructions"].take())?;
        gateway.send(json!({"method": "notifications/initialized"}));
        Ok(gateway)
    }

    /// The name, description and parameters of each: what a client passes on to a model.
    pub fn tools(&mut self) -> Result<Vec<Value>> {
        let listed = self.request("tools/list", json!({}), false)?;
        let tools = listed["result"]["tools"].as_array().ok_or_else(|| listed.to_string())?;
        let function = |tool: &Value| {
            let (name, description) = (&tool["name"], &tool["description"]);
            json!({"name": name, "description": description, "parameters": tool["inputSchema"]})
        };
        Ok(tools.iter().map(function).collect())
    }

    /// Makes the call that follows `events`, and fills in its result.
    pub fn call(&mut self, question: &Question, events: &[Event], mut call: Call) -> Result<Call> {
        if !call.arguments.is_object() {
            call.result = "The arguments are not a JSON object.".to_owned();
            return Ok(call);
        }
        let parameters = json!({"name": call.tool, "arguments": call.arguments});
        let answer =
            self.request("tools/call", parameters, is_approved(question, events, &call))?;
        let result = &answer["result"]["structuredContent"];
        if result["status"] == "preview" {
            call.proposal = result["proposal"].as_str().map(str::to_owned);
        }
        let text = answer["result"]["content"][0]["text"].as_str();
        call.result = text.map_or_else(|| answer["error"].to_string(), str::to_owned);
        Ok(call)
    }

    fn request(&mut self, method: &str, parameters: Value, approves: bool) -> Result<Value> {
        self.send(json!({"id": "eval", "method": method, "params": parameters}));
        loop {
            let message: Value = self.client.read_line().parse()?;
            match message["method"].as_str() {
                None => return Ok(message),
                Some("elicitation/create") => {
                    let action = if approves { "accept" } else { "cancel" };
                    self.send(json!({"id": message["id"], "result": {"action": action}}));
                }
                Some(_) => {}
            }
        }
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.client.write_line(&message.to_string());
    }
}
