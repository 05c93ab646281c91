//! Keeps this library off functions and tables of another release.

use balance_core::release::{RELEASE, UPGRADE, is_later};
use balance_core::{Code, Result};

use crate::pg::{Table, export, installed};

/// Every SQL function starts here.
pub fn admit() -> Result<()> {
    installed::hold(|| {
        check_functions()?;
        match usable_tables()? {
            tables if tables == RELEASE => Ok(()),
            tables => Err(Code::VersionMismatch.error(
                format!("Balance is at {RELEASE}, but its tables are still at {tables}."),
                "Back up the database. Then, as a superuser: SELECT balance.migrate();",
            )),
        }
    })
}

export!(version());
fn version() -> Result<String> {
    Ok(RELEASE.to_owned())
}

pub fn check_functions() -> Result<()> {
    let functions = installed::extension_version().unwrap_or_default();
    if functions == RELEASE {
        return Ok(());
    }
    let hint = match is_later(&functions) {
        true => install_hint(&functions),
        false => format!("Back up the database. Then, as a superuser: {UPGRADE}"),
    };
    let message = format!(
        "This connection runs Balance's library {RELEASE}, but the extension is at {functions}."
    );
    Err(Code::VersionMismatch.error(message, hint))
}

/// The tables' release, if they are whole and not from a later one.
pub fn usable_tables() -> Result<String> {
    let row = Table::read(c"schema_version").find::<String>(c"schema_version_pkey", &[]);
    let Some(tables) = row else {
        return Err(Code::VersionMismatch.error(
            "Balance's tables are here, but not the row that names their version.",
            "Let the restore finish, or restore the whole dump into an empty database.",
        ));
    };
    if is_later(&tables) {
        let message = format!("The tables are from Balance {tables}, and this is only {RELEASE}.");
        return Err(Code::VersionMismatch.error(message, install_hint(&tables)));
    }
    // `DROP EXTENSION … CASCADE` leaves the rows, and takes the triggers and policies with it.
    if !Table::read(c"book").guards_deletes() {
        return Err(Code::Internal.error(
            "The books are here, but not their guards.",
            "Let the restore finish. If the extension was dropped, move the rows to a new \
             database, as docs/upgrades.md describes.",
        ));
    }
    Ok(tables)
}

fn install_hint(release: &str) -> String {
    format!(
        "Install Balance {release} or later on the server, if that is not done yet. \
         Then reconnect: a connection keeps the library that it loaded."
    )
}
