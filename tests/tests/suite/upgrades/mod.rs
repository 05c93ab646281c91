//! Books that outlive a release of Balance, a server, and a major version of PostgreSQL.

mod earlier_build;
mod embedded;
mod migrating;
mod mismatches;
mod restores;
mod trial;

use std::process::Command;

use balance_tests::{Book, Key, Server, Sql, postgres_program};
use serde_json::{Value, json};

use crate::program::succeeded;

const RELEASE: &str = env!("CARGO_PKG_VERSION");
const MISMATCH: &str = "55B03";

/// A book with a sealed month, keys and a bound login, and what it answered when it was new.
struct Filled {
    id: i64,
    secret: String,
    revoked: String,
    login: String,
    answers: Vec<Value>,
}

impl Filled {
    fn on(server: &Server) -> Filled {
        let book = Book::on(server, json!({"name": "Books", "currency": "EUR"}));
        book.apply("record_transaction", json!({"kind": "income", "date": "2026-01-11", "amount": 119, "tax_rate": 19, "account": "Cash", "category": "Sales", "payee": "Stall", "memo": "Äpfel\t\\."}));
        let mistake = book.post("2026-01-12", "8.00", "Checking", "Rent");
        book.apply("reverse_entry", json!({"entry": mistake}));
        book.apply("set_prices", json!({"prices": [{"date": "2026-01-02", "commodity": "USD", "price": "0.91", "currency": "EUR"}]}));
        book.apply("import_statement", json!({"account": "Checking", "content": "Date,Description,Amount\n2026-02-05,Kiosk,-5.00\n"}));
        book.apply("lock_period", json!({"through": "2026-01-31"}));
        let revoked = book.manage("create_key", json!({"kind": "app"})).unwrap();
        book.manage("revoke_key", json!({"id": revoked["id"]})).unwrap();
        let filled = Filled {
            id: book.id,
            secret: book.secret.clone(),
            revoked: revoked["key"].as_str().unwrap().to_owned(),
            login: book.application_login(),
            answers: answers(&book),
        };
        filled.application(server).run(&filled.transfer());
        Filled { answers: answers(&book), ..filled }
    }

    fn application(&self, server: &Server) -> Sql {
        Sql::connect(&server.url(&self.login))
    }

    /// With a key that was used before, so that it posts only the first time.
    fn transfer(&self) -> String {
        self.transfer_under("'first'")
    }

    fn transfer_under(&self, key: &str) -> String {
        let id = self.id;
        format!(
            "SELECT balance.transfer({id}, balance.account_id({id}, 'Assets:Cash'), \
             balance.account_id({id}, 'Assets:Checking'), 1, '2026-02-02', idempotency_key => {key})"
        )
    }

    /// The same answers and seal, and the keys, guards and policies still at work. It posts an entry.
    fn assert_intact(&self, server: &Server) {
        let mut application = self.application(server);
        application.run(&self.transfer());
        let owner = Key::new(server, &self.secret);
        assert_eq!(answers(&owner), self.answers);
        Key::new(server, &self.revoked).refuses("unauthenticated", "list_books", json!({}));

        let expense = |date: &str| json!({"kind": "expense", "date": date, "amount": 1, "account": "Cash", "category": "Rent"});
        owner.refuses("period_locked", "record_transaction", expense("2026-01-31"));
        owner.apply("record_transaction", expense("2026-02-01"));
        assert_eq!(owner.call("verify_book", json!({}))["ok"], true);
        server.admin().refuses("23B06", "DELETE FROM balance.entry");
        let in_replica_mode = "SET session_replication_role = replica; DELETE FROM balance.price";
        server.admin().refuses("23B02", in_replica_mode);
        assert_eq!(server.client().id("SELECT count(*) FROM balance.entries"), 0);
        assert_eq!(application.id("SELECT count(*) FROM balance.entries"), 5);
    }
}

fn answers(key: &Key) -> Vec<Value> {
    let year = json!({"from": "2026-01-01", "to": "2026-12-31"});
    let day = json!({"as_of": "2026-12-31"});
    let calls = [
        ("trial_balance", day.clone()),
        ("balance_sheet", day),
        ("income_statement", year.clone()),
        ("cash_flow", year),
        ("search_entries", json!({"text": "stall"})),
        ("search_bank_transactions", json!({})),
        ("verify_book", json!({})),
    ];
    calls.map(|(tool, arguments)| key.call(tool, arguments)).into()
}

fn url_of(server: &Server, database: &str) -> String {
    format!("{}/{database}", server.admin_url.rsplit_once('/').unwrap().0)
}

#[track_caller]
fn run(program: &str, arguments: &[&str]) -> String {
    succeeded(Command::new(postgres_program(program)).args(arguments).output().unwrap())
}

/// `balance --json` as the owner: the result, or the error object.
fn command(server: &Server, arguments: &[&str]) -> Result<Value, Value> {
    let output = server.command().arg("--json").args(arguments).output().unwrap();
    let mut envelope: Value = serde_json::from_slice(&output.stdout).unwrap();
    match output.status.success() {
        true => Ok(envelope["result"].take()),
        false => Err(envelope["error"].take()),
    }
}

#[track_caller]
fn assert_says(error: &Value, code: &str, phrases: &[&str]) {
    let text = format!("{} {}", error["message"], error["hint"]);
    assert!(error["code"] == code && phrases.iter().all(|phrase| text.contains(phrase)), "{error}");
}

/// Every definition, owner, grant and comment, as lines. pg_dump leaves out the extension's own.
fn schema(url: &str) -> Vec<String> {
    let dump = run("pg_dump", &["--schema-only", "--schema=balance", url]);
    let lines = dump.lines().filter(|line| !line.starts_with('\\')).map(str::to_owned);
    let (mut grants, definitions): (Vec<_>, Vec<_>) =
        lines.partition(|line| line.starts_with("GRANT "));
    grants.sort();
    let functions = Sql::connect(url).run(
        "SELECT pg_get_functiondef(oid), proowner::regrole, obj_description(oid, 'pg_proc'),
             ARRAY(SELECT unnest(proacl)::text ORDER BY 1)
         FROM pg_proc WHERE pronamespace = 'balance'::regnamespace ORDER BY proname",
    );
    let members = Sql::connect(url).run(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend, pg_extension e
         WHERE extname = 'balance' AND refobjid = e.oid AND deptype = 'e' ORDER BY 1",
    );
    [definitions, grants, functions, members].concat()
}

#[track_caller]
fn assert_same(found: &[String], wanted: &[String]) {
    let difference = found.iter().zip(wanted).find(|(found, wanted)| found != wanted);
    assert_eq!((difference, found.len()), (None, wanted.len()));
}

fn assert_like_a_fresh_schema(server: &Server) {
    server.admin().run("CREATE DATABASE fresh");
    let fresh = url_of(server, "fresh");
    Sql::connect(&fresh).run("CREATE EXTENSION balance; SELECT balance.migrate()");
    let found = schema(&server.admin_url);
    if found != schema(&fresh) {
        // PostgreSQL prints some views in other words once they have been through a dump.
        let dump = server.home.join("fresh.dump").to_str().unwrap().to_owned();
        run("pg_dump", &["--format=custom", "--file", &dump, &fresh]);
        server.admin().run("CREATE DATABASE restored");
        let restored = url_of(server, "restored");
        run("pg_restore", &["--single-transaction", "--dbname", &restored, &dump]);
        assert_same(&found, &schema(&restored));
    }
}
