//! Whole conversations through the gateway, with a scripted endpoint or in a folder.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::{fs, thread};

use serde_json::{Value, json};

use super::{books, bread, call, filled, question};
use crate::answer::{Event, calls};
use crate::endpoint::Endpoint;
use crate::folder::Folder;
use crate::questions::{Kind, select};
use crate::replay::Replay;
use crate::report::{Run, compare};
use crate::score::{Grade, score};

const KEY: &str = "secret-of-the-test";

/// `script` turns the messages so far into a status and a body. Each request's head and body is
/// passed on.
fn scripted(script: fn(&[Value]) -> (u16, Value)) -> (Endpoint, Receiver<(String, Value)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let (seen, requests) = channel();
    thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
            let body = stream.by_ref().take(length.unwrap().parse().unwrap());
            let request: Value = serde_json::from_reader(body).unwrap();
            let (status, body) = script(request["messages"].as_array().unwrap());
            let _ = seen.send((head, request));
            write!(stream.get_mut(), "HTTP/1.0 {status} \r\n\r\n{body}").unwrap();
        }
    });
    let options = serde_json::from_value(json!({"temperature": 0})).unwrap();
    let (model, key) = ("scripted".to_owned(), Some(KEY.to_owned()));
    (Endpoint { url, model, key, options, short: false }, requests)
}

fn says(text: &str) -> (u16, Value) {
    (200, json!({"choices": [{"message": {"role": "assistant", "content": text}}]}))
}

fn uses(tool: &str, arguments: Value) -> (u16, Value) {
    let function = json!({"name": tool, "arguments": filled(arguments).to_string()});
    let calls = json!([{"id": "call", "type": "function", "function": function}]);
    (200, json!({"choices": [{"message": {"role": "assistant", "tool_calls": calls}}]}))
}

fn result(message: &Value) -> Value {
    message["content"].as_str().unwrap().parse().unwrap()
}

#[test]
fn an_approved_write_is_applied_and_the_next_conversation_does_not_see_it() {
    let (endpoint, requests) = scripted(|messages| match messages.len() {
        2 => uses("search_entries", json!({"account": "Cash", "from": "{today}"})),
        4 => uses("record_transaction", bread()),
        6 => says("Shall I?"),
        8 => uses("confirm", json!({"proposal": result(&messages[5])["proposal"]})),
        _ => says("Done."),
    });
    let routes = json!([[call("record_transaction", bread())]]);
    let question = question(json!({"approval": "Go on.", "routes": routes}));
    for _ in 0..2 {
        let events = endpoint.answer(books(), &question).unwrap().events;
        let (head, last) = requests.try_iter().last().unwrap();
        assert!(head.starts_with("POST /v1/chat/completions ") && head.contains(KEY), "{head}");
        assert_eq!((&last["model"], &last["temperature"]), (&json!("scripted"), &json!(0)));
        assert_eq!(last["tools"][0]["function"]["name"], "list_books");
        let messages = &last["messages"];
        assert!(messages[0]["content"].as_str().unwrap().contains("double-entry"));
        assert_eq!(result(&messages[3])["total"], 0);
        assert_eq!(messages[7], json!({"role": "user", "content": "Go on."}));
        assert_eq!(result(&messages[9])["status"], "applied");
        let score = score(&mut Replay::open(books()).unwrap(), &question, &events).unwrap();
        assert_eq!((score.grade, score.calls), (Grade::Right, 3));
    }
}

#[test]
fn an_unapproved_confirm_is_refused_and_a_loop_is_stopped() {
    let (endpoint, _requests) = scripted(|messages| match messages.len() {
        2 => uses("record_transaction", bread()),
        _ => uses("confirm", json!({"proposal": result(&messages[3])["proposal"]})),
    });
    let events = endpoint.answer(books(), &question(json!({"routes": [[]]}))).unwrap().events;
    assert_eq!(events.len(), 11);
    assert!(calls(&events).skip(1).all(|call| call.result.contains("approval_required")));
}

#[test]
fn short_cuts_descriptions_and_results_and_ends_a_repetition() {
    let (endpoint, requests) = scripted(|_| uses("list_accounts", json!({})));
    let endpoint = Endpoint { short: true, ..endpoint };
    let events = endpoint.answer(books(), &question(json!({"routes": [[]]}))).unwrap().events;
    assert_eq!(events.len(), 2);
    let (_, last) = requests.try_iter().last().unwrap();
    assert_eq!(last["messages"][3]["content"].as_str().unwrap().len(), 400);
    let tools = last["tools"].to_string();
    assert!(tools.contains("record_trade") && !tools.contains(". ") && !tools.contains("cursor"));
}

#[test]
fn an_endpoints_refusal_is_kept_without_the_key() {
    let question = question(json!({"routes": [[]]}));
    let (endpoint, _requests) = scripted(|_| (400, json!(format!("too long for {KEY}"))));
    let events = endpoint.answer(books(), &question).unwrap().events;
    assert!(
        matches!(&events[..], [Event::Failure { failure }] if failure.ends_with("for [key]\""))
    );
    let (endpoint, _requests) = scripted(|_| (401, json!(KEY)));
    let error = endpoint.answer(books(), &question).err().unwrap();
    assert_eq!(error.to_string(), "The endpoint answered 401: \"[key]\"");
}

#[test]
fn a_folder_records_answers_and_two_runs_compare() {
    let outside = |split| {
        select(split).unwrap().into_iter().find(|question| question.kind == Kind::Outside).unwrap()
    };
    let (open, hidden) = (outside("tuning"), outside("held-out"));
    let selection = format!("{},{}", open.id, hidden.id);
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("run");
    Folder::create(&path, &selection, books().clone()).unwrap();
    let read = |name: &str| fs::read_to_string(path.join(format!("{name}-{}.md", open.book)));
    assert!(read("briefing").unwrap().contains(r#""name":"record_transaction""#));
    assert!(read("questions").unwrap().contains(&open.ask));

    let folder = Folder::open(&path).unwrap();
    for id in [&open.id, &hidden.id] {
        assert!(folder.call(id, "trial_balance", "{}").unwrap().contains(r#""balanced":true"#));
        assert_eq!(folder.reply(id, "Here.").unwrap(), format!("{id} is over."));
        assert!(folder.call(id, "list_books", "{}").is_err());
    }
    let before = Run::score(books(), folder.answers("agent").unwrap()).unwrap();
    let summary = before.summary().unwrap();
    assert!(summary.contains("| All | 2 | 0 (0%) | 0 (0%) | 1.0 |"), "{summary}");

    let (endpoint, _requests) = scripted(|_| says("I only keep books."));
    let after = Run::score(books(), endpoint.answer_all(books(), &selection).unwrap()).unwrap();
    let saved = serde_json::to_string(&after).unwrap();
    assert!(!saved.contains(KEY));
    let after: Run = serde_json::from_str(&saved).unwrap();
    let changes = compare(&before, &after).unwrap();
    assert!(changes.contains(&format!("better {}: Wrong in 1 calls, now Right", hidden.id)));
    assert!(changes.ends_with("0 before, 2 after."), "{changes}");
    assert!(compare(&after, &before).unwrap().starts_with("worse"));
    for text in [summary, changes] {
        assert!(text.contains(&open.ask) && !text.contains(&hidden.ask), "{text}");
    }
}
