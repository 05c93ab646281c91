//! A gateway, library, extension and tables of different releases: each is refused with its fix.

use std::thread;

use balance_tests::Server;
use serde_json::json;

use super::migrating::wait_for_a_waiter;
use super::{Filled, MISMATCH, RELEASE, assert_says, url_of};
use crate::program::Program;

fn tables(release: &str) -> String {
    format!("UPDATE balance.schema_version SET version = '{release}'")
}

/// As an update leaves it, which also replaces the functions.
fn extension(release: &str) -> String {
    format!(
        "UPDATE pg_extension SET extversion = '{release}' WHERE extname = 'balance';
         ALTER FUNCTION balance.version COST 1"
    )
}

type Case = (fn(&str) -> String, &'static str, &'static str);
const CASES: [Case; 4] = [
    (tables, "0.0.1", "superuser: SELECT balance.migrate()"),
    (tables, "999.0.0", "Install Balance 999.0.0 or later"),
    (extension, "0.0.1", "ALTER EXTENSION balance UPDATE"),
    (extension, "999.0.0", "Then reconnect"),
];

#[test]
fn sql_callers_are_refused_at_once_also_on_connections_that_were_open() {
    let server = Server::start();
    let filled = Filled::on(&server);
    let (mut admin, mut application) = (server.admin(), filled.application(&server));
    let call = format!("SELECT balance.call('{}', 'list_books')", filled.secret);
    let statements = [&filled.transfer_under("NULL"), &call, "TABLE balance.entries"];
    for (set, release, fix) in CASES {
        assert_eq!(application.value("SELECT balance.version()"), RELEASE);
        admin.run(&set(release));
        for statement in statements {
            let error = application.0.simple_query(statement).unwrap_err();
            let error = error.as_db_error().unwrap();
            assert_eq!(error.code().code(), MISMATCH, "{error}");
            assert!(
                error.message().contains(release) && error.hint().unwrap().contains(fix),
                "{error}"
            );
        }
        assert!(admin.attempt("SELECT balance.migrate()").unwrap_err().1.contains(release));
        admin.run(&set(RELEASE));
    }

    // A call that waited behind the migration to a later release.
    admin.run(&format!("BEGIN; LOCK balance.schema_version; {}", tables("999.0.0")));
    thread::scope(|scope| {
        scope.spawn(|| application.refuses(MISMATCH, statements[0]));
        wait_for_a_waiter(&server);
        admin.run("COMMIT");
    });
    admin.run(&tables(RELEASE));
    filled.assert_intact(&server);
}

#[test]
fn the_gateway_names_the_fix_and_recovers_when_it_is_made() {
    let (program, key) = Program::with_book();
    let mut admin = balance_tests::Sql::connect(&program.text("db url --admin"));
    let mut running = program.stdio(&key, "");
    let accounts = running.call("list_accounts", json!({}));
    let mut assert_refused = |phrases: &[&str]| {
        assert_says(&running.call("list_accounts", json!({})), "version_mismatch", phrases);
        assert_says(&program.error("call list_books"), "version_mismatch", phrases);
    };
    for (set, release, fix) in CASES {
        admin.run(&set(release));
        assert_refused(&[release, fix]);
        admin.run(&set(RELEASE));
    }

    // A database whose own parts agree, on another release than the gateway's.
    for (release, fix) in [("0.0.1", "upgrade the server"), ("999.0.0", "in place of this program")]
    {
        admin.run(&format!(
            "CREATE OR REPLACE FUNCTION balance.version() RETURNS text RETURN '{release}'"
        ));
        assert_refused(&[RELEASE, release, fix]);
    }
    admin.run(include_str!("../../../../gateway/src/embedded/update.sql"));
    assert_eq!(running.call("list_accounts", json!({})), accounts);
}

#[test]
fn a_database_without_the_extension_or_its_tables_says_what_to_run() {
    let server = Server::shared();
    server.admin().run("CREATE DATABASE unfinished");
    let url = url_of(server, "unfinished");
    let mut program = Program::new();
    program.set("BALANCE_DATABASE_URL", &url);
    program.set("BALANCE_KEY", "any");
    assert_says(&program.error("call list_books"), "not_installed", &["CREATE EXTENSION"]);
    balance_tests::Sql::connect(&url).run("CREATE EXTENSION balance");
    assert_says(&program.error("call list_books"), "version_mismatch", &["balance.migrate()"]);
}
