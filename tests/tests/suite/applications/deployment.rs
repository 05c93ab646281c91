//! Behind a pooler, on a standby, and without the extension.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use balance_tests::{Server, Sql, postgres_program};
use serde_json::json;

use super::Wallets;

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A server that also listens on loopback, where it trusts its logins, and that port.
pub fn on_loopback() -> (Server, u16) {
    let (mut server, port) = (Server::start(), free_port());
    let rules = server.home.join("postgres/data/pg_hba.conf");
    let local = std::fs::read_to_string(&rules).unwrap();
    let loopback = "host all all 127.0.0.1/32 trust\nhost replication all 127.0.0.1/32 trust\nlocal replication all trust\n";
    std::fs::write(rules, format!("{loopback}{local}")).unwrap();
    server.configure(&[("listen_addresses", "127.0.0.1"), ("port", &port.to_string())]);
    (server, port)
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn an_identity_does_not_pass_to_the_next_client_of_pgbouncer() {
    let ((server, port), pooled) = (on_loopback(), free_port());
    let (ours, theirs) = (Wallets::on(&server), Wallets::on(&server));
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o755)).unwrap();
    let settings = folder.path().join("pgbouncer.ini");
    std::fs::write(&settings, format!(
        "[databases]\nbalance = host=127.0.0.1 port={port} user=balance_gateway\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
         listen_port = {pooled}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )).unwrap();
    // Like PostgreSQL, it refuses to run as root.
    let user = std::fs::metadata(server.home.join("postgres/data")).unwrap().uid();
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let _pooler = Running(
        Command::new("pgbouncer")
            .env("PATH", path)
            .arg(&settings)
            .uid(user)
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let listening = || {
        std::net::TcpStream::connect(("127.0.0.1", pooled))
            .inspect_err(|_| std::thread::sleep(Duration::from_millis(50)))
            .is_ok()
    };
    assert!((0..400).any(|_| listening()), "pgbouncer starts");

    let url = format!("postgresql://balance_gateway@127.0.0.1:{pooled}/balance");
    let mut clients = [&ours, &theirs].map(|wallets| {
        (
            wallets.connect_to(&url),
            wallets.book.key(json!({"kind": "app", "scope": "write"})).secret,
        )
    });
    let mut backends = Vec::new();
    for round in 0..6 {
        let (client, key) = &mut clients[round % 2];
        assert_eq!(client.run("SELECT count(*) FROM balance.entries"), "0");
        client.refuses("28000", "SELECT balance.transfer($book, $a, $b, 1)");
        client.run(&format!("BEGIN; SELECT balance.authenticate('{key}')"));
        client.run("SELECT balance.transfer($book, $a, $b, 1)");
        assert_eq!(client.run("SELECT count(*) FROM balance.entries WHERE book_id <> $book"), "0");
        backends.push(client.run("SELECT pg_backend_pid(); COMMIT"));
    }
    assert!(backends.iter().all(|backend| *backend == backends[0]));
    assert_eq!([ours.connect().balances(), theirs.connect().balances()], ["97.00|3.00"; 2]);

    // The gateway prepares statements only where it has the server's process to itself.
    for _ in 0..2 {
        ours.book.run_with(&[("BALANCE_DATABASE_URL", &url)], &["call", "trial_balance"]).unwrap();
    }
    assert_eq!(clients[0].0.run("SELECT count(*) FROM pg_prepared_statements"), "0");
}

pub fn standby_of(primary: &Server, port: u16) -> Server {
    let mut standby = Server::start();
    standby.stop();
    let data = standby.home.join("postgres/data");
    std::fs::remove_dir_all(&data).unwrap();
    succeeds(
        Command::new(postgres_program("pg_basebackup"))
            .args(["--checkpoint=fast", "--no-sync", "-d", &primary.admin_url, "-D"])
            .arg(&data),
    );
    std::fs::write(
        data.join("postgresql.auto.conf"),
        format!("primary_conninfo = 'host=127.0.0.1 port={port} user=postgres'\n"),
    )
    .unwrap();
    std::fs::write(data.join("standby.signal"), "").unwrap();
    standby.resume();
    standby
}

#[test]
fn views_and_balances_work_on_a_standby() {
    let (primary, port) = on_loopback();
    let wallets = Wallets::on(&primary);
    wallets.connect().run("SELECT balance.hold($book, $a, $b, 30)");
    let key = wallets.book.key(json!({"kind": "app", "scope": "write"})).secret;

    let standby = standby_of(&primary, port);
    let mut reader = wallets.connect_to(&standby.url("balance_gateway"));
    let mut read = |query: &str| {
        reader.attempt(&format!("SELECT balance.authenticate('{key}'); SELECT {query}"))
    };
    assert_eq!(read("pg_is_in_recovery(), balance.account_balance($book, balance.account_id(balance.book_id('Wallets'), 'Wallets:A')), balance.available_balance($book, $a)").unwrap(), "t|100.00|70.00");
    for (view, rows) in [
        ("books", "1"),
        ("accounts", "4"),
        ("entries", "1"),
        ("lines", "2"),
        ("holds", "1"),
        ("bank_transactions", "0"),
    ] {
        assert_eq!(read(&format!("count(*) FROM balance.{view}")).unwrap(), rows, "{view}");
    }
    assert_eq!(read("count(*) FROM balance.audit_log WHERE tool = 'transfer'").unwrap(), "1");
    assert_eq!(read("balance.transfer($book, $a, $b, 1)"), Err("25006".into()));
}

#[test]
fn books_that_lost_their_guards_are_refused_and_can_be_rescued() {
    let server = Server::start();
    let wallets = Wallets::on(&server);
    let mut admin = server.admin();
    admin.run("DROP EXTENSION balance CASCADE; CREATE EXTENSION balance");
    admin.refuses("XX000", "SELECT balance.migrate()");
    wallets.connect().refuses("XX000", "SELECT balance.transfer($book, $a, $b, 1)");

    let url = |url: &str, database: &str| format!("{}/{database}", url.rsplit_once('/').unwrap().0);
    let [fresh, rescued] = ["fresh", "rescued"].map(|name| {
        admin.run(&format!("CREATE DATABASE {name}"));
        url(&server.admin_url, name)
    });
    Sql::connect(&fresh).run("CREATE EXTENSION balance; SELECT balance.migrate()");
    let script = r#"{ "$0" --section=pre-data "$2"; "$0" --section=data "$3"; "$0" --section=post-data "$2"; } | "$1" -X -vON_ERROR_STOP=1 "$4""#;
    succeeds(
        Command::new("sh")
            .args(["-c", script])
            .args(["pg_dump", "psql"].map(postgres_program))
            .args([&fresh, &server.admin_url, &rescued]),
    );
    let mut application = wallets.connect_to(&url(&wallets.url, "rescued"));
    application.run("SELECT balance.transfer($book, $a, $b, 1)");
    assert_eq!(application.balances(), "99.00|1.00");
    Sql::connect(&rescued).refuses("23B06", "DELETE FROM balance.entry");
}
