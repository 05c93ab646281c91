//! Three writers that retry until they are answered, and the count of what they were told.
//!
//! One confirms entries and one imports, through a gateway. The third posts batches by SQL.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, RwLock};

use balance_tests::{Book, Sql};
use postgres::{Client, NoTls};
use serde_json::{Value, json};

use super::{assistant_key, call, wait_for};
use crate::mcp::Gateway;

/// In each import, and in each batch.
const ROWS: usize = 20;

pub struct Workload {
    pub gateway: RwLock<Gateway>,
    url: String,
    connection: Mutex<Option<Client>>,
    book: i64,
    accounts: [i64; 2],
    assistant: String,
    application: String,
    acknowledged: [AtomicUsize; 3],
    /// Attempts that ended without an answer, or with a failure.
    pub failed: AtomicUsize,
    is_over: AtomicBool,
}

impl Workload {
    /// The SQL writer connects to `url`.
    pub fn new(book: &Book, gateway: Gateway, url: String) -> Workload {
        book.apply("save_rule", json!({"contains": "import", "account": "Leisure"}));
        let id = |name| format!("SELECT balance.account_id({}, '{name}')", book.id);
        let mut application = book.application();
        Workload {
            gateway: gateway.into(),
            url,
            connection: None.into(),
            book: book.id,
            accounts: ["Assets:Savings", "Income:Salary"].map(|name| application.id(&id(name))),
            assistant: assistant_key(book),
            application: book.key(json!({"kind": "app", "scope": "write"})).secret,
            acknowledged: Default::default(),
            failed: 0.into(),
            is_over: false.into(),
        }
    }

    /// Runs the writers beside `disturb`, and then lets each finish the write that it is at.
    pub fn during(&self, disturb: impl FnOnce()) {
        struct End<'a>(&'a AtomicBool);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.store(true, SeqCst);
            }
        }
        std::thread::scope(|scope| {
            let _end = End(&self.is_over);
            let writers = [Self::post, Self::import, Self::transfer];
            for (write, count) in writers.into_iter().zip(&self.acknowledged) {
                scope.spawn(move || {
                    let _end = End(&self.is_over);
                    while !self.is_over.load(SeqCst) {
                        write(self, count.load(SeqCst));
                        count.fetch_add(1, SeqCst);
                    }
                });
            }
            disturb();
        });
    }

    /// Waits until each writer has had a write acknowledged that began after now.
    pub fn wait_for_progress(&self) {
        for (count, before) in self.acknowledged.each_ref().map(|count| (count, count.load(SeqCst)))
        {
            wait_for("the writers to go on", || {
                assert!(!self.is_over.load(SeqCst), "a writer has failed");
                (count.load(SeqCst) > before + 1).then_some(())
            });
        }
    }

    fn persist<T>(&self, what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
        wait_for(what, || {
            let answer = attempt();
            self.failed.fetch_add(answer.is_none().into(), SeqCst);
            answer
        })
    }

    fn answer(&self, tool: &str, arguments: Value) -> Value {
        self.persist(tool, || {
            let gateway = self.gateway.read().unwrap();
            let answer = call(&gateway, &self.assistant, tool, arguments.clone())?;
            match answer["code"].as_str() {
                None => Some(answer),
                Some("database_unavailable" | "out_of_resources") => None,
                Some(_) if answer.to_string().contains("No space left") => None,
                Some(_) => panic!("{tool} {arguments}: {answer}"),
            }
        })
    }

    /// With no idempotency key, so that only the proposal keeps a retry from doubling.
    fn apply(&self, tool: &str, arguments: Value) {
        let preview = self.answer(tool, arguments);
        let confirm = json!({"proposal": preview["proposal"], "summary": preview["summary"]});
        assert_eq!(self.answer("confirm", confirm)["status"], "applied");
    }

    fn post(&self, number: usize) {
        let lines = [("Rent", 1), ("Health", 2), ("Cash", -3)];
        let lines = lines.map(|(account, amount)| json!({"account": account, "amount": amount}));
        let memo = format!("post {number}");
        self.apply("post_entry", json!({"date": "2026-01-10", "memo": memo, "lines": lines}));
    }

    fn import(&self, number: usize) {
        let day = (number % 28 + 1, number / 28 % 12 + 1, 2025 - number / 336 % 100);
        let row = |row| {
            let cents = number * ROWS + row + 1;
            let (whole, cents) = (cents / 100, cents % 100);
            format!("{}-{:02}-{:02},import {number},-{whole}.{cents:02}\n", day.2, day.1, day.0)
        };
        let content = format!("Date,Description,Amount\n{}", String::from_iter((0..ROWS).map(row)));
        self.apply("import_statement", json!({"account": "Checking", "content": content}));
    }

    fn transfer(&self, number: usize) {
        let (Self { book, application, .. }, [debit, credit]) = (self, self.accounts);
        let batch = format!(
            "SELECT balance.authenticate('{application}');
             SELECT balance.transfer_many({book}, array_agg({debit}::bigint), array_agg({credit}::bigint), array_agg(1.00),
                 memos => array_agg('batch {number}'::text), idempotency_keys => array_agg('{number}-' || item))
             FROM generate_series(1, {ROWS}) item"
        );
        self.persist("transfer_many", || {
            let mut kept = self.connection.lock().unwrap();
            let mut connection = kept.take().or_else(|| Client::connect(&self.url, NoTls).ok())?;
            let outcome = connection.batch_execute(&batch);
            *kept = outcome.is_ok().then_some(connection);
            let state = outcome.as_ref().err().and_then(|error| error.code());
            // Out of resources, or the server is going down.
            let is_passing = |state: &str| state.starts_with("53") || state.starts_with("57P");
            assert!(state.is_none_or(|state| is_passing(state.code())), "{outcome:?}");
            outcome.ok()
        });
    }

    /// Every acknowledged write is there once and whole, with its audit row, and nothing else is.
    pub fn assert_kept(&self, admin: &mut Sql) {
        let [posts, imports, batches] =
            self.acknowledged.each_ref().map(|count| count.load(SeqCst));
        let names = |word: &str, count, rows| {
            Vec::from_iter((0..count).map(|number| format!("{word} {number}|{rows}")))
        };
        for (word, count, rows) in
            [("post", posts, 1), ("import", imports, ROWS), ("batch", batches, ROWS)]
        {
            let stored = format!(
                "SELECT coalesce(payee, memo) AS name, count(*) FROM balance.entry
                 WHERE coalesce(payee, memo) LIKE '{word} %' GROUP BY 1 ORDER BY min(id)"
            );
            assert_eq!(admin.run(&stored), names(word, count, rows));
        }
        let rows = "SELECT description, count(*) FROM balance.bank_transactions
                    WHERE status = 'categorized' GROUP BY 1 ORDER BY min(id)";
        assert_eq!(admin.run(rows), names("import", imports, ROWS));
        for (rows, expected) in [
            ("entry", posts + (imports + batches) * ROWS),
            ("bank_transaction", imports * ROWS),
            ("bank_import", imports),
            ("audit WHERE tool = 'confirm' AND touched ? 'entries'", posts + imports),
        ] {
            assert_eq!(
                admin.id(&format!("SELECT count(*) FROM balance.{rows}")),
                expected as i64,
                "{rows}"
            );
        }
        assert_eq!(self.answer("verify_book", json!({}))["problems"], json!([]));
        println!(
            "kept {posts} posts, {imports} imports and {batches} batches; {:?} attempts failed",
            self.failed
        );
    }
}
