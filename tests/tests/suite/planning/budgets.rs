use balance_tests::{Book, assert_has, find};
use serde_json::json;

use super::spend;

#[test]
fn each_rollover_carries_its_part_and_a_late_entry_corrects_it() {
    let book = Book::new("household");
    let rollovers = [("Health", "none"), ("Clothing", "surplus"), ("Leisure", "both")];
    for (category, rollover) in rollovers {
        book.apply("set_budget", json!({"category": category, "amount": "100", "from_month": "2026-01", "rollover": rollover}));
        spend(&book, "2026-01-10", "70.00", category);
        spend(&book, "2026-02-10", "150.00", category);
    }
    let check = |month: &str, expected: [[&str; 2]; 3]| {
        let status = book.call("budget_status", json!({"month": month}));
        for ((category, _), [carried, remaining]) in rollovers.into_iter().zip(expected) {
            let row = find(&status["rows"], json!({"category": format!("Expenses:{category}")}));
            assert_has(
                row,
                json!({"budgeted": "100.00", "carried": carried, "remaining": remaining}),
            );
        }
    };
    check("2026-02", [["0.00", "-50.00"], ["30.00", "-20.00"], ["30.00", "-20.00"]]);
    check("2026-03", [["0.00", "100.00"], ["0.00", "100.00"], ["-20.00", "80.00"]]);
    for (category, _) in rollovers {
        spend(&book, "2026-01-31", "40.00", category);
    }
    check("2026-02", [["0.00", "-50.00"], ["0.00", "-50.00"], ["-10.00", "-60.00"]]);
    assert_has(
        &book.call("budget_status", json!({"month": "2025-12"})),
        json!({"rows": [], "total_budgeted": "0.00"}),
    );
}

#[test]
fn a_nested_budget_counts_once_and_the_rest_is_unbudgeted() {
    let book = Book::new("household");
    for (category, amount) in [("Food", "500"), ("Restaurants", "100"), ("Car", "50")] {
        book.apply(
            "set_budget",
            json!({"category": category, "amount": amount, "from_month": "2026-03"}),
        );
    }
    spend(&book, "2026-03-02", "200.00", "Groceries");
    spend(&book, "2026-03-03", "120.00", "Restaurants");
    spend(&book, "2026-03-04", "25.00", "Health");
    assert_has(
        &book.call("budget_status", json!({"month": "2026-03"})),
        json!({
            "total_budgeted": "550.00", "total_spent": "320.00", "total_remaining": "230.00",
            "rows": [
                {"category": "Expenses:Food", "spent": "320.00", "percent_used": "64.0", "pace": "on_track", "within": null},
                {"category": "Expenses:Food:Restaurants", "remaining": "-20.00", "pace": "overspent", "within": "Expenses:Food"},
                {"category": "Expenses:Transport:Car", "spent": "0.00"},
            ],
            "total_unbudgeted": "25.00", "unbudgeted": [{"category": "Expenses:Health", "amount": "25.00"}],
        }),
    );
    let first = book.call("budget_status", json!({"month": "2026-03", "limit": 2}));
    assert_has(
        &book.call("budget_status", json!({"month": "2026-03", "cursor": first["next_cursor"]})),
        json!({"total_budgeted": "550.00", "rows": [{"category": "Expenses:Transport:Car"}]}),
    );
    spend(&book, "2190-03-01", "10.00", "Car");
    let early = book.call("budget_status", json!({"month": "2190-03"}));
    assert_has(find(&early["rows"], json!({"spent": "10.00"})), json!({"pace": "fast"}));
}

#[test]
fn a_budget_changes_and_ends_from_a_month_and_posts_nothing() {
    let book = Book::new("household");
    let set = |amount: &str, month: &str| {
        book.apply(
            "set_budget",
            json!({"category": "Travel", "amount": amount, "from_month": month}),
        )
    };
    book.apply("set_budget", json!({"category": "Travel", "amount": "100", "from_month": "2026-01", "rollover": "surplus"}));
    set("0", "2026-05");
    assert_has(
        &set("150", "2026-03"),
        json!({"rollover": "surplus", "was": {"amount": "100.00"}, "then": {"from_month": "2026-05"}}),
    );
    book.apply(
        "set_budget",
        json!({"category": "Travel", "amount": "80", "from_month": "2026-07", "rollover": "both"}),
    );
    for (month, rows) in [
        ("2026-02", json!([{"budgeted": "100.00", "carried": "100.00"}])),
        ("2026-04", json!([{"budgeted": "150.00", "carried": "350.00"}])),
        ("2026-05", json!([])),
        ("2026-08", json!([{"budgeted": "80.00", "carried": "80.00"}])),
    ] {
        assert_has(&book.call("budget_status", json!({"month": month}))["rows"], rows);
    }
    assert_eq!(book.call("search_entries", json!({}))["total"], 0);
    for (category, amount, month) in [
        ("Salary", "1", "2026-01"),
        ("Travel", "-1", "2026-01"),
        ("Travel", "1.001", "2026-01"),
        ("Travel", "1", "March"),
    ] {
        book.refuses(
            "invalid_argument",
            "set_budget",
            json!({"category": category, "amount": amount, "from_month": month}),
        );
    }
    assert_has(
        &Book::new("household").call("budget_status", json!({"month": "2026-02"})),
        json!({"rows": []}),
    );
}
