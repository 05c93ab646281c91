//! Changes of members, switches and keys, and new books.

use serde_json::{Value, json};

use super::values::Draw;
use super::{Choice, Choices, call, weighted};
use crate::simulation::model::access::Right;
use crate::simulation::model::values::{CURRENCIES, placeholder};
use crate::simulation::model::{Call, Door, PEOPLE, World};

const MOST_BOOKS: usize = 5;

const MANAGEMENT: &[Choice] = &[
    (
        8,
        "add_member",
        |draw| json!({"email": person(draw), "role": draw.pick(&["owner", "editor", "editor", "viewer"])}),
    ),
    (4, "remove_member", |draw| json!({"email": person(draw)})),
    (2, "list_members", |_| json!({})),
    (
        6,
        "set_access",
        |draw| json!({"assistant": draw.pick(&["off", "read", "write", "write", "write"])}),
    ),
    (12, "create_key", create_key),
    // People keep their first keys, so that someone can always go on.
    (
        3,
        "revoke_key",
        |draw| json!({"id": placeholder("key", draw.random.usize(PEOPLE..draw.world.keys.len()))}),
    ),
    (2, "list_keys", |_| json!({})),
    (1, "create_book", create_book),
];

fn person(draw: &mut Draw) -> Value {
    placeholder("person", draw.random.usize(..PEOPLE))
}

fn create_key(draw: &mut Draw) -> Value {
    let tools = |draw: &mut Draw| {
        json!([
            draw.pick(&["post_entry", "record_transaction", "list_accounts"]),
            draw.pick(&["search_entries", "confirm"])
        ])
    };
    json!({
        "kind": draw.maybe_pick(80, &["app", "app", "app", "assistant", "person"]),
        "scope": draw.maybe_pick(90, &["write", "write", "write", "read"]),
        "approval": draw.maybe_pick(60, &["prompt", "client", "signed-in"]), "tools": draw.maybe(15, tools),
    })
}

fn create_book(draw: &mut Draw) -> Value {
    let room = draw.world.books.len() < MOST_BOOKS;
    json!({
        "name": draw.pick(&["Shop", "Club", "home"]), "chart": "empty", "time_zone": "#zone",
        "currency": if room { draw.random.choice(CURRENCIES).unwrap().code } else { "QQQ" },
    })
}

impl Choices {
    pub(super) fn management(&mut self, world: &World, book: usize) -> Call {
        let (_, name, draw) = weighted(&mut self.random, MANAGEMENT);
        let mut arguments = draw(&mut Draw::new(&mut self.random, world, book));
        let right = if name.ends_with("_key") || self.random.u32(..5) == 0 {
            Right::Read
        } else {
            Right::Manage
        };
        let key =
            self.key(world, |key| key.kind == "person" && world.permit(key, book, right).is_ok());
        match name {
            "create_book" => return call(Door::Tool, key, name, arguments),
            "revoke_key" | "list_keys" => {}
            "create_key" if self.random.bool() => {}
            _ => arguments["book"] = self.book(world, book),
        }
        call(Door::Manage, key, name, arguments)
    }
}
