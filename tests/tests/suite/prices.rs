use balance_tests::{Book, assert_has, find};
use serde_json::{Value, json};

pub fn price(book: &Book, date: &str, commodity: &str, price: &str, currency: &str) -> Value {
    let prices =
        json!([{"date": date, "commodity": commodity, "price": price, "currency": currency}]);
    book.apply("set_prices", json!({"prices": prices}))
}

pub fn account(book: &Book, name: &str, currency: &str) {
    book.apply("save_account", json!({"name": name, "type": "asset", "currency": currency}));
}

pub fn exchange(book: &Book, date: &str, given: (&str, &str), received: (&str, &str)) -> Value {
    let transfer = json!({"kind": "transfer", "date": date, "amount": given.0, "account": given.1, "to_amount": received.0, "to_account": received.1});
    book.apply("record_transaction", transfer)["entry"]["id"].take()
}

pub fn with_dollars() -> Book<'static> {
    let book = Book::new("household");
    account(&book, "Assets:Dollars", "USD");
    book
}

pub fn worth(book: &Book, as_of: &str) -> Value {
    book.call("net_worth", json!({"as_of": as_of}))
}

#[test]
fn a_price_is_used_directly_inverted_or_through_one_currency_and_never_from_later() {
    let book = with_dollars();
    for (name, currency, amount) in
        [("Assets:Yen", "JPY", "30000"), ("Assets:Dinars", "KWD", "10.500")]
    {
        account(&book, name, currency);
        book.post("2025-01-01", amount, "Opening Balances", name);
    }
    book.post("2025-01-01", "100", "Opening Balances", "Dollars");
    price(&book, "2025-01-10", "USD", "0.90", "EUR");
    price(&book, "2025-01-20", "EUR", "160", "JPY");
    price(&book, "2025-01-30", "KWD", "3.2", "USD");

    let early = worth(&book, "2025-01-10");
    assert_has(&early, json!({"net_worth": "90.00", "missing_prices": ["JPY", "KWD"]}));
    assert!(early["incomplete"].as_str().unwrap().contains("JPY on 2025-01-10"));
    let late = worth(&book, "2025-01-31");
    assert_has(&late, json!({"net_worth": "307.74", "missing_prices": [], "incomplete": null}));
    assert_has(
        &late["prices"],
        json!([
            {"commodity": "JPY", "price": "0.00625", "age_days": 11, "source": "inverted_price"},
            {"commodity": "USD", "price": "0.9", "age_days": 21, "source": "price"},
            {"commodity": "KWD", "price": "2.88", "age_days": 21, "via": "USD"},
        ]),
    );
    assert_has(
        find(&late["accounts"], json!({"account": "Assets:Dinars"})),
        json!({"amount": "10.500", "value": "30.24"}),
    );
    assert_has(
        &book.call("net_worth", json!({"as_of": "2025-01-31", "currency": "USD"})),
        json!({"net_worth": "341.93", "currency": "USD"}),
    );
}

#[test]
fn an_exchange_gives_a_rate_unless_it_is_reversed_or_a_price_was_set_that_day() {
    let book = with_dollars();
    book.post("2025-01-01", "1100", "Opening Balances", "Dollars");
    let entry = exchange(&book, "2025-01-05", ("100", "Dollars"), ("88", "Checking"));
    assert_has(
        &worth(&book, "2025-01-06"),
        json!({"net_worth": "968.00", "prices": [{"source": "own_entry"}]}),
    );
    book.apply("reverse_entry", json!({"entry": entry}));
    assert_has(
        &worth(&book, "2025-01-06"),
        json!({"net_worth": "0.00", "missing_prices": ["USD"]}),
    );
    exchange(&book, "2025-01-05", ("100", "Dollars"), ("88", "Checking"));
    price(&book, "2025-01-05", "USD", "0.90", "EUR");
    assert_has(&worth(&book, "2025-01-06"), json!({"net_worth": "988.00"}));
}

