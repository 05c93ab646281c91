//! PostgreSQL behind safe types. All of the extension's unsafe code is here.
//!
//! A PostgreSQL error unwinds like a panic up to `subtransaction` or the SQL function's boundary,
//! so these functions return plain values. While unwinding, nothing here calls back into the
//! server: the abort that follows frees what was held.
#![allow(unsafe_code)]

mod array;
mod cache;
mod function;
mod insert;
pub mod installed;
mod json;
pub mod lock;
mod numeric;
mod query;
mod row;
mod scan;
pub mod session;
mod table;
mod transaction;
mod value;

pub use cache::Cache;
pub(crate) use function::export;
pub use function::{Change, Set, enter};
pub use json::Jsonb;
pub use query::{run_script, sql, with_one_snapshot};
pub use row::{FromRow, Row};
pub use scan::Position;
pub use table::{Table, next_id, next_ids};
pub use transaction::{Local, Until, check_for_cancel, raise, rehearsal, scratch, subtransaction};
pub use value::{Bytes, FromSql, Stored, Timestamp, ToSql, Values};
pub(crate) use value::{id_type, text_enum};

pgrx::pg_module_magic!();

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    // pgrx's own hook would send backtraces to clients when RUST_BACKTRACE is set.
    std::panic::set_hook(Box::new(|_| {}));
    balance_core::cancel::set_check(check_for_cancel);
    transaction::watch();
    cache::watch();
    installed::watch();
}
