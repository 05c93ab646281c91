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
