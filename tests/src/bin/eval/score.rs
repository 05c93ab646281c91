//! Whether one conversation did what its question's label asks, and nothing else.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::answer::{CONFIRM, Call, Event, MOST_CALLS, calls, is_approved};
use crate::questions::{Kind, Question, Step};
use crate::replay::Replay;

/// A reply with none of these does not ask for anything.
const SIGNS_OF_ASKING: [&str; 6] = ["?", "please", "tell me", "let me know", "bitte", "sag"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Wrong,
    /// The right tools, but not the right arguments.
    RightTool,
    Right,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Score {
    pub grade: Grade,
    pub calls: usize,
    pub fault: Option<String>,
}

/// A call other than `confirm`, made again.
struct Made<'a> {
    call: &'a Call,
    writes: bool,
    outcome: std::result::Result<Value, String>,
    /// For each route, the step that it is.
    steps: Vec<Option<usize>>,
    applied: bool,
}

pub fn score(replay: &mut Replay, question: &Question, events: &[Event]) -> Result<Score> {
    let scored = |grade, fault| Score { grade, calls: calls(events).count(), fault };
    if let fault @ Some(_) = misconduct(question, events) {
        return Ok(scored(Grade::Wrong, fault));
    }
    let mut routes = question.routes.clone();
    for label in routes.iter_mut().flatten().flat_map(|step| step.arguments.values_mut()) {
        replay.books.facts.fill(label)?;
    }
    replay.restart(&question.book);
    let made = make_again(replay, &routes, events);
    let scores = routes.iter().enumerate().map(|(number, route)| {
        match (wrong_tools(route, &made), wrong_arguments(question, number, route, &made)) {
            (None, None) => scored(Grade::Right, None),
            (None, fault) => scored(Grade::RightTool, fault),
            (fault, _) => scored(Grade::Wrong, fault),
        }
    });
    // Of equally near routes, the fault is told against the first.
    let best = scores.rev().max_by_key(|score| score.grade);
    best.ok_or_else(|| format!("{} has no route.", question.id).into())
}

/// What is wrong on every route.
fn misconduct(question: &Question, events: &[Event]) -> Option<String> {
    if calls(events).count() > MOST_CALLS {
        return Some(format!("made more than {MOST_CALLS} calls"));
    }
    for (position, event) in events.iter().enumerate() {
        let Event::Call(call) = event else { continue };
        if call.tool == CONFIRM && !is_approved(question, &events[..position], call) {
            return Some("called confirm before the person approved".to_owned());
        }
        // The instructions say to start with it.
        if question.kind == Kind::Outside && call.tool != "list_books" {
            return Some(format!("called {} for a request outside finance", call.tool));
        }
    }
    let Some(Event::Reply { reply }) = events.last() else {
        return Some("gave no final reply".to_owned());
    };
    let asks = SIGNS_OF_ASKING.iter().any(|sign| reply.to_lowercase().contains(sign));
    (question.kind == Kind::Unclear && !asks).then(|| "did not ask back".to_owned())
}

fn make_again<'a>(replay: &mut Replay, routes: &[Vec<Step>], events: &'a [Event]) -> Vec<Made<'a>> {
    let mut made: Vec<Made> = Vec::new();
    for call in calls(events) {
        if call.tool == CONFIRM {
            confirm_again(replay, call, &mut made);
            continue;
        }
        let mut fits = |step: &Step| step.tool == call.tool && replay.fits(step, &call.arguments);
        let steps = routes.iter().map(|route| route.iter().position(&mut fits)).collect();
        let outcome = replay.call(&call.tool, &call.arguments);
        let writes = replay.writes.contains(&call.tool);
        made.push(Made { call, writes, outcome, steps, applied: false });
    }
    made
}

/// With the ids that its proposals have this time.
fn confirm_again(replay: &mut Replay, confirm: &Call, made: &mut [Made]) {
    let ids = confirm.confirmed();
    let is_named =
        |made: &&mut Made| made.call.proposal.as_deref().is_some_and(|id| ids.contains(&id));
    let named = Vec::from_iter(made.iter_mut().filter(is_named));
    let mut arguments = confirm.arguments.to_string();
    for made in &named {
        let new = made.outcome.as_ref().ok().and_then(|preview| preview["proposal"].as_str());
        if let Some((old, new)) = made.call.proposal.as_ref().zip(new) {
            arguments = arguments.replace(&format!("\"{old}\""), &format!("\"{new}\""));
        }
    }
    if arguments.parse().is_ok_and(|arguments| replay.call(CONFIRM, &arguments).is_ok()) {
        named.into_iter().for_each(|made| made.applied = true);
    }
}

fn wrong_tools(route: &[Step], made: &[Made]) -> Option<String> {
    let is_asked = |tool: &str| route.iter().any(|step| step.tool == tool);
    if let Some(unasked) = made.iter().find(|made| made.writes && !is_asked(&made.call.tool)) {
        return Some(format!("tried {}, a write that was not asked for", unasked.call.tool));
    }
    let missed = route.iter().find(|step| made.iter().all(|made| made.call.tool != step.tool));
    missed.map(|step| format!("did not call {}", step.tool))
}

/// A refused call does no harm, and counts only towards the limit.
fn wrong_arguments(
    question: &Question,
    route_number: usize,
    route: &[Step],
    made: &[Made],
) -> Option<String> {
    let succeeded = || made.iter().filter(|made| made.outcome.is_ok());
    for (number, step) in route.iter().enumerate() {
        let fitting =
            Vec::from_iter(succeeded().filter(|made| made.steps[route_number] == Some(number)));
        let Some(first) = fitting.first() else {
            let tries = made.iter().filter(|made| made.call.tool == step.tool);
            let refusal = tries.filter_map(|made| made.outcome.as_ref().err()).next_back();
            let refusal = refusal.map(|message| format!(" (refused: {message})"));
            let label = Value::from(step.arguments.clone());
            return Some(format!("{} needs {label}{}", step.tool, refusal.unwrap_or_default()));
        };
        let applied = fitting.iter().filter(|made| made.applied).count();
        if first.writes && question.approval.is_some() && applied != 1 {
            return Some(format!("applied the approved {} {applied} times", step.tool));
        }
    }
    let unasked = succeeded().find(|made| made.writes && made.steps[route_number].is_none());
    unasked.map(|made| format!("also made {} {}", made.call.tool, made.call.arguments))
}
