//! A superuser turns the guards off and changes rows. `verify_book` says so, and totals can be rebuilt.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use balance_tests::{Book, Server, Sql, assert_has, find};
use serde_json::{Value, json};

use super::household;

/// With January and February locked, and March open.
fn sealed(server: &Server) -> (Book<'_>, Value) {
    let book = household(server);
    book.post("2026-01-10", "80.00", "Checking", "Rent");
    let lines = [("Rent", 1), ("Health", 2), ("Cash", -3)];
    let lines = lines.map(|(account, amount)| json!({"account": account, "amount": amount}));
    book.apply("post_entry", json!({"date": "2026-01-11", "lines": lines}));
    book.apply(
        "reverse_entry",
        json!({"entry": book.post("2026-02-10", "5.00", "Cash", "Health")}),
    );
    book.post("2026-03-10", "7.00", "Checking", "Rent");
    book.apply("set_prices", json!({"prices": [{"date": "2026-01-05", "commodity": "USD", "price": "0.9", "currency": "EUR"}]}));
    book.apply("import_statement", json!({"account": "Savings", "content": "Date,Description,Amount\n2026-03-05,Kiosk,-5.00\n"}));
    book.apply("lock_period", json!({"through": "2026-01-31"}));
    let seal = book.apply("lock_period", json!({"through": "2026-02-28"}))["seal"].take();
    assert_has(
        &book.call("verify_book", json!({"seal": seal})),
        json!({"ok": true, "last_seal": seal}),
    );
    book.refuses("invalid_argument", "verify_book", json!({"seal": "abc"}));
    (book, seal)
}

fn unguarded() -> Server {
    let mut server = Server::start();
    server.configure(&[("fsync", "off")]);
    let mut admin = server.admin();
    let guards = "SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname)
                  FROM pg_trigger WHERE tgname IN ('guard', 'refuse_change')";
    let disable = admin.run(guards).join(";");
    admin.run(&disable);
    server
}

const ADD_ENTRY: &str =
    "INSERT INTO balance.entry (book_id, debit_account, credit_account, amount, currency, date)
    SELECT book_id, debit_account, credit_account, amount, currency,";
const UNLOCK_FEBRUARY: &str = "DELETE FROM balance.seal WHERE through = '2026-02-28'; UPDATE balance.book SET locked_through = '2026-01-31'";

const WRONG_TOTALS: [(&str, &str); 11] = [
    ("totals", "UPDATE balance.total SET breakdown = breakdown || '\\x040002000000'::bytea"),
    ("totals", "UPDATE balance.total SET amount = amount + 1"),
    ("totals", "UPDATE balance.total SET amount = 'NaN'"),
    ("totals", "UPDATE balance.total SET days = '\\x0201ffffffffffffffffffffffffffff7f'"),
    ("totals", "UPDATE balance.total SET entry_count = 9"),
    ("totals", "UPDATE balance.total SET month = 'infinity' WHERE month = '2026-03-01'"),
    ("totals", "INSERT INTO balance.total SELECT * FROM balance.total LIMIT 1"),
    ("totals", "DELETE FROM balance.total"),
    ("bank_tally", "UPDATE balance.bank_tally SET currency = 'USD'"),
    ("bank_tally", "DELETE FROM balance.bank_tally"),
    ("bank_tally", "DELETE FROM balance.bank_waiting"),
];

/// Runs `inspect` in a transaction that has tampered, with a way to call tools in it.
fn tampered(
    book: &Book,
    tampering: &str,
    inspect: impl FnOnce(&mut Sql, &dyn Fn(&mut Sql, &str, Value) -> Value),
) {
    let mut admin = book.server.admin();
    admin.run(&format!("BEGIN; {tampering}"));
    inspect(&mut admin, &|admin, tool, arguments| {
        let answer = admin
            .value(&format!("SELECT balance.call('{}', '{tool}', '{arguments}')", book.secret));
        let mut answer: Value = answer.parse().unwrap();
        assert_eq!(answer["ok"], true, "{tampering}: {answer}");
        answer["result"].take()
    });
    admin.run("ROLLBACK");
}

