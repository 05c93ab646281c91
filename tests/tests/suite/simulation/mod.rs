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

use balance_tests::{Server, setting};

use self::tally::Tally;

/// The model searches whole books for every answer, so each round starts fresh ones.
const ROUND: usize = 2_500;

/// Round `n` has the seed `seed + n`, so that any round can be run again by itself.
fn simulate(seed: u64, operations: usize, mut after_round: impl FnMut(usize)) -> Tally {
    let mut tally = Tally::default();
    for (seed, done) in (seed..).zip((0..operations).step_by(ROUND)) {
        let steps = ROUND.min(operations - done);
        round::run(Server::shared(), seed, steps, &mut tally);
        after_round(done + steps);
    }
    tally
}

#[test]
fn every_answer_is_the_models() {
    simulate(1, ROUND, drop).assert_covers_the_model();
}

#[test]
#[ignore = "make soak runs it"]
fn soak() {
    let (seed, operations) =
        (setting("SEED", fastrand::u32(..).into()), setting("OPERATIONS", 1_000_000));
    println!("SEED={seed} OPERATIONS={operations}");
    let tally = simulate(seed, operations, |done| {
        if done % (20 * ROUND) == 0 {
            println!("{done} operations agree");
        }
    });
    println!("{tally}");
}
