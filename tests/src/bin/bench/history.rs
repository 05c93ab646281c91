//! Books with a long, random past.

use std::sync::LazyLock;

use balance_tests::{Book, Server, setting};
use serde_json::json;

/// 2017 to 2026.
pub const DAYS: usize = 3_652;

/// `BENCH_SEED`, or a new one for each run.
pub fn seed() -> u64 {
    static SEED: LazyLock<u64> =
        LazyLock::new(|| setting("BENCH_SEED", fastrand::u64(..1_000_000)));
    *SEED
}

/// A household's book in euros that holds nothing but that many entries.
pub fn book_with_history(server: &Server, entries: usize) -> Book<'_> {
    let book = Book::on(server, json!({"name": "Home", "currency": "EUR", "chart": "household"}));
    add_history(&book, entries);
    server.admin().run("VACUUM ANALYZE");
    book
}

/// In date order. Each is between a random asset or liability and a random category, with one of
/// 500 payees as its memo.
pub fn add_history(book: &Book, entries: usize) {
    let mut application = book.application();
    application.run(&format!("SELECT setseed({} % 1000000 / 1e6)", seed()));
    for first in (0..entries).step_by(50_000) {
        application.run(&format!(
            "WITH chart AS (
                 SELECT array_agg(id) FILTER (WHERE kind IN ('checking', 'savings', 'cash', 'card')) AS money,
                     array_agg(id) FILTER (WHERE type = 'income' AND code IS NOT NULL) AS income,
                     array_agg(id) FILTER (WHERE type = 'expense' AND code IS NOT NULL) AS expenses
                 FROM balance.accounts
             ), drawn AS (
                 SELECT n, random() < 0.2 AS earned, money[1 + floor(random() * cardinality(money))] AS money,
                     income[1 + floor(random() * cardinality(income))] AS income,
                     expenses[1 + floor(random() * cardinality(expenses))] AS expense,
                     round((1 + random() * 200)::numeric, 2) AS amount, floor(random() * 500)::int AS payee
                 FROM chart, generate_series({first}, {last}) n
             )
             SELECT count(*) FROM (
                 SELECT balance.transfer_many({book}, array_agg(CASE WHEN earned THEN money ELSE expense END),
                     array_agg(CASE WHEN earned THEN income ELSE money END),
                     array_agg(CASE WHEN earned THEN 4 * amount ELSE amount END),
                     array_agg('2017-01-01'::date + (n::bigint * {DAYS} / {entries})::int),
                     array_agg(translate(left(md5(payee::text), 10), '0123456789', 'ghiklmnopr')))
                 FROM drawn) posted",
            last = entries.min(first + 50_000) - 1,
            book = book.id,
        ));
    }
}
