//! Creating the tables, and bringing those of an earlier release up to this one.

use balance_core::Result;
use balance_core::release::RELEASE;

use crate::pg::{self, export, sql};
use crate::version;

macro_rules! schema {
    ($($file:literal),* $(,)?) => {
        [$(include_str!(concat!("../../sql/schema/", $file, ".sql"))),*]
    };
}

export!(any_version migrate());
fn migrate() -> Result<String> {
    // Two at once would both find the same work to do.
    pg::lock::exclusive(pg::lock::Kind::Schema, 0, 60);
    version::check_functions()?;
    if sql("SELECT NOT EXISTS (SELECT FROM pg_class WHERE relname = 'schema_version' AND relnamespace = 'balance'::regnamespace)", &[]).one() {
        change_tables(&schema![
            "version",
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
        ]);
    } else if version::usable_tables()? != RELEASE {
        change_tables(&[include_str!("../../sql/migrate.sql")]);
    }
    version::admit().map(|()| RELEASE.to_owned())
}

/// A new table gets the same helpers and the same protection, whichever script made it.
fn change_tables(scripts: &[&'static str]) {
    let [begin, grants] = schema!["begin", "grants"];
    pg::run_script(begin);
    scripts.iter().copied().for_each(pg::run_script);
    pg::run_script(grants);
}
