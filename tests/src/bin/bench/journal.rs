//! Taking books out, bringing them in, and scanning them.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use balance_tests::{Book, Server};
use serde_json::json;

use crate::history::book_with_history;
use crate::measure::{header, median_milliseconds, milliseconds, row};

pub fn export(server: &Server) {
    let folder = tempfile::tempdir().unwrap();
    header(&["Entries", "Format", "Seconds", "Peak memory of the command, MB"]);
    for entries in [100_000, 1_000_000] {
        let book = book_with_history(server, entries);
        for format in ["hledger", "beancount", "csv", "xlsx"] {
            let mut peak = None;
            let time = milliseconds(|| peak = exported(&book, format, &folder.path().join("book")));
            let peak = peak.map_or("unknown".to_owned(), |kilobytes| (kilobytes >> 10).to_string());
            row(&[entries.to_string(), format.into(), format!("{:.1}", time / 1_000.0), peak]);
        }
    }
}

/// Returns the command's peak memory in KB, where the system tells it.
pub fn exported(book: &Book, format: &str, path: &Path) -> Option<u64> {
    let mut command = book.server.command();
    command.env("BALANCE_KEY", &book.secret).args(["export", "--format", format, "--output"]);
    let mut running = command.arg(path).stdout(Stdio::null()).spawn().unwrap();
    let mut peak = None;
    while running.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", running.id()));
        let status = status.unwrap_or_default();
        let line = status.lines().find(|line| line.starts_with("VmHWM:"));
        peak = line.and_then(|line| line.split_whitespace().nth(1)?.parse().ok()).or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(running.wait().unwrap().success());
    peak
}

pub fn import_and_scan(server: &Server) {
    const ROWS: usize = 100_000;
    let new_book =
        || Book::on(server, json!({"name": "New", "currency": "EUR", "chart": "household"}));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("book.csv");
    exported(&book_with_history(server, ROWS), "csv", &path);
    let (posted, waiting) = (new_book(), new_book());
    header(&["100,000 rows", "Milliseconds"]);
    let report = |name: &str, time: f64| row(&[name.into(), format!("{time:.0}")]);
    for name in ["import-journal, previewed and applied", "the same again, all repeats"] {
        let arguments = ["import-journal", path.to_str().unwrap(), "--yes"];
        report(name, milliseconds(|| posted.run(&arguments).unwrap()));
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut content = "Date,Description,Amount\n".to_owned();
    for _ in 0..ROWS {
        let (month, day, cents) = (random.u8(1..=12), random.u8(1..=28), random.u32(100..20_000));
        let (shop, branch) = (random.uppercase(), random.u8(..20));
        content += &format!(
            "2026-{month:02}-{day:02},Shop {shop} {branch},-{}.{:02}\n",
            cents / 100,
            cents % 100
        );
    }
    waiting.apply("import_statement", json!({"account": "Checking", "content": content}));
    server.admin().run("VACUUM ANALYZE");
    for (name, book, arguments) in [
        ("scan_anomalies, the last of ten years of entries", &posted, json!({})),
        ("scan_anomalies, all ten years", &posted, json!({"from": "2017-01-01"})),
        ("scan_anomalies, a year of uncategorized rows", &waiting, json!({})),
    ] {
        report(name, median_milliseconds(5, || book.call("scan_anomalies", arguments.clone())));
    }
}
