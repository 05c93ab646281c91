//! Medians, and tables to print them in.

use std::time::Instant;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// How long one run takes.
pub fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1_000.0
}

/// The median of `runs` runs, after one to warm up.
pub fn median_milliseconds<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    work();
    median((0..runs).map(|_| milliseconds(&mut work)).collect())
}

/// Starts a Markdown table.
pub fn header(titles: &[&str]) {
    println!("| {} |\n|{}", titles.join(" | "), " --- |".repeat(titles.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
