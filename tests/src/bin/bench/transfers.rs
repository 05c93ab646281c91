//! Transfers a second, against other ledgers and under strain.

use balance_tests::{Server, setting};

use crate::ledgers::{Ledger, Workload, install_baseline};
use crate::measure::{header, median, median_milliseconds, milliseconds, row};

const ACCOUNTS: i64 = 50;

const ONE: Workload = Workload {
    name: "1 client, durable",
    clients: 1,
    durable: true,
    hot: false,
    batch: false,
    keyed: false,
};
const MANY: Workload = Workload { name: "20 clients, durable", clients: 20, ..ONE };
const HOT: Workload =
    Workload { name: "20 clients, all paying one account, durable", hot: true, ..MANY };
const NO_FLUSH: Workload =
    Workload { name: "2 clients, synchronous_commit=off", clients: 2, durable: false, ..ONE };
const BATCHES: Workload =
    Workload { name: "Batches of 1,000, 1 client, durable", batch: true, ..ONE };

/// Each contender's median rate. Rounds are interleaved, so that a slow minute slows all alike.
fn race(contenders: &[(&Ledger, Workload)]) -> Vec<f64> {
    let mut rates = vec![Vec::new(); contenders.len()];
    for _ in 0..setting("BENCH_ROUNDS", 3) {
        for (rates, (ledger, workload)) in rates.iter_mut().zip(contenders) {
            rates.push(ledger.run(*workload, setting("BENCH_SECONDS", 3)));
        }
    }
    rates.into_iter().map(median).collect()
}

/// Balance's figure, then each other's with Balance's as a multiple of it.
fn compared(name: &str, figures: &[f64]) {
    let others = figures[1..]
        .iter()
        .flat_map(|other| [format!("{other:.0}"), format!("{:.2}x", figures[0] / other)]);
    row(&[name.to_owned(), format!("{:.0}", figures[0])]
        .into_iter()
        .chain(others)
        .collect::<Vec<_>>());
}

pub fn compare(server: &Server) {
    install_baseline(server);
    let mut admin = server.admin();
    admin.run("CREATE TABLE flushed (n integer)");
    let [flushed, unflushed] = ["on", "off"].map(|durable| {
        admin.run(&format!("SET synchronous_commit = {durable}"));
        median_milliseconds(500, || admin.run("INSERT INTO flushed VALUES (1)"))
    });
    println!("A flush takes {:.3} ms.\n", flushed - unflushed);

    let mut ledgers =
        vec![Ledger::balance(server, ACCOUNTS, false), Ledger::baseline(server, ACCOUNTS)];
    ledgers.extend(Ledger::pgledger(ACCOUNTS));
    let before: Vec<_> = ledgers.iter().map(Ledger::bytes_and_transfers).collect();
    header(
        &["Transfers a second", "Balance", "Baseline", "Ratio", "pgledger", "Ratio"]
            [..2 * ledgers.len()],
    );
    let compare = |workload: Workload| {
        compared(
            workload.name,
            &race(&ledgers.iter().map(|ledger| (ledger, workload)).collect::<Vec<_>>()),
        );
    };
    [ONE, MANY, HOT, NO_FLUSH].into_iter().for_each(compare);
    let grown = |(ledger, (bytes, transfers)): (&Ledger, &(f64, f64))| {
        let after = ledger.bytes_and_transfers();
        (after.0 - bytes) / (after.1 - transfers)
    };
    let bytes: Vec<_> = ledgers.iter().zip(&before).map(grown).collect();
    compare(BATCHES);
    compared("Bytes per single transfer", &bytes);
}

pub fn strain(server: &Server) {
    install_baseline(server);
    let (plain, limited) =
        (Ledger::balance(server, ACCOUNTS, false), Ledger::balance(server, ACCOUNTS, true));
    let mut wide = None;
    let creating = milliseconds(|| wide = Some(Ledger::balance(server, 1_000_000, false)));
    let (wide, wide_baseline) = (wide.unwrap(), Ledger::baseline(server, 1_000_000));
    server.admin().run("VACUUM ANALYZE");
    println!("Creating a million accounts takes {:.1} s.\n", creating / 1_000.0);

    header(&["Transfers a second", "Under strain", "Plain", "Ratio"]);
    let mut fresh = Vec::new();
    for workload in [NO_FLUSH, MANY] {
        let keyed = Workload { keyed: true, ..workload };
        let rates =
            race(&[(&plain, workload), (&plain, keyed), (&limited, workload), (&wide, workload)]);
        for (strain, rate) in ["idempotency keys", "min_balance accounts", "a million accounts"]
            .iter()
            .zip(&rates[1..])
        {
            compared(&format!("{}; {strain}", workload.name), &[*rate, rates[0]]);
        }
        let mut reader = server.admin();
        reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        compared(
            &format!("{}; an old snapshot held", workload.name),
            &[race(&[(&plain, workload)])[0], rates[0]],
        );
        fresh.push((workload, rates[0]));
    }
    while plain.entries() < 5_000_000 {
        plain.run(Workload { clients: 2, durable: false, ..BATCHES }, 5);
    }
    for (workload, rate) in fresh {
        compared(
            &format!("{}; after five million entries", workload.name),
            &[race(&[(&plain, workload)])[0], rate],
        );
    }

    println!();
    header(&["Transfers a second", "Balance", "Baseline", "Ratio"]);
    compared(
        "Batches of 1,000 over a million accounts",
        &race(&[(&wide, BATCHES), (&wide_baseline, BATCHES)]),
    );
}
