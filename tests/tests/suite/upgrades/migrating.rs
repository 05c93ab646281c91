//! A DBA's `ALTER EXTENSION balance UPDATE` and `balance.migrate()`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use balance_tests::{Key, Server};
use serde_json::json;

use super::trial::{self, EARLIER};
use super::{Filled, MISMATCH, RELEASE, assert_like_a_fresh_schema, assert_same, schema};

const UPGRADE: &str = "ALTER EXTENSION balance UPDATE; SELECT balance.migrate()";

/// Writes the update script as the build would, into the private folder of the test's server.
fn install_update(server: &Server, last: &str) {
    let shared = server.admin().value(
        "SELECT coalesce(current_setting('extension_control_path', true), setting)
         FROM pg_config WHERE name = 'SHAREDIR'",
    );
    let folder = PathBuf::from(shared).join("extension");
    assert!(folder.iter().any(|part| part == "programs"), "{folder:?} is the server's own");
    let script = fs::read_to_string(folder.join(format!("balance--{RELEASE}.sql"))).unwrap();
    let calls = trial::steps(last).map(|(earlier, later, statements)| {
        format!("CALL pg_temp.upgrade('{earlier}', '{later}', $upgrade${statements}$upgrade$);\n")
    });
    let script = script.replacen("-- Tools", &(calls.concat() + "-- Tools"), 1);
    fs::write(folder.join(format!("balance--{EARLIER}--{RELEASE}.sql")), script).unwrap();
}

/// Until a backend waits for the lock that calls and migrations share.
pub fn wait_for_a_waiter(server: &Server) {
    let mut admin = server.admin();
    let waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'balance.schema_version'::regclass";
    while admin.run(waiting).is_empty() {
        thread::sleep(std::time::Duration::from_millis(5));
    }
}

#[test]
fn an_upgrade_is_whole_or_nothing_and_ends_like_a_fresh_installation() {
    let server = Server::start();
    let filled = Filled::on(&server);
    let mut admin = server.admin();
    admin.run("CREATE ROLE analyst; GRANT SELECT ON balance.entries TO analyst");
    admin.run("CREATE VIEW own_report AS SELECT balance.account_balance(1, 1)");
    trial::age(&server);
    let before = schema(&server.admin_url);

    install_update(&server, "SELECT 1 / 0");
    admin.refuses("22012", UPGRADE);
    install_update(&server, "");
    admin.refuses("25000", &format!("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {UPGRADE}"));
    assert_same(&schema(&server.admin_url), &before);
    let versions = "SELECT extversion, version, (SELECT count(*) FROM balance.rate)
                    FROM pg_extension, balance.schema_version WHERE extname = 'balance'";
    assert_eq!(admin.value(versions), format!("{EARLIER}|{EARLIER}|1"));

    let mut application = filled.application(&server);
    admin.refuses(MISMATCH, "SELECT balance.migrate()");
    admin.run("ALTER EXTENSION balance UPDATE");
    application.refuses(MISMATCH, &filled.transfer());
    application.refuses("42501", "SELECT balance.migrate()");
    for _ in 0..2 {
        assert_eq!(admin.value("SELECT balance.migrate()"), RELEASE);
    }
    application.run(&filled.transfer());
    filled.assert_intact(&server);

    assert_eq!(
        admin.value("SELECT has_table_privilege('analyst', 'balance.entries', 'SELECT')"),
        "t"
    );
    admin.run("DROP VIEW own_report; DROP OWNED BY analyst");
    // The shipped script, which retires the two steps.
    admin.run(include_str!("../../../../gateway/src/embedded/update.sql"));
    assert_like_a_fresh_schema(&server);
}

/// One library serves both sides here, so the migration sets the tables back first.
#[test]
fn a_migration_waits_for_running_calls_and_misses_none_of_their_rows() {
    let server = Server::start();
    let filled = Filled::on(&server);
    let step =
        "CREATE TABLE public.copied AS SELECT id FROM balance.entry; REINDEX TABLE balance.entry";
    trial::declare(&server, &[(EARLIER, RELEASE, step.into())]);
    let migrate = format!(
        "UPDATE balance.schema_version SET version = '{EARLIER}'; SELECT balance.migrate()"
    );
    let post = filled.transfer_under("NULL");

    let mut open = filled.application(&server);
    let entry = open.id(&format!("BEGIN; {post}"));
    let done = AtomicBool::new(false);
    let repeat = |call: &mut dyn FnMut()| {
        let mut calls = 0;
        while !done.load(Relaxed) {
            call();
            calls += 1;
        }
        calls
    };
    let [mut writer, mut reader] = [(); 2].map(|()| filled.application(&server));
    let posted: i64 = thread::scope(|scope| {
        let writing = scope.spawn(|| repeat(&mut || drop(writer.run(&post))));
        let lines = "SELECT sum(amount) = 0 FROM balance.lines";
        scope.spawn(|| {
            repeat(&mut || match reader.attempt(lines) {
                Ok(balanced) => assert_eq!(balanced, ["t"]),
                // On a stalled machine, PostgreSQL may end the query before the migration gives way.
                Err((state, _)) => assert_eq!(state, "40P01"),
            })
        });
        let migrating = scope.spawn(|| server.admin().attempt(&migrate));
        wait_for_a_waiter(&server);
        open.run("COMMIT");
        let migrated = migrating.join();
        done.store(true, Relaxed);
        assert_eq!(migrated.unwrap().unwrap(), [RELEASE]);
        writing.join().unwrap()
    });

    let mut admin = server.admin();
    assert_eq!(admin.id(&format!("SELECT count(*) FROM copied WHERE id = {entry}")), 1);
    assert_eq!(admin.id("SELECT count(*) FROM balance.entry"), 4 + 1 + posted);
    assert_eq!(Key::new(&server, &filled.secret).call("verify_book", json!({}))["ok"], true);
}
