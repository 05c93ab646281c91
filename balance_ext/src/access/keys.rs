//! Making, listing and revoking keys.

use balance_core::text::{check_length, quoted};
use balance_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{
    Approval, BookChoice, BookId, CredentialId, Kind, Scope, Source, Standing, credential,
};
use crate::call::Call;
use crate::catalogue;
use crate::pg::{self, FromRow, Row, Timestamp, session, sql};
use crate::tool::Action;

#[derive(Serialize)]
pub struct Key {
    id: CredentialId,
    name: Option<String>,
    person: String,
    kind: Kind,
    scope: Scope,
    approval: Approval,
    book: Option<String>,
    tools: Option<Vec<String>>,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    revoked_at: Option<Timestamp>,
    /// `oauth` for a connected assistant.
    source: Source,
}

impl FromRow for Key {
    fn from_row(row: &mut Row) -> Key {
        let (id, name, person, kind, scope, approval, book, tools) = row.read();
        let (created_at, expires_at, revoked_at, source) = row.read();
        Key {
            id,
            name,
            person,
            kind,
            scope,
            approval,
            book,
            tools,
            created_at,
            expires_at,
            revoked_at,
            source,
        }
    }
}

/// The caller's own keys, and those tied to a book that they own. A key that is tied to a book
/// sees only keys tied to it.
fn keys(call: &Call, only: Option<CredentialId>) -> Vec<Key> {
    sql(
        "SELECT c.id, c.name, p.email, kind, scope, approval, b.name, tools,
             created_at, expires_at, revoked_at, source
         FROM balance.credential c JOIN balance.person p ON p.id = person_id
         LEFT JOIN balance.book b ON b.id = book_id
         WHERE (person_id = $1 OR book_id = ANY (balance.books_with('manage')))
             AND ($2 IS NULL OR book_id = $2) AND ($3 IS NULL OR c.id = $3) AND (source <> 'session' OR c.id = $3)
         ORDER BY c.id",
        &[&call.caller.person, &call.caller.book, &only],
    )
    .replanned()
    .all()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CreateKey {
    kind: Option<Kind>,
    scope: Option<Scope>,
    approval: Option<Approval>,
    book: Option<BookChoice>,
    tools: Option<Vec<String>>,
    expires_in: Option<String>,
    name: Option<String>,
}

#[derive(Serialize)]
pub struct NewKey {
    key: String,
    #[serde(flatten)]
    described: Option<Key>,
}

impl Action for CreateKey {
    const NAME: &str = "create_key";
    type Answer = NewKey;

    /// A new key is never wider than the one that makes it, in books or in time.
    fn run(self, call: &Call) -> Result<NewKey> {
        let caller = &call.caller;
        caller.check_may_manage()?;
        let book: Option<BookId> = match &self.book {
            Some(choice) => Some(Standing::choose(caller, Some(choice))?.book.id),
            None => caller.book,
        };
        for tool in self.tools.iter().flatten() {
            catalogue::find(tool)?;
        }
        check_length("key's name", self.name.as_deref().unwrap_or_default(), 100)?;
        let lifetime = self.expires_in.as_deref().map(seconds).transpose()?;
        let wanted = lifetime.map(|seconds| session::now().plus_seconds(seconds));
        // A session ends soon because a browser is left open, not because the person's rights do.
        let inherited = caller.expires_at.filter(|_| caller.source != Source::Session);
        let expires_at = [wanted, inherited].into_iter().flatten().min();
        let (kind, scope) =
            (self.kind.unwrap_or(Kind::Assistant), self.scope.unwrap_or(Scope::Read));
        let approval = self.approval.unwrap_or(Approval::Prompt);

        let (id, key) = (CredentialId(pg::next_id(c"credential_id_seq")), credential::new_key());
        let hash = credential::hash(&key);
        sql(
            "INSERT INTO balance.credential (id, person_id, kind, scope, approval, book_id, tools, expires_at, name, hash)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            &[&id, &caller.person, &kind, &scope, &approval, &book, &self.tools, &expires_at, &self.name, &hash],
        )
        .run();
        call.note(|event| {
            event.book = book;
            event.touched.add("keys", id);
        });
        Ok(NewKey { key, described: keys(call, Some(id)).pop() })
    }
}

fn seconds(lifetime: &str) -> Result<i64> {
    const UNITS: [(char, i64); 6] =
        [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400), ('w', 604_800), ('y', 31_536_000)];
    let in_unit = |(unit, length): (char, i64)| {
        let count: u32 = lifetime.trim().strip_suffix(unit)?.trim().parse().ok()?;
        Some(i64::from(count) * length).filter(|seconds| (1..=100 * UNITS[5].1).contains(seconds))
    };
    UNITS.into_iter().find_map(in_unit).ok_or_else(|| {
        let message =
            format!("{} is not a lifetime of a second to a hundred years.", quoted(lifetime));
        Error::invalid(message, "Give a number and s, m, h, d, w or y, such as 90d.")
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListKeys {}

#[derive(Serialize)]
pub struct Keys {
    keys: Vec<Key>,
}

impl Action for ListKeys {
    const NAME: &str = "list_keys";
    const OUTCOME: &str = "ok";
    type Answer = Keys;

    fn run(self, call: &Call) -> Result<Keys> {
        call.caller.check_may_manage()?;
        Ok(Keys { keys: keys(call, None) })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RevokeKey {
    id: CredentialId,
}

impl Action for RevokeKey {
    const NAME: &str = "revoke_key";
    type Answer = Key;

    fn run(self, call: &Call) -> Result<Key> {
        call.caller.check_may_manage()?;
        let mut key = keys(call, Some(self.id)).pop().ok_or_else(|| {
            Code::NotFound.error(
                format!("There is no key {} for you to revoke.", self.id),
                "balance key list shows them.",
            )
        })?;
        let now = *key.revoked_at.get_or_insert(session::now());
        // Apart from the update, which passes over a key that is already revoked.
        let book = sql("SELECT book_id FROM balance.credential WHERE id = $1", &[&self.id]).one();
        sql("UPDATE balance.credential SET revoked_at = $2 WHERE id = $1", &[&self.id, &now]).run();
        call.note(|event| {
            event.book = book;
            event.touched.add("keys", self.id);
        });
        Ok(key)
    }
}
