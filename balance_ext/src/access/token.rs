//! The passing secrets that stand for a session's or an OAuth grant's credential.

use super::{Credential, CredentialId, Source, hash, new_key};
use crate::pg::{FromRow, Row, Table, Timestamp, sql, text_enum};

text_enum!(
    /// A refresh token is kept as `Rotated` once used, so that a second use is noticed.
    Purpose { Session = "session", Access = "access", Refresh = "refresh", Rotated = "rotated" }
);

pub struct Token {
    pub credential: CredentialId,
    pub purpose: Purpose,
    pub expires_at: Timestamp,
    pub client: Option<String>,
    /// The address of the MCP server that it is for.
    pub resource: Option<String>,
}

impl FromRow for Token {
    fn from_row(row: &mut Row) -> Token {
        let (credential, purpose, expires_at, client, resource) = row.skip(1).read();
        Token { credential, purpose, expires_at, client, resource }
    }
}

impl Token {
    pub fn find(secret: &str) -> Option<Token> {
        Table::read(c"token").find(c"token_pkey", &[&hash(secret)])
    }

    /// Stores it, and returns its new secret.
    pub fn issue(&self) -> String {
        let secret = new_key();
        let Token { credential, purpose, expires_at, client, resource } = self;
        sql(
            "INSERT INTO balance.token VALUES ($1, $2, $3, $4, $5, $6)",
            &[&hash(&secret), credential, purpose, expires_at, client, resource],
        )
        .run();
        secret
    }

    /// What it acts as, until it expires. A refresh token acts as nothing.
    pub(super) fn credential(self) -> Option<Credential> {
        let source = match self.purpose {
            Purpose::Session => Source::Session,
            Purpose::Access => Source::OAuth,
            Purpose::Refresh | Purpose::Rotated => return None,
        };
        let stored = Credential::with_id(self.credential);
        let expires_at = stored.expires_at.into_iter().chain([self.expires_at]).min();
        Some(Credential { source, expires_at, ..stored })
    }
}
