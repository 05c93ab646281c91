//! Dumps in each of pg_dump's forms, and `balance db backup` and `restore`.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use balance_tests::{Server, Sql};
use serde_json::json;

use super::{Filled, assert_like_a_fresh_schema, assert_says, command, run, url_of};
use crate::program::{Program, succeeded};

/// With the old server's own pg_dump, and each time into a cluster that has none of Balance's roles.
pub fn assert_every_form_restores(old: &Server, filled: &Filled) {
    let installed = fs::read_to_string(old.home.join("postgres/installed")).unwrap();
    let pg_dump = Path::new(installed.lines().last().unwrap()).with_file_name("pg_dump");
    let new = Server::start();
    let mut admin = Sql::connect(&url_of(&new, "postgres"));
    for (format, jobs, restore, options) in [
        ("plain", "-j1", "psql", &["-X", "-vON_ERROR_STOP=1", "-f"][..]),
        ("custom", "-j1", "pg_restore", &["--single-transaction"]),
        ("directory", "-j3", "pg_restore", &["--exit-on-error", "-j3"]),
    ] {
        let dump = new.home.join(format);
        let dump = dump.to_str().unwrap();
        let arguments = ["--format", format, jobs, "--no-sync", "--file", dump, &old.admin_url];
        succeeded(Command::new(&pg_dump).args(arguments).output().unwrap());

        let roles =
            "SELECT string_agg(rolname, ', ') FROM pg_roles WHERE rolname ~ '^(balance|app)_'";
        let roles = admin.value(roles);
        admin.run("DROP DATABASE balance WITH (FORCE)");
        admin.run(&format!("DROP ROLE {roles}; CREATE ROLE {} LOGIN", filled.login));
        admin.run("CREATE DATABASE balance");
        run(restore, &[&["-d", &new.admin_url], options, &[dump]].concat());
        admin.run(&format!(
            "CREATE ROLE balance_gateway LOGIN; GRANT balance_client TO balance_gateway, {}",
            filled.login
        ));
        new.admin().run("SELECT balance.migrate()");
        filled.assert_intact(&new);
    }
    assert_like_a_fresh_schema(&new);
}

#[test]
fn every_form_of_dump_restores_into_a_new_cluster_with_its_guards() {
    let old = Server::start();
    assert_every_form_restores(&old, &Filled::on(&old));
}

#[test]
fn a_backup_restores_whole_and_never_over_books_unasked() {
    let (old, new) = (Server::start(), Server::start());
    let filled = Filled::on(&old);
    let [backup, damaged, foreign, later] = ["books", "damaged", "foreign", "later"]
        .map(|name| old.home.join(name).to_str().unwrap().to_owned());
    command(&old, &["db", "backup", &backup]).unwrap();
    let bytes = fs::read(&backup).unwrap();
    fs::write(&damaged, &bytes[..bytes.len() / 3]).unwrap();
    run("pg_dump", &["-Fc", "--file", &foreign, &url_of(&old, "postgres")]);
    old.admin().run("UPDATE balance.schema_version SET version = '999.0.0'");
    run("pg_dump", &["-Fc", "--file", &later, &old.admin_url]);

    let refusal =
        |arguments: &[&str]| command(&new, &[&["db", "restore"], arguments].concat()).unwrap_err();
    assert_says(&refusal(&[&backup]), "invalid_argument", &[&filled.login, "CREATE ROLE"]);
    new.admin().run(&format!("CREATE ROLE {} LOGIN IN ROLE balance_client", filled.login));
    new.admin().run("CREATE TABLE own ()");
    assert_says(&refusal(&[&backup]), "already_exists", &["--replace"]);
    new.admin().run("DROP TABLE own");
    assert_eq!(command(&new, &["db", "restore", &backup]), Ok(json!({"earlier_books": null})));
    filled.assert_intact(&new);

    assert_says(&refusal(&[&backup]), "already_exists", &["--replace"]);
    assert_says(&refusal(&[&damaged, "--replace"]), "invalid_argument", &["whole file"]);
    assert_says(&refusal(&[&foreign, "--replace"]), "invalid_argument", &["no Balance database"]);
    assert_says(&refusal(&[&later, "--replace"]), "version_mismatch", &["999.0.0"]);
    let databases = "SELECT datname FROM pg_database WHERE datname LIKE 'balance%'";
    assert_eq!(new.admin().value(databases), "balance");

    let entries = |url: &str| Sql::connect(url).id("SELECT count(*) FROM balance.entry");
    let replaced = command(&new, &["db", "restore", &backup, "--replace"]).unwrap();
    assert_eq!(entries(&url_of(&new, replaced["earlier_books"].as_str().unwrap())), 5);
    assert_eq!(entries(&new.admin_url), 4);
    // The archive has no key, so the owner was given one.
    assert_eq!(command(&new, &["call", "verify_book"]).unwrap()["ok"], true);
}

#[test]
fn a_restore_succeeds_under_a_busy_gateway_and_only_on_the_embedded_server() {
    let (mut program, key) = Program::with_book();
    // Had pg_dump read it, it would look for a server that is not there.
    program.set("PGSERVICE", "elsewhere");
    program.text("db backup books.dump");
    let mut client = program.stdio(&key, "");
    let accounts = client.call("list_accounts", json!({}));
    program.text(r#"call save_account {"name":"Assets:Later","type":"asset"} --yes"#);
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                client.send("tools/call", json!({"name": "list_accounts", "arguments": {}}));
            }
        });
        let restored = program.typing("db restore books.dump --replace", "");
        done.store(true, Relaxed);
        succeeded(restored);
    });
    assert_eq!(client.call("list_accounts", json!({})), accounts);

    program.set("BALANCE_DATABASE_URL", &program.text("db url"));
    assert_says(&program.error("db backup other.dump"), "invalid_argument", &["pg_dump"]);
}
