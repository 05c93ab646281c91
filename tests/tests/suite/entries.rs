use balance_tests::{Book, Server, assert_has};
use serde_json::{Value, json};

fn entry(lines: &[(&str, Value)]) -> Value {
    let lines: Vec<_> = lines
        .iter()
        .map(|(account, amount)| json!({"account": account, "amount": amount}))
        .collect();
    json!({"date": "2026-03-01", "lines": lines})
}

#[test]
fn bad_entries_are_refused_with_their_cause() {
    let book = Book::new("business");
    for (code, cause, debit, credit) in [
        ("unbalanced", "debits 10.00 - credits 9.99 = 0.01", json!("10"), json!("-9.99")),
        ("invalid_argument", "never rounds", json!("10.001"), json!("-10.001")),
        ("invalid_argument", "never rounds", json!(0.001), json!(-0.001)),
        ("invalid_argument", "more than 15 digits", json!(0.30000000000000004), json!("-0.3")),
        ("invalid_argument", "lines[0].amount", json!("1,50"), json!("-1.50")),
        ("invalid_argument", "zero", json!(0), json!(0)),
        ("too_large", "15 digits before", json!("1000000000000000"), json!("-1000000000000000")),
    ] {
        let said =
            book.refuses(code, "post_entry", entry(&[("Rent", debit), ("Checking", credit)]));
        assert!(said.contains(cause), "{said}");
    }
    book.refuses("unbalanced", "post_entry", entry(&[("Rent", json!(1))]));
    book.refuses("too_large", "post_entry", entry(&vec![("Rent", json!(1)); 1001]));
    assert!(
        book.refuses("invalid_argument", "trial_balance", json!({"asof": "2026-01-01"}))
            .contains("as_of")
    );
    book.refuses("invalid_argument", "trial_balance", json!({"as_of": "2026-02-30"}));
    book.refuses("invalid_argument", "trial_balance", json!([1]));
    book.refuses(
        "too_large",
        "trial_balance",
        (0..40).fold(json!({}), |inner, _| json!({"book": inner})),
    );
    assert_has(&book.call("search_entries", json!({})), json!({"total": 0}));
}

#[test]
fn amounts_have_their_currencys_places() {
    for (currency, given, shown) in
        [("JPY", json!(300), "300"), ("KWD", json!("1.5"), "1.500"), ("USD", json!(19.99), "19.99")]
    {
        let book = Book::on(Server::shared(), json!({"name": "B", "currency": currency}));
        book.apply("record_transaction", json!({"kind": "income", "date": "2026-03-01", "amount": given, "account": "Cash", "category": "Sales"}));
        assert_eq!(book.balances("Assets:Cash", "2026-03-01"), json!({currency: shown}));
    }
}

#[test]
fn an_exchange_keeps_both_amounts_and_its_fee() {
    let book = Book::new("household");
    book.apply(
        "save_account",
        json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"}),
    );
    let mut exchange = json!({"kind": "transfer", "date": "2026-03-01", "amount": "100", "account": "Checking", "to_account": "Dollars", "fee": "1.50"});
    assert!(
        book.refuses("invalid_argument", "record_transaction", exchange.clone())
            .contains("to_amount")
    );
    exchange["to_amount"] = json!("108.20");
    book.apply("record_transaction", exchange);
    book.apply("record_transaction", json!({"kind": "expense", "date": "2026-03-02", "amount": "1500", "currency": "JPY", "to_amount": "9.10", "account": "Checking", "category": "Leisure"}));
    assert_eq!(book.balances("Assets:Checking", "2026-03-02"), json!({"EUR": "-110.60"}));
    assert_eq!(book.balances("Assets:Dollars", "2026-03-02"), json!({"USD": "108.20"}));
    assert_eq!(book.balances("Expenses:Leisure", "2026-03-02"), json!({"JPY": "1500"}));
    assert_has(
        &book.call("trial_balance", json!({})),
        json!({"balanced": true, "totals": [{"currency": "EUR"}, {"currency": "JPY"}, {"currency": "USD"}]}),
    );
    book.refuses(
        "unbalanced",
        "post_entry",
        entry(&[("Dollars", json!(1)), ("Checking", json!(-1))]),
    );
    book.assert_verifies();
}

