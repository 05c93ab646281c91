use balance_tests::{Book, assert_has, find};
use serde_json::{Value, json};

use crate::prices::{exchange, price, with_dollars, worth};

pub fn with_broker() -> Book<'static> {
    let book = with_dollars();
    for name in ["Assets:Broker", "Assets:Depot"] {
        book.apply("save_account", json!({"name": name, "type": "asset", "kind": "brokerage"}));
    }
    book
}

/// ACME in the account Broker, unless `more` says otherwise.
pub fn arguments(kind: &str, date: &str, more: Value) -> Value {
    let mut all = json!({"kind": kind, "date": date, "account": "Broker", "symbol": "ACME"});
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    all
}

fn deal(kind: &str, date: &str, quantity: &str, price: &str) -> Value {
    arguments(kind, date, json!({"quantity": quantity, "price": price}))
}

#[track_caller]
fn trade(book: &Book, kind: &str, date: &str, quantity: &str, price: &str) -> Value {
    book.apply("record_trade", deal(kind, date, quantity, price))
}

fn holdings(book: &Book, as_of: &str) -> Value {
    book.call("list_holdings", json!({"as_of": as_of}))
}

fn year(book: &Book) -> Value {
    book.call("income_statement", json!({"from": "2025-01-01", "to": "2025-12-31"}))
}

#[test]
fn a_sale_takes_the_oldest_lots_and_is_neither_income_nor_spending() {
    let book = with_broker();
    trade(&book, "buy", "2025-02-10", "10", "120");
    trade(&book, "buy", "2025-01-10", "10", "100");
    assert_has(&year(&book), json!({"income": [], "expenses": [], "net_income": "0.00"}));
    let sale = json!({"quantity": 15, "price": "130", "fee": "5", "tax": "45", "cash_account": "Checking"});
    assert_has(
        &book.apply("record_trade", arguments("sell", "2025-03-10", sale)),
        json!({"realized_gain": "350.00", "held": "5"}),
    );
    assert_eq!(book.balances("Assets:Checking", "2025-03-10"), json!({"EUR": "1900.00"}));
    price(&book, "2025-03-20", "ACME", "140", "EUR");
    assert_has(
        &holdings(&book, "2025-03-31")["holdings"],
        json!([{
            "symbol": "ACME", "quantity": "5", "cost": "600.00", "value": "700.00", "gain": "100.00",
            "realized_gain": "350.00", "fees": "5.00", "price": {"age_days": 11},
            "lots": [{"acquired": "2025-02-10", "quantity": "5", "cost": "600.00"}],
        }]),
    );
    assert_has(
        &year(&book),
        json!({
            "total_income": "0.00", "total_expenses": "50.00", "net_income": "300.00",
            "gains": [{"account": "Realised gains on securities", "amount": "350.00"}],
        }),
    );
    assert_has(
        &book.call("balance_sheet", json!({"as_of": "2025-03-31"})),
        json!({"total_assets": "400.00", "balanced": true, "equity": [
            {"account": "Current year earnings", "amount": "300.00"}, {"account": "Unrealised gains", "amount": "100.00"},
        ]}),
    );
    trade(&book, "sell", "2025-04-01", "5", "0");
    assert_has(
        &holdings(&book, "2025-04-01"),
        json!({"holdings": [], "closed": [{"realized_gain": "-250.00"}]}),
    );
    book.assert_verifies();
}

