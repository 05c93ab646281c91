//! The SQL examples in the docs, run through psql.
//!
//! A block's first line says who runs it. A statement that ends in a comment after two spaces must
//! print that comment.

use std::io::Write;
use std::process::{Command, Stdio};

use balance_tests::{Server, postgres_program};

fn run_examples(page: &str) {
    let server = Server::shared();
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
fn the_wallet_example_runs() {
    run_examples(include_str!("../../../docs/sql.md"));
}

#[test]
fn the_administration_example_runs() {
    run_examples(include_str!("../../../docs/administration.md"));
}
