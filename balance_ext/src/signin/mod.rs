//! Signing people in, and connecting assistants by OAuth: the steps of `balance.signin`.
//!
//! A step that answers with an error is not rolled back, so that a replayed secret can revoke
//! what it stood for. Each therefore checks before it writes.

mod clients;
mod consent;
mod grants;
mod links;
mod passkeys;
mod sessions;

use balance_core::text::{one_line, quoted};
use balance_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::access::{Credential, CredentialId, hash, new_key};
use crate::audit::Event;
use crate::pg::{self, Bytes, Jsonb, Timestamp, export, session, sql};

const MINUTE: i64 = 60;
const DAY: i64 = 24 * 60 * MINUTE;

export!(signin(step, args));
fn signin(step: String, args: Jsonb) -> Result<Jsonb> {
    let arguments = args.parse()?;
    let outcome = match step.as_str() {
        "announce" => run(links::announce, arguments),
        "issue_link" => run(links::issue, arguments),
        "inspect_link" => run(links::inspect, arguments),
        "use_link" => run(links::spend, arguments),
        "sign_out" => run(sessions::end, arguments),
        "keep_challenge" => run(passkeys::keep_challenge, arguments),
        "take_challenge" => run(passkeys::take_challenge, arguments),
        "add_passkey" => run(passkeys::add, arguments),
        "list_passkeys" => run(passkeys::list, arguments),
        "remove_passkey" => run(passkeys::remove, arguments),
        "find_passkey" => run(passkeys::find, arguments),
        "use_passkey" => run(passkeys::sign_in, arguments),
        "register_client" => run(clients::register, arguments),
        "find_client" => run(clients::find, arguments),
        "check_request" => run(consent::check, arguments),
        "list_books" => run(consent::books, arguments),
        "consent" => run(consent::give, arguments),
        "exchange_code" => run(grants::exchange, arguments),
        "refresh" => run(grants::refresh, arguments),
        "revoke_token" => run(grants::revoke, arguments),
        _ => Err(Error::invalid(
            format!("There is no step {}.", quoted(&step)),
            "Run the gateway and the extension of one release.",
        )),
    };
    Ok(crate::call::envelope(outcome, None))
}

fn run<A: DeserializeOwned, T: Serialize>(
    step: fn(A) -> Result<T>,
    arguments: Value,
) -> Result<Value> {
    let arguments = serde_json::from_value(arguments).map_err(|error| {
        let problem = one_line(&crate::access::without_keys(&error.to_string()), 200);
        Error::invalid(format!("The request does not fit: {problem}."), "Correct it.")
    })?;
    step(arguments).map(|answer| json!(answer))
}

fn after(seconds: i64) -> Timestamp {
    session::now().plus_seconds(seconds)
}

/// A new secret, and the form in which it is stored.
fn new_secret() -> (String, Bytes) {
    let secret = new_key();
    let stored = hash(&secret);
    (secret, stored)
}

/// Called by each step that adds a row, so that the tables stay small with no job to schedule.
fn sweep() {
    for statement in [
        "DELETE FROM balance.signin_link WHERE hash = ANY (ARRAY(
         SELECT hash FROM balance.signin_link WHERE expires_at < $1 LIMIT 100 FOR UPDATE SKIP LOCKED))",
        "DELETE FROM balance.passkey_challenge WHERE hash = ANY (ARRAY(
         SELECT hash FROM balance.passkey_challenge WHERE expires_at < $1 LIMIT 100 FOR UPDATE SKIP LOCKED))",
        "DELETE FROM balance.oauth_client WHERE id = ANY (ARRAY(
         SELECT id FROM balance.oauth_client WHERE expires_at < $1 LIMIT 100 FOR UPDATE SKIP LOCKED))",
        "DELETE FROM balance.oauth_code WHERE hash = ANY (ARRAY(
         SELECT hash FROM balance.oauth_code WHERE expires_at < $1 LIMIT 100 FOR UPDATE SKIP LOCKED))",
        "DELETE FROM balance.token WHERE hash = ANY (ARRAY(
         SELECT hash FROM balance.token WHERE expires_at < $1 LIMIT 100 FOR UPDATE SKIP LOCKED))",
    ] {
        // A day late, so that an expired token is still called that, and a replayed code noticed.
        sql(statement, &[&after(-DAY)]).run();
    }
}

/// Stores a session's or a grant's credential, and gives it its id.
fn store(credential: &mut Credential, name: &str) -> CredentialId {
    let id = *credential.id.insert(CredentialId(pg::next_id(c"credential_id_seq")));
    let Credential { person, kind, scope, approval, book, expires_at, source, .. } = &*credential;
    sql(
        "INSERT INTO balance.credential (id, person_id, kind, scope, approval, book_id, expires_at, source, name)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        &[&id, person, kind, scope, approval, book, expires_at, source, &name],
    )
    .run();
    id
}

fn audit(credential: &Credential, deed: &str, summary: impl Into<String>) {
    let event = Event { book: credential.book, summary: Some(summary.into()), ..Event::default() };
    event.record(credential, deed, "applied");
}
