//! Whether reads stay flat as history grows, and calls as a transaction or a session does.

use balance_tests::{Book, Server, Sql};
use serde_json::json;

use crate::cases::{self, Case};
use crate::history::book_with_history;
use crate::ledgers::install_baseline;
use crate::measure::{header, median_milliseconds, milliseconds, process_kilobytes, row};

const RUNS: usize = 31;

fn reads(book: &Book) -> Vec<(String, f64)> {
    let time = |case: Case| {
        (case.name, median_milliseconds(RUNS, || book.call(case.tool, case.arguments.clone())))
    };
    let cases = cases::reads().into_iter().filter(|case| !case.reads_range);
    let mut times: Vec<_> = cases.map(time).collect();

    let mut application = book.application();
    let account =
        application.id(&format!("SELECT balance.account_id({}, 'Assets:Checking')", book.id));
    for (name, query) in [
        (
            "balance.account_balance",
            format!("SELECT balance.account_balance({}, {account}, '2026-09-17')", book.id),
        ),
        (
            "balance.lines, a register",
            format!(
                "SELECT * FROM balance.lines WHERE book_id = {} AND account_id = {account} ORDER BY date DESC, entry_id DESC LIMIT 50",
                book.id
            ),
        ),
    ] {
        times.push((name.to_owned(), median_milliseconds(RUNS, || application.run(&query))));
    }
    times
}

/// A book of plain entries has the least fixed cost, and so shows growth most.
pub fn reports(server: &Server) {
    let small = reads(&book_with_history(server, 1_000));
    let book = book_with_history(server, 1_000_000);
    let large = reads(&book);

    install_baseline(server);
    let mut admin = server.admin();
    admin.run(&format!(
        "ALTER TABLE baseline.line DROP CONSTRAINT line_entry_fkey, DROP CONSTRAINT line_account_fkey;
         INSERT INTO baseline.line SELECT entry_id, account_id, date, amount FROM balance.lines WHERE book_id = {} ORDER BY entry_id",
        book.id
    ));
    admin.run("VACUUM ANALYZE baseline.line");
    let grouped = median_milliseconds(5, || {
        admin.run("SELECT account, sum(amount) FROM baseline.line WHERE date <= '2026-09-17' GROUP BY account")
    });
    println!("A GROUP BY over the baseline's two million lines takes {grouped:.0} ms.\n");

    header(&["Milliseconds", "1,000 entries", "1,000,000 entries", "Growth"]);
    let mut rows: Vec<_> = small
        .into_iter()
        .zip(large)
        .map(|((name, small), (_, large))| (large / small, name, small, large))
        .collect();
    rows.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (growth, name, small, large) in rows {
        row(&[name, format!("{small:.2}"), format!("{large:.2}"), format!("{growth:.1}x")]);
    }
}

/// Kilobytes of the backend's own memory, where the system shows them.
fn private_memory(connection: &mut Sql) -> Option<i64> {
    process_kilobytes(connection.id("SELECT pg_backend_pid()"), "RssAnon:")
}

pub fn calls(server: &Server) {
    let book = Book::on(server, json!({"name": "Wallets", "currency": "USD", "chart": "empty"}));
    let mut application = book.application();
    let mut transfer = |limit: &str| {
        let [payer, payee] = ["Payer", "Payee"].map(|name| {
            application.id(&format!("SELECT balance.create_account({}, '{name} {limit}', 'liability', min_balance => {limit})", book.id))
        });
        format!("balance.transfer({}, {payer}, {payee}, 1)", book.id)
    };
    let (plain, limited) = (transfer("NULL"), transfer("-1000000000"));

    header(&["Microseconds a call, in one transaction of", "1,000", "10,000", "100,000"]);
    for (name, call) in [("Two accounts", &plain), ("Two min_balance accounts", &limited)] {
        let times = [1_000, 10_000, 100_000].map(|count| {
            let time = milliseconds(|| {
                application.run(&format!("SELECT count({call}) FROM generate_series(1, {count})"))
            });
            format!("{:.1}", time * 1_000.0 / f64::from(count))
        });
        row(&[&[name.to_owned()][..], &times].concat());
    }

    println!();
    header(&["Transactions so far", "Backend's own memory, KB"]);
    let mut application = book.application();
    application.run("SET synchronous_commit = off");
    for (more, total) in [(10_000, "10,000"), (90_000, "100,000"), (900_000, "1,000,000")] {
        application.run(&format!(
            "DO $$ BEGIN FOR n IN 1..{more} LOOP PERFORM {plain}; COMMIT; END LOOP; END $$"
        ));
        row(&[
            total.to_owned(),
            private_memory(&mut application).map_or("unknown".to_owned(), |size| size.to_string()),
        ]);
    }
}
