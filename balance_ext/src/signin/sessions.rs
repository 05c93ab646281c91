//! Web sessions: a `person` credential whose token a browser keeps.

use balance_core::{Code, Result};
use serde::{Deserialize, Serialize};

use super::{MINUTE, after, audit, store, sweep};
use crate::access::{Credential, PersonId, Purpose, Source, Token};
use crate::pg::{session, sql};

const LIFETIME: i64 = 12 * 60 * MINUTE;
/// For a cookie on loopback, which a browser shows to every port.
const BRIEF_LIFETIME: i64 = 60 * MINUTE;

#[derive(Serialize)]
pub struct Started {
    session: String,
    seconds: i64,
}

pub fn start(person: PersonId, means: &str, brief: bool) -> Started {
    sweep();
    let seconds = if brief { BRIEF_LIFETIME } else { LIFETIME };
    let expires_at = after(seconds);
    let mut own = Credential {
        source: Source::Session,
        expires_at: Some(expires_at),
        ..Credential::on_behalf_of(person)
    };
    let credential = store(&mut own, "Web session");
    audit(&own, "sign_in", format!("With {means}"));
    let token =
        Token { credential, purpose: Purpose::Session, expires_at, client: None, resource: None };
    Started { session: token.issue(), seconds }
}

#[derive(Deserialize)]
pub struct Own {
    pub session: String,
}

/// A key will not do: one that is limited to a book or a time could otherwise outgrow its limits.
pub fn signed_in(session: &str) -> Result<Credential> {
    let credential = Credential::of_key(Some(session))?;
    credential.check_live()?;
    match credential.source {
        Source::Session => Ok(credential),
        _ => Err(Code::Unauthenticated.error("That is not a web session.", "Sign in.")),
    }
}

#[derive(Deserialize)]
pub struct End {
    session: String,
    #[serde(default)]
    everywhere: bool,
}

pub fn end(End { session, everywhere }: End) -> Result<()> {
    let own = signed_in(&session)?;
    sql(
        "UPDATE balance.credential SET revoked_at = $4
         WHERE person_id = $1 AND source = 'session' AND revoked_at IS NULL AND expires_at > $4
             AND (id = $2 OR $3)",
        &[&own.person, &own.id, &everywhere, &session::now()],
    )
    .run();
    if everywhere {
        sql("DELETE FROM balance.signin_link WHERE person_id = $1", &[&own.person]).run();
    }
    audit(&own, "sign_out", if everywhere { "In every browser" } else { "In one browser" });
    Ok(())
}
