use balance_tests::{Book, Server, assert_has, find};
use serde_json::json;

#[test]
fn every_chart_is_created_in_both_languages() {
    for (chart, language, expected) in [
        ("business", "en", "Expenses:Office Supplies"),
        ("business", "de", "Ausgaben:Bürobedarf"),
        ("household", "en", "Expenses:Food:Groceries"),
        ("household", "de", "Ausgaben:Essen:Lebensmittel"),
    ] {
        let book = Book::on(
            Server::shared(),
            json!({"name": "B", "currency": "CHF", "chart": chart, "language": language}),
        );
        let listed = book.call("list_accounts", json!({}));
        assert_has(
            find(&listed["accounts"], json!({"name": expected})),
            json!({"type": "expense", "balances": {"CHF": "0.00"}}),
        );
        assert_has(&listed, json!({"next_cursor": null}));
        let last = expected.rsplit(':').next().unwrap().to_uppercase();
        assert_has(&book.call("search_entries", json!({"account": last})), json!({"total": 0}));
    }
}

#[test]
fn bad_books_are_refused() {
    let book = Book::new("empty");
    book.refuses("already_exists", "create_book", json!({"name": "BOOKS", "currency": "EUR"}));
    for bad in [
        json!({"currency": "EUO"}),
        json!({"time_zone": "UTC+2"}),
        json!({"time_zone": "Mars/Base"}),
        json!({"fiscal_year_start": 13}),
        json!({"name": " "}),
    ] {
        let mut arguments = json!({"name": "Other", "currency": "EUR"});
        arguments.as_object_mut().unwrap().extend(bad.as_object().unwrap().clone());
        book.refuses("invalid_argument", "create_book", arguments);
    }
    for number in 1..100 {
        book.call(
            "create_book",
            json!({"name": format!("Book {number}"), "currency": "EUR", "chart": "empty"}),
        );
    }
    book.refuses("too_large", "create_book", json!({"name": "One more", "currency": "EUR"}));
    book.refuses("ambiguous", "trial_balance", json!({}));
    let first = book.call("list_books", json!({}));
    let second = book.call("list_books", json!({"cursor": first["next_cursor"]}));
    assert_has(&second, json!({"total": 100, "next_cursor": null}));
    assert_has(&second["books"][49], json!({"name": "Book 99"}));
}

#[test]
fn today_is_in_the_books_time_zone() {
    for zone in ["Pacific/Kiritimati", "pacific/pago_pago"] {
        let book =
            Book::on(Server::shared(), json!({"name": "B", "currency": "USD", "time_zone": zone}));
        let today =
            || book.server.admin().value(&format!("SELECT (now() AT TIME ZONE '{zone}')::date"));
        let (before, found, after) =
            (today(), book.call("list_books", json!({}))["books"][0]["today"].take(), today());
        assert!(found == before || found == after, "{found} in {zone}");
    }
}

#[test]
fn accounts_are_found_by_path_code_or_last_part() {
    let book = Book::new("household");
    book.apply("save_account", json!({"name": "income:side job:Travel", "type": "income"}));
    for name in ["expenses:food:groceries", "5100", "GROCERIES", "Food : Groceries"] {
        let preview = book.call("record_transaction", json!({"kind": "expense", "date": "2026-01-05", "amount": 5, "account": "cash", "category": name}));
        assert_eq!(preview["effect"]["entry"]["lines"][0]["account"], "Expenses:Food:Groceries");
    }
    assert!(
        book.refuses("not_found", "search_entries", json!({"account": "Grocerys"}))
            .contains("Expenses:Food:Groceries")
    );
    let both = book.refuses("ambiguous", "search_entries", json!({"account": "travel"}));
    assert!(both.contains("Expenses:Travel, Income:side job:Travel"), "{both}");
}

