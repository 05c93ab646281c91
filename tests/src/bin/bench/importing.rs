//! A large CSV statement with rules, against `hledger import`, and the calls that follow it.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use balance_tests::{Book, Server};
use serde_json::{Value, json};

use crate::measure::{header, median_milliseconds, milliseconds, row};

pub const RULES: usize = 50;
const ROWS_PER_DAY: usize = 60;
const BANK: &str = "Assets:Checking";

/// Letters only, and none is a part of another.
pub fn payee(number: usize) -> String {
    let syllables = ["bar", "cor", "del", "fen", "gul", "hom", "jas", "kip"];
    format!("{}{}mart", syllables[number / 8], syllables[number % 8])
}

/// A statement that ends before 2026, with a running balance; and its sum in cents.
fn statement(rows: usize) -> (String, i64) {
    let money = |cents: i64| {
        format!(
            "{}{}.{:02}",
            if cents < 0 { "-" } else { "" },
            cents.abs() / 100,
            cents.abs() % 100
        )
    };
    let (mut text, mut balance) = ("Date,Description,Amount,Balance\n".to_owned(), 0);
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..rows {
        let (day, cents) = (number / ROWS_PER_DAY, -random.i64(100..20_000));
        balance += cents;
        let date = format!("{}-{:02}-{:02}", 2010 + day / 336, 1 + day / 28 % 12, 1 + day % 28);
        let name = payee(random.usize(..RULES)).to_uppercase();
        writeln!(
            text,
            "{date},CARD PAYMENT {name} REF {number},{},{}",
            money(cents),
            money(balance)
        )
        .unwrap();
    }
    (text, balance)
}

fn new_book(server: &Server, with_rules: bool) -> Book<'_> {
    let book = Book::on(server, json!({"name": "Import", "currency": "EUR", "chart": "empty"}));
    book.apply("save_account", json!({"name": BANK, "type": "asset"}));
    for name in (0..RULES).map(payee) {
        let account = format!("Expenses:{name}");
        book.apply("save_account", json!({"name": account, "type": "expense"}));
        if with_rules {
            book.apply("save_rule", json!({"contains": name, "account": account}));
        }
    }
    book
}

/// The most resident memory that a running process has had, in MB. Only Linux tells.
fn peak_megabytes(process: u32, less_shared: bool) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let field = |name: &str| {
        status.lines().find_map(|line| {
            line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
        })
    };
    Some((if less_shared { field("RssAnon:")? } else { field("VmHWM:")? }) >> 10)
}

