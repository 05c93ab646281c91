//! A call of a SQL function, or a read of a view. The answer is rows of texts.

use std::rc::Rc;

use serde_json::{Value, json};

use super::access::Key;
use super::audit::Event;
use super::book::Book;
use super::day::through;
use super::tools::right_for;
use super::values::*;
use super::{Call, World};

impl World {
    pub fn sql(&mut self, call: &Call, key: &Key) -> Outcome {
        require(!key.revoked, "unauthenticated")?;
        require(key.is_whole("app"), "forbidden")?;
        let Call { name, arguments, .. } = call;
        let books = self.reached(key).into_iter().map(|book| &*self.books[book]);
        match *name {
            "accounts" | "entries" | "holds" => {
                return Ok(books.flat_map(|book| book.view(name)).collect());
            }
            "book_id" => {
                return Ok(json!([[placeholder("book", self.choose(key, &arguments["name"])?)]]));
            }
            _ => {}
        }
        let number = self.choose(key, &arguments["book"])?;
        if ["account_id", "account_balance", "available_balance"].contains(name) {
            return Ok(json!([[self.books[number].look_up(name, arguments)?]]));
        }
        self.permit(key, number, right_for(name))?;
        let mut book = (*self.books[number]).clone();
        let (rows, events) = book.function(name, arguments)?;
        let event = Event {
            book: Some(number),
            outcome: "applied",
            is_entry: book.entries.len() > self.books[number].entries.len(),
            ..self.noted.clone()
        };
        self.events.extend(vec![event; events]);
        self.books[number] = Rc::new(book);
        Ok(rows)
    }
}

impl Book {
    fn look_up(&self, function: &str, arguments: &Value) -> Outcome {
        if function == "account_id" {
            return Ok(self.id(
                "account",
                self.account_at(arguments.text("name").unwrap()).ok_or("not_found")?,
            ));
        }
        let account = self.index("account", &arguments["account"]);
        self.account(account)?;
        let currency =
            self.currency_named(&arguments["currency"])?.unwrap_or(self.currency_of(account));
        Ok(currency.show(match function {
            "available_balance" => self.available(account),
            _ => self.balance(
                account,
                currency,
                through(arguments.day("as_of").unwrap_or(self.today)),
            ),
        }))
    }

    /// The book's rows in what `product::view` asks of the view.
    fn view(&self, name: &str) -> Vec<Value> {
        match name {
            "holds" => (0..self.holds.len()).map(|index| self.show_hold(index)).collect(),
            "accounts" => self
                .each_account()
                .map(|(index, one)| json!([self.id("account", index), one.name]))
                .collect(),
            _ => {
                let sizes = totals(self.entries.iter().map(|entry| entry.size())).into_iter();
                sizes
                    .map(|(currency, sum)| {
                        json!([placeholder("book", self.number), currency.show(sum)])
                    })
                    .collect()
            }
        }
    }
}
