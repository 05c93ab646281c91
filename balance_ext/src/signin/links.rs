//! One-time sign-in links.

use balance_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::sessions::{self, Started};
use super::{MINUTE, after, new_secret, sweep};
use crate::access::{email_of, hash, person_known_as};
use crate::pg::{Table, session, sql};

const MINUTES: i64 = 15;
/// Anyone can have a link sent to anyone, from any number of addresses.
const MOST_MAILED: i64 = 5;

#[derive(Deserialize)]
pub struct Site {
    origin: String,
}

/// Notes where the gateway is, so that `balance login-link` need not be told.
pub fn announce(Site { origin }: Site) -> Result<()> {
    crate::access::logins::check_keys_are_not_logged()?;
    let note = "INSERT INTO balance.site VALUES (true, $1) ON CONFLICT (only_row) DO UPDATE SET origin = $1";
    sql(note, &[&origin]).run();
    Ok(())
}

#[derive(Deserialize)]
pub struct Issue {
    email: String,
    #[serde(default)]
    mailed: bool,
}

#[derive(Serialize)]
pub struct Link {
    token: String,
    email: String,
    minutes: i64,
    origin: Option<String>,
}

pub fn issue(Issue { email, mailed }: Issue) -> Result<Link> {
    let person = person_known_as(&email)?;
    // Requests at once take turns, or each would count none of the others.
    Table::write(c"person").lock::<i64>(c"person_pkey", &[&person]);
    let waiting = "SELECT count(*) FROM balance.signin_link WHERE person_id = $1 AND mailed AND expires_at > $2";
    if mailed && sql(waiting, &[&person, &session::now()]).one::<i64>() >= MOST_MAILED {
        let message = format!("{MOST_MAILED} mailed links are still waiting to be used.");
        return Err(Code::Busy.error(message, "Use one of them."));
    }
    sweep();
    let (token, stored) = new_secret();
    sql(
        "INSERT INTO balance.signin_link VALUES ($1, $2, $3, $4)",
        &[&stored, &person, &after(MINUTES * MINUTE), &mailed],
    )
    .run();
    let origin = sql("SELECT origin FROM balance.site WHERE only_row", &[]).optional();
    Ok(Link { token, email: email_of(person), minutes: MINUTES, origin })
}

#[derive(Deserialize)]
pub struct Presented {
    token: String,
    #[serde(default)]
    brief: bool,
}

/// Whose link it is. This does not use it up.
pub fn inspect(link: Presented) -> Result<String> {
    let find = "SELECT person_id FROM balance.signin_link WHERE hash = $1 AND expires_at > $2";
    sql(find, &[&hash(&link.token), &session::now()]).optional().map(email_of).ok_or_else(gone)
}

pub fn spend(link: Presented) -> Result<Started> {
    let take =
        "DELETE FROM balance.signin_link WHERE hash = $1 AND expires_at > $2 RETURNING person_id";
    let person = sql(take, &[&hash(&link.token), &session::now()]).optional().ok_or_else(gone)?;
    Ok(sessions::start(person, "a link", link.brief))
}

fn gone() -> Error {
    let hint = format!("Ask for a new one. A link works once, within {MINUTES} minutes.");
    Code::Unauthenticated.error("This link has been used or has expired.", hint)
}
