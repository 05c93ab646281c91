use balance_tests::{Book, assert_has};
use serde_json::json;

use super::{day, plan, spend};

#[test]
fn it_starts_from_real_balances_and_puts_each_item_in_its_month() {
    let book = Book::new("household");
    let day = |months, number| day(&book, months, number);
    book.apply(
        "save_account",
        json!({"account": "Checking", "opening_balance": "1200", "opening_date": day(-1, 1)}),
    );
    book.apply(
        "save_account",
        json!({"account": "Credit Card", "opening_balance": "200", "opening_date": day(-1, 1)}),
    );
    book.apply(
        "save_account",
        json!({"account": "Loans", "opening_balance": "9000", "opening_date": day(-1, 1)}),
    );
    plan(&book, "Rent", "expense", "900", "Rent", &day(1, 1));
    plan(&book, "Pay", "income", "1500", "Salary", &day(1, 25));
    book.apply("save_recurring", json!({"name": "Cover", "kind": "expense", "amount": "1200", "account": "Checking", "category": "Insurance", "every": "year", "start": day(2, 10)}));
    for (name, to, amount) in [("Saving", "Savings", "100"), ("Repayment", "Loans", "50")] {
        book.apply("save_recurring", json!({"name": name, "kind": "transfer", "amount": amount, "account": "Checking", "to_account": to, "every": "month", "start": day(1, 26)}));
    }
    spend(&book, &day(1, 2), "920.00", "Rent");

    assert_has(
        &book.call("forecast", json!({"months": 4})),
        json!({
            "opening_balance": "1000.00",
            "months": [
                {"month": day(0, 1)[..7], "income": "0.00", "closing_balance": "1000.00"},
                {"income": "1500.00", "expenses": "920.00", "transfers": "-50.00", "still_due": "1450.00", "closing_balance": "1530.00"},
                {"expenses": "2100.00", "closing_balance": "880.00"},
                {"expenses": "900.00", "closing_balance": "1430.00"},
            ],
            "lowest_point": {"date": day(2, 10), "balance": "-570.00"},
        }),
    );
    assert_has(
        &book
            .call("forecast", json!({"months": 1, "from_month": day(3, 1), "account": "Checking"})),
        json!({"opening_balance": "880.00", "months": [{"transfers": "-150.00", "closing_balance": "1330.00"}], "lowest_point": {"date": day(3, 1), "balance": "-20.00"}}),
    );
    assert_has(
        &book.call("forecast", json!({"months": 2, "account": "Loans"}))["months"],
        json!([{"closing_balance": "9000.00"}, {"closing_balance": "8950.00"}]),
    );
    assert!(book.call("forecast", json!({"months": 120})).to_string().len() < 40_000);
    book.refuses("too_large", "forecast", json!({"months": 121}));
    book.refuses("too_large", "forecast", json!({"months": 1, "from_month": "2199-12"}));
    book.refuses("invalid_argument", "forecast", json!({"months": 0}));
}

#[test]
fn usual_spending_is_a_separate_estimate_without_planned_items() {
    let book = Book::new("household");
    let day = |months, number| day(&book, months, number);
    plan(&book, "Rent", "expense", "900", "Rent", &day(-3, 1));
    for (months, amount) in [(-3, "300.00"), (-2, "4000.00"), (-1, "320.00")] {
        spend(&book, &day(months, 1), "900.00", "Rent");
        spend(&book, &day(months, 12), amount, "Groceries");
    }
    let forecast = book.call("forecast", json!({"months": 2}));
    assert_has(
        &forecast,
        json!({
            "usual_unscheduled_spending": {"monthly_amount": "320.00", "from_months": 3},
            "months": [
                {"expenses": "900.00", "closing_balance": "-8220.00"},
                {"expenses": "900.00", "closing_balance": "-9120.00", "estimated_unscheduled_spending": "320.00"},
            ],
        }),
    );
    let cents = |month: usize, field: &str| {
        forecast["months"][month][field].as_str().unwrap().replace('.', "").parse::<i64>().unwrap()
    };
    let rest_of_this_month = cents(0, "estimated_unscheduled_spending");
    assert!((0..32_000).contains(&rest_of_this_month));
    assert_eq!(cents(1, "closing_balance_with_estimate"), -912_000 - 32_000 - rest_of_this_month);
    assert_eq!(
        forecast["lowest_point_with_estimate"]["balance"],
        forecast["months"][1]["closing_balance_with_estimate"]
    );
}

