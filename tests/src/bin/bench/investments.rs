//! Ten years of monthly net worth, against hledger on the same book.

use std::process::Command;

use balance_tests::Server;

use crate::household::household;
use crate::measure::{median_milliseconds, milliseconds};

pub fn compare(server: &Server) {
    let Ok(version) = Command::new("hledger").arg("--version").output() else {
        return println!("hledger is not installed, so it is not compared.");
    };
    let book = &household(server, 100_000);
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
        "Monthly history, as whole commands: balance call net_worth {ours:.0} ms, hledger balance -M -H -V {theirs:.0} ms ({:.0}x), with {}",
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
