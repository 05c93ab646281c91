//! An authorization request, and the code that a person's consent to it yields.

use balance_core::{Code, Error, Result};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::clients::Client;
use super::sessions::{Own, signed_in};
use super::{MINUTE, after, new_secret, sweep};
use crate::access::{Approval, BookId, Role, Scope, Standing};
use crate::pg::sql;

const CODE_LIFETIME: i64 = 5 * MINUTE;

#[derive(Deserialize)]
pub struct Request {
    client_id: String,
    redirect_uri: String,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    scope: Option<String>,
    resource: String,
}

/// Returns the most that the person may grant. Scopes that mean nothing here are ignored.
pub fn check(request: Request) -> Result<Scope> {
    request.widest_scope()
}

impl Request {
    fn widest_scope(&self) -> Result<Scope> {
        Client::with_id(&self.client_id)?.redirect(&self.redirect_uri)?;
        let digest = self.code_challenge.as_ref().map(|text| BASE64_URL_SAFE_NO_PAD.decode(text));
        if self.code_challenge_method.as_deref() != Some("S256")
            || !matches!(digest, Some(Ok(digest)) if digest.len() == 32)
        {
            let hint = "Send a code_challenge with code_challenge_method S256.";
            return Err(Error::invalid("The request does not use PKCE with S256.", hint));
        }
        let asks = |scope| self.scope.iter().flat_map(|all| all.split(' ')).any(|one| one == scope);
        Ok(if asks("read") && !asks("write") { Scope::Read } else { Scope::Write })
    }
}

#[derive(Serialize)]
pub struct Offered {
    id: BookId,
    name: String,
    role: Role,
    assistant_access: bool,
    assistant_writes: bool,
}

/// The books to choose from, those that are open to assistants first.
pub fn books(Own { session }: Own) -> Result<Vec<Offered>> {
    let mut standings = Standing::all(&signed_in(&session)?);
    standings.sort_by_key(|standing| !standing.book.assistant_access);
    let offer = |Standing { book, role }| Offered {
        id: book.id,
        name: book.name,
        role,
        assistant_access: book.assistant_access,
        assistant_writes: book.assistant_writes,
    };
    Ok(standings.into_iter().map(offer).collect())
}

#[derive(Deserialize)]
pub struct Consent {
    session: String,
    request: Request,
    book: BookId,
    scope: Scope,
    approval: Option<Approval>,
}

/// Returns the code. Roles and switches are left to each call, where a change holds at once.
pub fn give(Consent { session, request, book, scope, approval }: Consent) -> Result<String> {
    let own = signed_in(&session)?;
    if scope > request.widest_scope()? {
        return Err(Code::Forbidden.error("The client asked only to read.", "Choose read."));
    }
    Standing::of(&own, book)?;
    sweep();
    let Request { client_id, redirect_uri, code_challenge, resource, .. } = &request;
    sql("UPDATE balance.oauth_client SET expires_at = NULL WHERE id = $1", &[client_id]).run();
    let (code, stored) = new_secret();
    let (expires_at, approval) = (after(CODE_LIFETIME), approval.unwrap_or(Approval::Prompt));
    sql(
        "INSERT INTO balance.oauth_code VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        &[
            &stored,
            &expires_at,
            client_id,
            redirect_uri,
            code_challenge,
            resource,
            &own.person,
            &book,
            &scope,
            &approval,
        ],
    )
    .run();
    Ok(code)
}
