//! A connection that takes statements as text and answers in text, as psql would.

use postgres::{Client, NoTls, SimpleQueryMessage};

pub struct Sql(pub Client);

impl Sql {
    pub fn connect(url: &str) -> Sql {
        Sql(Client::connect(url, NoTls).unwrap())
    }

    /// The last statement's rows, with `|` between columns; or the SQLSTATE and the message.
    pub fn attempt(&mut self, statements: &str) -> Result<Vec<String>, (String, String)> {
        let messages =
            self.0.simple_query(statements).map_err(|error| match error.as_db_error() {
                Some(error) => (error.code().code().to_owned(), error.message().to_owned()),
                None => panic!("{statements}: {error:?}"),
            })?;
        let mut rows = Vec::new();
        for message in messages {
            match message {
                SimpleQueryMessage::RowDescription(_) => rows.clear(),
                SimpleQueryMessage::Row(row) => {
                    rows.push(
                        (0..row.len())
                            .map(|column| row.get(column).unwrap_or("NULL"))
                            .collect::<Vec<_>>()
                            .join("|"),
                    );
                }
                _ => {}
            }
        }
        Ok(rows)
    }

    #[track_caller]
    pub fn run(&mut self, statements: &str) -> Vec<String> {
        match self.attempt(statements) {
            Ok(rows) => rows,
            Err((state, message)) => panic!("{statements}\nfailed with {state}: {message}"),
        }
    }

    #[track_caller]
    pub fn value(&mut self, statements: &str) -> String {
        self.run(statements).join("\n")
    }

    #[track_caller]
    pub fn id(&mut self, statements: &str) -> i64 {
        self.value(statements).parse().unwrap()
    }

    /// Asserts the SQLSTATE, and returns the message.
    #[track_caller]
    pub fn refuses(&mut self, state: &str, statements: &str) -> String {
        match self.attempt(statements) {
            Err((found, message)) if found == state => message,
            other => panic!("{statements}\nshould fail with {state}, but gave {other:?}"),
        }
    }
}