#[test]
fn an_idempotency_key_posts_once() {
    let book = Book::new("business");
    let mut arguments = entry(&[("Rent", json!("5")), ("Checking", json!("-5"))]);
    arguments["idempotency_key"] = json!("march");
    let first = book.apply("post_entry", arguments.clone());
    assert_has(
        &book.apply("post_entry", arguments.clone()),
        json!({"entry": first["entry"], "already_posted": true}),
    );
    arguments["memo"] = json!("other");
    book.refuses("idempotency_conflict", "post_entry", arguments);
}

#[test]
fn a_reversal_happens_once_and_moves_past_a_lock() {
    let book = Book::new("business");
    let id = book.post("2026-01-10", "80.00", "Checking", "Rent");
    book.refuses("invalid_argument", "reverse_entry", json!({"entry": id, "date": "2026-01-09"}));
    book.apply("lock_period", json!({"through": "2026-01-31"}));
    let reversal =
        book.apply("reverse_entry", json!({"entry": id.to_string(), "reason": "Paid twice"}));
    assert_has(
        &reversal["entry"],
        json!({"date": "2026-02-01", "reverses": id, "kind": "reversal", "memo": "Paid twice"}),
    );
    book.refuses("already_reversed", "reverse_entry", json!({"entry": id}));
    book.refuses("already_reversed", "correct_entry", json!({"entry": id, "amount": "70"}));
    book.refuses("invalid_argument", "reverse_entry", json!({"entry": reversal["entry"]["id"]}));
    assert_eq!(book.balances("Expenses:Rent", "2026-01-31"), json!({"EUR": "80.00"}));
    assert_eq!(book.balances("Expenses:Rent", "2026-02-01"), json!({"EUR": "0.00"}));
}

#[test]
fn a_correction_changes_only_what_is_given() {
    let book = Book::new("business");
    let recorded = json!({"kind": "expense", "date": "2026-03-01", "amount": "119", "tax_rate": 19, "account": "Checking", "category": "Software", "payee": "Vendor"});
    let mut id = book.apply("record_transaction", recorded)["entry"]["id"].take();
    for (mut change, lines) in [
        (
            json!({"amount": "238"}),
            json!([
                ["Expenses:Software", "200.00"],
                ["Assets:Input Tax", "38.00"],
                ["Assets:Checking", "-238.00"]
            ]),
        ),
        (
            json!({"category": "Rent", "account": "Cash"}),
            json!([
                ["Expenses:Rent", "200.00"],
                ["Assets:Input Tax", "38.00"],
                ["Assets:Cash", "-238.00"]
            ]),
        ),
        (
            json!({"tax_rate": "0"}),
            json!([["Expenses:Rent", "238.00"], ["Assets:Cash", "-238.00"]]),
        ),
    ] {
        change["entry"] = id.clone();
        let mut corrected = book.apply("correct_entry", change);
        let lines: Vec<_> = lines
            .as_array()
            .unwrap()
            .iter()
            .map(|line| json!({"account": line[0], "amount": line[1]}))
            .collect();
        assert_has(
            &corrected,
            json!({"reversal": {"reverses": id}, "entry": {"replaces": id, "payee": "Vendor", "date": "2026-03-01", "lines": lines}}),
        );
        id = corrected["entry"]["id"].take();
    }
    book.refuses("invalid_argument", "correct_entry", json!({"entry": id}));
    book.refuses(
        "invalid_argument",
        "correct_entry",
        json!({"entry": id, "to_account": "Savings"}),
    );
    assert_has(
        &book.call("search_entries", json!({"kind": "expense"})),
        json!({"total": 1, "sums": {"EUR": "238.00"}}),
    );

    let transfer = book.post("2026-03-02", "5.00", "Checking", "Cash");
    let moved = book
        .apply("correct_entry", json!({"entry": transfer, "to_account": "Savings", "amount": "6"}));
    assert_has(
        &moved["entry"],
        json!({"kind": "transfer", "lines": [{"account": "Assets:Savings", "amount": "6.00"}, {"account": "Assets:Checking"}]}),
    );
    book.assert_verifies();
}

