//! Keys, and the limits that each carries.

use balance_core::keys::KEY_PREFIX;
use balance_core::{Code, Error, Result};
use sha2::{Digest, Sha256};

use super::{BookId, PersonId, Token};
use crate::pg::{Bytes, FromRow, Row, Table, Timestamp, id_type, session, text_enum};

/// Tokens are shaped like keys, so that whatever blanks a key blanks them too.
const KEY_BYTES: usize = 24;

id_type!(CredentialId);
text_enum!(Kind { Assistant = "assistant", App = "app", Person = "person" });
text_enum!(Scope { Read = "read", Write = "write" });
text_enum!(Approval { Prompt = "prompt", SignedIn = "signed-in", Client = "client" });
text_enum!(Source { Key = "key", Session = "session", OAuth = "oauth" });

#[derive(Clone)]
pub struct Credential {
    /// `None` when a `balance_admin` login acts for the person.
    pub id: Option<CredentialId>,
    pub person: PersonId,
    pub kind: Kind,
    pub scope: Scope,
    pub approval: Approval,
    pub book: Option<BookId>,
    pub tools: Option<Vec<String>>,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// Known only from the secret that was presented: a credential found by its id says `Key`.
    pub source: Source,
}

impl FromRow for Credential {
    fn from_row(row: &mut Row) -> Credential {
        let (id, person, kind, scope, approval, book, tools, expires_at, revoked_at) = row.read();
        let source = Source::Key;
        Credential {
            id,
            person,
            kind,
            scope,
            approval,
            book,
            tools,
            expires_at,
            revoked_at,
            source,
        }
    }
}

impl Credential {
    /// The key's credential, even if it has ended, so that the attempt can be audited.
    pub fn of_key(key: Option<&str>) -> Result<Credential> {
        let key = key.unwrap_or_default();
        let found = Table::read(c"credential").find(c"credential_hash_key", &[&hash(key)]);
        found.or_else(|| Token::find(key)?.credential()).ok_or_else(|| {
            session::log("refused an unknown key");
            unauthenticated("The key is not known.")
        })
    }

    pub fn with_id(id: CredentialId) -> Credential {
        let found = Table::read(c"credential").find(c"credential_pkey", &[&id]);
        found.unwrap_or_else(|| crate::pg::raise(unauthenticated("The key is not known.")))
    }

    /// Everything that the person could do themselves.
    pub fn on_behalf_of(person: PersonId) -> Credential {
        Credential {
            id: None,
            person,
            kind: Kind::Person,
            scope: Scope::Write,
            approval: Approval::Prompt,
            book: None,
            tools: None,
            expires_at: None,
            revoked_at: None,
            source: Source::Key,
        }
    }

    pub fn check_live(&self) -> Result<()> {
        match (self.revoked_at, self.expires_at) {
            (Some(at), _) => Err(unauthenticated(&format!("The key was revoked at {at}."))),
            (_, Some(at)) if at <= session::now() => {
                Err(unauthenticated(&format!("The key expired at {at}.")))
            }
            _ => Ok(()),
        }
    }

    pub fn check_may_write(&self) -> Result<()> {
        if self.source == Source::OAuth && self.scope == Scope::Read {
            return Err(Code::InsufficientScope.error(
                "The person let this connection only read.",
                "Have them connect it again and choose to let it propose changes.",
            ));
        }
        allowed_if(
            self.scope == Scope::Write,
            "This key can only read.",
            "The person it belongs to can make one that writes: balance key create --scope write.",
        )
    }

    pub fn check_lists(&self, tool: &str) -> Result<()> {
        allowed_if(
            self.tools.as_ref().is_none_or(|tools| tools.iter().any(|listed| listed == tool)),
            "This key is limited to other tools.",
            "The person it belongs to can make one for this tool: balance key create --tools.",
        )
    }

    pub fn check_is_person(&self) -> Result<()> {
        allowed_if(
            self.kind == Kind::Person && self.tools.is_none(),
            "Only a person may do this, with their own key and not one limited to some tools.",
            "Have them run the balance command themselves.",
        )
    }

    pub fn check_may_manage(&self) -> Result<()> {
        self.check_is_person().and(self.check_may_write())
    }

    pub fn check_may_create_book(&self) -> Result<()> {
        allowed_if(
            self.book.is_none(),
            "This key is tied to one book, so it cannot create another.",
            "The person it belongs to can run balance init, or make a key without --book.",
        )?;
        self.check_may_write()
    }

    pub fn check_may_use_sql(&self) -> Result<()> {
        self.check_live()?;
        allowed_if(
            self.kind == Kind::App && self.tools.is_none(),
            "Only an app key without a tool list can use the SQL functions and views.",
            "Make one with balance key create --kind app, or pass this one to balance.call.",
        )
    }
}

fn allowed_if(allowed: bool, message: &str, hint: &str) -> Result<()> {
    if allowed { Ok(()) } else { Err(Code::Forbidden.error(message, hint)) }
}

fn unauthenticated(message: &str) -> Error {
    Code::Unauthenticated
        .error(message, "A member of the book can make a new one: balance key create.")
}

/// A key is 192 random bits, so one fast hash is enough to make the stored form useless.
pub fn hash(key: &str) -> Bytes {
    Bytes(Sha256::digest(key.trim()).to_vec())
}

pub fn new_key() -> String {
    format!("{KEY_PREFIX}{}", hex::encode(session::random_bytes::<KEY_BYTES>()))
}