#[test]
fn history_splits_the_change_into_saving_and_market_movement() {
    let book = with_dollars();
    price(&book, "2025-01-01", "USD", "0.90", "EUR");
    price(&book, "2025-02-15", "USD", "1.00", "EUR");
    book.post("2025-01-02", "500", "Opening Balances", "Checking");
    book.post("2025-01-15", "1000", "Salary", "Dollars");
    book.post("2025-02-20", "100", "Dollars", "Travel");
    book.post("2025-03-05", "30", "Credit Card", "Groceries");
    book.post("2025-03-20", "7", "Checking", "Groceries");
    assert_has(
        &book.call("net_worth", json!({"from": "2025-01-10", "as_of": "2025-03-10"})),
        json!({
            "net_worth": "1370.00", "assets": "1400.00", "liabilities": "30.00",
            "change": {"net_worth_before": "500.00", "total": "870.00", "saving": "770.00", "market": "100.00", "brought_in": "0.00"},
            "history": [
                {"date": "2025-01-31", "net_worth": "1400.00", "saving": "900.00", "market": "0.00"},
                {"date": "2025-02-28", "net_worth": "1400.00", "saving": "-100.00", "market": "100.00"},
                {"date": "2025-03-10", "net_worth": "1370.00", "saving": "-30.00", "market": "0.00"},
            ],
        }),
    );
    let year =
        book.call("net_worth", json!({"from": "2025-01-01", "as_of": "2025-12-31", "by": "year"}));
    assert_has(&year["change"], json!({"brought_in": "500.00", "market": "100.00"}));
}

#[test]
fn a_price_is_replaced_or_removed_and_a_bad_one_refused() {
    let book = with_dollars();
    price(&book, "2025-01-01", "USD", "9", "EUR");
    assert_has(
        &price(&book, "2025-01-01", "usd", "0.9", "EUR"),
        json!({"replaced": 1, "prices": [{"was": "9"}]}),
    );
    let one = |fields: Value| {
        let mut item = json!({"date": "2025-01-01", "commodity": "USD"});
        item.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        item
    };
    assert_has(
        &book.apply("set_prices", json!({"prices": [one(json!({"remove": true}))]})),
        json!({"removed": 1}),
    );
    for (code, prices) in [
        ("invalid_argument", json!([])),
        ("invalid_argument", json!([one(json!({}))])),
        ("invalid_argument", json!([one(json!({"price": "0"}))])),
        ("invalid_argument", json!([one(json!({"price": "1", "currency": "USD"}))])),
        ("invalid_argument", json!([one(json!({"price": "1", "currency": "EUO"}))])),
        ("too_large", json!([one(json!({"price": "1000000000000"}))])),
        ("ambiguous", json!([one(json!({"price": "1"})), one(json!({"price": "2"}))])),
    ] {
        book.refuses(code, "set_prices", json!({"prices": prices}));
    }
}

#[test]
fn a_missing_price_is_open_work_and_refuses_a_lock_unless_accepted() {
    let book = with_dollars();
    let attention = || book.call("list_books", json!({}))["books"][0]["needs_attention"].take();
    book.post("2025-01-15", "1000", "Salary", "Dollars");
    price(&book, "2025-01-16", "USD", "0.90", "EUR");
    assert_has(&attention(), json!([{"kind": "missing_prices", "sums": {"USD": "1000.00"}}]));
    assert!(
        book.refuses("open_work", "lock_period", json!({"through": "2025-01-31"}))
            .contains("USD on 2025-01-15")
    );
    book.call("lock_period", json!({"through": "2025-01-31", "accept_open_work": true}));
    price(&book, "2025-01-15", "USD", "0.90", "EUR");
    book.apply("lock_period", json!({"through": "2025-01-31"}));
}

