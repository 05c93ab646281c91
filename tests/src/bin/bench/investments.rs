//! Prices, net worth and holdings on ten years of a household, and the same history by hledger.

use std::process::Command;

use balance_tests::{Book, Server};
use serde_json::{Value, json};

use crate::history::book_with_history;
use crate::measure::{header, median_milliseconds, milliseconds, row};

const RUNS: usize = 21;
const SYMBOLS: [&str; 5] = ["ACME", "BOLT", "CORE", "DYNA", "ECHO"];

/// Daily prices of three currencies and five shares, as a file.
fn price_file(book: &Book) -> String {
    let rows = book.server.admin().value(
        "SELECT concat_ws(',', '2017-01-01'::date + day, commodity,
             round((base * (1 + day / 9000.0 + sin(day / 70.0 + base) / 10))::numeric, 4), currency)
         FROM generate_series(0, 3651) day, (VALUES ('USD', 0.8, 'EUR'), ('GBP', 1.1, 'EUR'), ('EUR', 130, 'JPY'),
             ('ACME', 50, 'USD'), ('BOLT', 20, 'USD'), ('CORE', 90, 'USD'), ('DYNA', 30, 'USD'), ('ECHO', 70, 'USD')
         ) unit (commodity, base, currency)",
    );
    format!("date,commodity,price,currency\n{rows}")
}

fn trade(kind: &str, date: &str, symbol: &str) -> Value {
    json!({"kind": kind, "date": date, "account": "Broker", "cash_account": "Dollars", "symbol": symbol, "quantity": 3, "price": "61.25", "fee": 1})
}

/// 4,000 entries: 1,400 of income in dollars, 2,000 card payments in pounds, and 600 trades.
fn add_foreign_entries(book: &Book) {
    book.apply(
        "save_account",
        json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"}),
    );
    book.apply(
        "save_account",
        json!({"name": "Assets:Broker", "type": "asset", "kind": "brokerage"}),
    );
    for month in 0..120 {
        let date = format!("{}-{:02}-15", 2017 + month / 12, 1 + month % 12);
        for symbol in SYMBOLS {
            book.apply(
                "record_trade",
                trade(if month % 4 == 3 { "sell" } else { "buy" }, &date, symbol),
            );
        }
    }
    let id = book.id;
    let [dollars, salary, travel, conversion, card] = [
        "Assets:Dollars",
        "Income:Salary",
        "Expenses:Travel",
        "Equity:Conversion",
        "Liabilities:Credit Card",
    ]
    .map(|name| format!("balance.account_id({id}, '{name}')"));
    book.application().run(&format!(
        "SELECT count(balance.transfer({id}, {dollars}, {salary}, 100, '2017-01-01'::date + n * 3651 / 1400))
         FROM generate_series(1, 1400) n;
         SELECT count(balance.post_entry({id}, ARRAY[{travel}, {conversion}, {conversion}, {card}],
             ARRAY[20, -20, 24, -24], '{{GBP,GBP,EUR,EUR}}', '2017-01-01'::date + n * 3651 / 2000))
         FROM generate_series(1, 2000) n"
    ));
}

fn calls() -> Vec<(&'static str, &'static str, Value)> {
    let (day, year) =
        (json!({"as_of": "2026-12-31"}), json!({"from": "2026-01-01", "to": "2026-12-31"}));
    let price = json!({"prices": [{"date": "2026-12-31", "commodity": "USD", "price": "1"}]});
    vec![
        ("net_worth", ", ten years by month", json!({"from": "2017-01-01", "as_of": "2026-12-31"})),
        ("net_worth", "", day.clone()),
        ("list_holdings", "", day.clone()),
        ("upcoming_vesting", "", json!({"from": "2025-01-01"})),
        ("balance_sheet", "", day),
        ("income_statement", ", a year", year.clone()),
        (
            "income_statement",
            ", ten years by month",
            json!({"from": "2017-01-01", "to": "2026-12-31", "by": "month"}),
        ),
        ("cash_flow", ", a year", year),
        ("list_books", "", json!({})),
        ("set_prices", ", preview", price),
        ("record_trade", ", preview of a sale", trade("sell", "2026-12-20", "ACME")),
        ("save_grant", ", preview", json!({"name": "Hire", "shares": 960})),
    ]
}

pub fn investments(server: &Server) {
    let book = book_with_history(server, "household", 96_000);
    add_foreign_entries(&book);
    book.apply("save_grant", json!({"name": "Hire", "symbol": "ACME", "shares": 4800, "start": "2025-01-01", "months": 48}));
    header(&["On 100,000 entries and 29,216 prices", "Milliseconds"]);
    let report = |name: String, time: f64| row(&[name, format!("{time:.1}")]);
    let file = json!({"content": price_file(&book)});
    report(
        "set_prices, all as a file, previewed and applied".into(),
        milliseconds(|| book.apply("set_prices", file)),
    );
    server.admin().run("VACUUM ANALYZE");
    for (tool, case, arguments) in calls() {
        report(
            format!("{tool}{case}"),
            median_milliseconds(RUNS, || book.call(tool, arguments.clone())),
        );
    }
    compare_with_hledger(&book);
}

fn compare_with_hledger(book: &Book) {
    let Ok(version) = Command::new("hledger").arg("--version").output() else {
        return println!("\nhledger is not installed, so it is not compared.");
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("book.journal");
    crate::journal::exported(book, "hledger", &path);
    let hledger = |options: &str| {
        let output =
            Command::new("hledger").arg("-f").arg(&path).args(options.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let theirs = milliseconds(|| hledger("balance -M -H -V"));
    let history = r#"{"from": "2017-01-01", "as_of": "2026-12-31"}"#;
    let ours = median_milliseconds(5, || book.run(&["call", "net_worth", history]).unwrap());
    println!(
        "\nMonthly history, as whole commands: balance call net_worth {ours:.0} ms, hledger balance -M -H -V {theirs:.0} ms ({:.0}x), with {}",
        theirs / ours,
        String::from_utf8_lossy(&version.stdout).trim(),
    );

    let table = hledger("balance -M -H -X EUR type:AL -O csv");
    let cents = |text: &str| {
        text.replace(|found: char| !found.is_ascii_digit() && found != '-', "")
            .parse::<i64>()
            .unwrap()
    };
    let totals: Vec<_> = table.lines().last().unwrap().split("\",\"").skip(1).map(cents).collect();
    let points = book.call("net_worth", history.parse().unwrap())["history"].take();
    let points: Vec<_> = points
        .as_array()
        .unwrap()
        .iter()
        .map(|point| cents(point["net_worth"].as_str().unwrap()))
        .collect();
    assert_eq!(points.len(), totals.len());
    let largest =
        points.iter().zip(totals).map(|(ours, theirs)| (ours - theirs).abs()).max().unwrap();
    println!("Over {} months, the two differ by at most {largest} cents.", points.len());
}
