//! A harness for tests and benchmarks against a real PostgreSQL, which the `balance` program starts.

mod answers;
mod book;
mod server;
mod sql;
mod stdio;

pub use answers::{assert_has, find};
pub use book::{Book, Key};
pub use server::{Server, postgres_program, program};
pub use sql::Sql;
pub use stdio::{StdioClient, request};

/// A number from the environment, which runs a test or a benchmark longer or differently.
pub fn setting<T: std::str::FromStr>(name: &str, usual: T) -> T {
    let given = std::env::var(name).ok().filter(|value| !value.is_empty());
    given.map_or(usual, |value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}
