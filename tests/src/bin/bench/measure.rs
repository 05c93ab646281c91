//! Taking measurements, and printing them as tables.

use std::io::Write;
use std::process::Command;
use std::time::Instant;

use balance_tests::postgres_program;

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

/// The median of `runs` runs, or of as many as start within half a second. Preparing is not timed.
pub fn typical_milliseconds<T>(
    runs: usize,
    prepare: impl Fn() -> T,
    mut work: impl FnMut(T),
) -> f64 {
    let start = Instant::now();
    let run = |number| {
        let input = (number == 0 || start.elapsed().as_millis() < 500).then(&prepare)?;
        Some(milliseconds(|| work(input)))
    };
    median((0..runs).map_while(run).collect())
}

/// Starts a Markdown table.
pub fn header(titles: &[&str]) {
    println!("| {} |\n|{}", titles.join(" | "), " --- |".repeat(titles.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// One of a process's memory figures, on Linux.
pub fn process_kilobytes(process: i64, field: &str) -> Option<i64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse().ok())
}

/// Transactions a second.
pub fn pgbench(url: &str, statements: &str, clients: u32, seconds: u32, durable: bool) -> f64 {
    let mut script = tempfile::NamedTempFile::new().unwrap();
    script.write_all(statements.as_bytes()).unwrap();
    let output = Command::new(postgres_program("pgbench"))
        .args(["--no-vacuum", "--protocol=prepared", "--random-seed=rand", "--file"])
        .arg(script.path())
        .args([format!("--client={}", clients), format!("--jobs={}", clients.min(2))])
        .args([format!("--time={seconds}"), url.to_owned()])
        .env(
            "PGOPTIONS",
            if durable { "-c synchronous_commit=on" } else { "-c synchronous_commit=off" },
        )
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    let rate = report
        .lines()
        .find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse::<f64>().ok());
    rate.expect("pgbench reports a rate")
}