#[test]
fn foreign_lots_have_their_cost_in_the_books_currency_too() {
    let book = with_broker();
    price(&book, "2025-01-01", "USD", "0.90", "EUR");
    price(&book, "2025-02-01", "USD", "0.80", "EUR");
    book.post("2025-01-01", "1000", "Opening Balances", "Dollars");
    book.apply(
        "record_trade",
        arguments(
            "buy",
            "2025-01-10",
            json!({"quantity": 10, "price": 100, "cash_account": "Dollars"}),
        ),
    );
    assert_has(
        &trade(&book, "sell", "2025-02-10", "4", "110"),
        json!({"realized_gain": "40.00", "currency": "USD", "realized_gain_in_book_currency": "-8.00"}),
    );
    assert_has(
        &holdings(&book, "2025-02-28"),
        json!({"totals": {"value": "528.00"}, "holdings": [{
            "currency": "USD", "cost": "600.00", "value": "660.00", "gain": "60.00",
            "in_book_currency": {"cost": "540.00", "value": "528.00", "gain": "-12.00"},
            "lots": [{"cost": "600.00", "cost_in_book_currency": "540.00"}],
        }]}),
    );
    assert_has(
        &year(&book)["gains"],
        json!([{"account": "Realised gains on securities", "amount": "-8.00"}]),
    );
}

#[test]
fn selling_more_than_is_held_is_refused_however_it_would_come_about() {
    let book = with_broker();
    let buy = trade(&book, "buy", "2025-01-10", "10", "100")["entry"]["id"].take();
    trade(&book, "sell", "2025-03-10", "8", "100");
    trade(&book, "buy", "2025-04-10", "50", "100");
    let lines = |shares: i32| {
        json!([
            {"account": "Broker", "amount": shares, "currency": "ACME"},
            {"account": "Gifts and Donations", "amount": -shares, "currency": "ACME"},
        ])
    };
    for (tool, arguments) in [
        ("record_trade", deal("sell", "2025-05-01", "52.00000001", "100")),
        ("record_trade", deal("sell", "2025-01-09", "1", "100")),
        ("record_trade", deal("sell", "2025-02-01", "3", "100")),
        (
            "record_trade",
            arguments("sell", "2025-05-01", json!({"account": "Depot", "quantity": 1, "price": 1})),
        ),
        (
            "record_trade",
            arguments("move", "2025-02-01", json!({"quantity": 3, "to_account": "Depot"})),
        ),
        ("reverse_entry", json!({"entry": buy})),
        ("reverse_entry", json!({"entry": buy, "date": "2025-06-01"})),
        ("correct_entry", json!({"entry": buy, "date": "2025-03-11"})),
        ("correct_entry", json!({"entry": buy, "lines": lines(7)})),
        ("post_entry", json!({"date": "2025-02-01", "lines": lines(-3)})),
    ] {
        assert!(book.refuses("insufficient_funds", tool, arguments).contains("would hold"));
    }
    let (mut application, id) = (book.application(), book.id);
    let accounts = format!(
        "balance.account_id({id}, 'Assets:Broker'), balance.account_id({id}, 'Assets:Depot')"
    );
    let moving = |shares| {
        format!(
            "SELECT balance.post_entry({id}, ARRAY[{accounts}], ARRAY[-{shares}, {shares}], '{{ACME,ACME}}')"
        )
    };
    application.refuses("23B04", &moving(53));
    application.refuses("23B04", &format!("SELECT balance.reverse_entry({id}, {buy})"));

    // The second of two waits for the first, and then sees what it took.
    let mut second = book.application();
    second.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    application.run(&format!("BEGIN; {}", moving(30)));
    std::thread::scope(|scope| {
        scope.spawn(|| second.refuses("23B04", &moving(30)));
        std::thread::sleep(std::time::Duration::from_millis(100));
        application.run("COMMIT");
    });
    second.run("ROLLBACK");
    book.apply("correct_entry", json!({"entry": buy, "memo": "Fixed"}));
    book.assert_verifies();
}

