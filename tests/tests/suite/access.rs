//! People, keys, switches and row-level security.

use balance_tests::{Book, Key, Server, Sql, assert_has, find};
use serde_json::{Value, json};

/// The least that a schema accepts, with `id` wherever one is wanted.
fn example(schema: &Value, id: i64) -> Value {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => {
            let required = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|name| name.as_str().unwrap());
            required
                .map(|name| (name.to_owned(), example(&schema["properties"][name], id)))
                .collect()
        }
        Some("array") => json!([example(&schema["items"], id)]),
        Some("integer") => json!(id),
        Some("boolean") => json!(false),
        _ if schema["format"] == "date" => json!("2026-01-15"),
        _ => json!("1"),
    }
}

fn code(outcome: &Result<Value, Value>) -> &str {
    outcome.as_ref().err().map_or("", |error| error["code"].as_str().unwrap())
}

fn book_tools(key: &Key) -> Vec<Value> {
    key.tools()
        .into_iter()
        .filter(|tool| tool["inputSchema"]["properties"]["book"].is_object())
        .collect()
}

#[test]
fn every_tool_obeys_role_scope_and_switches() {
    let book = Book::new("household");
    let (tools, entry) = (book_tools(&book), book.post("2026-01-10", "1.00", "Cash", "Health"));
    assert!(tools.len() > 15);
    let mut keys = Vec::new();
    for role in ["owner", "editor", "viewer"] {
        let email = book.member(role);
        for (kind, scope) in
            [("assistant", "read"), ("assistant", "write"), ("app", "read"), ("app", "write")]
        {
            keys.push((
                role,
                kind,
                scope,
                book.key_of(&email, json!({"kind": kind, "scope": scope})),
            ));
        }
    }
    for switch in ["off", "read", "write"] {
        book.switch(switch);
        for ((role, kind, scope, key), tool) in
            keys.iter().flat_map(|key| tools.iter().map(move |tool| (key, tool)))
        {
            let (name, writes) =
                (tool["name"].as_str().unwrap(), tool["annotations"]["readOnlyHint"] == false);
            let refusal = match () {
                _ if *kind == "assistant" && switch == "off" => Some("assistant_access_off"),
                _ if writes
                    && (*role == "viewer"
                        || *scope == "read"
                        || name == "lock_period" && *role != "owner") =>
                {
                    Some("forbidden")
                }
                _ if writes && *kind == "assistant" && switch == "read" => {
                    Some("assistant_access_off")
                }
                _ => None,
            };
            let outcome = key.attempt(name, example(&tool["inputSchema"], entry));
            let case = format!("{name} as {role}, {kind}, {scope}, switch {switch}: {outcome:?}");
            match refusal {
                Some(refusal) => {
                    assert_eq!(code(&outcome), refusal, "{case}");
                    assert!(
                        outcome.unwrap_err()["hint"].as_str().unwrap().contains("balance "),
                        "{case}"
                    );
                }
                None => assert!(
                    !["forbidden", "assistant_access_off", "unauthenticated", "internal"]
                        .contains(&code(&outcome)),
                    "{case}"
                ),
            }
        }
    }
    assert_has(&book.call("search_entries", json!({})), json!({"total": 1}));
}

#[test]
fn another_tenants_ids_are_as_missing_as_any() {
    const MISSING: i64 = 987_654_321;
    let (ours, theirs) = (Book::new("household"), Book::new("household"));
    let entry = theirs.post("2026-01-10", "1.00", "Cash", "Health");
    let said = |name: &str, arguments: Value, id: i64| {
        let outcome = ours.attempt(name, arguments);
        (
            code(&outcome).to_owned(),
            outcome.err().map(|error| error.to_string().replace(&format!(" {id}"), " ID")),
        )
    };
    for tool in book_tools(&ours) {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let in_book = |book: i64| {
            let mut arguments = example(schema, entry);
            arguments["book"] = json!(book);
            said(name, arguments, book)
        };
        assert_eq!(in_book(theirs.id).0, "not_found", "{name}");
        assert_eq!(in_book(theirs.id), in_book(MISSING), "{name}");
        if name.ends_with("_entry") {
            assert_eq!(
                said(name, example(schema, entry), entry).0,
                said(name, example(schema, MISSING), MISSING).0,
                "{name}"
            );
        }
    }
    let proposal = theirs.call("reverse_entry", json!({"entry": entry}))["proposal"].take();
    ours.refuses("not_found", "confirm", json!({"proposal": proposal}));
    assert_eq!(code(&ours.manage("approve", json!({"proposal": proposal}))), "not_found");
    let key = theirs.manage("list_keys", json!({})).unwrap()["keys"][0]["id"].take();
    assert_eq!(code(&ours.manage("revoke_key", json!({"id": key}))), "not_found");
    assert_has(&theirs.call("read_audit_log", json!({"outcome": "error"})), json!({"total": 0}));
}

