use super::Wallets;

#[test]
fn bad_calls_are_refused_with_their_sqlstate_and_cause() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    app.run("SELECT balance.create_account($book, 'Yen', 'asset', 'JPY')");
    for (state, cause, call) in [
        ("23B04", "has 100.00 available", "transfer($book, $a, $b, 100.01)"),
        ("22023", "greater than zero", "transfer($book, $a, $b, -1)"),
        ("22023", "more decimal places", "transfer($book, $a, $b, 0.001)"),
        ("22023", "amount: NULL", "transfer($book, $a, $b, NULL)"),
        ("22023", "NaN", "transfer($book, $a, $b, 'NaN')"),
        ("22023", "28 digits", "transfer($book, $a, $b, 1e100)"),
        ("22023", "28 digits", "transfer($book, $a, $b, 1e-100)"),
        ("22023", "same account", "transfer($book, $a, $a, 1)"),
        ("22023", "1900 and 2199", "transfer($book, $a, $b, 1, 'infinity')"),
        ("22023", "dated after today", "transfer($book, $bank, $b, 1, current_date + 2)"),
        (
            "22023",
            "holds USD, not JPY",
            "transfer($book, balance.account_id($book, 'yen'), $bank, 1)",
        ),
        ("54000", "memo", "transfer($book, $a, $b, 1, memo => repeat('m', 2001))"),
        (
            "54000",
            "metadata",
            "transfer($book, $a, $b, 1, metadata => to_jsonb(repeat('m', 20000)))",
        ),
        ("P0002", "no book", "transfer(0, $a, $b, 1)"),
        ("P0002", "no account", "account_id($book, 'A')"),
        ("23505", "already an account", "create_account($book, 'bank', 'asset')"),
        ("22023", "type", "create_account($book, 'New', 'wallet')"),
        (
            "23B04",
            "item 3",
            "transfer_many($book, ARRAY[$a, $b, $a], ARRAY[$b, $a, $b], '{60, 10, 51}')",
        ),
        ("P0002", "item 2", "transfer_many($book, ARRAY[$a, 0], ARRAY[$b, $a], '{1, 1}')"),
        (
            "22023",
            "amounts: item 2: NULL",
            "transfer_many($book, ARRAY[$a, $a], ARRAY[$b, $b], '{1, NULL}')",
        ),
        (
            "22023",
            "memos has 1",
            "transfer_many($book, ARRAY[$a, $a], ARRAY[$b, $b], '{1, 1}', memos => '{x}')",
        ),
        ("22023", "dimensions", "transfer_many($book, ARRAY[[$a]], ARRAY[[$b]], '{{1}}')"),
        ("54000", "100000", "transfer_many($book, '{}', '{}', array_fill(1, ARRAY[100001]))"),
        ("23B04", "Wallets:A", "post_entry($book, ARRAY[$a, $a, $b], '{60, 60, -120}')"),
    ] {
        let said = app.refuses(state, &format!("SELECT balance.{call}"));
        assert!(said.contains(cause), "{call}: {said}");
    }
    assert_eq!(app.balances(), "100.00|0.00");
}

#[test]
fn amounts_are_stored_exactly() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    let coins = ["Coins", "Owed"].map(|name| {
        app.run(&format!(
            "SELECT balance.create_account($book, '{name}', 'asset', 'BTC', places => 8)"
        ))
    });
    let wrong = app.run(&format!(
        "CREATE TEMP TABLE posted AS SELECT amount, balance.transfer($book, {}, {}, amount) AS id
         FROM (SELECT trunc(random()::numeric * 10::numeric ^ (n % 23), 0) * 0.00000001 + 10::numeric ^ (n % 13 - 8) AS amount
               FROM generate_series(1, 2000) n) drawn;
         SELECT count(*) FROM posted p JOIN balance.entries e USING (id) WHERE e.amount::text <> round(p.amount, 8)::text OR e.amount <> p.amount",
        coins[0], coins[1]
    ));
    assert_eq!(wrong, "0");
    assert_eq!(
        app.run(&format!(
            "SELECT balance.account_balance($book, {}) = sum(amount) FROM posted",
            coins[0]
        )),
        "t"
    );
    app.run("SELECT balance.transfer($book, $a, $b, 1.500000000000000000000000000000000)");
    assert_eq!(app.balances(), "98.50|1.50");
}

