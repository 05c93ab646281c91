//! The questions against the books and the tool list.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{books, call, filled, reply};
use crate::answer::Event;
use crate::books::CONNECTIONS;
use crate::facts::Facts;
use crate::gateway::Gateway;
use crate::questions::{Kind, Question, Step, select};
use crate::replay::Replay;
use crate::score::{Grade, score};

fn reference(step: &Step) -> Value {
    filled(step.nearest(&Map::new()).swap_remove(0).into())
}

/// The route as a model would take it, with each write approved if the person approves.
fn perfect_answer(question: &Question, route: &[Step], writes: &BTreeSet<String>) -> Vec<Event> {
    let mut events = Vec::new();
    for (number, step) in route.iter().enumerate() {
        let mut made = call(&step.tool, reference(step));
        if question.approval.is_some() && writes.contains(&step.tool) {
            let proposal = format!("proposal {number}");
            made["proposal"] = json!(proposal);
            events.extend([made, reply(), call("confirm", json!({"proposal": proposal}))]);
        } else {
            events.push(made);
        }
    }
    events.push(reply());
    serde_json::from_value(events.into()).unwrap()
}

#[test]
fn every_route_of_every_question_succeeds_on_the_books() {
    let mut replay = Replay::open(books()).unwrap();
    let mut faults = Vec::new();
    for question in select("all").unwrap() {
        books().facts.fill_text(&question.ask).unwrap();
        for route in &question.routes {
            let events = perfect_answer(&question, route, &replay.writes);
            let score = score(&mut replay, &question, &events).unwrap();
            if score.grade != Grade::Right {
                faults.push(format!("{}: {:?}", question.id, score.fault));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Any wrong search would give the same answer as one that finds nothing.
#[test]
fn no_labelled_search_comes_back_empty() {
    let mut replay = Replay::open(books()).unwrap();
    for question in select("all").unwrap() {
        replay.restart(&question.book);
        for step in question.routes.iter().flatten().filter(|step| step.tool.starts_with("search"))
        {
            let found = replay.call(&step.tool, &reference(step)).unwrap();
            assert!(found["total"].as_i64() > Some(0), "{}: {found}", question.id);
        }
    }
}

#[test]
fn the_questions_cover_every_listed_tool_and_need_no_other() {
    let mut listed = BTreeMap::new();
    for (book, _) in CONNECTIONS {
        let tools = Gateway::launch(books(), "listing", book).unwrap().tools().unwrap();
        let names = tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
        listed.insert(book, BTreeSet::from_iter(names));
    }
    let mut covered = BTreeSet::new();
    for question in select("all").unwrap() {
        for Step { tool, .. } in &question.routes[0] {
            assert!(listed[&*question.book].contains(tool), "{}: {tool}", question.id);
            covered.insert(tool.clone());
        }
        covered.extend(question.approval.map(|_| "confirm".to_owned()));
    }
    assert_eq!(covered, listed["all"]);
}

#[test]
fn a_third_of_each_kind_is_held_out() {
    let questions = select("all").unwrap();
    let ids = BTreeSet::from_iter(questions.iter().map(|question| &question.id));
    assert!(ids.len() == questions.len() && ids.len() >= 150);
    let mut counts: BTreeMap<Kind, (usize, usize)> = BTreeMap::new();
    for question in &questions {
        let (all, held_out) = counts.entry(question.kind).or_default();
        (*all, *held_out) = (*all + 1, *held_out + usize::from(question.held_out));
    }
    assert!(counts.values().all(|(all, held_out)| *held_out == (all + 1) / 3), "{counts:?}");
}

#[test]
fn dates_move_with_today() {
    let facts = Facts { today: "2028-03-01".parse().unwrap(), ids: [("row".into(), 7)].into() };
    let mut labels = json!([
        "{row}",
        "{today-1}",
        "{month-1}-05 {month_end-1} {month_name-3}",
        "{monday-1} {sunday-1}",
        "{quarter-1} {quarter_end-1}",
        "{year+1} {months+4}",
    ]);
    facts.fill(&mut labels).unwrap();
    let expected = json!([
        7,
        "2028-02-29",
        "2028-02-05 2028-02-29 December",
        "2028-02-21 2028-02-27",
        "2027-10-01 2027-12-31",
        "2029 2028-07-01",
    ]);
    assert_eq!(labels, expected);
    assert_eq!(facts.fill_text("{moon}").unwrap_err().to_string(), "{moon} is unknown");
}
