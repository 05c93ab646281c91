//! The embedded server: private, shared by every launch, and back after a crash.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::program::{Program, signal, succeeded};

const NOBODY: u32 = 65534;
const INIT: &str = "init --book Home --currency EUR";

fn is_root(program: &Program) -> bool {
    program.folder.path().metadata().unwrap().uid() == 0
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn works_in_an_awkward_home(mut program: Program) {
    program.home.push(format!("it's $my \"books\", {}", "long ".repeat(25)));
    program.text(INIT);
    assert_eq!(program.sql("SELECT lower('Ä')"), "ä");
    program.text("db stop");
    assert_eq!(program.result("call list_books")["books"][0]["name"], "Home");
    let key = program.home.join("owner.key").metadata().unwrap();
    assert_eq!(key.mode() & 0o777, 0o600);
}

#[test]
fn a_closed_folder_above_the_home_stays_closed() {
    let program = Program::new();
    set_mode(program.folder.path(), 0o700);
    program.text(INIT);
    assert_eq!(program.folder.path().metadata().unwrap().mode() & 0o777, 0o700);
    works_in_an_awkward_home(Program::new());
}

#[test]
fn works_for_an_ordinary_user() {
    let mut program = Program::new();
    if is_root(&program) {
        let copy = program.folder.path().join("balance");
        // By another process: a file that this one holds open for writing cannot be run.
        succeeded(Command::new("cp").arg(&program.path).arg(&copy).output().unwrap());
        std::os::unix::fs::chown(program.folder.path(), Some(NOBODY), None).unwrap();
        (program.path, program.user) = (copy, Some(NOBODY));
    }
    works_in_an_awkward_home(program);
}

#[test]
fn is_closed_to_other_users_and_to_the_callers_environment() {
    let mut program = Program::new();
    program.set("RUST_BACKTRACE", "1");
    fs::create_dir(&program.home).unwrap();
    set_mode(program.folder.path(), 0o755);
    set_mode(&program.home, 0o755);
    assert_eq!(program.sql("SHOW listen_addresses"), "");
    let variables =
        program.sql("CREATE TEMP TABLE seen (line text); COPY seen FROM PROGRAM 'env'; TABLE seen");
    assert!(variables.contains("PATH=") && !variables.contains("RUST_BACKTRACE"));
    assert!(!variables.contains("BALANCE_"), "{variables}");

    if is_root(&program) {
        let mut psql = program.psql();
        let stranger = psql.uid(NOBODY).env("LC_ALL", "C");
        let refusal = stranger.current_dir("/").output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&refusal).contains("Permission denied"));
    }
    set_mode(&program.home.join("postgres"), 0o755);
    assert!(program.error("db url")["hint"].to_string().contains("chmod 700"));
}

#[test]
fn launches_at_once_share_one_server() {
    let program = Program::new();
    let launches = [(); 4].map(|()| program.command("db url").spawn().unwrap());
    // Reading to the end also shows that the server holds none of their pipes.
    let urls = launches.map(|launch| succeeded(launch.wait_with_output().unwrap()));
    assert!(urls.iter().all(|url| *url == urls[0]));
    let log = fs::read_to_string(program.home.join("postgres/server.log")).unwrap();
    assert_eq!(log.matches("starting PostgreSQL").count(), 1, "{log}");
}

#[test]
fn outlives_its_launcher_and_comes_back_under_a_running_gateway() {
    let (program, key) = Program::with_book();
    program.text("db stop");
    let mut launcher = program.stdio(&key, "");
    let accounts = launcher.call("list_accounts", json!({}));
    assert!(accounts.to_string().contains("Assets:Bank"));
    let server = program.server_id();
    signal("KILL", &format!("-{}", launcher.gateway.id()));

    let mut client = program.stdio(&key, "");
    assert_eq!(client.call("list_accounts", json!({})), accounts);
    assert_eq!(program.server_id(), server);
    program.crash_server();
    assert_eq!(client.call("list_accounts", json!({})), accounts);
    assert_ne!(program.server_id(), server);
}

#[test]
fn starts_when_a_reboot_gave_its_process_id_to_another_program() {
    let program = Program::new();
    program.text(INIT);
    let status = program.home.join("postgres/data/postmaster.pid");
    let stale = fs::read_to_string(&status).unwrap();
    let (old_id, user) = (program.server_id(), status.metadata().unwrap().uid());
    program.crash_server();
    let mut other = Command::new("sleep").arg("600").uid(user).spawn().unwrap();
    fs::write(&status, stale.replacen(&old_id, &other.id().to_string(), 1)).unwrap();

    assert_eq!(program.result("db stop")["stopped"], false);
    assert_eq!(program.result("call list_books")["books"][0]["name"], "Home");
    assert!(other.try_wait().unwrap().is_none());
    other.kill().unwrap();
    other.wait().unwrap();
}

#[test]
fn another_build_restarts_it_once() {
    let (program, key) = Program::with_book();
    let mut client = program.stdio(&key, "");
    let accounts = client.call("list_accounts", json!({}));
    let before = program.server_id();
    fs::write(program.home.join("postgres/installed"), "another build").unwrap();
    program.text("db url");
    let after = program.server_id();
    assert_ne!(after, before);
    assert_eq!(client.call("list_accounts", json!({})), accounts);
    program.text("db url");
    assert_eq!(program.server_id(), after);
}
