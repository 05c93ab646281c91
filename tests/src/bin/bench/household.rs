//! Ten years of a household that uses everything.
//!
//! Entries, bank rows and foreign payments grow with the book's size. Prices, trades, plans and
//! trips follow the calendar, so every size has as many.

use std::fmt::Write;

use balance_tests::{Book, Server};
use serde_json::{Value, json};

use crate::history::{DAYS, add_history, seed};
use crate::importing::{RULES, payee};

pub const BANK: &str = "Assets:Giro";
const BUDGETED: [&str; 8] =
    ["Housing", "Food", "Restaurants", "Transport", "Health", "Clothing", "Leisure", "Travel"];
const FRIENDS: [&str; 8] = ["Ann", "Ben", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"];
const SYMBOLS: [&str; 5] = ["ACME", "BOLT", "CORE", "DYNA", "ECHO"];
const TRADES: usize = 120;
const SHARED: usize = 100;

/// Of its entries, 30% come from bank statements and 4% are in other currencies.
pub fn household(server: &Server, entries: usize) -> Book<'_> {
    let book = Book::on(server, json!({"name": "Home", "currency": "EUR", "chart": "household"}));
    let days =
        server.admin().run(&format!("SELECT '2017-01-01'::date + generate_series(0, {DAYS} - 1)"));
    let (rows, foreign) = (entries * 3 / 10, entries / 25);
    add_history(&book, entries - rows - foreign - TRADES - SHARED);
    add_prices(&book);
    add_statements(&book, &days, rows);
    add_foreign_entries(&book, foreign);
    add_investments(&book, &days);
    add_plans(&book, &days);
    server.admin().run("VACUUM ANALYZE");
    book
}

/// Daily, of three currencies and five shares.
fn add_prices(book: &Book) {
    let rows = book.server.admin().value(&format!(
        "SELECT concat_ws(',', '2017-01-01'::date + day, commodity,
             round((base * (1 + day / 9000.0 + sin(day / 70.0 + base) / 10))::numeric, 4), currency)
         FROM generate_series(0, {DAYS} - 1) day, (VALUES ('USD', 0.8, 'EUR'), ('GBP', 1.1, 'EUR'), ('EUR', 130, 'JPY'),
             ('ACME', 50, 'USD'), ('BOLT', 20, 'USD'), ('CORE', 90, 'USD'), ('DYNA', 30, 'USD'), ('ECHO', 70, 'USD')
         ) unit (commodity, base, currency)",
    ));
    book.apply("set_prices", json!({"content": format!("date,commodity,price,currency\n{rows}")}));
}

/// A statement a year. Every third rule takes out tax, and the last payee has none, so it waits.
fn add_statements(book: &Book, days: &[String], rows: usize) {
    book.apply("save_account", json!({"name": BANK, "type": "asset", "kind": "checking"}));
    for number in 0..RULES - 1 {
        let mut rule = json!({"contains": payee(number), "account": BUDGETED[number % 8]});
        if number % 3 == 0 {
            rule["tax_rate"] = json!("19");
        }
        book.apply("save_rule", rule);
    }
    let mut random = fastrand::Rng::with_seed(seed());
    for year in 0..10 {
        let mut content = "Date,Description,Amount\n".to_owned();
        for number in rows * year / 10..rows * (year + 1) / 10 {
            let (date, cents) = (&days[number * DAYS / rows], random.u32(100..20_000));
            let name =
                payee(if number % RULES == 0 { RULES - 1 } else { random.usize(..RULES - 1) });
            let (whole, part) = (cents / 100, cents % 100);
            writeln!(content, "{date},CARD PAYMENT {name} REF {number},-{whole}.{part:02}")
                .unwrap();
        }
        book.apply("import_statement", json!({"account": BANK, "content": content}));
    }
}

/// Half are income in dollars, and half card payments in pounds.
fn add_foreign_entries(book: &Book, count: usize) {
    let dollars = json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"});
    book.apply("save_account", dollars);
    book.apply(
        "record_transaction",
        json!({
            "kind": "transfer", "date": "2017-01-01", "amount": 90_000, "account": "Checking",
            "to_account": "Dollars", "to_amount": 100_000,
        }),
    );
    let (id, half) = (book.id, count / 2);
    let [dollars, salary, travel, conversion, card] = [
        "Assets:Dollars",
        "Income:Salary",
        "Expenses:Travel",
        "Equity:Conversion",
        "Liabilities:Credit Card",
    ]
    .map(|name| format!("balance.account_id({id}, '{name}')"));
    let days = format!(
        "(SELECT '2017-01-01'::date + n * ({DAYS} - 1) / {half} AS day FROM generate_series(1, {half}) n) days"
    );
    book.application().run(&format!(
        "SELECT count(balance.transfer({id}, {dollars}, {salary}, 100, day)) FROM {days};
         SELECT count(balance.post_entry({id}, ARRAY[{travel}, {conversion}, {conversion}, {card}],
             ARRAY[20, -20, 24, -24], '{{GBP,GBP,EUR,EUR}}', day)) FROM {days}"
    ));
}

pub fn trade(kind: &str, date: &str, symbol: &str) -> Value {
    json!({
        "kind": kind, "date": date, "account": "Broker", "cash_account": "Dollars",
        "symbol": symbol, "quantity": 3, "price": "61.25", "fee": 1,
    })
}

fn add_investments(book: &Book, days: &[String]) {
    let broker = json!({"name": "Assets:Broker", "type": "asset", "kind": "brokerage"});
    book.apply("save_account", broker);
    for number in 0..TRADES {
        let kind = if number / SYMBOLS.len() % 4 == 3 { "sell" } else { "buy" };
        book.apply(
            "record_trade",
            trade(kind, &days[number * 30], SYMBOLS[number % SYMBOLS.len()]),
        );
    }
    book.apply(
        "save_grant",
        json!({
            "name": "Hire", "symbol": "ACME", "shares": 4800, "start": "2025-01-01", "months": 48,
        }),
    );
}

/// Budgets that roll over since the start, 24 recurring items, and ten trips, half in dollars.
fn add_plans(book: &Book, days: &[String]) {
    for (number, category) in BUDGETED.into_iter().enumerate() {
        book.apply(
            "set_budget",
            json!({
                "category": category, "amount": "4000", "from_month": "2017-01", "rollover": "both",
            }),
        );
        for every in ["week", "month", "year"] {
            book.apply("save_recurring", json!({
                "name": format!("{category} {every}"), "kind": "expense", "amount": 20 + 20 * number,
                "account": "Checking", "category": category, "every": every, "start": days[number],
            }));
        }
    }
    for number in 0..SHARED {
        let trip = number / 10;
        let friend = |ahead: usize| FRIENDS[(trip + ahead) % FRIENDS.len()];
        book.apply("add_shared_expense", json!({
            "date": days[trip * 360 + number % 10], "description": "Dinner", "amount": 20 + number,
            "currency": (["EUR", "USD"][trip % 2]), "category": "Travel", "paid_by": friend(number % 3),
            "participants": ["us", friend(0), friend(1), friend(2)], "group": format!("Trip {trip}"),
        }));
    }
}