#[test]
fn a_split_changes_quantities_and_old_prices_but_not_cost_or_value() {
    let book = with_broker();
    trade(&book, "buy", "2025-01-10", "10", "100");
    book.apply(
        "record_trade",
        arguments("move", "2025-01-20", json!({"quantity": 4, "to_account": "Depot"})),
    );
    let split =
        book.apply("record_trade", arguments("split", "2025-02-01", json!({"ratio": "3:2"})));
    assert_has(
        &holdings(&book, "2025-02-02")["holdings"],
        json!([{"quantity": "15", "cost": "1000.00", "value": "1000.00", "lots": [
            {"account": "Assets:Broker", "quantity": "9", "cost": "600.00"},
            {"account": "Assets:Depot", "acquired": "2025-01-10", "quantity": "6", "cost": "400.00"},
        ]}]),
    );
    book.refuses("in_use", "record_trade", deal("buy", "2025-01-15", "2", "100"));
    assert_has(&trade(&book, "sell", "2025-02-01", "3", "70"), json!({"realized_gain": "10.00"}));
    book.apply("reverse_entry", json!({"entry": split["entry"]["id"]}));
    assert_has(
        &holdings(&book, "2025-02-02")["holdings"],
        json!([{"quantity": "7", "cost": "700.00"}]),
    );
}

#[test]
fn opening_shares_have_a_cost_but_give_no_price() {
    let book = with_broker();
    trade(&book, "opening", "2025-01-01", "20", "15");
    book.apply(
        "save_account",
        json!({"account": "Broker", "opening_balance": "50", "opening_date": "2025-01-01"}),
    );
    assert_has(
        &holdings(&book, "2025-01-31"),
        json!({"missing_prices": ["ACME"], "holdings": [{"cost": "300.00", "value": null, "gain": null}]}),
    );
    assert_has(
        &book.call("balance_sheet", json!({"as_of": "2025-01-31"})),
        json!({"total_assets": "50.00", "balanced": true, "missing_prices": ["ACME"]}),
    );
    price(&book, "2025-01-31", "ACME", "40", "EUR");
    let sheet = book.call("balance_sheet", json!({"as_of": "2025-01-31"}));
    assert_has(
        find(&sheet["equity"], json!({"account": "Unrealised gains"})),
        json!({"amount": "500.00"}),
    );
    assert_has(&sheet["assets"], json!([{"amount": "850.00", "converted": {"ACME": "20"}}]));
}

#[test]
fn a_vest_is_income_and_its_withheld_shares_are_tax() {
    let book = with_broker();
    book.apply(
        "record_trade",
        arguments("vest", "2025-03-01", json!({"quantity": 100, "price": "50.00", "withheld": 40})),
    );
    assert_has(
        &year(&book),
        json!({"total_income": "5000.00", "expenses": [{"account": "Expenses:Taxes", "amount": "2000.00"}], "net_income": "3000.00"}),
    );
    assert_has(
        &holdings(&book, "2025-03-01")["holdings"],
        json!([{"quantity": "60", "cost": "3000.00", "gain": "0.00"}]),
    );
    book.apply(
        "record_trade",
        arguments("dividend", "2025-06-01", json!({"price": "0.50", "tax": "7.50"})),
    );
    assert_has(
        &holdings(&book, "2025-06-01")["holdings"],
        json!([{"dividends": "30.00", "value": "3000.00"}]),
    );
    assert_has(&worth(&book, "2025-06-01"), json!({"net_worth": "3022.50"}));
}

#[test]
fn coins_need_no_set_up_and_a_rounded_total_is_said() {
    let book = Book::new("household");
    let buy = json!({"kind": "buy", "date": "2025-01-10", "account": "Savings", "symbol": "btc", "quantity": "0.00123456", "price": "43210.55"});
    let preview = book.call("record_trade", buy.clone());
    assert!(preview["summary"].as_str().unwrap().contains("53.346016608 is rounded to 53.35 EUR"));
    book.apply("record_trade", buy);
    assert_eq!(book.balances("Assets:Savings:BTC", "2025-01-10"), json!({"BTC": "0.00123456"}));
    assert_has(&worth(&book, "2025-01-10"), json!({"net_worth": "0.00"}));
}

