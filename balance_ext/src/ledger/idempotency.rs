//! Idempotency keys: a repeated call returns the first one's result and does nothing.

use balance_core::text::{check_length, quoted};
use balance_core::{Code, Error, Result};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::posting::{Posting, Refusal};
use super::{Book, EntryId};
use crate::pg::{Bytes, Table};

const MOST_KEY_CHARACTERS: usize = 200;
const FINGERPRINT_BYTES: usize = 16;

#[derive(Clone)]
pub struct Idempotency {
    key: String,
    fingerprint: Bytes,
}

type Claim = (crate::access::BookId, String, i64, Bytes);

impl Idempotency {
    /// `input` is the operation and its arguments as given, defaults not yet filled in, with
    /// amounts trimmed. Its JSON is what is hashed, so changing its shape breaks old keys' retries.
    pub fn new(key: Option<String>, input: impl Serialize) -> Result<Option<Idempotency>> {
        let Some(key) = key else { return Ok(None) };
        check_length("idempotency key", &key, MOST_KEY_CHARACTERS)?;
        if key.is_empty() {
            return Err(Error::invalid(
                "The idempotency key is empty.",
                "Give a unique one, or none.",
            ));
        }
        let digest = Sha256::digest(serde_json::to_vec(&input).expect("inputs have text keys"));
        Ok(Some(Idempotency { key, fingerprint: Bytes(digest[..FINGERPRINT_BYTES].to_vec()) }))
    }

    fn replay(&self, (_, _, result, fingerprint): Claim) -> Result<i64> {
        if fingerprint == self.fingerprint {
            return Ok(result);
        }
        Err(Code::IdempotencyConflict.error(
            format!("The idempotency key {} was used for a different call.", quoted(&self.key)),
            "Retry with the same arguments, or use a new key for a new call.",
        ))
    }

    fn claim(&self, table: &Table, book: &Book, result: i64) -> Result<Option<i64>> {
        let row: [&dyn crate::pg::ToSql; 4] = [&book.id, &self.key, &result, &self.fingerprint];
        table
            .claim(c"idempotency_pkey", &row[..2], &row)
            .map(|claim| self.replay(claim))
            .transpose()
    }
}

impl Book {
    /// Claims the key for a call that will return `result`. If a call has it already, committed or
    /// about to be, this returns that call's result.
    pub fn claim(&self, key: Option<&Idempotency>, result: i64) -> Result<Option<i64>> {
        self.check_writable()?;
        key.map_or(Ok(None), |key| key.claim(&Table::write(c"idempotency"), self, result))
    }

    /// The result of a committed call with this key.
    pub fn recall(&self, key: Option<&Idempotency>) -> Result<Option<i64>> {
        let Some(key) = key else { return Ok(None) };
        let claim = Table::read(c"idempotency").find(c"idempotency_pkey", &[&self.id, &key.key]);
        claim.map(|claim| key.replay(claim)).transpose()
    }

    /// Each posting's id: its own, or that of the entry which its key posted before.
    pub(super) fn claim_keys(&self, postings: &[Posting]) -> Result<Vec<EntryId>, Refusal> {
        let mut ids: Vec<_> = postings.iter().map(|posting| posting.id).collect();
        let mut keyed: Vec<_> = postings
            .iter()
            .filter_map(|posting| Some((posting.draft.idempotency.as_ref()?, posting)))
            .collect();
        if keyed.is_empty() {
            return Ok(ids);
        }
        // In one order everywhere, so that two batches with the same keys cannot deadlock.
        keyed.sort_by(|one, other| one.0.key.cmp(&other.0.key));
        let table = Table::write(c"idempotency");
        for (key, posting) in keyed {
            if let Some(earlier) =
                key.claim(&table, self, posting.id.0).map_err(|error| (posting.item, error))?
            {
                ids[posting.item] = EntryId(earlier);
            }
        }
        Ok(ids)
    }
}
