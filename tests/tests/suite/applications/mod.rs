//! The SQL functions for applications.

mod concurrency;
pub mod deployment;
mod functions;

use balance_tests::{Book, Server, Sql};
use serde_json::json;

/// A bank account and two wallets that cannot go below zero. The first has 100.
struct Wallets<'a> {
    book: Book<'a>,
    url: String,
    ids: [i64; 4],
}

impl<'a> Wallets<'a> {
    fn on(server: &'a Server) -> Wallets<'a> {
        let book =
            Book::on(server, json!({"name": "Wallets", "currency": "USD", "chart": "empty"}));
        let url = server.url(&book.application_login());
        let mut sql = Sql::connect(&url);
        let mut create =
            |rest: &str| sql.id(&format!("SELECT balance.create_account({}, {rest})", book.id));
        let ids = [
            book.id,
            create("'Bank', 'asset'"),
            create("'Wallets:A', 'liability', min_balance => 0"),
            create("'Wallets:B', 'liability', min_balance => 0"),
        ];
        let wallets = Wallets { book, url, ids };
        wallets.connect().run("SELECT balance.transfer($book, $bank, $a, 100, '2026-01-01')");
        wallets
    }

    fn new() -> Wallets<'static> {
        Wallets::on(Server::shared())
    }

    fn connect(&self) -> Session {
        self.connect_to(&self.url)
    }

    fn connect_to(&self, url: &str) -> Session {
        Session { sql: Sql::connect(url), ids: self.ids }
    }
}

/// A connection in whose statements `$book`, `$bank`, `$a` and `$b` stand for ids.
struct Session {
    sql: Sql,
    ids: [i64; 4],
}

impl Session {
    fn filled(&self, statements: &str) -> String {
        let names = ["$book", "$bank", "$a", "$b"].into_iter().zip(self.ids);
        names.fold(statements.to_owned(), |text, (name, id)| text.replace(name, &id.to_string()))
    }

    fn attempt(&mut self, statements: &str) -> Result<String, String> {
        self.sql
            .attempt(&self.filled(statements))
            .map(|rows| rows.join("\n"))
            .map_err(|(state, _)| state)
    }

    #[track_caller]
    fn run(&mut self, statements: &str) -> String {
        self.sql.value(&self.filled(statements))
    }

    #[track_caller]
    fn refuses(&mut self, state: &str, statements: &str) -> String {
        self.sql.refuses(state, &self.filled(statements))
    }

    /// The two wallets' balances.
    fn balances(&mut self) -> String {
        self.run("SELECT balance.account_balance($book, $a), balance.account_balance($book, $b)")
    }
}
