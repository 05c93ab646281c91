//! Holds each conversation with a model behind an OpenAI-compatible chat endpoint.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::answer::{Answer, Answers, Call, Event, is_over, next_message};
use crate::books::Books;
use crate::gateway::Gateway;
use crate::questions::{self, Question};
use crate::{Result, shorten};

pub const KEY: &str = "BALANCE_EVAL_KEY";
const RETRIES: u32 = 6;

pub struct Endpoint {
    /// Up to and without `/chat/completions`.
    pub url: String,
    pub model: String,
    pub key: Option<String>,
    /// More fields for each request, such as `temperature`.
    pub options: Map<String, Value>,
    pub short: bool,
}

impl Endpoint {
    pub fn from_environment(short: bool) -> Result<Endpoint> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let needed = |name| variable(name).ok_or(format!("Set {name}: see docs/eval.md."));
        let options = variable("BALANCE_EVAL_OPTIONS").unwrap_or("{}".to_owned());
        Ok(Endpoint {
            url: needed("BALANCE_EVAL_URL")?,
            model: needed("BALANCE_EVAL_MODEL")?,
            key: variable(KEY),
            options: serde_json::from_str(&options)
                .map_err(|error| format!("BALANCE_EVAL_OPTIONS is not a JSON object: {error}"))?,
            short,
        })
    }

    pub fn answer_all(&self, books: &Books, selection: &str) -> Result<Answers> {
        let (questions, mut answers) = (questions::select(selection)?, Vec::new());
        for (number, question) in (1..).zip(&questions) {
            eprintln!("{} ({number} of {})", question.id, questions.len());
            answers.push(self.answer(books, question)?);
        }
        let model = format!("{}{}", self.model, if self.short { " (short)" } else { "" });
        Ok(Answers { model, questions: selection.to_owned(), answers })
    }

    pub fn answer(&self, books: &Books, question: &Question) -> Result<Answer> {
        let mut gateway = Gateway::launch(books, &question.id, &question.book)?;
        let offer = |tool| {
            let function = if self.short { shorten::tool(tool) } else { tool };
            json!({"type": "function", "function": function})
        };
        let tools = Vec::from_iter(gateway.tools()?.into_iter().map(offer));
        let mut messages = vec![
            json!({"role": "system", "content": gateway.instructions}),
            json!({"role": "user", "content": books.facts.fill_text(&question.ask)?}),
        ];
        let mut events = Vec::new();
        while !(is_over(question, &events) || self.short && shorten::is_stuck(&events)) {
            let message = match self.complete(&messages, &tools)? {
                Ok(message) => message,
                Err(failure) => {
                    eprintln!("  {failure}");
                    events.push(Event::Failure { failure });
                    break;
                }
            };
            messages.push(message.clone());
            let requests = message["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
            if requests.is_empty() {
                let reply = message["content"].as_str().unwrap_or_default().to_owned();
                events.push(Event::Reply { reply });
                let next = next_message(question, &events);
                messages.extend(next.map(|text| json!({"role": "user", "content": text})));
            }
            for request in requests {
                let call = gateway.call(question, &events, call_in(&request["function"]))?;
                let result = if self.short { shorten::result(&call.result) } else { &call.result };
                let id = &request["id"];
                messages.push(json!({"role": "tool", "tool_call_id": id, "content": result}));
                events.push(Event::Call(call));
            }
        }
        drop(gateway);
        books.discard(&question.id);
        Ok(Answer { question: question.id.clone(), events })
    }

    /// The model's next message, or why this one conversation cannot go on.
    fn complete(
        &self,
        messages: &[Value],
        tools: &[Value],
    ) -> Result<std::result::Result<Value, String>> {
        let mut request = Value::Object(self.options.clone());
        request["model"] = json!(self.model);
        request["messages"] = json!(messages);
        request["tools"] = json!(tools);
        for attempt in 0..RETRIES {
            let (status, body) = self.post(&request)?;
            let failure = format!("The endpoint answered {status}: {body}");
            match status.as_str() {
                "200" => {
                    let body: Value = body.parse().map_err(|_| failure.clone())?;
                    return Ok(body.pointer("/choices/0/message").cloned().ok_or(failure));
                }
                "429" | "502" | "503" | "504" => sleep(Duration::from_secs(1 << attempt)),
                "400" | "413" | "422" | "500" => return Ok(Err(failure)),
                _ => return Err(failure.into()),
            }
        }
        Err(format!("The endpoint was still busy after {RETRIES} tries.").into())
    }

    /// Through curl, which brings TLS and proxies. The key goes to its input, where no one sees it.
    fn post(&self, request: &Value) -> Result<(String, String)> {
        let mut body = tempfile::NamedTempFile::new()?;
        body.write_all(request.to_string().as_bytes())?;
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--max-time", "900", "--header", "@-"]);
        curl.args(["--write-out", "\n%{http_code}", "--data-binary"]);
        curl.arg(format!("@{}", body.path().display()));
        curl.arg("--url").arg(format!("{}/chat/completions", self.url.trim_end_matches('/')));
        curl.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut curl = curl.spawn().map_err(|error| format!("curl cannot be run: {error}"))?;
        let mut headers = "Content-Type: application/json\nExpect:\n".to_owned();
        headers.extend(self.key.iter().map(|key| format!("Authorization: Bearer {key}\n")));
        curl.stdin.as_mut().expect("it is piped").write_all(headers.as_bytes())?;
        let output = curl.wait_with_output()?;
        if !output.status.success() {
            return Err("The endpoint did not answer. Check BALANCE_EVAL_URL.".into());
        }
        let output = String::from_utf8_lossy(&output.stdout);
        let (body, status) = output.rsplit_once('\n').unwrap_or_default();
        // Some endpoints repeat the key in an error, and errors are saved with the run.
        let key = self.key.as_ref().filter(|_| status != "200");
        Ok((status.to_owned(), key.map_or(body.to_owned(), |key| body.replace(key, "[key]"))))
    }
}

fn call_in(function: &Value) -> Call {
    let arguments = match &function["arguments"] {
        Value::String(text) if text.is_empty() => json!({}),
        Value::String(text) => text.parse().unwrap_or_else(|_| json!(text)),
        other => other.clone(),
    };
    Call::new(function["name"].as_str().unwrap_or_default(), arguments)
}