#[test]
fn spending_after_the_only_exchange_was_reversed_lacks_a_price() {
    let book = with_dollars();
    let entry = exchange(&book, "2025-01-05", ("88", "Checking"), ("100", "Dollars"));
    book.post("2025-01-06", "10", "Dollars", "Travel");
    book.apply("reverse_entry", json!({"entry": entry, "date": "2025-01-10"}));
    book.post("2025-01-15", "5", "Dollars", "Travel");
    price(&book, "2025-01-20", "USD", "0.90", "EUR");
    let refusal = book.refuses("open_work", "lock_period", json!({"through": "2025-01-31"}));
    assert!(refusal.contains("USD on 2025-01-15"), "{refusal}");
}

#[test]
fn a_price_can_be_missing_where_only_categories_have_the_currency() {
    let book = Book::new("household");
    let line = |account, amount| json!({"account": account, "amount": amount, "currency": "USD"});
    let lines = [line("Travel", 5), line("Salary", -5)];
    book.apply("post_entry", json!({"date": "2025-01-15", "lines": lines}));
    book.refuses("open_work", "lock_period", json!({"through": "2025-01-31"}));
}

#[test]
fn a_plain_debit_to_the_conversion_account_is_a_loss_whatever_follows() {
    let book = with_dollars();
    exchange(&book, "2025-03-05", ("88", "Checking"), ("100", "Dollars"));
    book.post("2025-01-10", "3", "Checking", "Conversion");
    let statement = |to| json!({"from": "2025-01-01", "to": to, "by": "month"});
    for to in ["2025-01-31", "2025-03-31"] {
        assert_eq!(
            book.call("income_statement", statement(to))["periods"][0]["net_income"],
            "-3.00"
        );
        let sheet = book.call("balance_sheet", json!({"as_of": to}));
        assert_has(
            &sheet["equity"],
            json!([{"account": "Current year earnings", "amount": "-3.00"}]),
        );
        assert_eq!(sheet["balanced"], true);
    }
}

#[test]
fn prices_on_locked_days_are_frozen_for_everyone_and_sealed() {
    let book = with_dollars();
    price(&book, "2025-01-15", "USD", "0.90", "EUR");
    price(&book, "2025-02-15", "USD", "0.95", "EUR");
    book.apply("lock_period", json!({"through": "2025-01-31"}));
    for date in ["2025-01-15", "2025-01-31"] {
        book.refuses(
            "period_locked",
            "set_prices",
            json!({"prices": [{"date": date, "commodity": "USD", "price": "1"}]}),
        );
    }
    let (mut admin, id) = (book.server.admin(), book.id);
    for statement in [
        format!("INSERT INTO balance.price VALUES ({id}, 'GBP', 'EUR', '2025-01-31', 1)"),
        format!("UPDATE balance.price SET price = 1 WHERE book_id = {id}"),
        format!(
            "UPDATE balance.price SET date = '2025-01-20' WHERE book_id = {id} AND price = 0.95"
        ),
        format!(
            "UPDATE balance.price SET date = '2025-03-20' WHERE book_id = {id} AND price = 0.90"
        ),
        format!(
            "SET session_replication_role = replica; DELETE FROM balance.price WHERE book_id = {id}"
        ),
    ] {
        admin.refuses("23B02", &statement);
    }
    book.assert_verifies();

    admin.run(&format!(
        "ALTER TABLE balance.price DISABLE TRIGGER guard;
         UPDATE balance.price SET price = 1 WHERE book_id = {id};
         ALTER TABLE balance.price ENABLE ALWAYS TRIGGER guard"
    ));
    assert_has(
        &book.call("verify_book", json!({})),
        json!({"ok": false, "problems": [{"kind": "seal"}]}),
    );
}