#[test]
fn renaming_moves_subaccounts_and_keeps_their_entries() {
    let book = Book::new("household");
    book.post("2026-01-05", "7.00", "Cash", "Groceries");
    book.apply("save_account", json!({"account": "Food", "name": "Expenses:Living:Eating"}));
    assert_eq!(
        book.balances("Expenses:Living:Eating:Groceries", "2026-01-05"),
        json!({"EUR": "7.00"})
    );
    book.refuses(
        "invalid_argument",
        "save_account",
        json!({"account": "Eating", "name": "Expenses:Living:Eating:Deeper"}),
    );
    book.refuses(
        "already_exists",
        "save_account",
        json!({"account": "Eating", "name": "Expenses:Health"}),
    );
    book.refuses(
        "already_exists",
        "save_account",
        json!({"name": "expenses:health", "type": "expense"}),
    );
    book.refuses(
        "already_exists",
        "save_account",
        json!({"name": "Expenses:New", "type": "expense", "code": "5300"}),
    );
    book.refuses(
        "invalid_argument",
        "save_account",
        json!({"name": "Expenses:Wrong", "type": "asset"}),
    );
    book.refuses("in_use", "save_account", json!({"account": "Cash", "currency": "USD"}));
    book.apply("save_account", json!({"account": "Savings", "currency": "USD"}));
}

#[test]
fn an_opening_balance_replaces_the_one_before() {
    let book = Book::new("empty");
    let card = json!({"name": "Liabilities:Visa", "type": "liability", "opening_balance": "250", "opening_date": "2026-02-01"});
    assert_has(&book.apply("save_account", card), json!({"entry": {"kind": "opening"}}));
    book.apply("save_account", json!({"account": "Visa", "opening_balance": "300"}));
    book.apply("save_account", json!({"account": "Visa", "opening_date": "2026-01-01"}));
    for day in ["2026-01-01", "2026-02-01"] {
        assert_eq!(book.balances("Liabilities:Visa", day), json!({"EUR": "300.00"}));
    }
}

#[test]
fn removing_deletes_the_unused_and_archives_the_empty() {
    let book = Book::new("household");
    assert_has(
        &book.apply("remove_account", json!({"account": "Children"})),
        json!({"action": "deleted"}),
    );
    book.refuses("in_use", "remove_account", json!({"account": "Food"}));
    book.post("2026-01-05", "7.00", "Cash", "Health");
    assert!(
        book.refuses("in_use", "remove_account", json!({"account": "Cash"})).contains("-7.00 EUR")
    );
    book.post("2026-01-06", "7.00", "Checking", "Cash");
    for account in ["Cash", "Health"] {
        assert_has(
            &book.apply("remove_account", json!({"account": account})),
            json!({"action": "archived"}),
        );
    }
    let expense = json!({"kind": "expense", "date": "2026-01-07", "amount": "1", "account": "Cash", "category": "Leisure"});
    book.refuses("account_archived", "record_transaction", expense.clone());
    assert_has(
        &book.call("income_statement", json!({"from": "2026-01-01", "to": "2026-01-31"})),
        json!({"total_expenses": "7.00"}),
    );
    book.apply("save_account", json!({"account": "Cash", "archived": false}));
    book.apply("record_transaction", expense);
}

#[test]
fn a_min_balance_holds_for_tools_too() {
    let book = Book::new("household");
    book.apply("save_account", json!({"account": "Cash", "opening_balance": "50", "opening_date": "2026-01-01", "min_balance": "20"}));
    let spend = |amount: &str| json!({"kind": "expense", "date": "2026-01-07", "amount": amount, "account": "Cash", "category": "Leisure"});
    book.refuses("insufficient_funds", "record_transaction", spend("30.01"));
    book.apply("record_transaction", spend("30"));
    let deposit = book.post("2026-01-08", "10.00", "Checking", "Cash");
    book.apply("record_transaction", spend("10"));
    // Only the net effect of a correction counts.
    book.apply("correct_entry", json!({"entry": deposit, "memo": "From the bank"}));
    book.apply("save_account", json!({"account": "Cash", "min_balance": "none"}));
    book.apply("record_transaction", spend("500"));
}

#[test]
fn other_units_are_defined_with_their_places() {
    let book = Book::new("empty");
    book.refuses(
        "invalid_argument",
        "save_account",
        json!({"name": "Coins", "type": "asset", "currency": "POINTS"}),
    );
    book.apply("save_account", json!({"name": "Coins", "type": "asset", "currency": "btc", "opening_balance": "0.5", "opening_date": "2026-01-01"}));
    assert_eq!(book.balances("Coins", "2026-01-01"), json!({"BTC": "0.50000000"}));
    book.refuses(
        "invalid_argument",
        "save_account",
        json!({"name": "More", "type": "asset", "currency": "BTC", "places": 2}),
    );
}

