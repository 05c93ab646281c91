//! Writers go on while processes are killed, the disk fills, and a standby takes over.
//!
//! `CRASHES` sets how many kills there are.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use balance_tests::{Server, Sql, setting};
use postgres::{Client, NoTls};

use super::workload::Workload;
use super::{household, server_log, wait_for};
use crate::applications::deployment::{on_loopback, standby_of};
use crate::mcp::Gateway;

fn serve(mut command: Command) -> Gateway {
    Gateway::run(command.args(["serve", "--listen", "127.0.0.1:0", "--rate-limit", "0"]))
}

/// A process that has ended by itself meanwhile is no failure.
fn kill(ids: &[String]) {
    Command::new("sh").args(["-c", r#"kill -s KILL "$@""#, "sh"]).args(ids).output().unwrap();
}

fn connect(server: &Server) -> Sql {
    Sql(wait_for("the server", || Client::connect(&server.admin_url, NoTls).ok()))
}

/// Waits for a backend that has written something and not committed it, and returns its id.
fn writing_backend(admin: &mut Sql) -> String {
    let writing = "SELECT pid FROM pg_stat_activity
                   WHERE backend_xid IS NOT NULL AND backend_type = 'client backend' ORDER BY random()";
    wait_for("a write", || admin.run(writing).pop())
}

/// Kills all of the server's processes in the middle of a write.
fn kill_server(server: &Server) {
    let status = std::fs::read_to_string(server.home.join("postgres/data/postmaster.pid")).unwrap();
    let mut admin = connect(server);
    writing_backend(&mut admin);
    let mut ids = admin.run("SELECT pid FROM pg_stat_activity");
    ids.insert(0, status.lines().next().unwrap().to_owned());
    kill(&ids);
}

#[test]
fn killed_processes_lose_and_double_nothing() {
    let mut server = Server::start();
    // What a killed process has written is in the system's cache, so flushing would only take time.
    server.configure(&[("fsync", "off")]);
    let url = server.url("balance_gateway");
    let workload = Workload::new(&household(&server), serve(server.command()), url);
    let crashes: usize = setting("CRASHES", 12);
    workload.during(|| {
        for crash in 0..crashes {
            workload.wait_for_progress();
            std::thread::sleep(Duration::from_micros(fastrand::u64(..30_000)));
            match crash % 3 {
                0 => kill(&[writing_backend(&mut connect(&server))]),
                1 => kill_server(&server),
                _ => {
                    writing_backend(&mut connect(&server));
                    kill(&[workload.gateway.read().unwrap().id().to_string()]);
                    *workload.gateway.write().unwrap() = serve(server.command());
                }
            }
        }
        workload.wait_for_progress();
    });
    workload.assert_kept(&mut connect(&server));
    let recoveries = server_log(&server).matches("automatic recovery in progress").count();
    println!("{crashes} kills, {recoveries} recoveries");
    assert!(recoveries >= crashes / 2 && workload.failed.load(SeqCst) > 0);
}

#[test]
fn a_promoted_standby_has_every_acknowledged_write() {
    let (primary, port) = on_loopback();
    let book = household(&primary);
    let standby = standby_of(&primary, port);
    let place = |server: &Server| {
        let address = server.admin_url.strip_prefix("postgresql://postgres@").unwrap();
        address.rsplit_once('/').unwrap().0.to_owned()
    };
    let hosts = format!("127.0.0.1:{port},{}", place(&standby));
    let url =
        format!("postgresql://balance_gateway@{hosts}/balance?target_session_attrs=read-write");
    let mut command = primary.command();
    command.env("BALANCE_DATABASE_URL", &url);
    let workload = Workload::new(&book, serve(command), url);

    let mut admin = primary.admin();
    admin.run("ALTER SYSTEM SET synchronous_standby_names = '*'");
    admin.run("SELECT pg_reload_conf()");
    let state = "SELECT sync_state FROM pg_stat_replication WHERE state = 'streaming'";
    wait_for("the standby", || (admin.value(state) == "sync").then_some(()));
    workload.during(|| {
        workload.wait_for_progress();
        kill_server(&primary);
        assert_eq!(standby.admin().value("SELECT pg_promote(true, 180)"), "t");
        workload.wait_for_progress();
    });
    workload.assert_kept(&mut standby.admin());
}

const ON_A_SMALL_DISK: &str = "BALANCE_TEST_ON_A_SMALL_DISK";

/// Runs one test again, with a tmpfs that only it sees as its temporary folder.
fn run_on_a_small_disk(test: &str) {
    let folder = tempfile::tempdir().unwrap();
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    // Root's servers keep programs there, and clear away those of a home that they cannot see.
    let own_cache = if is_root {
        "mount --mkdir -t tmpfs -o mode=755 cache /var/cache/balance && "
    } else {
        ""
    };
    let mounted = |script: &str| {
        let mut command = Command::new("unshare");
        command.arg("--mount").args(
            (!is_root).then_some(["--map-current-user", "--keep-caps"]).into_iter().flatten(),
        );
        command.args([
            "sh",
            "-c",
            &format!(r#"mount -t tmpfs -o size=400m small "$TMPDIR" && {own_cache}{script}"#),
        ]);
        command.env("TMPDIR", folder.path()).env(ON_A_SMALL_DISK, "1");
        command
    };
    if !mounted("true").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this system gives no private mount for a small disk");
    }
    let mut again = mounted(r#"exec "$0" --exact "$1" --nocapture"#);
    let output = again.arg(std::env::current_exe().unwrap()).arg(test).output().unwrap();
    let said = crate::program::succeeded(output);
    assert!(said.contains("1 passed"), "{said}");
    println!("{said}");
}

#[test]
fn a_full_disk_refuses_writes_and_loses_none() {
    if std::env::var_os(ON_A_SMALL_DISK).is_none() {
        return run_on_a_small_disk(std::thread::current().name().unwrap());
    }
    let server = Server::start();
    let book = household(&server);
    let workload = Workload::new(&book, serve(server.command()), server.url("balance_gateway"));
    let ballast = server.home.join("ballast");
    let fill = || {
        let filled =
            std::io::copy(&mut std::io::repeat(0), &mut std::fs::File::create(&ballast).unwrap());
        assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
    };
    let wait_for_failures = || {
        let before = workload.failed.load(SeqCst);
        wait_for("writes to fail", || (workload.failed.load(SeqCst) > before + 10).then_some(()));
    };
    workload.during(|| {
        // First the tables cannot grow.
        workload.wait_for_progress();
        fill();
        wait_for_failures();
        std::fs::remove_file(&ballast).unwrap();

        // Then the write-ahead log cannot, which stops the server.
        workload.wait_for_progress();
        let mut admin = server.admin().0;
        fill();
        let next_file = "SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()";
        // Its own log is on the full disk too, so only the lost connection shows that.
        wait_for("the server to stop", || {
            admin.batch_execute(next_file).err().filter(|_| admin.is_closed())
        });
        wait_for_failures();
        std::fs::remove_file(&ballast).unwrap();
        workload.wait_for_progress();
    });
    workload.assert_kept(&mut connect(&server));
}
