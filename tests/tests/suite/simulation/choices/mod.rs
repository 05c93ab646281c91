//! Drawing the next call. Most are sensible and made with a key that may make them.

mod banking;
mod bookkeeping;
mod deciding;
mod functions;
mod opening;
mod people;
mod reading;
mod sharing;
mod values;

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};

pub use self::functions::FUNCTIONS;
use self::values::Draw;
use super::model::access::{Key, Right};
use super::model::tools::right_for;
use super::model::values::placeholder;
use super::model::{Call, Door, World};

/// How often it is drawn, its name, and how its arguments are drawn.
type Choice = (u32, &'static str, fn(&mut Draw) -> Value);

pub struct Choices {
    pub random: Rng,
    /// What comes next, such as a confirm or the next page.
    waiting: VecDeque<Call>,
    /// Earlier calls that are worth making again, such as those with an idempotency key.
    repeatable: Vec<Call>,
}

fn weighted(random: &mut Rng, choices: &[Choice]) -> Choice {
    let mut left = random.u32(..choices.iter().map(|choice| choice.0).sum::<u32>());
    let reached = |choice: &&Choice| left.checked_sub(choice.0).map(|rest| left = rest).is_none();
    *choices.iter().find(reached).unwrap()
}

/// Leaves out the arguments that were not drawn.
fn call(door: Door, key: usize, name: &'static str, mut arguments: Value) -> Call {
    arguments.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    Call { door, key, name, arguments }
}

impl Choices {
    pub fn new(seed: u64) -> Choices {
        let mut random = Rng::with_seed(seed);
        Choices { waiting: opening::calls(&mut random).into(), random, repeatable: Vec::new() }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn next(&mut self, world: &World) -> Call {
        if let Some(call) = self.waiting.pop_front() {
            return call;
        }
        let book = self.busy_book(world);
        match self.random.u32(..100) {
            0..22 => self.tool(world, book, bookkeeping::WRITES, true),
            22..26 => self.tool(world, book, sharing::WRITES, true),
            26..37 => self.tool(world, book, banking::WRITES, true),
            37..64 => self.tool(world, book, reading::READS, false),
            64..88 => self.function(world, book),
            88..92 => self.repeat(|_| true).unwrap_or_else(|| self.function(world, book)),
            92..96 => self.late_decision(world),
            _ => self.management(world, book),
        }
    }

    /// The first books are the busy ones. Later ones get only calls that mistake their name.
    pub fn busy_book(&mut self, world: &World) -> usize {
        self.random.usize(..world.books.len()).min(self.random.usize(..opening::BOOKS.len()))
    }

    /// Now and then any key at all, and otherwise one that fits.
    fn key(&mut self, world: &World, fits: impl Fn(&Key) -> bool) -> usize {
        let fitting = (0..world.keys.len())
            .filter(|key| !world.keys[*key].revoked && fits(&world.keys[*key]));
        let fitting =
            self.random.choice(fitting.collect::<Vec<_>>()).filter(|_| self.random.u32(..9) > 0);
        fitting.unwrap_or_else(|| self.random.usize(..=world.keys.len()))
    }

    fn book(&mut self, world: &World, book: usize) -> Value {
        match self.random.u32(..30) {
            0 | 1 => Value::Null,
            2 | 3 => json!(world.books[book].name.to_uppercase()),
            _ => placeholder("book", book),
        }
    }

    fn tool(&mut self, world: &World, book: usize, choices: &[Choice], writes: bool) -> Call {
        let (_, name, draw) = weighted(&mut self.random, choices);
        let right = if writes { right_for(name) } else { Right::Read };
        let key = self.key(world, |key| key.lists(name) && world.permit(key, book, right).is_ok());
        let mut arguments = draw(&mut Draw::new(&mut self.random, world, book));
        if name != "list_books" {
            arguments["book"] = self.book(world, book);
            arguments["colour"] =
                json!((self.random.u32(..100) == 0).then_some("unknown argument"));
        }
        let is_assistant = world.keys.get(key).is_some_and(|key| key.kind == "assistant");
        let door = if self.random.u32(..100) < if is_assistant { 70 } else { 1 } {
            Door::Mcp(None)
        } else {
            Door::Tool
        };
        call(door, key, name, arguments)
    }

    pub fn function(&mut self, world: &World, book: usize) -> Call {
        if self.random.u32(..15) == 0
            && let Some(call) = self.repeat(|call| call.door == Door::Sql)
        {
            return call;
        }
        let (_, name, draw) = weighted(&mut self.random, FUNCTIONS);
        let key = self.key(world, |key| {
            key.is_whole("app") && world.permit(key, book, right_for(name)).is_ok()
        });
        call(Door::Sql, key, name, draw(&mut Draw::new(&mut self.random, world, book)))
    }

    fn repeat(&mut self, fits: fn(&Call) -> bool) -> Option<Call> {
        let fitting: Vec<_> = self.repeatable.iter().filter(|call| fits(call)).collect();
        self.random.choice(fitting).cloned()
    }

    /// Goes on from a call that succeeded, as a client would.
    pub fn follow(&mut self, world: &World, made: &Call, answer: &Value) {
        let keyed = ["idempotency_key", "idempotency_keys"]
            .iter()
            .any(|name| !made.arguments[name].is_null());
        if keyed || made.name == "import_statement" {
            self.repeatable.push(made.clone());
        }
        if answer["status"] == "preview" {
            self.decide_soon(world, made);
        } else if answer["effect"]["new"].as_u64().is_some_and(|new| new > 0) {
            // This is how the new rows' ids become known.
            let book = &world.proposals[deciding::first_named(made)].book;
            let search = json!({"book": placeholder("book", *book), "from": answer["effect"]["first_date"], "to": answer["effect"]["last_date"]});
            self.waiting.push_front(call(Door::Tool, made.key, "search_bank_transactions", search));
        } else if answer["next_cursor"].is_string() && self.random.u32(..3) > 0 {
            let mut next = made.clone();
            next.arguments["cursor"] = answer["next_cursor"].clone();
            self.waiting.push_front(next);
        }
    }

    /// A last look at every book, by one of its members.
    pub fn closing(world: &World) -> Vec<Call> {
        let look = |book: usize| {
            let member = *world.books[book].members.keys().next().unwrap();
            let all = json!({"book": placeholder("book", book), "limit": 1_000});
            let verify = call(Door::Tool, member, "verify_book", json!({"book": all["book"]}));
            let lists =
                ["list_accounts", "search_entries", "search_bank_transactions", "read_audit_log"];
            lists
                .map(|name| call(Door::Tool, member, name, all.clone()))
                .into_iter()
                .chain([verify])
        };
        (0..world.books.len()).flat_map(look).collect()
    }
}