#[test]
fn a_change_of_kind_cannot_change_past_reports() {
    let book = Book::new("business");
    book.apply("record_transaction", json!({"kind": "expense", "date": "2026-01-05", "amount": 119, "tax_rate": 19, "account": "Savings", "category": "Rent"}));
    book.refuses("in_use", "save_account", json!({"account": "Input Tax", "kind": "other"}));
    let change = json!({"account": "Savings", "kind": "property"});
    assert_eq!(
        book.call("save_account", change.clone())["summary"],
        "Change the account Assets:Savings, kind property."
    );
    book.apply("lock_period", json!({"through": "2026-01-31"}));
    book.refuses("in_use", "save_account", change);
    book.apply("save_account", json!({"account": "Savings", "kind": "checking"}));
}

#[test]
fn previews_that_need_the_same_new_parent_do_not_outdate_each_other() {
    let book = Book::new("empty");
    let [first, second] = ["Assets:Checking", "Assets:Savings"].map(|name| {
        book.call("save_account", json!({"name": name, "type": "asset", "opening_balance": 5}))
                ["proposal"]
                .take()
    });
    book.call("confirm", json!({"proposal": first, "with": [second]}));
    assert_has(&book.call("balance_sheet", json!({})), json!({"total_assets": "10.00"}));
}

#[test]
fn an_account_in_a_plan_keeps_its_type() {
    let book = Book::new("household");
    for (name, tool, plan) in [
        ("Budgeted", "set_budget", json!({"category": "Budgeted", "amount": 50})),
        ("Ruled", "save_rule", json!({"account": "Ruled", "contains": "kiosk"})),
        (
            "Planned",
            "save_recurring",
            json!({"name": "Rent", "kind": "expense", "amount": 5, "account": "Checking", "category": "Planned", "every": "month", "start": "2026-01-01"}),
        ),
    ] {
        book.apply("save_account", json!({"name": name, "type": "expense"}));
        let change = json!({"account": name, "type": "asset"});
        book.call("save_account", change.clone());
        book.apply(tool, plan);
        book.refuses("in_use", "save_account", change);
    }
}

#[test]
fn a_busy_accounts_opening_balance_is_replaced_and_not_added_to() {
    let book = Book::new("household");
    let opening = |amount| json!({"account": "Checking", "opening_balance": amount, "opening_date": "2026-01-01"});
    book.apply("save_account", opening(1_000));
    let [food, checking] = ["Expenses:Food", "Assets:Checking"]
        .map(|name| format!("balance.account_id({}, '{name}')", book.id));
    book.application().run(&format!(
        "SELECT count(balance.transfer({}, {food}, {checking}, 1, '2026-02-01')) FROM generate_series(1, 510)",
        book.id
    ));
    let change = json!({"account": "Opening Balances", "kind": "conversion"});
    book.refuses("in_use", "save_account", change);
    book.apply("save_account", opening(1_200));
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "690.00"}));
}

#[test]
fn the_first_call_names_a_used_account_that_heads_others() {
    let book = Book::new("empty");
    for name in ["Food:Takeaway", "Expenses:Rent"] {
        book.apply("save_account", json!({"name": name, "type": "expense"}));
    }
    book.post("2026-01-05", "3", "Rent", "Food");
    let named = &book.call("list_books", json!({}))["books"][0]["categories"]["expense"];
    assert_eq!(*named, json!(["Expenses:Rent", "Food", "Food:Takeaway"]));
}

#[test]
fn a_preview_says_when_a_new_name_moves_the_account() {
    let book = Book::new("household");
    for (name, moves) in [("Market", true), ("Expenses:Food:Market", false)] {
        let preview = book.call("save_account", json!({"account": "Groceries", "name": name}));
        let summary = preview["summary"].to_string();
        assert_eq!(summary.contains("moves it out of Expenses:Food"), moves, "{summary}");
    }
}