#[test]
fn batches_long_entries_and_metadata_are_read_back() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    let ids = app.run("SELECT * FROM balance.transfer_many($book, ARRAY[$a, $b], ARRAY[$b, $bank], '{30, 10}', '{2026-02-01, NULL}', '{first, NULL}')");
    assert_eq!(ids, app.run("SELECT id FROM balance.entries ORDER BY id OFFSET 1"));
    assert_eq!(app.run("SELECT count(*) FROM balance.transfer_many($book, '{}', '{}', '{}')"), "0");
    let long = app.run(r#"SELECT balance.post_entry($book, ARRAY[$a, $b, $bank], '{10, -9.5, -0.5}', date => '2026-03-01', metadata => '{"order": 12345678901234567890.10}')"#);
    assert_eq!(
        app.run(&format!("SELECT metadata FROM balance.entries WHERE id = {long}")),
        r#"{"order": 12345678901234567890.10}"#
    );
    assert_eq!(app.run("SELECT amount FROM balance.lines WHERE account_id = $a ORDER BY date DESC, entry_id DESC"), "10.00\n30.00\n-100.00");
    let history = "SELECT balance.account_balance($book, $a, day) FROM unnest('{2025-12-31, 2026-01-31, 2026-02-01, 2026-03-01}'::date[]) day";
    assert_eq!(app.run(history), "0.00\n100.00\n70.00\n60.00");
    let reversal = app.run(&format!("SELECT balance.reverse_entry($book, {long})"));
    assert_eq!(
        app.run(&format!("SELECT reversed_by FROM balance.entries WHERE id = {long}")),
        reversal
    );
    assert_eq!(app.balances(), "70.00|20.00");
    wallets.book.assert_verifies();
}

#[test]
fn min_balance_holds_on_assets_and_yields_only_to_an_override() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    app.refuses("23B04", "SELECT balance.set_min_balance($book, $bank, 101)");
    app.run("SELECT balance.set_min_balance($book, $bank, 50)");
    app.refuses("23B04", "SELECT balance.transfer($book, $a, $bank, 51)");
    app.run(
        "SELECT balance.set_min_balance($book, $bank, NULL), balance.transfer($book, $a, $b, 100)",
    );
    let chargeback = "SELECT balance.reverse_entry($book, (SELECT min(id) FROM balance.entries)";
    app.refuses("23B04", &format!("{chargeback})"));
    app.run(&format!("{chargeback}, allow_overdraft => true)"));
    app.run("SELECT balance.transfer($book, $b, $a, 30)");
    app.refuses("23B04", "SELECT balance.transfer($book, $a, $b, 1)");
    assert_eq!(app.balances(), "-70.00|70.00");

    let later = app.run("SELECT balance.create_account($book, 'Later', 'liability')");
    app.run(&format!("SELECT balance.transfer($book, $bank, {later}, 1, current_date + 5)"));
    app.refuses("22023", &format!("SELECT balance.set_min_balance($book, {later}, 0)"));
}