#[test]
fn an_entry_reversed_in_a_later_month_is_not_usual_spending() {
    let book = Book::new("household");
    let day = |months, number| day(&book, months, number);
    for (months, reversed_in) in [(-8, -5), (-4, -3), (-1, 0)] {
        let entry = spend(&book, &day(months, 11), "5000.00", "Groceries");
        book.apply("reverse_entry", json!({"entry": entry, "date": day(reversed_in, 1)}));
    }
    for months in [-2, -1] {
        spend(&book, &day(months, 12), "100.00", "Groceries");
    }
    assert_has(
        &book.call("forecast", json!({}))["usual_unscheduled_spending"],
        json!({"monthly_amount": "100.00", "from_months": 2}),
    );
}

#[test]
fn plans_in_another_currency_take_todays_rate_or_name_it_as_missing() {
    let book = Book::new("household");
    book.apply("save_account", json!({"name": "Assets:Yen", "type": "asset", "currency": "JPY", "opening_balance": "100000", "opening_date": "2026-01-01"}));
    book.apply("save_recurring", json!({"name": "Storage", "kind": "expense", "amount": "10000", "account": "Yen", "category": "Rent", "every": "month", "start": day(&book, 1, 5)}));
    assert!(
        book.call("forecast", json!({"months": 2}))["missing_prices"].to_string().contains("JPY")
    );
    assert_has(
        &book.call("forecast", json!({"months": 2, "account": "Yen"})),
        json!({"missing_prices": [], "months": [{}, {"closing_balance": "90000"}]}),
    );
    book.apply("set_prices", json!({"prices": [{"date": "2026-01-01", "commodity": "EUR", "price": "160", "currency": "JPY"}]}));
    assert_has(
        &book.call("forecast", json!({"months": 2})),
        json!({"opening_balance": "625.00", "months": [{}, {"closing_balance": "562.50"}]}),
    );
    assert_eq!(book.call("list_recurring", json!({}))["monthly_expenses"], "62.50");
}

#[test]
fn accounts_without_a_kind_count_as_their_names_and_plans_suggest() {
    let book = Book::new("household");
    for (name, r#type, balance) in [
        ("Assets:Main", "asset", 1_000),
        ("Assets:House", "asset", 300_000),
        ("Liabilities:Blue", "liability", 200),
    ] {
        book.apply(
            "save_account",
            json!({"name": name, "type": r#type, "opening_balance": balance}),
        );
    }
    book.apply("save_recurring", json!({"name": "Music", "kind": "expense", "amount": 10, "account": "Blue", "category": "Leisure", "every": "year", "start": book.call("list_books", json!({}))["books"][0]["today"]}));
    let forecast = book.call("forecast", json!({"months": 1}));
    balance_tests::assert_has(
        &forecast["months"],
        json!([{"expenses": "10.00", "closing_balance": "790.00"}]),
    );
}

#[test]
fn usual_spending_includes_its_tax() {
    let book = Book::new("business");
    for category in ["Meals", "Equipment"] {
        let lines = json!([{"account": category, "amount": 119, "tax_rate": 19}, {"account": "Checking", "amount": -119}]);
        book.apply("post_entry", json!({"date": day(&book, -1, 6), "lines": lines}));
    }
    let forecast = book.call("forecast", json!({"months": 1}));
    assert_eq!(forecast["usual_unscheduled_spending"]["monthly_amount"], "119.00", "{forecast}");
    book.assert_verifies();
}

#[test]
fn an_asset_counts_as_cash_until_it_has_another_kind() {
    let book = Book::new("household");
    let opening = || book.call("forecast", json!({}))["opening_balance"].take();
    book.apply("save_account", json!({"name": "Assets:Deposit", "opening_balance": "2700", "opening_date": day(&book, -1, 1)}));
    assert_eq!(opening(), "2700.00");
    book.apply("save_account", json!({"account": "Deposit", "kind": "other"}));
    assert_eq!(opening(), "0.00");
}
