//! Books, members, switches and keys.

use std::rc::Rc;

use serde_json::{Value, json};

use super::World;
use super::access::{Key, Right, Role};
use super::book::Book;
use super::values::*;

impl World {
    pub fn create_book(&mut self, key: &Key, arguments: &Value) -> Outcome {
        require(key.book.is_none() && key.writes, "forbidden")?;
        let book = Book::new(self.books.len(), key.person, self.today, arguments)?;
        let taken = |other: usize| self.books[other].name.eq_ignore_ascii_case(&book.name);
        require(!self.reached(key).into_iter().any(taken), "already_exists")?;
        self.noted.book = Some(book.number);
        self.books.push(Rc::new(book));
        Ok(json!({"book": self.show_book(key, self.books.len() - 1)}))
    }

    fn show_book(&self, key: &Key, number: usize) -> Value {
        let book = &self.books[number];
        json!({
            "id": placeholder("book", number), "name": book.name, "currency": book.currency.code,
            "role": book.members[&key.person].name(), "today": book.today.json(),
            "locked_through": book.locks.last().map(|day| day.json()),
            "assistant_access": book.assistant_access, "assistant_writes": book.assistant_writes,
        })
    }

    pub fn list_books(&self, key: &Key) -> Outcome {
        let reached = self.reached(key);
        let usable = reached.iter().filter(|book| self.permit(key, **book, Right::Read).is_ok());
        let books: Vec<_> = usable.map(|book| self.show_book(key, *book)).collect();
        require(reached.is_empty() || !books.is_empty(), "assistant_access_off")?;
        Ok(json!({"total": books.len(), "books": books}))
    }

    pub fn manage(&mut self, key: &Key, action: &str, arguments: &Value) -> Outcome {
        let (choice, person) = (&arguments["book"], number("person", &arguments["email"]));
        match action {
            "add_member" => {
                let book = self.enter(key, choice, Right::Manage)?;
                let role = Role::ALL.into_iter().find(|role| arguments["role"] == role.name());
                self.set_role(book, person.unwrap(), role)
            }
            "remove_member" => {
                let book = self.choose(key, choice)?;
                let leaves = person == Some(key.person) && self.role(key, book)? < Role::Owner;
                require(!leaves || key.writes, "forbidden")?;
                self.enter(key, choice, if leaves { Right::Read } else { Right::Manage })?;
                require(self.books[book].members.contains_key(&person.unwrap()), "not_found")?;
                self.set_role(book, person.unwrap(), None)
            }
            "list_members" => {
                let book = self.enter(key, choice, Right::Read)?;
                let members = self.books[book].members.iter();
                Ok(
                    json!({"members": members.map(|(person, role)| member(*person, Some(*role))).collect::<Value>()}),
                )
            }
            "set_access" => {
                let (book, level) =
                    (self.enter(key, choice, Right::Manage)?, &arguments["assistant"]);
                let book = Rc::make_mut(&mut self.books[book]);
                (book.assistant_access, book.assistant_writes) = (level != "off", level == "write");
                Ok(json!({"book": book.name, "assistant": level}))
            }
            _ => require(key.writes, "forbidden")
                .and_then(|()| self.manage_keys(key, action, arguments)),
        }
    }

    fn set_role(&mut self, number: usize, person: usize, role: Option<Role>) -> Outcome {
        let mut members = self.books[number].members.clone();
        members.remove(&person);
        members.extend(role.map(|role| (person, role)));
        require(members.values().any(|role| *role == Role::Owner), INVALID)?;
        Rc::make_mut(&mut self.books[number]).members = members;
        for key in &mut self.keys {
            key.revoked |= role.is_none() && (key.person, key.book) == (person, Some(number));
        }
        Ok(member(person, role))
    }

    fn manage_keys(&mut self, key: &Key, action: &str, arguments: &Value) -> Outcome {
        let sees = |other: &Key| {
            let owned =
                other.book.is_some_and(|book| self.permit(key, book, Right::Manage).is_ok());
            (other.person == key.person || owned) && (key.book.is_none() || other.book == key.book)
        };
        let seen: Vec<_> = (0..self.keys.len()).filter(|other| sees(&self.keys[*other])).collect();
        match action {
            "list_keys" => Ok(
                json!({"keys": seen.iter().map(|other| self.show_key(*other)).collect::<Value>()}),
            ),
            "revoke_key" => {
                let other = number("key", &arguments["id"])
                    .filter(|other| seen.contains(other))
                    .ok_or("not_found")?;
                self.keys[other].revoked = true;
                self.noted.book = self.keys[other].book;
                Ok(self.show_key(other))
            }
            _ => self.create_key(key, arguments),
        }
    }

    fn create_key(&mut self, key: &Key, arguments: &Value) -> Outcome {
        let choice = &arguments["book"];
        let book = if choice.is_null() { key.book } else { Some(self.choose(key, choice)?) };
        self.noted.book = book;
        self.keys.push(Key {
            person: key.person,
            kind: arguments.text("kind").unwrap_or("assistant").to_owned(),
            writes: arguments["scope"] == "write",
            approval: arguments.text("approval").unwrap_or("prompt").to_owned(),
            book,
            tools: serde_json::from_value(arguments["tools"].clone()).unwrap(),
            revoked: false,
        });
        let new = self.keys.len() - 1;
        Ok(with(self.show_key(new), json!({"key": placeholder("secret", new)})))
    }

    fn show_key(&self, number: usize) -> Value {
        let key = &self.keys[number];
        json!({
            "id": placeholder("key", number), "person": placeholder("person", key.person), "kind": key.kind,
            "scope": if key.writes { "write" } else { "read" }, "approval": key.approval, "tools": key.tools,
            "revoked_at": key.revoked.then(|| placeholder("revocation", number)),
        })
    }
}

fn member(person: usize, role: Option<Role>) -> Value {
    json!({"email": placeholder("person", person), "role": role.map(Role::name)})
}
