use balance_tests::{Book, assert_has, find};
use serde_json::json;

use super::{day, plan, record, spend};

#[test]
fn rent_on_the_31st_falls_on_the_28th_and_returns() {
    let book = Book::new("household");
    plan(&book, "Rent", "expense", "900", "Rent", "2026-01-31");
    let next = |as_of: &str| {
        book.call("list_recurring", json!({"as_of": as_of}))["items"][0]["next_due"].take()
    };
    assert_eq!(
        [next("2026-02-01"), next("2026-02-28"), next("2026-03-01")],
        ["2026-02-28", "2026-02-28", "2026-03-31"]
    );
    assert_eq!(book.call("search_entries", json!({}))["total"], 0);
    spend(&book, "2026-02-25", "900.00", "Rent");
    assert_eq!(next("2026-02-26"), "2026-03-31");
}

#[test]
fn monthly_amounts_are_a_years_cost_over_twelve() {
    let book = Book::new("household");
    let cases = [
        ("day", 1, "3.00", "91.25"),
        ("week", 1, "30.00", "130.00"),
        ("week", 2, "100.00", "216.67"),
        ("month", 2, "50.00", "25.00"),
        ("quarter", 1, "90.00", "30.00"),
        ("year", 1, "600.00", "50.00"),
    ];
    for (every, interval, amount, monthly) in cases {
        let saved = book.apply("save_recurring", json!({"name": format!("{interval} {every}"), "kind": "expense", "amount": amount, "account": "Checking", "category": "Leisure", "every": every, "interval": interval, "start": "2026-01-01"}));
        assert_eq!(saved["recurring"]["monthly_amount"], monthly);
    }
    plan(&book, "Pay", "income", "2000", "Salary", "2026-01-25");
    book.apply("save_recurring", json!({"name": "Saving", "kind": "transfer", "amount": "300", "account": "Checking", "to_account": "Savings", "every": "month", "start": "2026-01-26"}));
    assert_has(
        &book.call("list_recurring", json!({})),
        json!({"total": 8, "monthly_income": "2000.00", "monthly_expenses": "542.92", "monthly_net": "1457.08", "monthly_transfers": "300.00"}),
    );
    let first = book.call("list_recurring", json!({"kind": "expense", "limit": 5}));
    assert_has(
        &book.call("list_recurring", json!({"kind": "expense", "cursor": first["next_cursor"]})),
        json!({"total": 6, "items": [{"name": "2 week"}]}),
    );
}

#[test]
fn an_item_is_changed_ended_and_removed() {
    let book = Book::new("household");
    let id = plan(&book, "Gym", "expense", "30", "Health", "2026-01-05")["recurring"]["id"].take();
    book.apply("save_recurring", json!({"recurring": id, "amount": "35", "end": "2026-06-30"}));
    assert_has(
        &book.call("list_recurring", json!({"as_of": "2026-07-01"})),
        json!({"monthly_expenses": "0.00", "items": [{"id": id, "amount": "35.00", "category": "Expenses:Health", "next_due": null}]}),
    );
    book.apply("save_recurring", json!({"recurring": "gym", "end": "none"}));
    assert_has(
        &book.call("list_recurring", json!({"as_of": "2190-07-09"}))["items"],
        json!([{"next_due": "2190-08-05", "overdue": "2190-07-05"}]),
    );
    for (code, change) in [
        ("invalid_argument", json!({"recurring": "Gym", "end": "2025-01-01"})),
        ("invalid_argument", json!({"recurring": "Gym", "interval": 0})),
        ("invalid_argument", json!({"recurring": "Gym", "amount": "0"})),
        ("invalid_argument", json!({"recurring": "Gym", "category": "Salary"})),
        (
            "invalid_argument",
            json!({"recurring": "Gym", "kind": "transfer", "to_account": "Checking"}),
        ),
        ("invalid_argument", json!({"name": "Half an item"})),
        (
            "already_exists",
            json!({"name": "GYM", "kind": "expense", "amount": "1", "account": "Cash", "category": "Health", "every": "day", "start": "2026-01-01"}),
        ),
        ("not_found", json!({"recurring": "Gymm", "amount": "1"})),
    ] {
        book.refuses(code, "save_recurring", change);
    }
    Book::new("household").refuses("not_found", "remove_recurring", json!({"recurring": id}));
    book.apply("remove_recurring", json!({"recurring": "Gym"}));
    assert_eq!(book.call("list_recurring", json!({}))["total"], 0);
}

#[test]
fn a_new_rent_is_not_counted_beside_the_one_that_it_follows() {
    let book = Book::new("household");
    plan(&book, "Old flat", "expense", "900", "Rent", "2026-01-01");
    book.apply("save_recurring", json!({"recurring": "Old flat", "end": "2026-03-31"}));
    plan(&book, "New flat", "expense", "1100", "Rent", "2026-04-01");
    for (day, monthly) in [("2026-03-15", "900.00"), ("2026-04-15", "1100.00")] {
        assert_eq!(book.call("list_recurring", json!({"as_of": day}))["monthly_expenses"], monthly);
        assert_eq!(
            book.call("monthly_overview", json!({"month": day}))["smoothed"]["expenses"],
            monthly
        );
    }
}

