//! The planning and sharing tools on ten years of a household.

use balance_tests::{Book, Server};
use serde_json::{Value, json};

use crate::history::book_with_history;
use crate::measure::{header, median_milliseconds, row};

/// A key may have 100 open previews.
const RUNS: usize = 15;
const BUDGETED: [&str; 8] =
    ["Housing", "Food", "Restaurants", "Transport", "Health", "Clothing", "Leisure", "Travel"];
const FRIENDS: [&str; 8] = ["Ann", "Ben", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"];

/// Daily dollar prices, 8 budgets that roll over since the start, 24 recurring items, and 1,000
/// shared expenses on 40 trips, every other one in dollars.
fn add_plans(book: &Book) {
    let day = |number: i32| format!("SELECT '2017-01-01'::date + {number}");
    let mut admin = book.server.admin();
    let days: Vec<_> = (0..3_652).map(|number| admin.value(&day(number))).collect();
    let price = |(number, date): (usize, &String)| json!({"date": date, "commodity": "USD", "price": format!("0.{}", 850 + number % 100), "currency": "EUR"});
    for prices in days.iter().enumerate().map(price).collect::<Vec<_>>().chunks(1_000) {
        book.apply("set_prices", json!({"prices": prices}));
    }
    for (number, category) in BUDGETED.into_iter().enumerate() {
        book.apply("set_budget", json!({"category": category, "amount": "4000", "from_month": "2017-01", "rollover": "both"}));
        for every in ["week", "month", "year"] {
            book.apply("save_recurring", json!({
                "name": format!("{category} {every}"), "kind": "expense", "amount": 20 + 20 * number,
                "account": "Checking", "category": category, "every": every, "start": days[number],
            }));
        }
    }
    for number in 0..1_000 {
        let trip = number / 25;
        let friend = |ahead: usize| FRIENDS[(trip + ahead) % FRIENDS.len()];
        book.apply("add_shared_expense", json!({
            "date": days[trip * 90 + number % 25], "description": "Dinner", "amount": 20 + number % 170,
            "currency": (["EUR", "USD"][trip % 2]), "category": "Travel", "paid_by": friend(number % 3),
            "participants": ["us", friend(0), friend(1), friend(2)], "group": format!("Trip {trip}"),
        }));
    }
}

fn calls() -> Vec<(&'static str, &'static str, Value)> {
    vec![
        ("spending_by_category", ", a month", json!({"from": "2026-11-01", "to": "2026-11-30"})),
        (
            "spending_by_category",
            ", ten years by month",
            json!({"from": "2017-01-01", "to": "2026-12-31", "by": "month"}),
        ),
        ("budget_status", ", ten years of rollover", json!({"month": "2026-11"})),
        ("monthly_overview", "", json!({"month": "2026-10"})),
        ("list_recurring", "", json!({"as_of": "2026-10-15"})),
        ("forecast", ", 12 months", json!({"months": 12, "from_month": "2026-12"})),
        ("shared_balances", "", json!({})),
        ("shared_balances", ", a group", json!({"group": "Trip 30"})),
        ("search_entries", ", a group", json!({"group": "Trip 30"})),
        ("set_budget", ", preview", json!({"category": "Food", "amount": "1"})),
        ("save_recurring", ", preview", json!({"recurring": "Food week", "amount": "1"})),
        ("remove_recurring", ", preview", json!({"recurring": "Food week"})),
        (
            "add_shared_expense",
            ", preview",
            json!({
                "date": "2026-12-01", "description": "Taxi", "amount": "30", "category": "Travel",
                "paid_by": "Ann", "participants": ["us", "Ann", "Ben"],
            }),
        ),
        (
            "record_settlement",
            ", preview",
            json!({"date": "2026-12-01", "from": "us", "to": "Ann", "amount": "300", "account": "Cash"}),
        ),
    ]
}

pub fn plans(server: &Server) {
    let book = book_with_history(server, "household", 100_000);
    add_plans(&book);
    server.admin().run("VACUUM ANALYZE");
    header(&["On 100,000 entries", "Milliseconds", "Answer, KB"]);
    for (tool, case, arguments) in calls() {
        let call = || book.call(tool, arguments.clone());
        let kilobytes = call().to_string().len().div_ceil(1_000);
        row(&[
            format!("{tool}{case}"),
            format!("{:.1}", median_milliseconds(RUNS, call)),
            kilobytes.to_string(),
        ]);
    }
}
