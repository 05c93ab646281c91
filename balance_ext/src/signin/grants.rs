//! OAuth grants. Each is one assistant credential, which its passing tokens point to.

use balance_core::text::quoted;
use balance_core::{Code, Error, Result};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::clients::Claim;
use super::{DAY, MINUTE, after, audit, store, sweep};
use crate::access::{Credential, CredentialId, Kind, Purpose, Scope, Source, Token, hash};
use crate::pg::{FromRow, Row, Timestamp, session, sql};

const ACCESS_LIFETIME: i64 = 15 * MINUTE;
/// A grant ends when it has not been refreshed for this long.
const IDLE_LIFETIME: i64 = 60 * DAY;

#[derive(Serialize)]
pub struct Tokens {
    access_token: String,
    token_type: &'static str,
    expires_in: i64,
    refresh_token: String,
    scope: &'static str,
}

fn issue(credential: CredentialId, scope: Scope, client: String, resource: String) -> Tokens {
    sweep();
    let (client, resource) = (Some(client), Some(resource));
    let expires_at = after(IDLE_LIFETIME);
    let extend = "UPDATE balance.credential SET expires_at = $2 WHERE id = $1";
    sql(extend, &[&credential, &expires_at]).run();
    let refresh = Token { credential, purpose: Purpose::Refresh, expires_at, client, resource };
    let refresh_token = refresh.issue();
    let access = Token { purpose: Purpose::Access, expires_at: after(ACCESS_LIFETIME), ..refresh };
    Tokens {
        access_token: access.issue(),
        token_type: "Bearer",
        expires_in: ACCESS_LIFETIME,
        refresh_token,
        scope: if scope == Scope::Write { "read write" } else { "read" },
    }
}

fn end(grant: CredentialId, why: &str) {
    let end = "UPDATE balance.credential SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL";
    if sql(end, &[&grant, &session::now()]).run() > 0 {
        audit(&Credential::with_id(grant), "disconnect_client", why);
    }
}

fn invalid_grant(message: &str) -> Error {
    Code::InvalidGrant.error(message, "Have the person connect the assistant again.")
}

fn check_resource(asked: Option<&str>, bound: &str) -> Result<()> {
    match asked {
        Some(asked) if asked != bound => Err(invalid_grant("The grant is for another resource.")),
        _ => Ok(()),
    }
}

/// A row of `balance.oauth_code`.
struct Consented {
    expires_at: Timestamp,
    client_id: String,
    redirect_uri: String,
    challenge: String,
    resource: String,
    /// With an id once the code has been exchanged.
    grant: Credential,
}

impl FromRow for Consented {
    fn from_row(row: &mut Row) -> Consented {
        let (expires_at, client_id, redirect_uri, challenge, resource) = row.skip(1).read();
        let (person, book, scope, approval, id) = row.read();
        let (kind, source) = (Kind::Assistant, Source::OAuth);
        let grant = Credential {
            id,
            kind,
            scope,
            approval,
            book,
            source,
            ..Credential::on_behalf_of(person)
        };
        Consented { expires_at, client_id, redirect_uri, challenge, resource, grant }
    }
}

#[derive(Deserialize)]
pub struct Exchange {
    #[serde(flatten)]
    client: Claim,
    code: String,
    code_verifier: String,
    redirect_uri: Option<String>,
    resource: Option<String>,
}

pub fn exchange(asked: Exchange) -> Result<Tokens> {
    let client = asked.client.check()?;
    let stored = hash(&asked.code);
    let find = "SELECT * FROM balance.oauth_code WHERE hash = $1 FOR UPDATE";
    let mut code = sql(find, &[&stored])
        .optional()
        .filter(|code: &Consented| code.client_id == asked.client.client_id)
        .ok_or_else(|| invalid_grant("The code is not known."))?;
    // Before the replay check, or whoever merely saw the code could end the grant with it.
    if BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&asked.code_verifier)) != code.challenge {
        return Err(invalid_grant("The code_verifier does not match the code_challenge."));
    }
    if let Some(grant) = code.grant.id {
        end(grant, "Its authorization code was used twice");
        return Err(invalid_grant("The code was used before, so its grant is now revoked."));
    }
    if code.expires_at <= session::now() {
        return Err(invalid_grant("The code has expired."));
    }
    if asked.redirect_uri.is_some_and(|uri| uri != code.redirect_uri) {
        return Err(invalid_grant("The redirect_uri is not the one that the code was sent to."));
    }
    check_resource(asked.resource.as_deref(), &code.resource)?;

    let id = store(&mut code.grant, &client.name);
    sql("UPDATE balance.oauth_code SET credential_id = $2 WHERE hash = $1", &[&stored, &id]).run();
    let scope = code.grant.scope;
    audit(&code.grant, "connect_client", format!("{}, to {scope}", quoted(&client.name)));
    Ok(issue(id, scope, code.client_id, code.resource))
}

/// The client's own token, locked so that of two uses at once one comes second.
fn token_of(client: &Claim, secret: &str) -> Result<Option<Token>> {
    client.check()?;
    let find = "SELECT * FROM balance.token WHERE hash = $1 AND client_id = $2 FOR UPDATE";
    Ok(sql(find, &[&hash(secret), &client.client_id]).optional())
}

#[derive(Deserialize)]
pub struct Refresh {
    #[serde(flatten)]
    client: Claim,
    refresh_token: String,
    resource: Option<String>,
}

pub fn refresh(asked: Refresh) -> Result<Tokens> {
    let token = token_of(&asked.client, &asked.refresh_token)?
        .filter(|token| token.purpose != Purpose::Access)
        .ok_or_else(|| invalid_grant("The refresh token is not known."))?;
    if token.purpose == Purpose::Rotated {
        end(token.credential, "A refresh token was used twice");
        return Err(invalid_grant(
            "The refresh token was used before, so its grant is now revoked.",
        ));
    }
    let grant = Credential::with_id(token.credential);
    if grant.check_live().is_err() || token.expires_at <= session::now() {
        return Err(invalid_grant("The grant has been revoked or has expired."));
    }
    let resource = token.resource.unwrap_or_default();
    check_resource(asked.resource.as_deref(), &resource)?;
    let rotate = "UPDATE balance.token SET purpose = 'rotated' WHERE hash = $1";
    sql(rotate, &[&hash(&asked.refresh_token)]).run();
    Ok(issue(token.credential, grant.scope, asked.client.client_id, resource))
}

#[derive(Deserialize)]
pub struct Revoke {
    #[serde(flatten)]
    client: Claim,
    token: String,
}

/// Any of a grant's tokens ends all of it. An unknown one is no error (RFC 7009, 2.2).
pub fn revoke(asked: Revoke) -> Result<()> {
    if let Some(token) = token_of(&asked.client, &asked.token)? {
        end(token.credential, "The client revoked its token");
    }
    Ok(())
}
