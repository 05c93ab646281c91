//! One round: new people and books, the calls, and the checks after them.

use balance_tests::Server;
use serde_json::{Value, json};

use super::choices::Choices;
use super::matching::Placeholders;
use super::model::values::{UNMODELLED, number, placeholder, with};
use super::model::{Call, Door, World};
use super::product::Product;
use super::tally::Tally;

const TRACED: usize = 12;
const STEPS_BETWEEN_AUDITS: usize = 25;

struct Round<'a> {
    seed: u64,
    step: usize,
    choices: Choices,
    world: World,
    product: Product,
    placeholders: Placeholders,
    tally: &'a mut Tally,
    /// The calls, each with its step and what the model said.
    trace: Vec<(usize, Call, &'static str)>,
    /// How many of the model's events have been found in the audit table.
    audited: usize,
}

pub fn run(server: &Server, seed: u64, steps: usize, tally: &mut Tally) {
    let mut placeholders = Placeholders::default();
    let product = Product::new(server, &mut placeholders);
    let (choices, world, trace) = (Choices::new(seed), World::new(product.today), Vec::new());
    let mut round =
        Round { seed, step: 0, choices, world, product, placeholders, tally, trace, audited: 0 };
    while round.step < steps {
        round.product.in_use = round.choices.random.usize(..2);
        if round.choices.is_idle() && round.choices.random.u32(..60) == 0 {
            round.transaction();
        } else {
            let call = round.choices.next(&round.world);
            round.call(call);
        }
        if round.world.events.len() >= round.audited + STEPS_BETWEEN_AUDITS {
            round.check_audit();
        }
    }
    for call in Choices::closing(&round.world) {
        round.call(call);
    }
    round.check_audit();
}

impl Round<'_> {
    /// Returns whether the call succeeded.
    fn call(&mut self, call: Call) -> bool {
        let Some(arguments) = self.placeholders.filled(&call.arguments) else { return false };
        let expected = self.world.answer(&call, self.step + 1);
        let outcome = expected.as_ref().err().copied().unwrap_or("ok");
        self.tally.count(&call, outcome);
        if outcome == UNMODELLED {
            return false;
        }
        self.step += 1;
        let secret = self
            .placeholders
            .filled(&placeholder("secret", call.key))
            .unwrap_or(json!("bal_unknown"));
        let found = self.product.call(call.door, secret.as_str().unwrap(), call.name, &arguments);
        if let Ok(answer) = &expected {
            self.choices.follow(&self.world, &call, answer);
            if let Some(number) = number("proposal", &call.arguments["proposal"])
                .filter(|_| answer["status"] == "applied")
            {
                self.tally.count(
                    &Call { name: self.world.proposals[number].tool, ..call.clone() },
                    "applied",
                );
            }
        }
        self.trace.push((self.step, call, outcome));

        let expected = match expected {
            Ok(result) => json!({"error": null, "result": result}),
            Err(code) => json!({"error": {"code": code}}),
        };
        if let Err(difference) = self.placeholders.compare(&expected, &found) {
            self.fail(self.step, format!("answer{difference}\nThe product answered {found}"));
        }
        outcome == "ok"
    }

    /// Several SQL functions in one transaction, any of which, or all, may be rolled back.
    fn transaction(&mut self) {
        let isolation = self.choices.random.choice(["READ COMMITTED", "REPEATABLE READ"]).unwrap();
        self.product.run(&format!("BEGIN ISOLATION LEVEL {isolation}"));
        self.note("BEGIN");
        let book = self.choices.busy_book(&self.world);
        self.maybe_undone("COMMIT", "ROLLBACK", |round| {
            for _ in 0..round.choices.random.u32(2..12) {
                round.product.run("SAVEPOINT step");
                round.maybe_undone("RELEASE step", "ROLLBACK TO step", |round| {
                    let call = round.choices.function(&round.world, book);
                    round.call(call)
                });
            }
            true
        });
    }

    fn maybe_undone(
        &mut self,
        keep: &str,
        undo: &'static str,
        work: impl FnOnce(&mut Self) -> bool,
    ) {
        let (books, events, known) =
            (self.world.books.clone(), self.world.events.len(), self.placeholders.count());
        if work(self) && self.choices.random.u32(..6) > 0 {
            return self.product.run(keep);
        }
        self.product.run(undo);
        self.note(undo);
        self.world.books = books;
        self.world.events.truncate(events);
        self.placeholders.forget_after(known);
    }

    fn note(&mut self, statement: &'static str) {
        let call = Call { door: Door::Sql, key: 0, name: statement, arguments: Value::Null };
        self.trace.push((self.step, call, ""));
    }

    /// Each call since the last check has left exactly its own row.
    fn check_audit(&mut self) {
        let books = (0..self.world.books.len()).map(|book| placeholder("book", book)).collect();
        let mut rows = self.product.audited(&self.placeholders.filled(&books).unwrap()).into_iter();
        for event in self.world.events[self.audited..].iter().filter(|event| !event.is_entry) {
            let expected = with(
                event.shown(),
                json!({"book": event.book.map(|book| placeholder("book", book))}),
            );
            let found = rows.next().unwrap_or_default();
            if self.placeholders.compare(&expected, &found).is_err() {
                self.fail(
                    event.step,
                    format!("its audit row should be {expected}, but is {found}"),
                );
            }
        }
        if let Some(row) = rows.next() {
            self.fail(self.step, format!("no call accounts for the audit row {row}"));
        }
        self.audited = self.world.events.len();
    }

    fn fail(&self, step: usize, difference: String) -> ! {
        let line = |(step, Call { door, key, name, arguments }, outcome): &(usize, Call, &str)| {
            match arguments {
                Value::Null => format!("      {name}\n"),
                _ => format!("{step:5} key {key} {door:?} {name} {arguments} => {outcome}\n"),
            }
        };
        let made = &self.trace[..self.trace.partition_point(|(made, ..)| *made <= step)];
        let trace: String = made[made.len().saturating_sub(TRACED)..].iter().map(line).collect();
        let seed = self.seed;
        panic!(
            "Seed {seed}, step {step}: {difference}\n\nThe last calls, with the model's outcomes:\n{trace}\n\
             To run it again: make soak SEED={seed} OPERATIONS={}",
            step.clamp(1, super::ROUND)
        );
    }
}