#[test]
fn policies_refuse_a_handler_that_checks_nothing() {
    let (book, other) = (Book::new("business"), Book::new("business"));
    let as_handler = |role: &str, statement: &str| {
        let key = book.key_of(&book.member(role), json!({"kind": "app", "scope": "write"})).secret;
        book.server.admin().attempt(&format!(
            "SELECT balance.authenticate('{key}'); SET LOCAL ROLE balance_engine; {statement}"
        ))
    };
    // The statements of save_account, lock_period and add_member, without the checks before them.
    let rename = |book: i64| {
        format!(
            "UPDATE balance.account SET kind = 'other' WHERE book_id = {book} AND code = '1000' RETURNING code"
        )
    };
    assert_eq!(as_handler("editor", &rename(book.id)).unwrap(), ["1000"]);
    assert_eq!(as_handler("viewer", &rename(book.id)).unwrap(), [""; 0]);
    assert_eq!(as_handler("owner", &rename(other.id)).unwrap(), [""; 0]);
    let seal = format!(
        "INSERT INTO balance.seal (book_id, through, seal) VALUES ({}, '2026-01-31', '')",
        book.id
    );
    let join = format!(
        "INSERT INTO balance.member SELECT {}, balance.person_who('act'), 'owner'",
        other.id
    );
    let switch = format!("UPDATE balance.book SET assistant_access = true WHERE id = {}", book.id);
    for (role, statement) in [("editor", &seal), ("owner", &join), ("owner", &switch)] {
        assert_eq!(as_handler(role, statement).unwrap_err().0, "42501", "{statement}");
    }
}

#[test]
fn views_show_nothing_without_a_key_and_only_its_books_with_one() {
    let (book, other) = (Book::new("business"), Book::new("business"));
    for book in [&book, &other] {
        book.post("2026-01-10", "1.00", "Cash", "Rent");
    }
    let (key, mut client) = (book.key(json!({"kind": "app"})).secret, book.server.client());
    let readable = "SELECT attrelid::regclass FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attname = 'book_id'
        AND relkind IN ('r', 'v') AND relnamespace = 'balance'::regnamespace AND has_column_privilege(attrelid, attname, 'SELECT')";
    for relation in client.run(readable) {
        assert_eq!(client.id(&format!("SELECT count(*) FROM {relation}")), 0, "{relation}");
        let foreign = format!(
            "SELECT balance.authenticate('{key}'); SELECT count(*) FROM {relation} WHERE book_id <> {}",
            book.id
        );
        assert_eq!(client.id(&foreign), 0, "{relation}");
    }
    let lines = "SELECT count(*) FROM balance.lines";
    let in_parallel = "SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0; SET LOCAL min_parallel_table_scan_size = 0;
        SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off";
    assert_eq!(
        client.id(&format!("{in_parallel}; SELECT balance.authenticate('{key}'); {lines}")),
        2
    );
    // balance.call lends its identity to no one, and gives the caller's back.
    assert_eq!(
        client.id(&format!("SELECT balance.call('{}', 'list_books'); {lines}", other.secret)),
        0
    );
    let books = format!(
        "SELECT balance.authenticate('{key}'); SELECT balance.call('{}', 'list_books'); SELECT id FROM balance.books",
        other.secret
    );
    assert_eq!(client.id(&books), book.id);
    for end in ["COMMIT", "ROLLBACK"] {
        assert_eq!(
            client.id(&format!("BEGIN; SELECT balance.authenticate('{key}'); {end}; {lines}")),
            0
        );
    }
    client.refuses("42501", "SELECT hash FROM balance.credential");
    client.refuses("42501", &format!("SELECT balance.create_key('{}')", book.owner));
    for kind in ["assistant", "person"] {
        client.refuses(
            "42501",
            &format!("SELECT balance.authenticate('{}')", book.key(json!({"kind": kind})).secret),
        );
    }
}

