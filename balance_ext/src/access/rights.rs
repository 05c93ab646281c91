//! What a credential may do in a book: the one rule behind every policy and every refusal.

use balance_core::text::{fold, quoted};
use balance_core::{Code, CurrencyCode, Date, Error, Result};
use serde::Deserialize;

use super::{Credential, Kind, PersonId};
use crate::pg::{Cache, FromRow, Row, Table, id_type, text_enum};

id_type!(BookId);
text_enum!(Role { Viewer = "viewer", Editor = "editor", Owner = "owner" });
text_enum!(Chart { Business = "business", Household = "household", Empty = "empty" });
text_enum!(Language { English = "en", German = "de" });
text_enum!(
    /// Each includes those before it. `Own` locks periods; `Manage` is an owner acting in person.
    Right { Read = "read", Write = "write", Own = "own", Manage = "manage" }
);

/// A row of `balance.book`.
#[derive(Clone)]
pub struct Settings {
    pub id: BookId,
    pub name: String,
    pub currency_code: CurrencyCode,
    pub chart: Chart,
    pub language: Language,
    pub time_zone: String,
    pub fiscal_year_start: i32,
    pub locked_through: Option<Date>,
    pub assistant_access: bool,
    pub assistant_writes: bool,
    pub created_by: PersonId,
}

impl FromRow for Settings {
    fn from_row(row: &mut Row) -> Settings {
        Settings {
            id: row.take(),
            name: row.take(),
            currency_code: row.take(),
            chart: row.take(),
            language: row.take(),
            time_zone: row.take(),
            fiscal_year_start: row.take(),
            locked_through: row.take(),
            assistant_access: row.take(),
            assistant_writes: row.take(),
            created_by: row.take(),
        }
    }
}

/// The `book` argument.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a book's name or id")]
pub enum BookChoice {
    Id(i64),
    Name(String),
}

/// A book that a credential reaches, and its person's role there.
#[derive(Clone)]
pub struct Standing {
    pub book: Settings,
    pub role: Role,
}

type Membership = (BookId, PersonId, Option<Role>);

thread_local! {
    static CACHED: Cache<(BookId, PersonId), Standing> = const { Cache::new() };
}

impl Standing {
    pub fn of(caller: &Credential, book: BookId) -> Result<Standing> {
        let read = || {
            let (_, _, role): Membership =
                Table::read(c"member").find(c"member_pkey", &[&book, &caller.person])?;
            Some(Standing { role: role?, book: Table::read(c"book").find(c"book_pkey", &[&book])? })
        };
        let reached = caller.book.is_none_or(|tied| tied == book);
        let standing =
            reached.then(|| CACHED.with(|cached| cached.get((book, caller.person), read)));
        standing.flatten().ok_or_else(|| no_such_book(&book.to_string()))
    }

    pub fn all(caller: &Credential) -> Vec<Standing> {
        let mut books = Vec::from_iter(caller.book);
        if books.is_empty() {
            Table::read(c"member")
                .latest(c"member_by_person")
                .each(&[&caller.person], |row| books.push(row.take()));
            books.sort_unstable();
        }
        books.into_iter().filter_map(|book| Standing::of(caller, book).ok()).collect()
    }

    /// The book that was named, or the only one that the caller can use.
    pub fn choose(caller: &Credential, choice: Option<&BookChoice>) -> Result<Standing> {
        let name = match choice {
            Some(BookChoice::Id(id)) => return Standing::of(caller, BookId(*id)),
            Some(BookChoice::Name(name)) => Some(name.trim()),
            None => None,
        };
        let mut matching = Standing::all(caller);
        // Anyone can add a person to a book, so a call must never fall to such a book unasked.
        let own = |standing: &Standing| standing.book.created_by == caller.person;
        if let Some(name) = name {
            matching.retain(|standing| fold(&standing.book.name) == fold(name));
            if matching.iter().any(own) {
                matching.retain(own);
            }
        }
        let reached = matching.len();
        let usable = |standing: &Standing| standing.permit(caller, Right::Read).is_ok();
        if matching.iter().any(usable) {
            matching.retain(usable);
        } else {
            matching.truncate(1);
        }
        if matching.len() > 1 || reached > 1 && usable(&matching[0]) && !own(&matching[0]) {
            let label = |standing: &Standing| {
                format!("{} (id {})", quoted(&standing.book.name), standing.book.id)
            };
            let books: Vec<_> = matching.iter().take(20).map(label).collect();
            let message =
                format!("More than one book fits. This key can use: {}.", books.join(", "));
            return Err(Code::Ambiguous
                .error(message, "Pass `book`, or to a command --book, with a name or an id."));
        }
        match (matching.pop(), name) {
            (Some(standing), _) => Ok(standing),
            (None, Some(name)) => match name.parse() {
                Ok(id) => Standing::of(caller, BookId(id)),
                Err(_) => Err(no_such_book(&quoted(name))),
            },
            (None, None) => Err(Code::NotFound.error(
                "This key reaches no book.",
                "Create one with create_book, or ask an owner to run balance member add.",
            )),
        }
    }

    pub fn permit(&self, caller: &Credential, needed: Right) -> Result<()> {
        let assistant = caller.kind == Kind::Assistant;
        if assistant && !self.book.assistant_access {
            return Err(switched_off(self.book.id, "access", "read"));
        }
        let least = match needed {
            Right::Read => return Ok(()),
            Right::Write => Role::Editor,
            Right::Own | Right::Manage => Role::Owner,
        };
        if self.role < least {
            return Err(Code::Forbidden.error(
                format!(
                    "This needs the role {least} in the book, and the key's person is only its {}.",
                    self.role
                ),
                format!("An owner can change that: balance member add EMAIL --role {least}."),
            ));
        }
        if needed == Right::Manage {
            return caller.check_may_manage();
        }
        caller.check_may_write()?;
        if assistant && !self.book.assistant_writes {
            return Err(switched_off(self.book.id, "writes", "write"));
        }
        Ok(())
    }
}

fn switched_off(book: BookId, switch: &str, level: &str) -> Error {
    Code::AssistantAccessOff.error(
        format!("The book's switch for assistant {switch} is off."),
        format!("An owner can turn it on: balance access --book {book} --assistant {level}."),
    )
}

/// Another tenant's book is as missing as one that never was.
fn no_such_book(named: &str) -> Error {
    Code::NotFound.error(
        format!("There is no book {named} that this key reaches."),
        "list_books shows those it does. An owner gives access with balance member add.",
    )
}
