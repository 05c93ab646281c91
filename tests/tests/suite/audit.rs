use balance_tests::{Book, assert_has};
use serde_json::{Value, json};

#[test]
fn every_call_leaves_one_row_tied_to_its_key() {
    let book = Book::new("business");
    book.switch("write");
    let made = book.manage("create_key", json!({"scope": "write", "book": book.id})).unwrap();
    let key = balance_tests::Key::new(book.server, made["key"].as_str().unwrap());
    let expense = json!({"kind": "expense", "date": "2026-01-05", "amount": 5, "account": "Cash", "category": "Rent"});

    key.call("list_books", json!({}));
    key.refuses("unknown_tool", "drop_everything", json!({}));
    key.refuses("invalid_argument", "trial_balance", json!({"as_of": 7}));
    key.refuses("not_found", "trial_balance", json!({"book": "Another"}));
    let proposal = json!({"proposal": key.call("record_transaction", expense)["proposal"]});
    key.refuses("approval_required", "confirm", proposal.clone());
    let entry =
        key.over_mcp("confirm", proposal, Some("accept")).unwrap()["effect"]["entry"]["id"].take();
    book.switch("off");
    key.refuses("assistant_access_off", "balance_sheet", json!({}));
    book.server.client().run(&format!(
        "SELECT balance.record_failure('{}', 'cash_flow', 'timeout', 'Too slow')",
        key.secret
    ));
    book.server.client().refuses(
        "22023",
        &format!("SELECT balance.record_failure('{}', 'lock_period', 'applied', '')", key.secret),
    );
    book.manage("revoke_key", json!({"id": made["id"]})).unwrap();
    key.refuses("unauthenticated", "list_accounts", json!({}));

    let log = book.call("read_audit_log", json!({}));
    let events: Vec<_> = log["events"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .filter(|event| event["credential"] == made["id"])
        .collect();
    assert_has(
        &json!(events),
        json!([
            {"tool": "list_books", "outcome": "ok", "person": book.owner},
            {"tool": "drop_everything", "outcome": "unknown_tool"},
            {"tool": "trial_balance", "outcome": "invalid_argument"},
            {"tool": "trial_balance", "outcome": "not_found"},
            {"tool": "record_transaction", "outcome": "preview", "arguments": {"category": "Rent"}},
            {"tool": "confirm", "outcome": "approval_required", "approved_by": null},
            {"tool": "confirm", "outcome": "applied", "approved_by": book.owner, "touched": {"entries": [entry]}},
            {"tool": "balance_sheet", "outcome": "assistant_access_off"},
            {"tool": "cash_flow", "outcome": "timeout"},
            {"tool": "list_accounts", "outcome": "unauthenticated"},
        ]),
    );
    assert_has(&book.call("read_audit_log", json!({"outcome": "error"})), json!({"total": 7}));
    assert_has(
        &book.call("read_audit_log", json!({"tool": "confirm", "outcome": "applied"})),
        json!({"total": 1}),
    );
    assert_has(&book.call("read_audit_log", json!({"to": "2020-01-01"})), json!({"total": 0}));
}

#[test]
fn no_key_or_file_content_is_stored() {
    let book = Book::new("business");
    let file = "Date,Description,Amount\n2026-01-05,PRIVATE CLINIC,-5.00\n";
    book.apply("import_statement", json!({"account": "Checking", "content": file}));
    book.refuses(
        "invalid_argument",
        "import_statement",
        json!({"account": "Checking", "file": file}),
    );
    book.refuses("unknown_tool", &book.secret, json!({}));
    book.call("search_entries", json!({"text": format!("my key is {}", book.secret)}));
    book.manage("create_key", json!({})).unwrap();
    let stored = book
        .server
        .admin()
        .value(&format!("SELECT a FROM balance.audit a WHERE book_id = {}", book.id));
    assert!(
        stored.contains("import_statement")
            && !stored.contains("CLINIC")
            && !stored.contains("bal_"),
        "{stored}"
    );
}

#[test]
fn a_timeout_is_not_swallowed() {
    let book = Book::new("business");
    let mut holder = book.application();
    holder.run(&format!("BEGIN; SELECT balance.create_account({}, 'Held', 'asset')", book.id));
    let lock = format!(
        "SELECT balance.call('{}', 'lock_period', '{{\"through\": \"2026-01-31\"}}')",
        book.secret
    );
    let mut client = book.server.client();
    client.run("SET statement_timeout = '200ms'");
    client.refuses("57014", &lock);
    client.run("RESET statement_timeout; SET lock_timeout = '100ms'");
    assert!(client.value(&lock).contains("\"busy\""));
}

#[test]
fn committed_sql_writes_are_events_and_pages_miss_none() {
    let book = Book::new("business");
    let mut application = book.application();
    let accounts = format!(
        "{0}, balance.account_id({0}, 'Expenses:Rent'), balance.account_id({0}, 'Assets:Cash'), 1",
        book.id
    );
    for _ in 0..4 {
        application.run(&format!("SELECT balance.transfer({accounts}); SELECT balance.release({}, balance.hold({accounts}))", book.id));
    }
    application.run(&format!("BEGIN; SELECT balance.transfer({accounts}); ROLLBACK"));
    assert_eq!(application.id("SELECT count(*) FROM balance.audit_log WHERE tool = 'transfer' AND person LIKE 'owner-%'"), 4);

    let (mut tools, mut cursor) = (Vec::new(), Value::Null);
    while tools.is_empty() || !cursor.is_null() {
        let mut page = book
            .call("read_audit_log", json!({"limit": 5, "cursor": cursor, "outcome": "applied"}));
        tools.extend(page["events"].as_array().unwrap().iter().map(|event| event["tool"].clone()));
        cursor = page["next_cursor"].take();
    }
    assert_eq!(json!(tools[..12]), json!(["release", "hold", "transfer"].repeat(4)));
    assert_has(
        &book.call("read_audit_log", json!({"outcome": "applied"})),
        json!({"total": tools.len()}),
    );
}

#[test]
fn later_pages_hold_nothing_newer_than_the_first() {
    let book = Book::new("business");
    let transfer = format!(
        "SELECT balance.transfer({0}, balance.account_id({0}, 'Expenses:Rent'), balance.account_id({0}, 'Assets:Cash'), 1);",
        book.id
    );
    book.application().run(&transfer.repeat(2));
    let first = book.call("read_audit_log", json!({"limit": 1}));
    let second = book.call("read_audit_log", json!({"limit": 1, "cursor": first["next_cursor"]}));
    assert_has(&second["events"], json!([{"tool": "transfer"}]));
}

#[test]
fn revoking_a_key_again_is_filed_under_its_book() {
    let book = Book::new("empty");
    let other =
        book.call("create_book", json!({"name": "Other", "currency": "EUR"}))["book"].take();
    let key = book.manage("create_key", json!({"book": book.id})).unwrap();
    for _ in 0..2 {
        book.manage("revoke_key", json!({"id": key["id"]})).unwrap();
    }
    let total = |id: Value| {
        book.call("read_audit_log", json!({"book": id, "tool": "revoke_key"}))["total"].take()
    };
    assert_eq!((total(json!(book.id)), total(other["id"].clone())), (json!(2), json!(0)));
}
