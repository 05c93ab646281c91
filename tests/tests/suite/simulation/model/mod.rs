//! What the product should answer, worked out the slow and obvious way, with none of its code.
//!
//! An answer is the part of the product's that the model vouches for; see `matching`. Fields that
//! start with `$` are not compared, but a preview goes stale when they change. Once `$unless`
//! has changed, the model cannot say whether it is stale.

pub mod access;
pub mod accounts;
pub mod audit;
mod bank_rows;
pub mod book;
mod booking;
mod budgets;
mod cash_flow;
mod categorizing;
mod chart;
mod correcting;
pub mod day;
mod friends;
mod functions;
pub mod holds;
mod importing;
mod locking;
mod management;
mod page;
mod posting;
mod proposals;
mod rates;
mod recording;
mod rules;
mod searching;
mod section;
mod sharing;
mod spending;
mod sql;
mod statements;
pub mod tools;
pub mod values;

use std::rc::Rc;

use serde_json::{Value, json};

use self::access::{Key, Right};
use self::audit::Event;
use self::book::Book;
use self::day::Day;
use self::proposals::Proposal;
use self::tools::{reader, right_for, writer};
use self::values::*;

pub const PEOPLE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Door {
    Tool,
    /// With the person's answer to the client's prompt.
    Mcp(Option<&'static str>),
    Manage,
    Sql,
}

#[derive(Clone)]
pub struct Call {
    pub door: Door,
    /// One past the end of the keys is unknown.
    pub key: usize,
    pub name: &'static str,
    pub arguments: Value,
}

impl Call {
    fn check_arguments(&self) -> Outcome<()> {
        require(self.arguments["colour"].is_null(), INVALID)
    }
}

pub struct World {
    pub today: Day,
    pub books: Vec<Rc<Book>>,
    pub keys: Vec<Key>,
    pub proposals: Vec<Proposal>,
    pub events: Vec<Event>,
    /// The event of the call under way.
    noted: Event,
}

impl World {
    /// Each person has a key from an administrator, with their own number.
    pub fn new(today: Day) -> World {
        let key = |person| {
            let (kind, approval) = ("person".to_owned(), "prompt".to_owned());
            Key { person, kind, writes: true, approval, book: None, tools: None, revoked: false }
        };
        let event =
            |person| Event { person, tool: "create_key", outcome: "applied", ..Event::default() };
        let (keys, events) = (0..PEOPLE).map(|person| (key(person), event(person))).unzip();
        World {
            today,
            books: Vec::new(),
            keys,
            proposals: Vec::new(),
            events,
            noted: Event::default(),
        }
    }

    pub fn answer(&mut self, call: &Call, step: usize) -> Outcome {
        let key = self.keys.get(call.key).ok_or("unauthenticated")?.clone();
        self.noted = Event {
            step,
            person: key.person,
            key: Some(call.key),
            tool: call.name,
            ..Event::default()
        };
        if call.door == Door::Sql {
            return self.sql(call, &key);
        }
        let outcome = self.dispatch(call, &key);
        self.noted.book = self.noted.book.or(self.choose(&key, &Value::Null).ok());
        self.noted.outcome = match &outcome {
            Err(UNMODELLED) => return outcome,
            Err(code) => code,
            Ok(_) if writer(call.name).is_some() => "preview",
            Ok(_)
                if reader(call.name).is_some()
                    || call.name == "read_audit_log"
                    || call.name.starts_with("list_") =>
            {
                "ok"
            }
            Ok(_) => "applied",
        };
        self.events.push(self.noted.clone());
        outcome
    }

    fn dispatch(&mut self, call: &Call, key: &Key) -> Outcome {
        let Call { door, name, arguments, .. } = call;
        require(!key.revoked, "unauthenticated")?;
        require(!matches!(door, Door::Mcp(_)) || key.kind == "assistant", "unauthenticated")?;
        if *door == Door::Manage {
            require(key.is_whole("person"), "forbidden")?;
            return match *name {
                "approve" => self.approve(call, key),
                "deny" => self.deny(call, key),
                _ => self.manage(key, name, arguments),
            };
        }
        let others = ["confirm", "create_book", "list_books", "read_audit_log"];
        require(
            others.contains(name) || writer(name).is_some() || reader(name).is_some(),
            "unknown_tool",
        )?;
        let may_preview = || key.tools.iter().flatten().any(|tool| writer(tool).is_some());
        require(key.lists(name) || *name == "confirm" && may_preview(), "forbidden")?;
        match *name {
            "confirm" => return self.confirm(call, key),
            "create_book" => return self.create_book(key, arguments),
            "list_books" => return self.list_books(key),
            _ => {}
        }
        if writer(name).is_some() {
            let book = self.enter(key, &arguments["book"], right_for(name))?;
            return self.preview(call, key, book);
        }
        let book = self.enter(key, &arguments["book"], Right::Read)?;
        call.check_arguments()?;
        let arguments = with(arguments.clone(), json!({"$step": self.noted.step}));
        match reader(name) {
            Some(read) => read(&self.books[book], &arguments),
            None => self.read_audit_log(key, book, &arguments),
        }
    }
}
