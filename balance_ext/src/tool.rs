//! What a tool is. Its arguments, description, permission and handler sit together in one type;
//! the type's doc comment is the description that a model reads.

use balance_core::text::one_line;
use balance_core::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::access::Right;
use crate::call::Call;
use crate::ledger::Book;
use crate::size;

/// A tool that reads one book, all from one snapshot.
pub trait Read: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// The fields of the answer that its `next_cursor` continues.
    const PAGED: &[&str] = &[];
    type Answer: Serialize;

    fn read(self, book: &Book) -> Result<Self::Answer>;
}

/// A tool that changes one book. It is run once for the preview and rolled back, then again when
/// confirmed, and knows nothing of either. No other tool writes to the book meanwhile.
pub trait Write: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const RIGHT: Right = Right::Write;
    /// Tells the person whether and how it can be undone.
    const UNDO: &str;
    type Effect: Effect;

    fn apply(self, book: &Book) -> Result<Self::Effect>;
}

/// What a write does, as the person sees it before deciding. A confirm fails as stale if this
/// differs, so it holds nothing that unrelated writes change. Fields named `id` are left out of
/// previews: ids of rows that exist already go under other names.
pub trait Effect: Serialize {
    /// One sentence in the imperative, without ids of new rows.
    fn summary(&self) -> String;
}

/// A call that is not about one given book, or that applies at once.
pub trait Action: DeserializeOwned {
    const NAME: &str;
    /// For the audit log: `ok` if it only reads.
    const OUTCOME: &str = "applied";
    /// As for `Read`. Only an action that has some is kept to the usual size.
    const PAGED: &[&str] = &[];
    type Answer: Serialize;

    fn run(self, call: &Call) -> Result<Self::Answer>;
}

pub struct Tool {
    pub name: &'static str,
    pub handler: Handler,
    pub schema: fn() -> Value,
}

pub enum Handler {
    Read(fn(&Call, &Book, &Value) -> Result<Value>),
    Write(Writer),
    Action(Actor),
}

pub struct Writer {
    pub right: Right,
    pub undo: &'static str,
    /// Returns the effect and its summary.
    pub apply: fn(&Call, &Book, &Value) -> Result<(Value, String)>,
}

pub struct Actor {
    pub name: &'static str,
    pub outcome: &'static str,
    pub run: fn(&Call, &Value) -> Result<Value>,
}

impl Tool {
    pub const fn read<T: Read>() -> Tool {
        let handler = Handler::Read(|call, book, arguments| {
            Ok(sized(parse_in::<T>(call, book, arguments)?.read(book)?, T::PAGED, arguments))
        });
        Tool { name: T::NAME, handler, schema: crate::catalogue::schema::<T> }
    }

    pub const fn write<T: Write>() -> Tool {
        let writer = Writer {
            right: T::RIGHT,
            undo: T::UNDO,
            apply: |call, book, arguments| {
                let effect = parse_in::<T>(call, book, arguments)?.apply(book)?;
                let summary = one_line(&effect.summary(), 1_000);
                Ok((json(effect), summary))
            },
        };
        Tool {
            name: T::NAME,
            handler: Handler::Write(writer),
            schema: crate::catalogue::schema::<T>,
        }
    }

    pub const fn action<T: Action + JsonSchema>() -> Tool {
        Tool {
            name: T::NAME,
            handler: Handler::Action(Actor::of::<T>()),
            schema: crate::catalogue::schema::<T>,
        }
    }

    pub fn only_reads(&self) -> bool {
        match &self.handler {
            Handler::Read(_) => true,
            Handler::Write(_) => false,
            Handler::Action(actor) => actor.outcome == "ok",
        }
    }
}

impl Actor {
    pub const fn of<T: Action>() -> Actor {
        Actor {
            name: T::NAME,
            outcome: T::OUTCOME,
            run: |call, arguments| {
                let answer = parse::<T>(call, arguments)?.run(call)?;
                Ok(if T::PAGED.is_empty() {
                    json(answer)
                } else {
                    sized(answer, T::PAGED, arguments)
                })
            },
        }
    }
}

fn json(answer: impl Serialize) -> Value {
    serde_json::to_value(answer).expect("answers have text keys")
}

/// A caller who gives a `limit` has chosen the size.
fn sized(answer: impl Serialize, paged: &[&str], arguments: &Value) -> Value {
    let mut answer = json(answer);
    if arguments["limit"].is_null() {
        size::keep_usual(&mut answer, paged);
    }
    answer
}

/// Most slips are in a date or an account, which the book can help with.
fn parse_in<T: DeserializeOwned>(call: &Call, book: &Book, arguments: &Value) -> Result<T> {
    parse(call, arguments).map_err(|Error { code, message, hint }| {
        let missing = |name: &&str| message.contains(&format!("missing argument `{name}`"));
        let hint = match ["account", "entry", "date", "from", "to", "through"]
            .into_iter()
            .find(missing)
        {
            Some("account") => "Ask which account it is; list_books names them.".to_owned(),
            Some("entry") => "search_entries finds its id.".to_owned(),
            Some(_) => format!("{hint} Today is {}.", book.today),
            None if message.contains("year-month") => format!("{hint} Today is {}.", book.today),
            None => hint,
        };
        Error { code, message, hint }
    })
}

const PLAIN_WORDS: [(&str, &str); 5] = [
    (" field", " argument"),
    ("unknown variant", "unknown value"),
    ("expected string or map", "expected one of the listed values"),
    ("expected u32", "expected a whole number"),
    ("expected i32", "expected a whole number"),
];

fn parse<T: DeserializeOwned>(call: &Call, arguments: &Value) -> Result<T> {
    let parsed = serde_path_to_error::deserialize(arguments).map_err(|error| {
        let reword =
            |problem: String, (serdes, plain): (&str, &str)| problem.replace(serdes, plain);
        let problem =
            one_line(&PLAIN_WORDS.into_iter().fold(error.inner().to_string(), reword), 600);
        let problem = format!("{}.", problem.trim_end_matches('.'));
        let message = match error.path().iter().len() {
            0 => format!("The arguments do not fit: {problem}"),
            _ => format!("{}: {problem}", one_line(&error.path().to_string(), 100)),
        };
        Error::invalid(
            message,
            "Correct the arguments and call again; the tool's input schema lists them.",
        )
    })?;
    call.note(|event| event.set_arguments(arguments));
    Ok(parsed)
}
