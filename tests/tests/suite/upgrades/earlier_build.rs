//! Books that another real program made: an earlier release, or a build for an older PostgreSQL.

use std::fs;
use std::path::PathBuf;

use balance_tests::Server;

use super::restores::assert_every_form_restores;
use super::{Filled, assert_like_a_fresh_schema, command};

fn on_the_earlier_build() -> Option<(Server, Filled)> {
    let Some(program) = std::env::var_os("BALANCE_EARLIER_BUILD") else {
        eprintln!("skipped: BALANCE_EARLIER_BUILD names no other balance program");
        return None;
    };
    let server = Server::start_with(PathBuf::from(program));
    let filled = Filled::on(&server);
    Some((server, filled))
}

#[test]
fn its_dumps_restore() {
    let Some((old, filled)) = on_the_earlier_build() else { return };
    assert_every_form_restores(&old, &filled);
}

#[test]
fn its_running_server_is_upgraded_and_then_closed_to_it() {
    let Some((mut server, filled)) = on_the_earlier_build() else { return };
    server.admin().run("ALTER SYSTEM SET work_mem = '17MB'");
    server.admin().run("CREATE DATABASE own");
    let versions = "SELECT balance.version(), current_setting('server_version_num')::int / 10000";
    let before = server.admin().value(versions);
    let major = "SELECT current_setting('server_version_num')::int / 10000";
    if server.admin().id(major) != Server::shared().admin().id(major) {
        server.admin().run("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
        server.admin().run("ALTER SYSTEM SET archive_mode = on");
    }

    let earlier = std::mem::replace(&mut server.program, balance_tests::program());
    server.resume();
    let after = server.admin().value(versions);
    assert_ne!(after, before, "the builds differ in their release or their PostgreSQL");
    let kept = format!("postgres/data-{}/PG_VERSION", before.split_once('|').unwrap().1);
    let backups = fs::read_dir(server.home.join("backups")).map_or(0, Iterator::count);
    assert!(server.home.join(kept).exists() || backups == 1);

    server.program = earlier;
    let refusal = command(&server, &["db", "url"]).unwrap_err();
    assert!(refusal["hint"].as_str().unwrap().starts_with("Nothing was changed."), "{refusal}");
    assert_eq!(server.admin().value("SHOW work_mem"), "17MB");
    assert_eq!(server.admin().value("SHOW archive_mode"), "off");
    assert_eq!(server.admin().id("SELECT count(*) FROM pg_database WHERE datname = 'own'"), 1);
    filled.assert_intact(&server);
    assert_like_a_fresh_schema(&server);
}