#[test]
fn a_trade_that_does_not_add_up_is_refused() {
    let book = with_broker();
    for (kind, more, says) in [
        ("buy", json!({"symbol": "ALL", "quantity": 1, "price": 1}), "ALL.US"),
        ("buy", json!({"quantity": 1}), "needs `price` or `amount`"),
        ("buy", json!({"quantity": -1, "price": 1}), "greater than zero"),
        ("buy", json!({"quantity": 1, "price": -1}), "greater than zero"),
        ("buy", json!({"quantity": "0.000000001", "price": 1}), "decimal places"),
        ("buy", json!({"quantity": 10, "price": 10, "amount": 10}), "is 100"),
        ("buy", json!({"quantity": 1, "price": 1, "withheld": 1}), "no use for `withheld`"),
        (
            "buy",
            json!({"quantity": 1, "price": 1, "currency": "USD", "cash_account": "Checking"}),
            "holds EUR",
        ),
        ("vest", json!({"quantity": 1, "price": 1, "withheld": 2}), "More shares are withheld"),
        ("split", json!({"ratio": 2}), "0 ACME held"),
        ("split", json!({"ratio": "two"}), "not a ratio"),
    ] {
        let message =
            book.refuses("invalid_argument", "record_trade", arguments(kind, "2025-01-10", more));
        assert!(message.contains(says), "{message}");
    }
}

#[test]
fn nothing_entered_later_changes_a_locked_periods_reports() {
    let book = with_broker();
    let spent = json!({"kind": "expense", "date": "2025-01-05", "amount": 100, "currency": "USD", "to_amount": 90, "account": "Checking", "category": "Travel"});
    let spent = book.apply("record_transaction", spent)["entry"]["id"].take();
    let first = trade(&book, "buy", "2025-01-10", "10", "100")["entry"].take();
    let second = trade(&book, "buy", "2025-01-11", "10", "110")["entry"]["id"].take();
    trade(&book, "sell", "2025-01-20", "5", "120");
    book.apply("lock_period", json!({"through": "2025-01-31"}));
    let reports = || {
        let (day, range) =
            (json!({"as_of": "2025-01-31"}), json!({"from": "2025-01-01", "to": "2025-01-31"}));
        let at_the_end =
            ["balance_sheet", "list_holdings"].map(|tool| book.call(tool, day.clone()));
        (
            at_the_end,
            ["income_statement", "cash_flow", "net_worth"]
                .map(|tool| book.call(tool, range.clone())),
        )
    };
    let before = reports();

    let cheaper = first["lines"].to_string().replace("1000.00", "900.00");
    book.apply(
        "correct_entry",
        json!({"entry": first["id"], "lines": cheaper.parse::<Value>().unwrap()}),
    );
    book.apply("reverse_entry", json!({"entry": second}));
    book.apply("reverse_entry", json!({"entry": spent}));
    book.apply("record_trade", arguments("split", "2025-02-02", json!({"ratio": 2})));
    price(&book, "2025-02-03", "ACME", "70", "EUR");
    book.refuses(
        "in_use",
        "save_account",
        json!({"account": "Equity:Conversion", "kind": "other"}),
    );
    assert_eq!(reports(), before);
    assert_has(
        &worth(&book, "2025-02-01")["prices"],
        json!([{"price": "120", "date": "2025-01-20"}]),
    );

    assert_has(
        &holdings(&book, "2025-02-03")["holdings"],
        json!([{"quantity": "10", "cost": "450.00", "realized_gain": "150.00", "lots": [{"acquired": "2025-01-10"}]}]),
    );
    assert_has(
        &book.call(
            "income_statement",
            json!({"from": "2025-01-01", "to": "2025-02-28", "by": "month"}),
        ),
        json!({"missing_prices": [], "expenses": [{"by_period": ["90.00", "-90.00"]}], "gains": [{"by_period": ["100.00", "50.00"]}]}),
    );
    book.assert_verifies();
}

