//! Creating the tables.

use balance_core::{Code, Result};

use crate::pg::{self, Table, export, sql};

const VERSION: i32 = 1;

macro_rules! schema {
    ($($file:literal),* $(,)?) => {
        [$(include_str!(concat!("../../sql/schema/", $file, ".sql"))),*]
    };
}

export!(migrate());
fn migrate() -> Result<i32> {
    // Two at once would both find no tables.
    pg::lock::exclusive(pg::lock::Kind::Schema, 0, 60);
    if sql("SELECT NOT EXISTS (SELECT FROM pg_class WHERE relname = 'schema_version' AND relnamespace = 'balance'::regnamespace)", &[]).one() {
        let files = schema![
            "begin",
            "access",
            "ledger",
            "planning",
            "sharing",
            "prices",
            "investments",
            "proposals",
            "audit",
            "documents",
            "banking",
            "signin",
            "grants",
        ];
        files.into_iter().for_each(pg::run_script);
        sql("INSERT INTO balance.schema_version VALUES ($1)", &[&VERSION]).run();
    }
    check_version().map(|()| VERSION)
}

/// `DROP EXTENSION … CASCADE` leaves the rows, and takes the triggers and policies with it.
pub fn check_guarded() -> Result<()> {
    if Table::read(c"book").guards_deletes() {
        return Ok(());
    }
    Err(Code::Internal.error(
        "The books are here, but their guards were dropped with the extension.",
        "Move the rows to a new database, as docs/administration.md describes.",
    ))
}

pub fn check_version() -> Result<()> {
    check_guarded()?;
    match Table::read(c"schema_version").find::<i32>(c"schema_version_key", &[&VERSION]) {
        Some(_) => Ok(()),
        None => Err(Code::Internal.error(
            format!("This database's tables are not version {VERSION}, which this Balance uses."),
            "Install the release of Balance that made them, or a later one.",
        )),
    }
}
