//! Benchmarks: `make bench`, or `make bench BENCH="transfers reports"` for some sections.
//!
//! `BALANCE_BENCH_URL` is a superuser's URL on a server to use instead of a private one. It must
//! trust local logins and have the extension installed; the database `balance_bench` is replaced.
#![allow(clippy::float_arithmetic, reason = "timings are not money")]

mod cases;
mod clients;
mod everything;
mod growth;
mod history;
mod household;
mod http;
mod importing;
mod investments;
mod journal;
mod ledgers;
mod measure;
mod transfers;

use balance_tests::Server;

type Section = (&'static str, fn());

/// Each starts from an empty database.
const SECTIONS: &[Section] = &[
    ("transfers", || transfers::compare(&start())),
    ("strain", || transfers::strain(&start())),
    ("everything", || everything::compare(start)),
    ("reports", || growth::reports(&start())),
    ("launch", || everything::launch(&start())),
    ("import", || importing::compare(&start())),
    ("investments", || investments::compare(&start())),
    ("calls", || growth::calls(&start())),
    ("export", || journal::export(&start())),
    ("journal", || journal::import_and_scan(&start())),
    ("http", || http::compare(&start())),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no section {unknown}. Choose from: {}.", names.join(", "));
        std::process::exit(2);
    }
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let version = start().admin().value("SHOW server_version");
            println!("\n## {name}, on PostgreSQL {version}\n");
            run();
        }
    }
}

fn start() -> Server {
    if let Ok(url) = std::env::var("BALANCE_BENCH_URL") {
        return Server::replacing_database(&url, "balance_bench");
    }
    let mut server = Server::start();
    server.configure(&[("shared_buffers", "2GB"), ("max_wal_size", "16GB")]);
    server
}
