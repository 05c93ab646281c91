//! Races, at each isolation level. None may end in a serialization failure or a deadlock.

use std::sync::{Barrier, Mutex};
use std::time::Duration;

use super::{Session, Wallets};

const RACERS: usize = 6;

fn at_each_level(test: impl Fn(&Wallets, &dyn Fn() -> Session)) {
    for level in ["read committed", "repeatable read", "serializable"] {
        // Serializable reads lock index pages, which other tests' books share.
        static SERIALIZABLE: Mutex<()> = Mutex::new(());
        let _alone = (level == "serializable").then(|| SERIALIZABLE.lock());
        let wallets = Wallets::new();
        let connect = || {
            let mut session = wallets.connect();
            session.run(&format!("SET default_transaction_isolation = '{level}'"));
            session
        };
        println!("at {level}");
        test(&wallets, &connect);
        wallets.book.assert_verifies();
    }
}

/// Runs each racer's statement `rounds` times, all starting together. Returns the results, and
/// asserts that every failure has the `allowed` SQLSTATE.
fn race(
    connect: &dyn Fn() -> Session,
    rounds: usize,
    allowed: &str,
    statement: impl Fn(usize, usize) -> String + Sync,
) -> Vec<String> {
    let (start, statement) = (&Barrier::new(RACERS), &statement);
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let racer = |(racer, mut session): (usize, Session)| {
            scope.spawn(move || {
                start.wait();
                (0..rounds)
                    .map(|round| session.attempt(&statement(racer, round)))
                    .collect::<Vec<_>>()
            })
        };
        let racers: Vec<_> = (0..RACERS).map(|_| connect()).enumerate().map(racer).collect();
        racers.into_iter().flat_map(|racer| racer.join().unwrap()).collect()
    });
    outcomes
        .into_iter()
        .filter_map(|outcome| outcome.inspect_err(|state| assert_eq!(state, allowed)).ok())
        .collect()
}

/// Starts `second` while `first`'s transaction is open, sees that it waits, and then commits.
fn behind(
    wallets: &Wallets,
    first: &mut Session,
    second: &mut Session,
    statement: &str,
) -> Result<String, String> {
    let waits = format!(
        "SELECT cardinality(pg_blocking_pids({})) > 0",
        second.run("SELECT pg_backend_pid()")
    );
    let mut admin = wallets.book.server.admin();
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| second.attempt(statement));
        while admin.value(&waits) == "f" {
            assert!(!waiter.is_finished(), "{statement} did not wait");
            std::thread::sleep(Duration::from_millis(5));
        }
        first.run("COMMIT");
        waiter.join().unwrap()
    })
}

#[test]
fn racing_debits_and_holds_never_pass_min_balance() {
    at_each_level(|_, connect| {
        let spend = |racer: usize, _| {
            format!(
                "SELECT balance.{}($book, $a, $b, 1); SELECT pg_sleep(0.001)",
                ["transfer", "hold"][racer % 2]
            )
        };
        assert_eq!(race(connect, 30, "23B04", spend).len(), 100);
        assert_eq!(connect().run("SELECT balance.available_balance($book, $a)"), "0.00");
    });
}

#[test]
fn racing_retries_post_once_and_all_get_that_entry() {
    at_each_level(|_, connect| {
        let retry = |_, round| {
            format!(
                "SELECT balance.transfer($book, $a, $b, 1, idempotency_key => 'k{round}'), pg_sleep(0.002)"
            )
        };
        let results = race(connect, 20, "none", retry);
        assert!(results.chunks(20).all(|ids| *ids == results[..20]), "{results:?}");
        assert_eq!(connect().balances(), "80.00|20.00");
    });
}

#[test]
fn a_retry_posts_if_the_first_call_rolls_back() {
    at_each_level(|wallets, connect| {
        let (mut first, mut second) = (connect(), connect());
        let transfer = "SELECT balance.transfer($book, $bank, $b, 1, idempotency_key => 'k')";
        first.run(&format!("BEGIN; SAVEPOINT s; {transfer}; ROLLBACK TO s; {transfer}"));
        let posted = first.run(transfer);
        assert_eq!(behind(wallets, &mut first, &mut second, transfer), Ok(posted));
        first.run("BEGIN; SELECT balance.transfer($book, $bank, $b, 2, idempotency_key => 'other'); ROLLBACK");
        second.run("SELECT balance.transfer($book, $bank, $b, 4, idempotency_key => 'other')");
        assert_eq!(second.balances(), "100.00|5.00");
    });
}

