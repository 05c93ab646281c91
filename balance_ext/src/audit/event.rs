//! Writing an audit row, without keys or file contents.

use balance_core::text::one_line;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::access::{BookId, Credential, Standing, without_keys};
use crate::pg::{self, Jsonb, Table, session};

const MOST_IDS: usize = 20;
const MOST_ITEMS: usize = 10;
const MOST_CHARACTERS: usize = 200;

/// The rows that a call wrote: the first few ids of each kind, and how many more.
#[derive(Default)]
pub struct Touched(Vec<(&'static str, Vec<Value>, u64)>);

impl Touched {
    fn of_kind(&mut self, kind: &'static str) -> &mut (&'static str, Vec<Value>, u64) {
        let place = self.0.iter().position(|known| known.0 == kind).unwrap_or_else(|| {
            self.0.push((kind, Vec::new(), 0));
            self.0.len() - 1
        });
        &mut self.0[place]
    }

    pub fn add(&mut self, kind: &'static str, id: impl Serialize) {
        let (_, ids, more) = self.of_kind(kind);
        if ids.len() < MOST_IDS { ids.push(json!(id)) } else { *more += 1 }
    }

    pub fn merge(&mut self, other: Touched) {
        for (kind, ids, more) in other.0 {
            ids.into_iter().for_each(|id| self.add(kind, id));
            self.of_kind(kind).2 += more;
        }
    }

    fn stored(self) -> Option<Jsonb> {
        let mut fields = Map::new();
        for (kind, ids, more) in self.0 {
            fields.insert(kind.to_owned(), ids.into());
            fields.extend((more > 0).then(|| (format!("more_{kind}"), more.into())));
        }
        (!fields.is_empty()).then(|| Jsonb::of(&fields))
    }
}

#[derive(Default)]
pub struct Event {
    pub book: Option<BookId>,
    pub approved_by: Option<String>,
    pub summary: Option<String>,
    pub arguments: Option<Value>,
    pub touched: Touched,
}

impl Event {
    /// For arguments that parsed: in others, a file could stand under any name.
    pub fn set_arguments(&mut self, arguments: &Value) {
        self.arguments.get_or_insert_with(|| abridged(arguments));
    }

    pub fn record(mut self, caller: &Credential, tool: &str, outcome: &str) {
        if self.book.is_none() {
            // It is filed under the key's usual book, whose members need not see what it was about.
            self.book = Standing::choose(caller, None).ok().map(|standing| standing.book.id);
            self.arguments = None;
        }
        let tool = one_line(&without_keys(tool), 64);
        let arguments = self.arguments.filter(|arguments| *arguments != json!({}));
        Table::write(c"audit").insert(&[
            &self.book,
            &pg::next_id(c"audit_id_seq"),
            &session::now(),
            &caller.id,
            &caller.person,
            &session::login_name(),
            &tool,
            &outcome,
            &self.approved_by,
            &self.summary.as_deref().map(without_keys).as_deref(),
            &arguments.as_ref().map(Jsonb::of),
            &self.touched.stored(),
        ]);
    }
}

/// The depth of arguments is limited where they are read.
fn abridged(value: &Value) -> Value {
    match value {
        Value::String(text) => one_line(&without_keys(text), MOST_CHARACTERS).into(),
        Value::Array(items) => {
            let more = (items.len() > MOST_ITEMS)
                .then(|| format!("{} more", items.len() - MOST_ITEMS).into());
            items.iter().take(MOST_ITEMS).map(abridged).chain(more).collect()
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| match (name.as_str(), value) {
                ("content", Value::String(file)) => {
                    (name.clone(), format!("{} bytes", file.len()).into())
                }
                _ => (one_line(&without_keys(name), MOST_CHARACTERS), abridged(value)),
            };
            Value::Object(
                fields.iter().filter(|(_, value)| !value.is_null()).take(50).map(field).collect(),
            )
        }
        other => other.clone(),
    }
}
