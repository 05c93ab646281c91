//! `verify_book`, and the repair of the totals that it finds wrong.

use balance_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::{BookChoice, Right};
use crate::banking;
use crate::call::Call;
use crate::ledger::Book;
use crate::ledger::verify::{self, Findings};
use crate::tool::{Action, Read};

/// Checks the book for corruption or tampering: every entry balances, stored totals equal the
/// entries, and locked periods match their seals. For odd charges use scan_anomalies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyBook {
    /// A seal from lock_period that was kept elsewhere, to check that it is still the book's.
    seal: Option<String>,
}

#[derive(Serialize)]
pub struct Verified {
    ok: bool,
    #[serde(flatten)]
    findings: Findings,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

impl Read for VerifyBook {
    const NAME: &str = "verify_book";
    type Answer = Verified;

    fn read(self, book: &Book) -> Result<Verified> {
        let is_seal =
            |text: &str| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if self.seal.as_deref().is_some_and(|seal| !is_seal(seal.trim())) {
            let hint = "Give all 64 digits and letters, as lock_period showed them.";
            return Err(Error::invalid("That is not a seal.", hint));
        }
        let mut findings = verify::verify(book, self.seal.as_deref())?;
        banking::verify(book, &mut findings);
        let hint = (findings.problem_count > 0).then(|| {
            format!(
                "Tell whoever runs the database, who should compare the book with a backup. If its \
                 entries are right and only totals differ, SELECT balance.rebuild_totals({}) as \
                 balance_admin recomputes them.",
                book.id
            )
        });
        Ok(Verified { ok: hint.is_none(), findings, hint })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RebuildTotals {
    book: BookChoice,
}

#[derive(Serialize)]
pub struct Rebuilt {
    corrected: u64,
}

impl Action for RebuildTotals {
    const NAME: &str = "rebuild_totals";
    type Answer = Rebuilt;

    fn run(self, call: &Call) -> Result<Rebuilt> {
        // In an open period, the totals are the only witness against a changed entry.
        if call.caller.id.is_some() {
            return Err(Code::Forbidden.error(
                "No key can rebuild totals.",
                "A balance_admin login can: SELECT balance.rebuild_totals(book).",
            ));
        }
        call.in_book(Some(&self.book), Right::Manage, |book| {
            let mut findings = verify::repair_totals(book)?;
            banking::verify(book, &mut findings);
            banking::rebuild_tally(book);
            call.note(|event| event.summary = Some(findings.summary()));
            Ok(Rebuilt { corrected: findings.problem_count })
        })
    }
}