#[test]
fn a_price_and_a_lock_cannot_pass_each_other() {
    let book = with_dollars();
    let insert =
        |date| format!("INSERT INTO balance.price VALUES ({}, 'USD', 'EUR', '{date}', 1)", book.id);
    let lock = |through| {
        format!("SET lock_timeout = '200ms'; SELECT balance.lock_period({}, '{through}')", book.id)
    };
    let (mut admin, mut application) = (book.server.admin(), book.application());
    admin.run(&format!("BEGIN; {}", insert("2025-01-10")));
    application.refuses("55P03", &lock("2025-01-31"));
    admin.run("COMMIT");

    admin.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    application.run(&lock("2025-01-31").replace("200ms", "0"));
    admin.refuses("23B02", &insert("2025-01-11"));
    admin.run("ROLLBACK");
    book.assert_verifies();
}

const ECB: &str = "Date,USD,JPY,ROL,GBP,\n2025-02-03,1.25,160.5,N/A,0.8,\n2025-01-31,1.0393,160.99,N/A,0.83608,\n2005-06-30,1.2092,133.95,36030,0.6742,\n";

#[test]
fn the_command_reads_the_ecbs_history_and_passes_over_locked_days() {
    let book = with_dollars();
    book.post("2025-02-01", "100", "Opening Balances", "Dollars");
    book.apply("lock_period", json!({"through": "2024-12-31"}));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ECB).unwrap();
    let read = || {
        let mut command = book.server.command();
        command
            .env("BALANCE_KEY", &book.secret)
            .args(["prices", "--yes", "--json"])
            .arg(file.path());
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap()["result"]["effect"].take()
    };
    assert_has(
        &read(),
        json!({"added": 6, "skipped": {"on_locked_days": 3, "without_a_price": 2, "unknown_currencies": ["ROL"]}}),
    );
    assert_has(&read(), json!({"added": 0, "unchanged": 6}));
    assert_has(&worth(&book, "2025-02-03"), json!({"net_worth": "80.00"}));
    assert_has(&book.call("net_worth", json!({"currency": "GBP"})), json!({"net_worth": "64.00"}));
}

#[test]
fn a_price_file_is_read_as_people_save_it_or_refused_with_the_cause() {
    let book = Book::new("empty");
    for content in [
        "date,commodity,price,currency\n2025-02-01,ACME,1234.5,USD\n",
        "\u{feff}My prices\r\n\r\nSymbol;Datum;Währung;Kurs\r\nacme;01.02.2025;usd;1.234,5\r\n;;;\r\nSource: bank\r\n",
        "Date\tTicker\tOpen\tClose\tCurrency\nFeb 1, 2025\tACME\t1\t1,234.5\tUSD\n2025-02-02\tACME\t1\tN/A\tUSD",
    ] {
        let read = json!([{"date": "2025-02-01", "commodity": "ACME", "price": "1234.5", "currency": "USD"}]);
        assert_has(&book.call("set_prices", json!({"content": content}))["effect"]["prices"], read);
    }
    let file = |rows: &str| format!("date,commodity,price,currency\n{rows}");
    for (code, content, says) in [
        ("unreadable_file", "date,price\n2025-02-01,5".to_owned(), "No header"),
        ("unreadable_file", "Date,VTI,BND\n2025-02-01,5,6".to_owned(), "No header"),
        ("unreadable_file", file(""), "no price"),
        ("unreadable_file", file("2025-02-01,ACME,five,USD"), "Line 2"),
        ("unreadable_file", file("2025-02-01,ACME,5,20,USD"), "more cells"),
        ("invalid_argument", file("2025-02-01,ACME,-5,USD"), "Line 2"),
        ("ambiguous", file("01/02/2025,ACME,5,USD"), "date_order"),
    ] {
        let message = book.refuses(code, "set_prices", json!({"content": content}));
        assert!(message.contains(says), "{message}");
    }
    let told =
        json!({"content": file("01/02/2025,ACME,5,USD"), "mapping": {"date_order": "month_first"}});
    assert_has(&book.apply("set_prices", told), json!({"first_date": "2025-01-02"}));
}
