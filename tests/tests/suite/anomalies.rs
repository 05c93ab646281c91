use balance_tests::{Book, assert_has, find};
use serde_json::{Value, json};

/// A date, a payee, a category and an amount in cents.
type Purchase = (String, &'static str, &'static str, u32);

/// The first half of 2026: salary, bills, a daily coffee, and shopping of varying size.
fn ordinary(seed: u64) -> Vec<Purchase> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut purchases = Vec::new();
    for month in 1..=6 {
        let mut add = |day: u32, payee, category, cents| {
            purchases.push((format!("2026-{month:02}-{day:02}"), payee, category, cents));
        };
        add(random.u32(1..=3), "Landlord", "Rent", 120_000);
        add(random.u32(9..=11), "Streaming", "Subscriptions", 1_299);
        add(random.u32(14..=16), "Power", "Utilities", random.u32(8_000..9_900));
        for day in 1..=28 {
            if day % 7 < 5 && random.u8(..10) < 7 {
                add(day, "Coffee Bar", "Restaurants", 350);
            }
            if day % 7 == 6 || random.u8(..10) == 0 {
                add(day, "Market", "Groceries", random.u32(2_000..14_000));
            }
            if random.u8(..10) == 0 {
                add(day, "Fuel Stop", "Car", random.u32(4_000..8_000));
            }
        }
    }
    purchases
}

fn book_with(purchases: &[Purchase]) -> Book<'static> {
    let book = Book::new("household");
    book.post("2025-12-31", "50000", "Opening Balances", "Checking");
    let mut content = "Date,Debit Account,Credit Account,Amount,Payee\n".to_owned();
    for (date, payee, category, cents) in purchases {
        content +=
            &format!("{date},{category},Checking,{}.{:02},{payee}\n", cents / 100, cents % 100);
    }
    book.apply("import_journal", json!({"content": content}));
    book
}

fn scan(book: &Book) -> Value {
    book.call("scan_anomalies", json!({}))
}

fn import(book: &Book, rows: &str) {
    let content = format!("Date,Description,Amount\n{rows}");
    book.apply("import_statement", json!({"account": "Checking", "content": content}));
}

#[test]
fn ordinary_books_are_quiet() {
    let totals = (0..10).map(|seed| scan(&book_with(&ordinary(seed)))["total"].as_u64().unwrap());
    assert!(totals.sum::<u64>() <= 2);
    assert_has(&scan(&Book::new("empty")), json!({"total": 0, "observations": []}));
}

#[test]
fn each_planted_oddity_is_found_with_its_rows() {
    let mut purchases = ordinary(0);
    purchases.retain(|(date, payee, ..)| !(*payee == "Power" && date.starts_with("2026-05")));
    for (date, payee, _, cents) in &mut purchases {
        if *payee == "Streaming" && date.as_str() > "2026-05" {
            *cents = 1_599;
        }
    }
    purchases.extend([
        ("2026-03-10".into(), "SHOE SHOP 0310", "Clothing", 8_900),
        ("2026-03-15".into(), "Shoe Shop 0315", "Clothing", 8_900),
        ("2026-06-20".into(), "Market", "Groceries", 150_000),
    ]);
    let book = book_with(&purchases);
    book.post("2026-06-01", "20", "Cash", "Leisure");
    let found = scan(&book);
    let observations = &found["observations"];
    let repeat = json!({"kind": "repeated_charge", "amount": "89.00", "rows": [{"date": "2026-03-15"}, {"date": "2026-03-10"}]});
    for expected in [
        repeat.clone(),
        json!({"kind": "unusual_amount", "date": "2026-06-20", "amount": "1500.00"}),
        json!({"kind": "changed_recurring_charge", "amount": "15.99", "usual": "12.99"}),
        json!({"kind": "missing_recurring_charge", "rows": [{"description": "Power"}, {}, {}]}),
        json!({"kind": "category_spike", "account": "Expenses:Food:Groceries", "date": "2026-06-30"}),
        json!({"kind": "wrong_side_balance", "account": "Assets:Cash", "amount": "-20.00"}),
    ] {
        find(observations, expected);
    }
    assert_eq!(found["total"], 6, "{found:#}");

    let march = json!({"from": "2026-03-12", "to": "2026-03-31"});
    assert_has(&book.call("scan_anomalies", march.clone())["observations"], json!([repeat]));
    let first = book.call("scan_anomalies", json!({"limit": 4}));
    let rest = book.call("scan_anomalies", json!({"cursor": first["next_cursor"]}));
    assert_eq!(rest["observations"].as_array().unwrap()[..], observations.as_array().unwrap()[4..]);
    book.apply("reverse_entry", json!({"entry": find(observations, repeat)["rows"][0]["entry"]}));
    assert_eq!(book.call("scan_anomalies", march)["total"], 0);
}

#[test]
fn a_bank_row_and_its_entry_are_one_charge() {
    let book = book_with(&[("2026-03-01".into(), "Bakery", "Groceries", 450)]);
    import(&book, "2026-03-02,Bakery,-4.50\n2026-03-10,Gym,-30.00\n2026-03-12,Gym,-30.00\n");
    let found = scan(&book);
    assert_eq!(found["counts"], json!({"repeated_charge": 1, "old_uncategorized": 1}));
    let rows = &find(&found["observations"], json!({"kind": "repeated_charge"}))["rows"];

    let items = json!([{"transaction": rows[1]["transaction"], "account": "Leisure"}]);
    book.apply("categorize_transactions", json!({"items": items}));
    let found = scan(&book);
    let repeat = find(&found["observations"], json!({"kind": "repeated_charge"}));
    assert_has(
        &repeat["rows"],
        json!([{"transaction": rows[0]["transaction"]}, {"transaction": null}]),
    );
}

#[test]
fn a_month_without_a_statement_is_a_gap_until_it_is_imported() {
    let book = book_with(&[("2026-01-01".into(), "Bakery", "Groceries", 450)]);
    import(&book, "2026-01-05,Books,-14.00\n2026-01-28,Cinema,-22.00\n");
    import(&book, "2026-03-03,Florist,-31.00\n2026-03-27,Tailor,-45.00\n");
    let found = scan(&book);
    find(&found["observations"], json!({"kind": "statement_gap", "date": "2026-03-03"}));
    find(&found["observations"], json!({"kind": "old_uncategorized", "amount": "-112.00"}));
    import(&book, "2026-02-04,Pharmacy,-9.00\n2026-02-25,Museum,-12.00\n");
    assert_eq!(scan(&book)["counts"], json!({"old_uncategorized": 1}));
}

#[test]
fn totals_that_a_superuser_changed_do_not_foot() {
    let book = book_with(&[("2026-03-01".into(), "Bakery", "Groceries", 450)]);
    let id = book.id;
    book.server
        .admin()
        .run(&format!("DELETE FROM balance.total WHERE book_id = {id} AND amount = 4.50"));
    assert_has(
        &scan(&book)["observations"],
        json!([{"kind": "trial_balance_off", "amount": "-4.50"}]),
    );
}