#[test]
fn the_overview_counts_a_paid_item_once_and_labels_the_rest() {
    let book = Book::new("household");
    plan(&book, "Pay", "income", "3000", "Salary", "2026-01-25");
    plan(&book, "Rent", "expense", "900", "Rent", "2026-01-01");
    plan(&book, "Films", "expense", "12.99", "Subscriptions", "2026-01-10");
    plan(&book, "Music", "expense", "10.99", "Subscriptions", "2026-01-12");
    plan(&book, "City Power", "expense", "80", "Utilities", "2026-01-15");
    book.apply("save_recurring", json!({"name": "Liability cover", "kind": "expense", "amount": "120", "account": "Checking", "category": "Insurance", "every": "year", "start": "2026-09-01"}));
    spend(&book, "2026-02-01", "900.00", "Rent");
    let rent = spend(&book, "2026-02-27", "930.00", "Rent");
    spend(&book, "2026-03-10", "10.99", "Subscriptions");
    spend(&book, "2026-03-11", "50.00", "Groceries");
    book.apply("record_transaction", json!({"kind": "expense", "date": "2026-03-19", "amount": "140", "account": "Credit Card", "category": "Utilities", "payee": "CITY POWER LTD"}));
    book.apply("post_entry", json!({"date": "2026-03-24", "lines": [
        {"account": "Salary", "amount": "-5000"}, {"account": "Taxes", "amount": "2000"}, {"account": "Checking", "amount": "3000"},
    ]}));
    record(&book, "refund", "2026-03-12", "12.99", "Subscriptions");

    let march = || book.call("monthly_overview", json!({"month": "2026-03"}));
    assert_has(
        &march(),
        json!({
            "income": "5000.00", "expenses": "2188.00", "net": "2812.00", "previous_month": {"expenses": "1830.00"},
            "still_due": {"income": "0.00", "expenses": "12.99", "items": [{"name": "Films", "date": "2026-03-10"}]},
            "expected": {"income": "5000.00", "expenses": "2200.99", "net": "2799.01"},
            "smoothed": {"income": "3000.00", "expenses": "1013.98", "net": "1986.02"},
        }),
    );
    let corrected = book.apply("correct_entry", json!({"entry": rent, "amount": "910"}));
    assert_eq!(march()["still_due"]["expenses"], "12.99");
    book.apply("reverse_entry", json!({"entry": corrected["entry"]["id"]}));
    assert_has(
        find(&march()["still_due"]["items"], json!({"name": "Rent"})),
        json!({"date": "2026-03-01", "amount": "900.00"}),
    );
}

#[test]
fn what_fell_due_before_the_opening_balance_is_in_it() {
    let book = Book::new("household");
    book.apply(
        "save_account",
        json!({"account": "Checking", "opening_balance": "1000", "opening_date": "2026-03-10"}),
    );
    plan(&book, "Rent", "expense", "900", "Rent", "2025-01-01");
    let due = |month: &str| {
        book.call("monthly_overview", json!({"month": month}))["still_due"]["expenses"].take()
    };
    assert_eq!([due("2026-03"), due("2026-04")], ["0.00", "900.00"]);
}

#[test]
fn only_a_fitting_payment_or_its_parts_stand_for_a_due_date() {
    for (payments, is_paid) in [
        (&[("12", "Checking", "Rent: key copy")][..], false),
        (&[("600", "Checking", "Current affairs")][..], false),
        (&[("850", "Cash", "")][..], false),
        (&[("450", "Checking", "Rent")][..], false),
        (&[("450", "Checking", ""), ("450", "Checking", "")][..], true),
        (&[("600", "Cash", "February rent")][..], true),
    ] {
        let book = Book::new("household");
        plan(&book, "Rent", "expense", "900", "Rent", "2026-02-10");
        for (amount, account, memo) in payments {
            book.apply("record_transaction", json!({"kind": "expense", "date": "2026-02-05", "amount": amount, "account": account, "category": "Rent", "memo": memo}));
        }
        let next =
            book.call("list_recurring", json!({"as_of": "2026-02-06"}))["items"][0]["next_due"]
                .take();
        assert_eq!(next, if is_paid { "2026-03-10" } else { "2026-02-10" }, "{payments:?}");
        book.apply("remove_recurring", json!({"name": "Rent"}));
    }
}

#[test]
fn a_date_of_the_month_in_which_an_item_is_planned_is_overdue_in_every_tool() {
    let book = Book::new("household");
    let first = day(&book, 0, 1);
    plan(&book, "Rent", "expense", "900", "Rent", &first);
    assert_has(
        &book.call("monthly_overview", json!({}))["still_due"]["items"],
        json!([{"date": first}]),
    );
    let listed = book.call("list_recurring", json!({"as_of": day(&book, 0, 2)}));
    assert_has(&listed["items"], json!([{"overdue": first}]));
}
