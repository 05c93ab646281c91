//! Seeded random calls by several people on several books, each answer compared with a model's.
//!
//! `choices` draws a call, `model` says what it should answer, `product` makes it, `matching`
//! compares the two, and `round` runs the loop. docs/testing.md says what is covered.

mod choices;
mod matching;
mod model;
mod product;
mod round;
mod tally;

use std::panic::{AssertUnwindSafe, catch_unwind};

use balance_tests::{Server, setting};

use self::tally::Tally;

/// The model searches whole books for every answer, so each round starts fresh ones.
const ROUND: usize = 2_500;
/// A soak goes on past a failed round, so that one run shows several faults.
const MOST_FAILURES: usize = 10;

#[test]
fn every_answer_is_the_models() {
    let mut tally = Tally::default();
    round::run(Server::shared(), 1, ROUND, &mut tally);
    tally.assert_covers_the_model();
}

/// Round `n` has the seed `SEED + n`, so that any round can be run again by itself.
#[test]
#[ignore = "make soak runs it"]
fn soak() {
    let first_seed: u64 = setting("SEED", fastrand::u32(..).into());
    let operations: usize = setting("OPERATIONS", 1_000_000);
    println!("SEED={first_seed} OPERATIONS={operations}");
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    for (seed, done) in (first_seed..).zip((0..operations).step_by(ROUND)) {
        if done > 0 && done.is_multiple_of(10 * ROUND) {
            println!("{done} operations");
        }
        let steps = ROUND.min(operations - done);
        let round = AssertUnwindSafe(|| round::run(Server::shared(), seed, steps, &mut tally));
        failed.extend(catch_unwind(round).is_err().then_some(seed));
        if failed.len() == MOST_FAILURES {
            break;
        }
    }
    println!("{tally}");
    assert!(failed.is_empty(), "the rounds with these seeds failed: {failed:?}");
}