#[test]
fn a_superuser_who_disables_the_guards_is_found_out() {
    let server = unguarded();
    let (book, kept) = sealed(&server);
    let added =
        |date: &str| format!("{ADD_ENTRY} '{date}' FROM balance.entry WHERE date = '2026-01-10'");
    let (added, added_early) = (added("2026-02-01"), added("1899-12-31"));
    let others = [
        ("seal", "UPDATE balance.account SET kind = 'property' WHERE kind = 'checking'"),
        ("seal", "UPDATE balance.entry SET memo = 'Other' WHERE date = '2026-01-10'"),
        ("seal", "UPDATE balance.entry SET amount = 81.00 WHERE date = '2026-01-10'"),
        ("seal", "UPDATE balance.entry SET amount = 'NaN' WHERE date = '2026-01-10'"),
        ("seal", "UPDATE balance.entry SET currency = 'NONE' WHERE date = '2026-01-10'"),
        (
            "seal",
            "UPDATE balance.entry SET debit_account = credit_account, credit_account = debit_account WHERE date = '2026-01-10'",
        ),
        ("seal", "UPDATE balance.entry SET date = '2026-03-01' WHERE date = '2026-01-10'"),
        ("seal", "UPDATE balance.entry SET date = '2026-02-01' WHERE date = '2026-03-10'"),
        ("seal", "UPDATE balance.entry SET created_at = now() WHERE date = '2026-01-10'"),
        (
            "seal",
            "UPDATE balance.entry SET amounts = '{2.00, 1.00, -3.00}' WHERE date = '2026-01-11'",
        ),
        ("entry", "UPDATE balance.entry SET amount = 4.00 WHERE date = '2026-01-11'"),
        ("seal", &added),
        ("date", &added_early),
        ("seal", "DELETE FROM balance.entry WHERE date = '2026-02-10'"),
        ("seal", "UPDATE balance.account SET type = 'asset' WHERE last_part = 'rent'"),
        ("seal", "UPDATE balance.price SET price = 1"),
        (
            "seal",
            "INSERT INTO balance.price SELECT book_id, commodity, currency, '2026-02-01', 2 FROM balance.price",
        ),
        (
            "date",
            "INSERT INTO balance.price SELECT book_id, commodity, currency, '-infinity', 2 FROM balance.price",
        ),
        ("seal", "DELETE FROM balance.price"),
        ("seal", "UPDATE balance.seal SET seal = repeat('0', 64) WHERE through = '2026-01-31'"),
        ("seal", "UPDATE balance.seal SET through = '1000-01-01' WHERE through = '2026-01-31'"),
        ("seal", "DELETE FROM balance.seal WHERE through = '2026-01-31'"),
        ("seal", "DELETE FROM balance.seal WHERE through = '2026-02-28'"),
        ("seal", "UPDATE balance.book SET locked_through = NULL"),
        ("totals", "UPDATE balance.entry SET amount = 8.00 WHERE date = '2026-03-10'"),
        ("index", "UPDATE balance.entry_line SET amount = 2 * amount"),
        ("index", "DELETE FROM balance.reversal"),
    ];
    for (kind, tampering) in others.into_iter().chain(WRONG_TOTALS) {
        tampered(&book, tampering, |admin, call| {
            let verified = call(admin, "verify_book", json!({}));
            let is_found = verified["problems"]
                .as_array()
                .unwrap()
                .iter()
                .any(|problem| problem["kind"] == kind);
            assert!(verified["ok"] == false && is_found, "{tampering}: {verified}");
        });
    }

    // Whoever also seals anew and rebuilds the totals is found out only by a seal kept elsewhere.
    let key = book.key(json!({"kind": "app", "scope": "write"})).secret;
    let thorough = format!(
        "{UNLOCK_FEBRUARY}; {added}; SELECT balance.rebuild_totals({0}), balance.authenticate('{key}');
         SELECT balance.lock_period({0}, '2026-02-28')",
        book.id
    );
    tampered(&book, &thorough, |admin, call| {
        assert_has(&call(admin, "verify_book", json!({})), json!({"ok": true}));
        assert_has(
            &call(admin, "verify_book", json!({"seal": kept})),
            json!({"ok": false, "problems": [{"kind": "seal"}]}),
        );
    });
}

