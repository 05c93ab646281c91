//! Passkeys and their challenges. The gateway checks the signatures.

use balance_core::text::{check_length, one_line, quoted};
use balance_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::sessions::{self, Own, Started, signed_in};
use super::{MINUTE, after, audit, new_secret, sweep};
use crate::access::hash;
use crate::pg::{Timestamp, session, sql};

const MOST_PASSKEYS: usize = 50;
const CHALLENGE_LIFETIME: i64 = 10 * MINUTE;

#[derive(Deserialize)]
pub struct State {
    state: String,
}

/// Returns the ticket that takes it back.
pub fn keep_challenge(State { state }: State) -> Result<String> {
    sweep();
    let (ticket, stored) = new_secret();
    let keep = "INSERT INTO balance.passkey_challenge VALUES ($1, $2, $3)";
    sql(keep, &[&stored, &after(CHALLENGE_LIFETIME), &state]).run();
    Ok(ticket)
}

#[derive(Deserialize)]
pub struct Ticket {
    ticket: String,
}

pub fn take_challenge(Ticket { ticket }: Ticket) -> Result<String> {
    let take =
        "DELETE FROM balance.passkey_challenge WHERE hash = $1 AND expires_at > $2 RETURNING state";
    sql(take, &[&hash(&ticket), &session::now()]).optional().ok_or_else(|| {
        Code::Unauthenticated.error("The passkey's answer came too late, or twice.", "Try again.")
    })
}

#[derive(Deserialize)]
pub struct Add {
    session: String,
    id: String,
    name: String,
    verifier: String,
}

pub fn add(Add { session, id, name, verifier }: Add) -> Result<()> {
    let own = signed_in(&session)?;
    check_length("passkey's name", &name, 100)?;
    check_length("passkey's id", &id, 1_400)?;
    if list(Own { session })?.len() >= MOST_PASSKEYS {
        let message = format!("A person can have {MOST_PASSKEYS} passkeys.");
        return Err(Code::TooLarge.error(message, "Remove one first."));
    }
    let name = Some(one_line(name.trim(), 100)).filter(|name| !name.is_empty());
    let name = name.unwrap_or("Passkey".into());
    let add = "INSERT INTO balance.passkey VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    if sql(add, &[&id, &own.person, &name, &verifier]).run() == 0 {
        return Err(Code::AlreadyExists.error("That passkey is already in use.", "Make a new one."));
    }
    audit(&own, "add_passkey", quoted(&name));
    Ok(())
}

#[derive(Serialize)]
pub struct Listed {
    id: String,
    name: String,
    created_at: Timestamp,
    used_at: Option<Timestamp>,
}

pub fn list(Own { session }: Own) -> Result<Vec<Listed>> {
    let list = "SELECT id, name, created_at, used_at FROM balance.passkey WHERE person_id = $1 ORDER BY created_at";
    let rows = sql(list, &[&signed_in(&session)?.person]).all().into_iter();
    Ok(rows
        .map(|(id, name, created_at, used_at)| Listed { id, name, created_at, used_at })
        .collect())
}

#[derive(Deserialize)]
pub struct Remove {
    session: String,
    id: String,
}

pub fn remove(Remove { session, id }: Remove) -> Result<()> {
    let own = signed_in(&session)?;
    let remove = "DELETE FROM balance.passkey WHERE id = $1 AND person_id = $2 RETURNING name";
    let name: String = sql(remove, &[&id, &own.person]).optional().ok_or_else(unknown)?;
    audit(&own, "remove_passkey", quoted(&name));
    Ok(())
}

#[derive(Deserialize)]
pub struct Find {
    id: String,
}

/// Returns its verifier.
pub fn find(Find { id }: Find) -> Result<String> {
    sql("SELECT verifier FROM balance.passkey WHERE id = $1", &[&id]).optional().ok_or_else(unknown)
}

#[derive(Deserialize)]
pub struct Verified {
    id: String,
    /// With its counter moved on.
    verifier: String,
    #[serde(default)]
    brief: bool,
}

pub fn sign_in(Verified { id, verifier, brief }: Verified) -> Result<Started> {
    let note =
        "UPDATE balance.passkey SET verifier = $2, used_at = $3 WHERE id = $1 RETURNING person_id";
    let person = sql(note, &[&id, &verifier, &session::now()]).optional().ok_or_else(unknown)?;
    Ok(sessions::start(person, "a passkey", brief))
}

fn unknown() -> Error {
    Code::NotFound.error("That passkey is not known here.", "Sign in with a link, then add one.")
}