#[test]
fn a_register_pages_with_its_running_balance() {
    let book = Book::new("household");
    book.post("2026-01-02", "1.00", "Cash", "Groceries");
    book.post("2026-02-03", "4.00", "Cash", "Restaurants");
    book.post("2026-01-02", "2.00", "Cash", "Groceries");
    book.apply(
        "post_entry",
        entry(&[
            ("Groceries", json!(5)),
            ("Restaurants", json!(3)),
            ("Health", json!(9)),
            ("Cash", json!(-17)),
        ]),
    );
    book.post("2026-03-02", "30.00", "Cash", "Health");

    let (mut seen, mut cursor) = (Vec::new(), Value::Null);
    while seen.is_empty() || !cursor.is_null() {
        let mut page =
            book.call("search_entries", json!({"account": "Food", "limit": 3, "cursor": cursor}));
        assert_has(&page, json!({"total": 4, "sums": {"EUR": "15.00"}}));
        seen.extend(
            page["entries"]
                .as_array()
                .unwrap()
                .iter()
                .map(|found| json!([found["amount"], found["running_balance"]])),
        );
        cursor = page["next_cursor"].take();
    }
    assert_eq!(
        json!(seen),
        json!([["8.00", "15.00"], ["4.00", "7.00"], ["2.00", "3.00"], ["1.00", "1.00"]])
    );

    let filtered = book.call(
        "search_entries",
        json!({"account": "Cash", "min_amount": "2", "max_amount": 17, "to": "2026-03-01"}),
    );
    let balances = json!([{"running_balance": "-24.00"}, {"running_balance": "-7.00"}, {"running_balance": "-3.00"}]);
    assert_has(&filtered, json!({"total": 3, "sums": {"EUR": "-23.00"}, "entries": balances}));
    assert_has(&book.call("search_entries", json!({"account": "Cash"})), json!({"total": 5}));
}

#[test]
fn text_is_found_by_any_part_in_any_case_and_only_in_its_book() {
    let (book, other) = (Book::new("household"), Book::new("household"));
    for (book, payee, memo) in [
        (&book, "BÄCKEREI Müller", "100% rye_bread"),
        (&book, "Supermarkt", "Ref 48151"),
        (&other, "Supermarkt", ""),
    ] {
        book.apply("record_transaction", json!({"kind": "expense", "date": "2026-01-05", "amount": 5, "account": "Cash", "category": "Groceries", "payee": payee, "memo": memo}));
    }
    for (text, total) in [
        ("bäcker", 1),
        ("MARKT", 1),
        ("815", 1),
        ("er", 2),
        ("%", 1),
        ("r_e", 0),
        ("müller 100", 0),
        ("'; --", 0),
    ] {
        assert_has(&book.call("search_entries", json!({"text": text})), json!({"total": total}));
    }
}

#[test]
fn a_default_page_stays_under_40_kb_and_says_that_it_is_cut() {
    let book = Book::new("business");
    let mut long = entry(&[("Rent", json!(1)), ("Checking", json!(-1))]);
    long["memo"] = json!("m".repeat(2_000));
    (0..30).for_each(|_| drop(book.apply("post_entry", long.clone())));
    let page = book.call("search_entries", json!({}));
    assert!(page.to_string().len() < 40_000 && page["next_cursor"].is_string());
}

#[test]
fn matches_of_several_kinds_are_summed_apart() {
    let book = Book::new("household");
    for (kind, amount) in [("expense", "100.00"), ("refund", "40.00")] {
        book.apply("record_transaction", json!({"kind": kind, "date": "2026-03-01", "amount": amount, "account": "Checking", "category": "Clothing", "payee": "Tailor"}));
    }
    assert_has(
        &book.call("search_entries", json!({"text": "tailor"})),
        json!({"total": 2, "sums": null, "sums_by_kind": {"expense": {"EUR": "100.00"}, "refund": {"EUR": "40.00"}}}),
    );
    assert_has(
        &book.call("search_entries", json!({"text": "tailor", "account": "Expenses"})),
        json!({"total": 2, "sums": {"EUR": "60.00"}}),
    );
}