#[test]
fn a_hold_reserves_until_it_is_captured_released_or_expired() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    let available =
        "SELECT balance.available_balance($book, $a), balance.available_balance($book, $b)";
    let [captured, released] = [60, 30].map(|amount| {
        app.run(&format!("SELECT balance.hold($book, $a, $b, {amount}, memo => 'Order')"))
    });
    assert_eq!((app.run(available), app.balances()), ("10.00|0.00".into(), "100.00|0.00".into()));
    app.refuses("23B04", "SELECT balance.transfer($book, $a, $b, 11)");
    app.refuses("23B04", "SELECT balance.hold($book, $a, $b, 11)");
    app.refuses("23503", "SELECT balance.archive_account($book, $b)");
    app.refuses("22023", &format!("SELECT balance.capture($book, {captured}, 61)"));
    let entry = app.run(&format!("SELECT balance.capture($book, {captured}, 45)"));
    assert_eq!(
        app.run(&format!("SELECT amount, memo FROM balance.entries WHERE id = {entry}")),
        "45.00|Order"
    );
    assert_eq!(app.run(available), "25.00|45.00");
    app.run(&format!("SELECT balance.release($book, {released})"));

    app.refuses("22023", "SELECT balance.hold($book, $a, $b, 1, '-1 day')");
    let expired = app.run("SELECT balance.hold($book, $a, $b, 55, '50 ms')");
    app.run("SELECT pg_sleep(0.06)");
    for hold in [&captured, &released, &expired] {
        app.refuses("23B07", &format!("SELECT balance.capture($book, {hold})"));
    }
    app.refuses("23B07", &format!("SELECT balance.release($book, {captured})"));
    app.run("SELECT balance.hold($book, $a, $b, 55, NULL)");
    assert_eq!(
        app.run("SELECT status FROM balance.holds ORDER BY id"),
        "captured\nreleased\nexpired\nopen"
    );
}

#[test]
fn every_write_replays_under_its_key_even_after_a_lock() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    let calls = [
        "create_account($book, 'Spare', 'asset'",
        "set_min_balance($book, $bank, 0",
        "archive_account($book, balance.account_id($book, 'Spare')",
        "transfer($book, $a, $b, 10, '2026-01-02'",
        "post_entry($book, ARRAY[$a, $b, $bank], '{3, -2, -1}', date => '2026-01-03'",
        "reverse_entry($book, (SELECT id FROM balance.entries WHERE amount = 3 AND reverses IS NULL)",
        "hold($book, $a, $b, 5",
        "capture($book, (SELECT min(id) FROM balance.holds)",
        "hold($book, $a, $b, 6",
        "release($book, (SELECT max(id) FROM balance.holds)",
        "lock_period($book, '2026-01-31'",
    ];
    let mut run_all = || {
        let results = calls.iter().enumerate().map(|(key, call)| {
            app.run(&format!("SELECT balance.{call}, idempotency_key => '{key}')"))
        });
        (results.collect::<Vec<_>>(), app.run("SELECT count(*) FROM balance.audit_log"))
    };
    let first = run_all();
    assert_eq!(run_all(), first);
    app.refuses(
        "23B05",
        "SELECT balance.transfer($book, $a, $b, 11, '2026-01-02', idempotency_key => '3')",
    );
    app.refuses("23B05", "SELECT balance.transfer($book, $a, $b, 5, idempotency_key => '6')");

    let batch = "SELECT balance.transfer_many($book, ARRAY[$a, $a, $a], ARRAY[$b, $b, $b], '{10.0, 1, 1}', '{2026-01-02, NULL, NULL}', idempotency_keys => '{3, new, new}')";
    let ids = app.run(batch);
    let ids: Vec<_> = ids.lines().collect();
    assert_eq!((ids[0], ids[1]), (first.0[3].as_str(), ids[2]));
    assert_eq!(app.balances(), "84.00|16.00");
}

#[test]
fn indexes_that_a_dba_adds_or_rebuilds_are_kept() {
    let server = balance_tests::Server::start();
    let wallets = Wallets::on(&server);
    let (mut app, mut admin) = (wallets.connect(), server.admin());
    app.run("SELECT balance.transfer($book, $a, $b, 1)");
    admin.run("CREATE INDEX by_order ON balance.entry ((metadata ->> 'order')) WHERE metadata IS NOT NULL");
    admin.run("REINDEX SCHEMA CONCURRENTLY balance");
    admin.run("VACUUM FULL");
    app.run(r#"SELECT balance.transfer($book, $a, $b, 2, metadata => '{"order": "x"}'), balance.transfer($book, $a, $b, 3)"#);
    assert_eq!(admin.value("SET enable_seqscan = off; SELECT amount FROM balance.entry WHERE metadata IS NOT NULL AND metadata ->> 'order' = 'x'"), "2.00");
    admin.run("CREATE EXTENSION amcheck; SELECT bt_index_check(indexrelid, true) FROM pg_index WHERE indrelid IN ('balance.entry'::regclass, 'balance.total'::regclass)");
    wallets.book.assert_verifies();
}