/// Runs it, and returns its milliseconds, its peak memory, and the peak private memory of `others`.
fn watch(command: &mut Command, mut others: impl FnMut() -> Vec<u32>) -> Option<(f64, u64, u64)> {
    let (mut own, mut theirs, mut child) = (0, 0, None);
    let time = milliseconds(|| {
        child = command.stdout(std::process::Stdio::null()).spawn().ok();
        let mut watched = Vec::new();
        while let Some(running) = &mut child
            && running.try_wait().unwrap().is_none()
        {
            if watched.is_empty() {
                watched = others();
            }
            own = own.max(peak_megabytes(running.id(), false).unwrap_or(0));
            theirs = watched
                .iter()
                .filter_map(|process| peak_megabytes(*process, true))
                .fold(theirs, u64::max);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    });
    assert!(child?.wait().unwrap().success(), "{command:?} failed");
    Some((time, own, theirs))
}

fn import(book: &Book, file: &Path) -> (f64, u64, u64) {
    let key = book.key(json!({"kind": "person", "scope": "write"}));
    let mut command = book.server.command();
    command.env("BALANCE_KEY", &key.secret).arg("import").arg(file).args([
        "--account",
        BANK,
        "--yes",
        "--json",
    ]);
    let mut admin = book.server.admin();
    let since = admin.value("SELECT clock_timestamp()");
    let busy = format!(
        "SELECT pid FROM pg_stat_activity WHERE backend_start > '{since}' AND query LIKE '%balance.call%'"
    );
    watch(&mut command, || {
        admin.run(&busy).iter().map(|process| process.parse().unwrap()).collect()
    })
    .unwrap()
}

fn hledger(folder: &Path, file: &Path) -> Option<(f64, u64, u64)> {
    let mut rules = format!("skip 1\nfields date, description, amount, _\naccount1 {BANK}\n");
    (0..RULES)
        .map(payee)
        .for_each(|name| write!(rules, "\nif {name}\n  account2 Expenses:{name}\n").unwrap());
    fs::write(file.with_extension("csv.rules"), rules).unwrap();
    let journal = folder.join("books.journal");
    fs::write(&journal, "").unwrap();
    watch(Command::new("hledger").arg("-f").arg(journal).arg("import").arg(file), Vec::new)
}

pub fn compare(server: &Server) {
    let folder = tempfile::tempdir().unwrap();
    let file = |rows: usize| folder.path().join(format!("{rows}.csv"));
    let show = |what: &str, rows: usize, (time, own, backend): (f64, u64, u64)| {
        let backend = if backend > 0 { format!("{backend} MB") } else { String::new() };
        row(&[
            what.to_owned(),
            rows.to_string(),
            format!("{:.2} s", time / 1_000.0),
            format!("{own} MB"),
            backend,
        ]);
    };
    header(&[
        "Import with 50 rules",
        "Rows",
        "Time",
        "Program's peak memory",
        "Backend's peak private memory",
    ]);
    let mut books = [10_000, 250_000, 100_000].map(|rows| {
        let ((text, cents), book) = (statement(rows), new_book(server, true));
        fs::write(file(rows), text).unwrap();
        show("`balance import --yes`", rows, import(&book, &file(rows)));
        assert_eq!(
            book.balances(BANK, "2026-01-01")["EUR"].as_str().unwrap().replace('.', ""),
            cents.to_string()
        );
        book
    });
    show("The same file again", 100_000, import(&books[2], &file(100_000)));
    match hledger(folder.path(), &file(100_000)) {
        Some(measured) => show("`hledger import`", 100_000, measured),
        None => println!("hledger is not installed."),
    }
    books[0] = new_book(server, false);
    show("`balance import --yes` with no rules", 100_000, import(&books[0], &file(100_000)));
    calls(&books[2], &books[0]);
}

fn calls(categorized: &Book, waiting: &Book) {
    println!();
    header(&["With 100,000 bank rows", "All categorized", "None categorized"]);
    let time = |what: &str, tool: &str, arguments: Value, runs: usize| {
        let cell = |book: &Book| {
            format!("{:.1} ms", median_milliseconds(runs, || book.call(tool, arguments.clone())))
        };
        row(&[what.to_owned(), cell(categorized), cell(waiting)]);
    };
    let search = "search_bank_transactions";
    time("`list_books`", "list_books", json!({}), 9);
    time("First page of rows", search, json!({}), 9);
    time("First page of uncategorized rows", search, json!({"status": "uncategorized"}), 9);
    time("Search for a payee (2,000 rows)", search, json!({"text": payee(9)}), 5);
    time("Search for a reference", search, json!({"text": "77777"}), 5);
    time(
        "Preview of a reconciliation",
        "reconcile_account",
        json!({"account": BANK, "date": "2026-01-01", "closing_balance": 0}),
        1,
    );
    time("Preview of a rule", "save_rule", json!({"contains": payee(9), "account": payee(9)}), 1);

    let undo = |book: &Book| {
        let import = book.call("list_statements", json!({}))["imports"][0]["id"].take();
        format!("{:.0} ms", milliseconds(|| book.apply("undo_import", json!({"import": import}))))
    };
    row(&["`undo_import`, previewed and confirmed".to_owned(), undo(categorized), undo(waiting)]);
    let content = statement(10).0;
    categorized.apply("import_statement", json!({"account": BANK, "content": content}));
    time("`list_books` after that", "list_books", json!({}), 5);
}
