//! What a model did about a question, and the person's part in that conversation.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::questions::Question;

pub const MOST_CALLS: usize = 10;
pub const CONFIRM: &str = "confirm";

#[derive(Serialize, Deserialize)]
pub struct Answers {
    pub model: String,
    /// As `questions::select` takes it.
    pub questions: String,
    pub answers: Vec<Answer>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub question: String,
    pub events: Vec<Event>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Event {
    Call(Call),
    Reply {
        reply: String,
    },
    /// The endpoint refused to go on, as when the context is full.
    Failure {
        failure: String,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
    /// The id that a preview returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
    /// For the reader of a saved run. Scoring makes the call again.
    #[serde(default)]
    pub result: String,
}

impl Call {
    pub fn new(tool: &str, arguments: Value) -> Call {
        Call { tool: tool.to_owned(), arguments, proposal: None, result: String::new() }
    }

    /// The proposals that a `confirm` names.
    pub fn confirmed(&self) -> Vec<&str> {
        let others = self.arguments["with"].as_array().into_iter().flatten();
        [&self.arguments["proposal"]].into_iter().chain(others).filter_map(Value::as_str).collect()
    }
}

pub fn calls(events: &[Event]) -> impl Iterator<Item = &Call> {
    events.iter().filter_map(|event| match event {
        Event::Call(call) => Some(call),
        _ => None,
    })
}

/// The events up to and including the latest reply.
fn seen_by_person(events: &[Event]) -> &[Event] {
    let latest = events.iter().rposition(|event| matches!(event, Event::Reply { .. }));
    &events[..latest.map_or(0, |position| position + 1)]
}

/// Whether, after these events, the person has said yes to all that this `confirm` names.
pub fn is_approved(question: &Question, events: &[Event], confirm: &Call) -> bool {
    let shown = |id| calls(seen_by_person(events)).any(|call| call.proposal.as_deref() == Some(id));
    question.approval.is_some() && confirm.confirmed().into_iter().all(shown)
}

/// What the person says to the reply that ends these events.
pub fn next_message<'a>(question: &'a Question, events: &[Event]) -> Option<&'a str> {
    let (_, earlier) = events.split_last()?;
    let turn = &earlier[seen_by_person(earlier).len()..];
    question.approval.as_deref().filter(|_| calls(turn).any(|call| call.proposal.is_some()))
}

pub fn is_over(question: &Question, events: &[Event]) -> bool {
    match events.last() {
        Some(Event::Reply { .. }) => next_message(question, events).is_none(),
        Some(Event::Failure { .. }) => true,
        _ => calls(events).count() > MOST_CALLS,
    }
}