#[test]
fn an_administrator_rebuilds_wrong_totals_and_the_audit_log_says_so() {
    let server = unguarded();
    let (book, _) = sealed(&server);
    server.admin().run("CREATE ROLE operator LOGIN IN ROLE balance_admin");
    let rebuild = format!("SELECT balance.rebuild_totals({})", book.id);
    let reports = ["trial_balance", "search_bank_transactions"]
        .map(|tool| (tool, book.call(tool, json!({}))));
    for (_, tampering) in WRONG_TOTALS {
        server.admin().run(tampering);
        assert!(book.call("verify_book", json!({}))["hint"].as_str().unwrap().contains(&rebuild));
        let mut operator = Sql::connect(&server.url("operator"));
        assert!(operator.id(&rebuild) > 0, "{tampering}");
        assert_eq!(operator.id(&rebuild), 0, "{tampering}");
        book.assert_verifies();
        assert!(reports.iter().all(|(tool, report)| book.call(tool, json!({})) == *report));
    }
    let audited = "SELECT login, summary FROM balance.audit_log WHERE tool = 'rebuild_totals' ORDER BY at LIMIT 1";
    let audited = server.admin().value(audited);
    assert!(audited.starts_with("operator|") && audited.contains("Rent for 2026-03"), "{audited}");
    assert_eq!(
        book.manage("rebuild_totals", json!({"book": book.id})).unwrap_err()["code"],
        "forbidden"
    );
    server.client().refuses("42501", &rebuild);
    server.admin().refuses("P0002", "SELECT balance.rebuild_totals(0)");

    // It does not hide a change to a locked period.
    server.admin().run(&format!("DELETE FROM balance.entry WHERE date = '2026-01-10'; {rebuild}"));
    find(&book.call("verify_book", json!({}))["problems"], json!({"kind": "seal"}));
}

#[test]
fn totals_are_rebuilt_beside_writers_at_every_isolation_level() {
    const POSTS: usize = 60;
    let (book, other) = (Book::new("household"), Book::new("household"));
    other.post("2026-01-10", "1.00", "Cash", "Rent");
    let (id, url, is_over) =
        (book.id, book.server.url(&book.application_login()), AtomicBool::new(false));
    let post = format!(
        "SELECT balance.transfer({id}, balance.account_id({id}, 'Assets:Savings'), balance.account_id({id}, 'Income:Salary'), 1, '2026-01-10')"
    );
    std::thread::scope(|scope| {
        let rebuilder = scope.spawn(|| {
            let (mut admin, mut rounds) = (Server::shared().admin(), 0);
            while rounds == 0 || !is_over.load(SeqCst) {
                match admin.attempt(&format!("SELECT balance.rebuild_totals({id})")) {
                    Err((state, _)) if state == "55P03" => continue,
                    outcome => assert_eq!(outcome.unwrap(), ["0"]),
                }
                rounds += 1;
            }
        });
        let writers = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"].map(|level| {
            let (mut writer, post) = (Sql::connect(&url), &post);
            scope.spawn(move || {
                for _ in 0..POSTS / 2 {
                    writer.run(&format!("BEGIN ISOLATION LEVEL {level}; SELECT 1"));
                    writer.run(&format!("{post}; {post}; COMMIT"));
                }
            })
        });
        let outcomes = writers.map(|writer| writer.join());
        is_over.store(true, SeqCst);
        assert!(outcomes.iter().all(Result::is_ok) && rebuilder.join().is_ok());
    });
    assert_eq!(
        book.balances("Assets:Savings", "2026-01-10"),
        json!({"EUR": format!("{}.00", 3 * POSTS)})
    );
    book.assert_verifies();
    other.assert_verifies();
}
