use balance_tests::{Book, assert_has};
use serde_json::json;

use super::{record, spend};

#[test]
fn one_call_compares_food_this_month_with_last() {
    let book = Book::new("household");
    spend(&book, "2026-02-03", "100.00", "Groceries");
    spend(&book, "2026-02-28", "60.00", "Restaurants");
    spend(&book, "2026-03-01", "230.00", "Groceries");
    record(&book, "refund", "2026-03-02", "30.00", "Groceries");
    spend(&book, "2026-03-31", "900.00", "Rent");
    book.apply("reverse_entry", json!({"entry": spend(&book, "2026-03-09", "7.00", "Health")}));
    book.post("2026-03-10", "500.00", "Checking", "Savings");

    assert_has(
        &book.call(
            "spending_by_category",
            json!({"from": "2026-03-01", "to": "2026-03-31", "category": "food"}),
        ),
        json!({
            "total": "200.00", "change": "40.00", "change_percent": "25.0",
            "previous": {"from": "2026-02-01", "to": "2026-02-28", "total": "160.00"},
            "rows": [
                {"category": "Expenses:Food:Groceries", "amount": "200.00", "percent": "100.0", "previous": "100.00"},
                {"category": "Expenses:Food:Restaurants", "amount": "0.00", "previous": "60.00"},
            ],
        }),
    );
    assert_has(
        &book.call(
            "spending_by_category",
            json!({"from": "2026-02-01", "to": "2026-03-31", "by": "month", "limit": 2}),
        ),
        json!({
            "total": "1260.00", "periods": [{"total": "160.00"}, {"total": "1100.00"}],
            "rows": [
                {"category": "Expenses:Housing:Rent", "percent": "71.4", "by_period": ["0.00", "900.00"]},
                {"category": "(2 other categories)", "amount": "360.00", "by_period": ["160.00", "200.00"]},
            ],
        }),
    );
    for (from, to, before) in [
        ("2026-03-01", "2026-03-12", ["2026-02-01", "2026-02-12"]),
        ("2026-02-01", "2026-02-28", ["2026-01-01", "2026-01-31"]),
        ("2026-03-09", "2026-03-15", ["2026-03-02", "2026-03-08"]),
    ] {
        let answer = book.call("spending_by_category", json!({"from": from, "to": to}));
        assert_has(&answer["previous"], json!({"from": before[0], "to": before[1]}));
    }
    let ever = book.call("spending_by_category", json!({"from": "1900-01-01", "to": "2199-12-31"}));
    assert_eq!(ever["total"], "1260.00");
    book.refuses(
        "invalid_argument",
        "spending_by_category",
        json!({"from": "2026-03-01", "to": "2026-03-31", "category": "Salary"}),
    );
}

#[test]
fn other_currencies_count_at_the_rate_of_their_day_or_are_named() {
    let book = Book::new("household");
    book.apply(
        "save_account",
        json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"}),
    );
    book.apply(
        "set_budget",
        json!({"category": "Travel", "amount": "500", "from_month": "2026-03"}),
    );
    for date in ["2026-03-02", "2026-03-20"] {
        book.apply("record_transaction", json!({"kind": "expense", "date": date, "amount": "100", "account": "Dollars", "category": "Travel"}));
    }
    let figures = || {
        [
            ("spending_by_category", json!({"from": "2026-03-01", "to": "2026-03-31"}), "total"),
            ("budget_status", json!({"month": "2026-03"}), "total_spent"),
            ("monthly_overview", json!({"month": "2026-03"}), "expenses"),
        ]
        .map(|(tool, arguments, total)| {
            let answer = book.call(tool, arguments);
            (answer[total].clone(), answer["missing_prices"].to_string().contains("USD"))
        })
    };
    assert_eq!(figures(), [(); 3].map(|()| (json!("0.00"), true)));
    let price =
        |date, price| json!({"date": date, "commodity": "USD", "price": price, "currency": "EUR"});
    book.apply(
        "set_prices",
        json!({"prices": [price("2026-03-01", "0.90"), price("2026-03-15", "0.80")]}),
    );
    assert_eq!(figures(), [(); 3].map(|()| (json!("170.00"), false)));
}

#[test]
fn uncategorized_rows_are_mentioned() {
    let book = Book::new("household");
    book.apply("import_statement", json!({"account": "Checking", "content": "Date,Description,Amount\n2026-03-15,BAKERY,-4.50\n"}));
    for (tool, arguments) in [
        ("spending_by_category", json!({"from": "2026-03-01", "to": "2026-03-31"})),
        ("budget_status", json!({"month": "2026-03"})),
        ("monthly_overview", json!({"month": "2026-03"})),
        ("list_recurring", json!({"as_of": "2026-03-20"})),
        ("forecast", json!({"months": 1})),
    ] {
        assert_has(
            &book.call(tool, arguments)["not_included"],
            json!([{"count": 1, "sums": {"EUR": "-4.50"}}]),
        );
    }
}

#[test]
fn an_expense_without_a_category_gets_suggestions_and_no_guess() {
    let book = Book::new("household");
    let expense = |payee: &str| json!({"kind": "expense", "date": "2026-03-05", "amount": "9", "account": "Checking", "payee": payee});
    let mut earlier = expense("Corner Bakery");
    earlier["category"] = json!("Groceries");
    book.apply("record_transaction", earlier);
    spend(&book, "2026-03-01", "900.00", "Rent");
    let known = book.refuses("invalid_argument", "record_transaction", expense("CORNER BAKERY"));
    assert!(known.contains("Expenses:Food:Groceries") && !known.contains("Rent"), "{known}");
    let unknown = book.refuses("invalid_argument", "record_transaction", expense("Somewhere new"));
    assert!(unknown.contains("Expenses:Housing:Rent") && !unknown.contains("Income"), "{unknown}");
    assert_eq!(book.call("search_entries", json!({}))["total"], 2);
}
