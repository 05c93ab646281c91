//! Dumps in each of pg_dump's forms, and `balance db backup` and `restore`.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use balance_tests::{Server, Sql, postgres_program};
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
    for (create, drop) in [
        ("CREATE TABLE own ()", "DROP TABLE own"),
        ("CREATE MATERIALIZED VIEW own AS SELECT 1", "DROP MATERIALIZED VIEW own"),
        ("CREATE FUNCTION own() RETURNS int RETURN 1", "DROP FUNCTION own"),
        ("SELECT lo_create(7)", "SELECT lo_unlink(7)"),
    ] {
        new.admin().run(create);
        assert_says(&refusal(&[&backup]), "already_exists", &["--replace"]);
        new.admin().run(drop);
    }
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

#[test]
fn a_home_without_books_writes_no_backup_over_a_good_one() {
    let program = Program::new();
    let backup = program.write("good.dump", "the only copy");
    program.error("db restore good.dump");
    assert_says(&program.error("db backup good.dump"), "invalid_argument", &["no books"]);
    assert_eq!(fs::read_to_string(backup).unwrap(), "the only copy");
}

#[test]
fn a_restore_keeps_revocations_and_the_databases_grants_and_settings() {
    let (program, key) = Program::with_book();
    program.text("db backup books.dump");
    program.sql(
        "SELECT balance.revoke_key(id) FROM balance.all_keys() WHERE kind = 'assistant';
         CREATE ROLE \"Keeper\";
         ALTER DATABASE balance OWNER TO \"Keeper\";
         ALTER DATABASE balance CONNECTION LIMIT 50;
         REVOKE CONNECT ON DATABASE balance FROM PUBLIC;
         GRANT CONNECT ON DATABASE balance TO balance_gateway WITH GRANT OPTION;
         ALTER DATABASE balance SET search_path = \"$user\", public;
         ALTER ROLE balance_gateway IN DATABASE balance SET work_mem = '17MB'",
    );
    let access = "SELECT datdba, datconnlimit, ARRAY(SELECT unnest(datacl)::text ORDER BY 1),
            ARRAY(SELECT (setrole, setconfig)::text FROM pg_db_role_setting WHERE setdatabase = d.oid ORDER BY 1),
            ARRAY(SELECT k::text FROM balance.all_keys() k)
        FROM pg_database d WHERE datname = 'balance'";
    let before = program.sql(access);

    assert!(program.text("db restore books.dump --replace").contains("as they were at the backup"));
    assert_eq!(program.sql(access), before);
    let answer = program.sql(&format!("SELECT balance.whoami('{key}')"));
    assert!(answer.contains("was revoked"), "{answer}");
    assert_eq!(program.result("call verify_book")["ok"], true);
}

#[test]
fn a_key_stays_revoked_through_the_restore_of_a_backup_that_lacks_it() {
    let (program, _) = Program::with_book();
    program.text("db backup monday.dump");
    let key = program.text("key create");
    program.text("db backup tuesday.dump");
    program.sql("SELECT balance.revoke_key(max(id)) FROM balance.all_keys()");
    program.text("db restore monday.dump --replace");
    program.text("db restore tuesday.dump --replace");
    let answer = program.sql(&format!("SELECT balance.whoami('{key}')"));
    assert!(answer.contains("was revoked"), "{answer}");
}

#[test]
fn a_damaged_database_is_not_backed_up_and_can_be_replaced() {
    let (program, _) = Program::with_book();
    program.text("db backup books.dump");
    for damage in [
        "DROP EXTENSION balance CASCADE",
        "DROP SCHEMA balance CASCADE",
        "DROP DATABASE balance WITH (FORCE)",
    ] {
        let elsewhere = if damage.contains("DATABASE") { r"\c postgres" } else { "" };
        succeeded(program.psql().args(["-c", elsewhere, "-c", damage]).output().unwrap());
        program.error("db backup books.dump");
        program.text("db restore books.dump --replace");
        assert_eq!(program.result("call verify_book")["ok"], true);
    }
}

#[test]
fn the_documented_rescue_brings_every_row_or_fails() {
    let server = Server::start();
    let filled = Filled::on(&server);
    server.admin().run(
        "CREATE SCHEMA archive; CREATE TABLE archive.audit AS TABLE balance.audit;
         CREATE TABLE balance.own AS SELECT 1; DROP EXTENSION balance CASCADE",
    );
    let archived = server.admin().run("TABLE archive.audit");
    let mut admin = Sql::connect(&url_of(&server, "postgres"));
    admin.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'balance'");
    admin.run("ALTER DATABASE balance RENAME TO books");

    let page = include_str!("../../../../docs/upgrades.md");
    let recipe = page.split("```sh\n").find(|block| block.starts_with("createdb")).unwrap();
    let rescue = || {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", recipe.split_once("```").unwrap().0]).current_dir(&server.home);
        shell.env_clear().env("PATH", postgres_program("psql").parent().unwrap());
        shell.env("PGHOST", server.home.join("postgres/socket")).env("PGUSER", "postgres");
        shell.output().unwrap()
    };
    let failed = rescue();
    assert!(!failed.status.success());
    assert!(String::from_utf8_lossy(&failed.stderr).contains("balance.own"), "{failed:?}");
    admin.run("DROP DATABASE fresh");
    admin.run("DROP DATABASE rescued");
    Sql::connect(&url_of(&server, "books")).run("ALTER TABLE balance.own SET SCHEMA archive");

    succeeded(rescue());
    admin.run("ALTER DATABASE rescued RENAME TO balance");
    assert_eq!(server.admin().run("TABLE archive.audit"), archived);
    assert_eq!(server.admin().value("TABLE archive.own"), "1");
    filled.assert_intact(&server);
}
