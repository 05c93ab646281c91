//! The embedded server under another release of Balance, or another PostgreSQL.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use balance_tests::Server;
use serde_json::json;

use super::trial::{self, EARLIER};
use super::{Filled, RELEASE, assert_like_a_fresh_schema, assert_says, command};
use crate::program::Program;

fn in_data(server: &Server, name: &str) -> PathBuf {
    server.home.join("postgres/data").join(name)
}

fn started_at(server: &Server) -> String {
    server.admin().value("SELECT pg_postmaster_start_time()")
}

#[test]
fn a_newer_program_backs_up_and_upgrades_a_running_server() {
    let (mut server, other) = (Server::start(), Server::start());
    let filled = Filled::on(&server);
    trial::age(&server);
    trial::declare(
        &server,
        &trial::steps("SELECT 1 / (pg_stat_file('obstacle', true) IS NULL)::int"),
    );
    let (stamp, obstacle) = (in_data(&server, "BALANCE_VERSION"), in_data(&server, "obstacle"));
    fs::write(&stamp, EARLIER).unwrap();

    // Without a backup, and then with a step that fails.
    let backups = server.home.join("backups");
    for (blocker, cause) in [(&backups, "backups"), (&obstacle, "division by zero")] {
        fs::write(blocker, "").unwrap();
        let error = command(&server, &["db", "url"]).unwrap_err();
        assert_says(&error, "upgrade_failed", &[cause, "Balance 0.0.1 still opens them"]);
        assert_eq!(fs::read_to_string(&stamp).unwrap(), EARLIER);
        assert_eq!(command(&server, &["db", "stop"]).unwrap()["stopped"], false);
        fs::remove_file(blocker).unwrap();
    }

    server.resume();
    filled.assert_intact(&server);
    trial::forget(&server);
    assert_like_a_fresh_schema(&server);

    // The backup has the earlier tables, which a restore upgrades.
    let backup = backups.join(format!("before-{RELEASE}.dump"));
    assert_eq!(backup.metadata().unwrap().mode() & 0o777, 0o600);
    assert!(super::run("pg_restore", &["--list", backup.to_str().unwrap()]).contains(" rate "));
    other.admin().run(&format!("CREATE ROLE {} LOGIN IN ROLE balance_client", filled.login));
    command(&other, &["db", "restore", backup.to_str().unwrap()]).unwrap();
    filled.assert_intact(&other);
}

#[test]
fn another_build_of_the_same_release_replaces_the_functions() {
    let mut server = Server::start();
    server.admin().run("CREATE OR REPLACE FUNCTION balance.version() RETURNS text RETURN 'old'");
    fs::write(server.home.join("postgres/installed"), "another build").unwrap();
    server.resume();
    assert_like_a_fresh_schema(&server);
}

#[test]
fn a_running_gateway_recovers_from_a_move_that_was_killed() {
    let (program, key) = Program::with_book();
    let mut client = program.stdio(&key, "");
    let accounts = client.call("list_accounts", json!({}));
    // As a move leaves it: on a socket that no gateway knows, with the change unfinished.
    program.sql("ALTER SYSTEM SET port = 1");
    program.text("db stop");
    program.sql("ALTER SYSTEM RESET port");
    fs::write(program.home.join("postgres/installed"), "\n").unwrap();
    assert_eq!(client.call("list_accounts", json!({})), accounts);
}

#[test]
fn a_running_gateway_recovers_from_an_upgrade_that_was_killed() {
    let (program, key) = Program::with_book();
    let mut client = program.stdio(&key, "");
    let accounts = client.call("list_accounts", json!({}));
    // As an upgrade leaves it: restarted, with a library that refuses the database.
    program.text("db stop");
    program.sql("UPDATE pg_extension SET extversion = '0.0.1' WHERE extname = 'balance'");
    let started = program.server_id();
    assert_eq!(client.call("list_accounts", json!({}))["code"], "version_mismatch");
    assert_eq!(program.server_id(), started);
    fs::write(program.home.join("postgres/installed"), "\n").unwrap();
    assert_eq!(client.call("list_accounts", json!({})), accounts);
}

#[test]
fn books_that_this_build_cannot_open_are_left_as_they_are() {
    let mut server = Server::start();
    let filled = Filled::on(&server);
    let started = started_at(&server);
    let installed = server.home.join("postgres/installed");
    fs::write(&installed, "another build").unwrap();
    for (file, content, code, phrases) in [
        ("BALANCE_VERSION", "999.0.0", "version_mismatch", ["Use Balance 999.0.0", "backups"]),
        ("PG_VERSION", "14", "unsupported", ["apt install postgresql-14", "moves the books"]),
        ("PG_VERSION", "99", "unsupported", ["apt install postgresql-99", "a build for it"]),
    ] {
        let path = in_data(&server, file);
        let usual = fs::read(&path).unwrap();
        fs::write(&path, content).unwrap();
        assert_says(&command(&server, &["db", "url"]).unwrap_err(), code, &phrases);
        fs::write(&path, usual).unwrap();
        assert_eq!(started_at(&server), started);
        assert_eq!(fs::read_to_string(&installed).unwrap(), "another build");
    }

    // A move to a newer PostgreSQL that ended between its two renames.
    server.stop();
    fs::rename(server.home.join("postgres/data"), server.home.join("postgres/data-moved")).unwrap();
    server.resume();
    filled.assert_intact(&server);

    // An upgrade that ended between its commit and its note in the data folder.
    server.admin().run("UPDATE balance.schema_version SET version = '999.0.0'");
    fs::write(&installed, "").unwrap();
    assert_says(&command(&server, &["db", "url"]).unwrap_err(), "version_mismatch", &["999.0.0"]);
}
