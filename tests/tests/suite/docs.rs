//! The SQL examples in the docs, run through psql.
//!
//! A block's first line says who runs it. A statement that ends in a comment after two spaces must
//! print that comment.

use std::io::Write;
use std::process::{Command, Stdio};

use balance_tests::{Book, Server, postgres_program};
use serde_json::json;

fn run_examples(server: &Server, page: &str) {
    let (mut script, mut expected) = (String::new(), String::new());
    for block in page.split("```sql\n-- as ").skip(1) {
        let (login, block) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        script += &format!(
            "\\connect {}\n",
            server.url(if login == "a superuser" { "postgres" } else { login })
        );
        for line in block.lines() {
            script += &match line.split_once(";  -- ") {
                Some((statement, output)) => {
                    expected += &format!("{output}\n");
                    format!(
                        "\\set ON_ERROR_STOP off\n\\o\n{statement};\n\\o /dev/null\n\\if :ERROR\n\\echo ERROR: :SQLSTATE\n\\endif\n\\set ON_ERROR_STOP on\n"
                    )
                }
                None => format!("{line}\n"),
            };
        }
    }
    let mut psql = Command::new(postgres_program("psql"))
        .args(["-XAtq", "-vON_ERROR_STOP=1", "-o/dev/null", &server.admin_url])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    psql.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = psql.wait_with_output().unwrap();
    assert!(
        output.status.success() && !expected.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}

#[test]
fn every_test_that_a_guarantee_names_exists() {
    let listed = Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let listed = String::from_utf8(listed.stdout).unwrap();
    let page = include_str!("../../../docs/guarantees.md");
    let promises =
        page.lines().filter(|line| line.starts_with("| ") && !line.ends_with("| Shown by |"));
    for promise in promises.filter(|line| !line.starts_with("| ---")) {
        let tests =
            Vec::from_iter(promise.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2));
        assert!(!tests.is_empty(), "{promise}");
        for test in tests {
            assert!(listed.lines().any(|line| line.strip_suffix(": test") == Some(test)), "{test}");
        }
    }
}

#[test]
fn the_wallet_example_runs() {
    run_examples(Server::shared(), include_str!("../../../docs/sql.md"));
}

#[test]
fn the_operations_examples_run_and_archive_the_audit_log_whole() {
    let server = Server::start();
    let book = Book::on(&server, json!({"name": "Books", "currency": "EUR"}));
    book.post("2026-01-12", "8.00", "Checking", "Rent");
    book.apply("lock_period", json!({"through": "2026-01-31"}));
    let (mut admin, page) = (server.admin(), include_str!("../../../docs/operations.md"));
    let events = |table| format!("SELECT * FROM {table} WHERE book_id = {} ORDER BY id", book.id);
    let before = admin.run(&events("balance.audit"));

    run_examples(&server, &page.replace("cutoff 2026-01-01", "cutoff infinity"));
    assert_eq!(admin.run(&events("archive.audit")), before);
    assert_eq!(admin.id("SELECT count(*) FROM balance.proposal"), 0);
    assert_eq!(book.call("read_audit_log", json!({}))["total"], 0);
    book.post("2026-02-12", "8.00", "Checking", "Rent");
    book.assert_verifies();
    for table in ["audit", "proposal"] {
        admin.refuses(
            "23B06",
            &format!("SET session_replication_role = replica; DELETE FROM balance.{table}"),
        );
    }
}