#[test]
fn a_key_is_held_to_its_book_tools_and_lifetime() {
    let book = Book::new("business");
    book.switch("write");
    let second =
        book.call("create_book", json!({"name": "Second", "currency": "EUR"}))["book"]["id"].take();
    let tied =
        book.key(json!({"kind": "person", "scope": "write", "book": book.id, "expires_in": "1h"}));
    tied.refuses("not_found", "trial_balance", json!({"book": second}));
    tied.refuses("forbidden", "create_book", json!({"name": "Third", "currency": "EUR"}));
    let made = tied.manage("create_key", json!({"expires_in": "9y"})).unwrap();
    let keys = tied.manage("list_keys", json!({})).unwrap();
    assert_has(
        &keys["keys"],
        json!([{"kind": "person", "expires_at": made["expires_at"]}, {"kind": "assistant", "scope": "read", "book": "Books"}]),
    );

    let narrow = book.key(json!({"scope": "write", "tools": ["trial_balance", "reverse_entry"]}));
    let names: Vec<_> = narrow.tools().iter().map(|tool| tool["name"].clone()).collect();
    assert_eq!(json!(names), json!(["reverse_entry", "trial_balance", "confirm"]));
    narrow.call("trial_balance", json!({}));
    narrow.refuses("forbidden", "balance_sheet", json!({}));
    assert!(
        book.key(json!({})).tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true)
    );

    let brief = book.key(json!({"expires_in": "1s"}));
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    assert!(brief.refuses("unauthenticated", "list_books", json!({})).contains("expired"));
    Key::new(book.server, "bal_unknown").refuses("unauthenticated", "list_books", json!({}));
    assert_eq!(code(&book.over_mcp("list_books", json!({}), None)), "unauthenticated");
}

#[test]
fn revoking_and_removing_hold_from_the_next_call_even_within_a_transaction() {
    let book = Book::new("business");
    let editor = book.member("editor");
    let read = format!("SELECT balance.account_id({}, 'Assets:Cash')", book.id);
    let open = |email: &str| {
        let (key, mut client) = (
            book.key_of(email, json!({"kind": "app", "book": book.id, "name": email})),
            book.server.client(),
        );
        client.run(&format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance.authenticate('{}'); {read}",
            key.secret
        ));
        client
    };
    let (mut owners, mut editors) = (open(&book.owner), open(&editor));
    let keys = book.manage("list_keys", json!({})).unwrap();
    book.manage(
        "revoke_key",
        json!({"id": find(&keys["keys"], json!({"name": book.owner}))["id"]}),
    )
    .unwrap();
    assert_eq!(owners.id("SELECT count(*) FROM balance.accounts"), 0);
    owners.refuses("28000", &read);
    book.manage("remove_member", json!({"email": editor})).unwrap();
    editors.refuses("28000", &read);
}

#[test]
fn a_removed_members_assistant_stays_revoked_when_they_come_back() {
    let book = Book::new("empty");
    book.switch("read");
    let tied = json!({"book": book.id});
    let owners = book.key(tied.clone());
    for (role, leaves) in [("editor", false), ("viewer", true), ("owner", true)] {
        let email = book.member(role);
        let assistant = book.key_of(&email, tied.clone());
        let own = book.key_of(&email, json!({"kind": "person", "scope": "write", "book": book.id}));
        assistant.call("list_accounts", json!({}));
        let removal = json!({"email": email});
        if leaves {
            own.manage("remove_member", removal)
        } else {
            book.manage("remove_member", removal)
        }
        .unwrap();
        book.manage("add_member", json!({"email": email, "role": role})).unwrap();
        assistant.refuses("unauthenticated", "list_accounts", json!({}));
    }
    owners.call("list_accounts", json!({}));
}

#[test]
fn only_an_owner_in_person_manages_and_a_book_keeps_an_owner() {
    let book = Book::new("empty");
    book.switch("write");
    let editor = book.key_of(&book.member("editor"), json!({"kind": "person", "scope": "write"}));
    let others = [
        json!({"scope": "write"}),
        json!({"kind": "app", "scope": "write"}),
        json!({"kind": "person"}),
    ]
    .map(|key| book.key(key));
    for key in others.iter().chain([&editor]) {
        assert_eq!(code(&key.manage("set_access", json!({"assistant": "off"}))), "forbidden");
        assert_eq!(
            code(&key.manage("add_member", json!({"email": "new@example.com", "role": "owner"}))),
            "forbidden"
        );
        key.refuses("unknown_tool", "create_key", json!({}));
    }
    for key in &others {
        assert_eq!(code(&key.manage("create_key", json!({}))), "forbidden");
    }
    assert_eq!(
        code(&book.manage("remove_member", json!({"email": book.owner}))),
        "invalid_argument"
    );
    book.member("owner");
    book.manage("remove_member", json!({"email": book.owner.to_uppercase()})).unwrap();
    assert_has(&book.call("list_books", json!({})), json!({"books": []}));
}