#[test]
fn a_grant_vests_after_its_cliff_can_end_early_and_is_not_net_worth() {
    let book = with_broker();
    price(&book, "2025-01-01", "ACME", "50", "EUR");
    let grant = json!({"name": "Hire", "symbol": "ACME", "shares": 1001, "start": "2100-01-31", "months": 48, "cliff_months": 12, "every_months": 3});
    let tranches = book.apply("save_grant", grant)["tranches"].take();
    assert_eq!(tranches.as_array().unwrap().len(), 13);
    assert_has(&tranches[1], json!({"date": "2101-04-30", "shares": "62"}));
    assert_has(
        &book.call("upcoming_vesting", json!({})),
        json!({"total": 13, "total_value": "50050.00"}),
    );
    assert_has(&worth(&book, "2105-01-01"), json!({"net_worth": "0.00"}));

    assert_has(
        &book.apply("save_grant", json!({"name": "hire", "end": "2101-06-30"})),
        json!({"forfeited": "689"}),
    );
    let page = book.call("upcoming_vesting", json!({"limit": 1}));
    assert_has(
        &page,
        json!({"vests": [{"date": "2101-01-31", "shares": "250", "value": "12500.00"}], "grants": [{"vested": "0", "unvested": "312"}]}),
    );
    let rest = book.call("upcoming_vesting", json!({"cursor": page["next_cursor"]}));
    assert_has(&rest, json!({"vests": [{"date": "2101-04-30"}], "next_cursor": null}));
    book.apply("save_grant", json!({"name": "Hire", "end": "none"}));
    assert_has(&book.call("upcoming_vesting", json!({})), json!({"total": 13}));
    book.refuses("invalid_argument", "save_grant", json!({"name": "Hire", "cliff_months": 49}));
    book.refuses("invalid_argument", "save_grant", json!({"name": "Other", "shares": 1}));
    book.apply("save_grant", json!({"name": "Hire", "remove": true}));
    assert_has(&book.call("upcoming_vesting", json!({})), json!({"grants": []}));
}

#[test]
fn a_unit_that_was_kept_as_a_currency_becomes_a_security_unless_its_past_is_locked() {
    let book = with_broker();
    for unit in ["BTC", "ETH"] {
        let name = format!("Assets:{unit}");
        book.apply(
            "save_account",
            json!({"name": name, "type": "asset", "currency": unit, "places": 8}),
        );
    }
    exchange(&book, "2025-01-10", ("1000", "Checking"), ("0.5", "Assets:ETH"));
    exchange(&book, "2025-02-10", ("1000", "Checking"), ("0.02", "Assets:BTC"));
    book.apply("lock_period", json!({"through": "2025-01-31"}));
    let sale = |unit: &str| {
        let sale = json!({"symbol": unit, "account": unit, "cash_account": "Checking", "quantity": "0.01", "amount": 600});
        arguments("sell", "2025-03-01", sale)
    };
    assert_has(&book.apply("record_trade", sale("BTC")), json!({"realized_gain": "100.00"}));
    book.refuses("period_locked", "record_trade", sale("ETH"));
    book.assert_verifies();
}

#[test]
fn a_grant_follows_a_later_split() {
    let book = Book::new("household");
    book.apply("save_account", json!({"name": "Assets:Stocks", "type": "asset"}));
    book.apply("record_trade", json!({"kind": "opening", "date": "2026-01-10", "account": "Stocks", "symbol": "ACME", "quantity": 10, "price": 4}));
    book.apply("set_prices", json!({"prices": [{"date": "2026-01-10", "commodity": "ACME", "price": 4, "currency": "EUR"}]}));
    book.apply("save_grant", json!({"name": "Offer", "symbol": "ACME", "shares": 100, "start": "2026-01-15", "months": 240, "cliff_months": 240}));
    let split = book.apply("record_trade", json!({"kind": "split", "date": "2026-06-01", "account": "Stocks", "symbol": "ACME", "ratio": "8:1"}));
    let vests = || book.call("upcoming_vesting", json!({}))["vests"].take();
    assert_has(&vests(), json!([{"shares": "800", "value": "400.00"}]));
    book.apply("reverse_entry", json!({"entry": split["entry"]["id"]}));
    assert_has(&vests(), json!([{"shares": "100", "value": "400.00"}]));
}