#[test]
fn a_hold_is_captured_once_and_an_entry_reversed_once() {
    at_each_level(|_, connect| {
        let mut app = connect();
        let holds = app.run("SELECT balance.hold($book, $a, $b, 2) FROM generate_series(1, 10)");
        let holds: Vec<_> = holds.lines().collect();
        let entries = race(connect, 10, "23B07", |_, round| {
            format!("SELECT balance.capture($book, {})", holds[round])
        });
        assert_eq!((entries.len(), app.balances()), (10, "80.00|20.00".into()));
        assert_eq!(
            race(connect, 10, "23B03", |_, round| format!(
                "SELECT balance.reverse_entry($book, {})",
                entries[round]
            ))
            .len(),
            10
        );
        assert_eq!(app.balances(), "100.00|0.00");
    });
}

#[test]
fn opposite_transfers_and_batches_do_not_deadlock() {
    at_each_level(|_, connect| {
        connect().run(
            "SELECT balance.transfer($book, $bank, wallet, 1000) FROM unnest(ARRAY[$a, $b]) wallet",
        );
        race(connect, 40, "none", |racer, round| {
            // A batch is the same two keyed transfers, in either order, and two unkeyed ones.
            let (from, to, keys) =
                if racer % 2 == 0 { ("$a", "$b", ["x", "y"]) } else { ("$b", "$a", ["y", "x"]) };
            match round % 2 {
                0 => format!("SELECT balance.transfer($book, {from}, {to}, 1)"),
                _ => format!(
                    "SELECT balance.transfer_many($book, ARRAY[{from}, {to}, {from}, {to}], ARRAY[{to}, {from}, {to}, {from}],
                         '{{1, 1, 2, 2}}', idempotency_keys => '{{{}{round}, {}{round}, NULL, NULL}}')",
                    keys[0], keys[1]
                ),
            }
        });
        assert_eq!(connect().balances(), "1100.00|1000.00");
    });
}

#[test]
fn paying_one_account_waits_for_no_one() {
    at_each_level(|_, connect| {
        let mut sessions = [(); 3].map(|()| connect());
        for (amount, session) in (1..).zip(&mut sessions) {
            session.run(&format!("SET lock_timeout = '5s'; BEGIN; SELECT balance.transfer($book, $bank, $a, {amount}, '2026-01-01')"));
            assert_eq!(session.balances(), format!("10{amount}.00|0.00"));
        }
        // Having read the balance, they would rightly conflict at SERIALIZABLE, so only one commits.
        for (end, session) in ["COMMIT", "ROLLBACK", "ROLLBACK"].iter().zip(&mut sessions) {
            session.run(end);
        }
        race(connect, 50, "none", |_, _| "SELECT balance.transfer($book, $bank, $a, 1)".into());
        assert_eq!(connect().balances(), "401.00|0.00");
    });
}

#[test]
fn no_post_lands_in_a_period_locked_meanwhile() {
    at_each_level(|wallets, connect| {
        let (mut locker, mut writer) = (connect(), connect());
        // A writer whose snapshot is older than the lock.
        writer.run("BEGIN; SELECT 1");
        locker.run("BEGIN; SELECT balance.lock_period($book, '2026-01-31')");
        assert_eq!(
            behind(
                wallets,
                &mut locker,
                &mut writer,
                "SELECT balance.transfer($book, $a, $b, 1, '2026-01-15')"
            ),
            Err("23B02".into())
        );
        // A locker whose snapshot is older than a post, which the seal must cover.
        writer.run("ROLLBACK; BEGIN; SELECT balance.transfer($book, $a, $b, 1, '2026-02-15')");
        behind(
            wallets,
            &mut writer,
            &mut locker,
            "SELECT balance.lock_period($book, '2026-02-28')",
        )
        .unwrap();
    });
}

#[test]
fn limiting_or_archiving_does_not_race_with_a_post() {
    at_each_level(|wallets, connect| {
        let (mut first, mut second) = (connect(), connect());
        for (number, (change, refused_change, refused_post)) in [
            ("set_min_balance($book, $new, 0)", "23B04", "23B04"),
            ("archive_account($book, $new)", "23503", "23B08"),
        ]
        .into_iter()
        .enumerate()
        {
            for change_first in [false, true] {
                let new = first.run(&format!("SELECT balance.create_account($book, 'New {number} {change_first}', 'liability')"));
                let [change, post] = [change, "transfer($book, $new, $bank, 1)"]
                    .map(|call| format!("SELECT balance.{}", call.replace("$new", &new)));
                let (earlier, later, state) = if change_first {
                    (change, post, refused_post)
                } else {
                    (post, change, refused_change)
                };
                first.run(&format!("BEGIN; {earlier}"));
                assert_eq!(behind(wallets, &mut first, &mut second, &later), Err(state.into()));
            }
        }
    });
}

#[test]
fn a_transaction_reads_its_own_writes_also_after_a_savepoint_rollback() {
    at_each_level(|_, connect| {
        let mut app = connect();
        app.run("BEGIN; SELECT balance.transfer($book, $a, $b, 10); SAVEPOINT s; SELECT balance.transfer($book, $bank, $a, 500)");
        assert_eq!(app.run("SELECT balance.transfer($book, $a, $b, 400) > 0, balance.account_balance($book, $a)"), "t|190.00");
        app.run("ROLLBACK TO s");
        assert_eq!(app.balances(), "90.00|10.00");
        app.refuses("23B04", "SELECT balance.transfer($book, $a, $b, 91)");
        app.run("ROLLBACK TO s; SELECT balance.transfer($book, $a, $b, 90); COMMIT");
        assert_eq!(app.balances(), "0.00|100.00");
    });
}

