//! Who may do what, and which book a call means.

use serde_json::Value;

use super::World;
use super::values::*;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Role {
    Viewer,
    Editor,
    Owner,
}

impl Role {
    pub const ALL: [Role; 3] = [Role::Viewer, Role::Editor, Role::Owner];

    pub fn name(self) -> &'static str {
        ["viewer", "editor", "owner"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Right {
    Read,
    Write,
    Lock,
    Manage,
}

#[derive(Clone)]
pub struct Key {
    pub person: usize,
    pub kind: String,
    pub writes: bool,
    pub approval: String,
    pub book: Option<usize>,
    pub tools: Option<Vec<String>>,
    pub revoked: bool,
}

impl Key {
    pub fn lists(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|listed| listed == tool))
    }

    /// Whether it is of this kind and not limited to some tools.
    pub fn is_whole(&self, kind: &str) -> bool {
        self.kind == kind && self.tools.is_none()
    }
}

impl World {
    pub fn role(&self, key: &Key, book: usize) -> Outcome<Role> {
        let reached = self.books.get(book).filter(|_| key.book.is_none_or(|tied| tied == book));
        reached.and_then(|book| book.members.get(&key.person).copied()).ok_or("not_found")
    }

    pub fn reached(&self, key: &Key) -> Vec<usize> {
        (0..self.books.len()).filter(|book| self.role(key, *book).is_ok()).collect()
    }

    pub fn permit(&self, key: &Key, book: usize, right: Right) -> Outcome<()> {
        let (role, book, assistant) =
            (self.role(key, book)?, &self.books[book], key.kind == "assistant");
        require(!assistant || book.assistant_access, "assistant_access_off")?;
        if right == Right::Read {
            return Ok(());
        }
        let least = if right == Right::Write { Role::Editor } else { Role::Owner };
        require(role >= least && key.writes, "forbidden")?;
        require(right != Right::Manage || key.is_whole("person"), "forbidden")?;
        require(!assistant || book.assistant_writes, "assistant_access_off")
    }

    /// A name means the person's own book before a shared one, and a shared one is never taken
    /// unasked from among several.
    pub fn choose(&self, key: &Key, choice: &Value) -> Outcome<usize> {
        if choice.is_number() || choice.as_str().is_some_and(|name| name.starts_with('#')) {
            let book = number("book", choice).unwrap_or(usize::MAX);
            return self.role(key, book).map(|_| book);
        }
        let own = |book: &usize| self.books[*book].creator == key.person;
        let mut books = self.reached(key);
        if let Some(name) = choice.as_str() {
            books.retain(|book| self.books[*book].name.eq_ignore_ascii_case(name));
            if books.iter().any(own) {
                books.retain(own);
            }
        }
        let usable: Vec<_> =
            books.iter().filter(|book| self.permit(key, **book, Right::Read).is_ok()).collect();
        match usable[..] {
            [] => books.first().copied().ok_or("not_found"),
            [book] if books.len() == 1 || own(book) => Ok(*book),
            _ => Err("ambiguous"),
        }
    }

    /// The chosen book, under which the call is then audited, if the key has the right there.
    pub fn enter(&mut self, key: &Key, choice: &Value, right: Right) -> Outcome<usize> {
        let book = self.choose(key, choice)?;
        self.noted.book = Some(book);
        self.permit(key, book, right).map(|()| book)
    }
}
