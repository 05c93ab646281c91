//! Makes a conversation's calls again for scoring, in a transaction that is rolled back.

use std::collections::BTreeSet;

use balance_tests::Sql;
use serde_json::Value;

use crate::Result;
use crate::books::Books;
use crate::label::meaning;
use crate::questions::Step;

pub struct Replay<'a> {
    pub books: &'a Books,
    /// The tools that are not read-only.
    pub writes: BTreeSet<String>,
    connection: Sql,
    key: &'a str,
}

impl<'a> Replay<'a> {
    pub fn open(books: &'a Books) -> Result<Replay<'a>> {
        let mut connection = Sql::connect(&books.copy(&format!("replay_{}", fastrand::u64(..))));
        let key = &books.keys["all"];
        let tools: Value = connection.0.query_one("SELECT balance.tools($1)", &[key])?.get(0);
        let tools = tools.as_array().into_iter().flatten();
        let writes = tools.filter(|tool| tool["annotations"]["readOnlyHint"] != true);
        let writes = writes.filter_map(|tool| Some(tool["name"].as_str()?.to_owned())).collect();
        connection.run("BEGIN");
        Ok(Replay { books, writes, connection, key })
    }

    /// Returns to the untouched books, with the key for `book`.
    pub fn restart(&mut self, book: &str) {
        self.key = &self.books.keys[book];
        self.connection.run("ROLLBACK; BEGIN");
    }

    /// The result or the error's message. The person accepts whatever they are asked.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> std::result::Result<Value, String> {
        self.connection.run("SAVEPOINT call");
        let query = "SELECT balance.mcp_call($1, $2, $3, 'accept')";
        let row = self.connection.0.query_one(query, &[&self.key, &tool, arguments]);
        self.connection.run(if row.is_ok() { "RELEASE call" } else { "ROLLBACK TO call" });
        let mut envelope: Value = row.map_err(|error| error.to_string())?.get(0);
        match envelope["error"]["message"].as_str() {
            Some(message) => Err(message.to_owned()),
            None => Ok(envelope["result"].take()),
        }
    }

    /// Whether these arguments are the step's, or give the same answer as the step's do.
    pub fn fits(&mut self, step: &Step, arguments: &Value) -> bool {
        let Some(given) = arguments.as_object() else { return false };
        let nearest = step.nearest(given);
        if nearest.contains(given) {
            return true;
        }
        let Some(answer) = self.rehearse(&step.tool, arguments) else { return false };
        let mut right =
            nearest.into_iter().filter_map(|call| self.rehearse(&step.tool, &call.into()));
        right.any(|right| right == answer)
    }

    /// What a read would say, or what a write would do.
    fn rehearse(&mut self, tool: &str, arguments: &Value) -> Option<Value> {
        self.connection.run("SAVEPOINT rehearsal");
        let result = self.call(tool, arguments);
        self.connection.run("ROLLBACK TO rehearsal; RELEASE rehearsal");
        let mut result = result.ok()?;
        if let Some(new_id) = result.pointer_mut("/book/id") {
            new_id.take();
        }
        Some(meaning(if result["status"] == "preview" { &result["effect"] } else { &result }))
    }
}
