//! A harness for tests and benchmarks against a real PostgreSQL, which the `balance` program starts.

mod answers;
mod book;
mod server;
mod sql;

pub use answers::{assert_has, find};
pub use book::{Book, Key};
pub use server::{Server, postgres_program, program};
pub use sql::Sql;
