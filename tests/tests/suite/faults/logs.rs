//! No log holds a key, however much the gateway and the server are told to write.

use std::process::Command;

use balance_tests::{Server, Sql};
use serde_json::json;

use super::{assistant_key, call, household, server_log};
use crate::mcp::{Gateway, status};

const LOG_EVERYTHING: [(&str, &str); 6] = [
    ("log_statement", "all"),
    ("log_min_duration_statement", "0"),
    ("log_transaction_sample_rate", "1"),
    ("log_min_messages", "debug1"),
    ("log_error_verbosity", "verbose"),
    ("log_lock_waits", "on"),
];

fn serving(mut command: Command) -> Command {
    command
        .args(["serve", "--listen", "127.0.0.1:0", "--timeout", "3"])
        .env("BALANCE_LOG", "trace");
    command
}

/// Sends keys through calls that succeed, fail, raise and time out, and searches both logs.
fn assert_no_key_is_logged(server: &Server, command: impl Fn() -> Command) {
    let book = household(server);
    let (key, unknown) = (assistant_key(&book), format!("bal_{}", "5eed".repeat(12)));
    let revoked = book.manage("create_key", json!({})).unwrap();
    book.manage("revoke_key", json!({"id": revoked["id"]})).unwrap();
    let revoked = revoked["key"].as_str().unwrap();
    // The set-up above is no gateway, and has its own way with keys.
    let before = server_log(server).len();

    let gateway = Gateway::run(&mut serving(command()));
    let code = |tool: &str, arguments| {
        call(&gateway, &key, tool, arguments).map(|mut answer| answer["code"].take())
    };
    assert_eq!(code("list_accounts", json!({})), Some(json!(null)));
    code("search_entries", json!({"account": key}));
    code("search_entries", json!({"text": format!("{key}\0")}));
    code(&key, json!({}));
    for key in [revoked, &unknown] {
        assert_eq!(status(&gateway.call(key, "list_accounts", json!({}))), "401");
    }
    let form = "Content-Type: application/x-www-form-urlencoded\r\n";
    gateway.send(
        &format!("POST /oauth/revoke HTTP/1.1\r\n{form}"),
        &format!("client_id=x&token={key}%00"),
    );
    gateway.send(&format!("GET /?key={key} HTTP/1.1\r\nCookie: balance={key}\r\n"), "");
    let mut blocker = server.admin();
    blocker.run("BEGIN; LOCK balance.account");
    assert_eq!(code("list_accounts", json!({})), Some(json!("timeout")));
    blocker.run("COMMIT");
    let mut listing = command();
    listing
        .args(["call", "list_books"])
        .env("BALANCE_KEY", &book.secret)
        .env("BALANCE_LOG", "trace");
    let listed = listing.output().unwrap();
    assert!(listed.status.success());

    let logs = [
        gateway.stop(),
        server_log(server).split_off(before),
        String::from_utf8(listed.stderr).unwrap(),
    ];
    assert!(logs[0].contains("list_accounts"), "{}", logs[0]);
    assert!(
        ["balance.mcp_call($1", "duration:", "canceling statement"]
            .iter()
            .all(|line| logs[1].contains(line))
    );
    for secret in [&key, revoked, &unknown, &book.secret] {
        for piece in secret.as_bytes()[4..].chunks(12).map(|piece| str::from_utf8(piece).unwrap()) {
            let line = logs.iter().flat_map(|log| log.lines()).find(|line| line.contains(piece));
            assert_eq!(line, None);
        }
    }
}

#[test]
fn the_embedded_server_logs_no_key() {
    let mut server = Server::start();
    server.configure(&LOG_EVERYTHING);
    assert_no_key_is_logged(&server, || server.command());
}

#[test]
fn a_server_set_up_as_documented_logs_no_key_and_another_is_refused() {
    let mut server = Server::start();
    server.configure(&[&LOG_EVERYTHING[..], &[("log_parameter_max_length", "-1")]].concat());
    let mut admin = server.admin();
    admin.run("CREATE ROLE gateway LOGIN IN ROLE balance_client");
    let command = || {
        let mut command = server.command();
        command.env("BALANCE_DATABASE_URL", server.url("gateway"));
        command
    };
    let assert_refused = |admin: &mut Sql| {
        assert!(
            Sql::connect(&server.url("gateway"))
                .refuses("42501", "SELECT balance.check_login()")
                .contains("keys to its log")
        );
        let refusal = serving(command()).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&refusal).contains("ALTER ROLE gateway SET"));
        admin.run("ALTER ROLE gateway RESET ALL");
    };
    assert_refused(&mut admin);
    admin.run("ALTER ROLE gateway SET log_parameter_max_length = 0; ALTER ROLE gateway SET log_parameter_max_length_on_error = -1");
    assert_refused(&mut admin);

    let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
    for page in docs.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()) {
        for line in page.lines().filter(|line| line.starts_with("ALTER ROLE gateway SET")) {
            admin.run(line);
        }
    }
    assert_no_key_is_logged(&server, command);
}
