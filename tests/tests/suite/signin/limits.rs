//! How much one credential, address or tenant can ask of a gateway.

use std::thread;

use balance_tests::Sql;
use serde_json::json;

use super::{form, header};
use crate::mcp::{Gateway, status};
use crate::program::Program;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

#[track_caller]
fn assert_limited(response: &str) {
    assert_eq!(status(response), "429", "{response}");
    assert!((1..=60).contains(&header(response, "retry-after").parse::<u32>().unwrap()));
}

#[test]
fn a_credential_makes_200_calls_and_an_address_20_attempts_a_minute() {
    let (program, key) = Program::with_book();
    let gateway = Gateway::start(&program, "");
    for _ in 0..200 {
        assert_eq!(status(&gateway.post(&key, "", PING)), "200");
    }
    assert_limited(&gateway.post(&key, "", PING));

    for attempt in 0..10 {
        // No proxy header is configured, so this one is the client's own word.
        let claimed = format!("X-Forwarded-For: 192.0.2.{attempt}\r\n");
        assert_eq!(status(&gateway.post("unknown", &claimed, PING)), "401");
        assert_eq!(status(&form(&gateway, "/sign-in", "", "email=a@example.com")), "200");
    }
    assert_limited(&gateway.post("unknown", "", PING));
    for path in ["/sign-in", "/sign-in/link", "/oauth/token", "/oauth/register"] {
        assert_limited(&form(&gateway, path, "", "email=a@example.com"));
    }
    assert_eq!(status(&gateway.post(&program.text("key create"), "", PING)), "200");

    let gateway = Gateway::start(&program, "--address-header X-Forwarded-For --attempt-limit 1");
    for (list, expected) in [
        ("192.0.2.1", "401"),
        ("192.0.2.9, 192.0.2.1", "429"),
        ("192.0.2.1, 192.0.2.2", "401"),
        ("2001:db8::1", "401"),
        ("2001:db8::2", "429"),
    ] {
        let response = gateway.post("unknown", &format!("X-Forwarded-For: {list}\r\n"), PING);
        assert_eq!(status(&response), expected, "{list}");
    }
}

#[test]
fn a_slow_tenant_leaves_a_quarter_of_the_pool_however_many_keys_it_has() {
    let (program, _) = Program::with_book();
    let keys = [(); 4].map(|()| program.text("key create"));
    program.sql(
        "SELECT balance.add_person('other@example.com');
         SELECT balance.set_assistant_access(balance.add_book('other@example.com', 'Other', 'EUR'), 'read')",
    );
    let others = program.sql("SELECT balance.create_key('other@example.com')");
    let gateway = Gateway::start(&program, "--connections 4");
    let mut blocker = Sql::connect(&program.text("db url --admin"));
    blocker.run("BEGIN; LOCK balance.account");
    let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";

    thread::scope(|scope| {
        let gateway = &gateway;
        let slow = keys
            .each_ref()
            .map(|key| scope.spawn(|| gateway.call(key, "list_accounts", json!({}))));
        while blocker.id(waiting) < 3 {
            thread::yield_now();
        }
        let answered: Vec<_> = (0..20).map(|_| gateway.post(&others, "", PING)).collect();
        let held = blocker.id(waiting);
        blocker.run("COMMIT");
        assert_eq!(held, 3);
        assert!(answered.iter().all(|response| status(response) == "200"));
        assert!(slow.into_iter().all(|call| call.join().unwrap().contains("Assets:Bank")));
    });
}