#[test]
fn a_book_made_by_an_assistant_starts_with_its_switches_off() {
    let book = Book::new("empty");
    let assistant = book.key(json!({"scope": "write"}));
    assistant.refuses("assistant_access_off", "list_books", json!({}));
    assistant.call("create_book", json!({"name": "New", "currency": "EUR"}));
    assistant.refuses("assistant_access_off", "list_accounts", json!({"book": "New"}));
    assert!(book.call("list_accounts", json!({"book": "new"}))["total"].as_i64() > Some(20));
}

#[test]
fn a_dba_sets_everything_up_from_sql_and_gateways_refuse_the_wrong_logins() {
    let server = Server::shared();
    server.admin().run("CREATE ROLE dba LOGIN IN ROLE balance_admin; CREATE ROLE shop LOGIN IN ROLE balance_client");
    let mut dba = Sql::connect(&server.url("dba"));
    let book = dba.id("SELECT balance.add_person('dba-owner@example.com'); SELECT balance.add_book('dba-owner@example.com', 'Shop', 'EUR', 'business')");
    dba.run(&format!("SELECT balance.add_member({book}, 'dba-clerk@example.com', 'editor'), balance.set_assistant_access({book}, 'read')"));
    let assistant = Key::new(server, &dba.value(&format!("SELECT balance.create_key('dba-clerk@example.com', book => {book}, expires_in => '90 days')")));
    assistant.call("trial_balance", json!({}));
    dba.run("SELECT balance.bind_role('shop', balance.create_key('dba-owner@example.com', 'app', 'write'))");
    let mut shop = Sql::connect(&server.url("shop"));
    assert_eq!(shop.id("SELECT balance.book_id('shop')"), book);
    for mut login in [Sql::connect(&server.url("shop")), server.admin()] {
        login.refuses("42501", "SELECT balance.check_login()");
    }
    server.client().run("SELECT balance.check_login()");

    dba.run("SELECT balance.unbind_role('shop'); SELECT balance.revoke_key(id) FROM balance.all_keys() WHERE person = 'dba-clerk@example.com'");
    shop.refuses("28000", "SELECT balance.book_id('shop')");
    assistant.refuses("unauthenticated", "trial_balance", json!({}));
    dba.refuses("P0002", "SELECT balance.add_member(0, 'dba-clerk@example.com', 'editor')");
    dba.refuses(
        "22023",
        &format!("SELECT balance.add_member({book}, 'dba-clerk@example.com', 'boss')"),
    );
    dba.refuses("42501", "SELECT * FROM balance.entries");
}

#[test]
fn a_book_that_a_stranger_shares_takes_no_call_unasked_and_can_be_left() {
    let (ours, strangers) = (Book::new("business"), Book::new("empty"));
    strangers.switch("write");
    strangers.manage("add_member", json!({"email": ours.owner, "role": "editor"})).unwrap();
    let assistant = ours.key(json!({"scope": "write"}));
    assistant.refuses("assistant_access_off", "list_accounts", json!({"book": "Books"}));
    assistant.refuses("ambiguous", "list_accounts", json!({}));
    assert_ne!(ours.call("list_accounts", json!({"book": "Books"}))["total"], 0);
    ours.manage("remove_member", json!({"book": strangers.id, "email": ours.owner})).unwrap();
    ours.refuses("not_found", "list_accounts", json!({"book": strangers.id}));
}

#[test]
fn a_revoked_key_reads_nothing_in_a_parallel_query() {
    let book = Book::new("business");
    let (made, mut client) =
        (book.manage("create_key", json!({"kind": "app"})).unwrap(), book.server.client());
    client.run(&format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance.authenticate('{}')",
        made["key"].as_str().unwrap()
    ));
    client.run("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; SET enable_indexscan = off; SET enable_bitmapscan = off");
    let count = "SELECT count(*) FROM balance.accounts WHERE name <> ''";
    assert!(client.id(count) > 20);
    book.manage("revoke_key", json!({"id": made["id"]})).unwrap();
    assert_eq!(client.id(count), 0);
}