#[test]
fn a_snapshot_sees_its_own_posts_and_not_later_ones() {
    let wallets = Wallets::new();
    let (mut app, mut other) = (wallets.connect(), wallets.connect());
    app.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    other.run("SELECT balance.transfer($book, $a, $b, 60, '2026-01-01')");
    app.run("SELECT balance.transfer($book, $a, $b, 1, '2026-01-01')");
    assert_eq!(app.balances(), "99.00|1.00");
    // The limit counts what is really there.
    app.refuses("23B04", "SELECT balance.transfer($book, $a, $b, 40)");
}

#[test]
fn accounts_with_one_new_parent_are_created_side_by_side() {
    at_each_level(|_, connect| {
        let create = |racer, round| {
            format!("SELECT balance.create_account($book, 'Group {round}:{racer}', 'asset')")
        };
        assert_eq!(race(connect, 10, "none", create).len(), 60);
    });
}

#[test]
fn what_a_backend_remembers_ends_with_a_rollback_or_anothers_change() {
    let wallets = Wallets::new();
    let (mut app, mut other) = (wallets.connect(), wallets.connect());
    for (begin, undo) in [("BEGIN", "ROLLBACK"), ("BEGIN; SAVEPOINT s", "ROLLBACK TO s; COMMIT")] {
        let gone =
            app.run(&format!("{begin}; SELECT balance.create_account($book, 'Gone', 'asset')"));
        let transfer = format!("SELECT balance.transfer($book, {gone}, $bank, 1)");
        app.run(&format!("{transfer}; {undo}"));
        app.refuses("P0002", &transfer);
    }
    let transfer = "SELECT balance.transfer($book, $a, $b, 1, '2026-01-15')";
    for (change, state) in
        [("set_min_balance($book, $a, 99)", "23B04"), ("lock_period($book, '2026-01-31')", "23B02")]
    {
        app.run(transfer);
        other.run(&format!("SELECT balance.{change}"));
        app.refuses(state, transfer);
        other.run("SELECT balance.set_min_balance($book, $a, 0)");
    }
}

#[test]
fn captures_releases_and_reversals_of_their_own_rows_do_not_conflict() {
    at_each_level(|_, connect| {
        let ids = |call: &str| {
            let made = connect().run(&format!(
                "SELECT balance.{call}($book, $bank, $b, 1) FROM generate_series(1, {RACERS} * 10)"
            ));
            made.lines().map(str::to_owned).collect::<Vec<_>>()
        };
        for (call, ids) in
            [("capture", ids("hold")), ("release", ids("hold")), ("reverse_entry", ids("transfer"))]
        {
            race(connect, 10, "none", |racer, round| {
                format!(
                    "SELECT balance.{call}($book, {}), pg_sleep(0.002)",
                    ids[racer * 10 + round]
                )
            });
        }
        assert_eq!(connect().balances(), "100.00|60.00");
    });
}

#[test]
fn a_limit_set_while_a_report_reads_the_accounts_still_holds() {
    let wallets = Wallets::new();
    let (mut reader, mut limiter) = (wallets.connect(), wallets.connect());
    let last = reader.run(
        "SELECT max(id) FROM (SELECT balance.create_account($book, 'W' || n, 'liability') AS id FROM generate_series(1, 3000) n) made
         WHERE balance.transfer($book, $bank, id, 1) > 0",
    );
    let report = format!("SELECT balance.call('{}', 'trial_balance')", wallets.book.secret);
    for delay in 0..10 {
        limiter.run(&format!("SELECT balance.set_min_balance($book, {last}, NULL)"));
        limiter.run(&format!("BEGIN; SELECT balance.set_min_balance($book, {last}, 0)"));
        std::thread::scope(|scope| {
            scope.spawn(|| reader.run(&report));
            std::thread::sleep(Duration::from_millis(delay * 8));
            limiter.run("COMMIT");
        });
        reader.refuses("23B04", &format!("SELECT balance.transfer($book, {last}, $bank, 2)"));
    }
}

#[test]
fn a_closed_hold_frees_exactly_its_money_within_a_transaction() {
    let wallets = Wallets::new();
    let mut app = wallets.connect();
    app.run("BEGIN; SELECT balance.capture($book, balance.hold($book, $a, $b, 60), 10), balance.release($book, balance.hold($book, $a, $b, 90))");
    app.run("SELECT balance.transfer($book, $a, $b, 90)");
    app.refuses("23B04", "SELECT balance.transfer($book, $a, $b, 0.01)");
}
