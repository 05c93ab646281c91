//! Making a proposal, and applying it.

use std::rc::Rc;

use balance_core::text::quoted;
use balance_core::{Code, Date, Error, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::question::question;
use crate::access::{Approval, BookId, Credential, CredentialId, Kind, Right, Standing, identity};
use crate::audit::Touched;
use crate::call::Call;
use crate::catalogue;
use crate::ledger::Book;
use crate::pg::{self, Bytes, FromRow, Jsonb, Row, Table, Timestamp, session, sql, text_enum};
use crate::tool::{Handler, Writer};

const LIFETIME_SECONDS: i64 = 24 * 60 * 60;
const MOST_OPEN: usize = 100;

text_enum!(State { Open = "open", Applied = "applied", Denied = "denied", Stale = "stale" });

/// A row of `balance.proposal`, without its preview and its arguments.
pub(super) struct Proposal {
    pub book: BookId,
    pub id: String,
    pub credential: CredentialId,
    pub expires_at: Timestamp,
    pub state: State,
    pub tool: String,
    today: Date,
    digest: Bytes,
    pub summary: String,
    pub card_secret: String,
    pub decided_by: Option<String>,
    effect: Option<Jsonb>,
}

impl FromRow for Proposal {
    fn from_row(row: &mut Row) -> Proposal {
        let (book, id, credential, expires_at, state, tool) = row.read();
        let (today, digest, summary, card_secret, decided_by, effect) = row.read();
        Proposal {
            book,
            id,
            credential,
            expires_at,
            state,
            tool,
            today,
            digest,
            summary,
            card_secret,
            decided_by,
            effect,
        }
    }
}

#[derive(Serialize)]
pub struct Applied {
    status: State,
    summary: String,
    effect: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<Applied>,
}

/// One run of a write.
struct Run {
    effect: Value,
    /// The effect without ids.
    shown: Value,
    summary: String,
    digest: Bytes,
}

fn run(call: &Call, book: &Book, writer: &Writer, arguments: &Value) -> Result<Run> {
    let (effect, summary) = (writer.apply)(call, book, arguments)?;
    let mut shown = effect.clone();
    remove_ids(&mut shown);
    book.witness(&(&shown, &summary));
    Ok(Run { effect, shown, summary, digest: Bytes(book.witnessed()) })
}

fn remove_ids(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_ids),
        Value::Object(fields) => {
            fields.shift_remove("id");
            fields.values_mut().for_each(remove_ids);
        }
        _ => {}
    }
}

pub fn preview(
    call: &Call,
    book: &Book,
    tool: &str,
    writer: &Writer,
    arguments: &Value,
) -> Result<Value> {
    let mut open = 0;
    Table::read(c"proposal")
        .latest(c"proposal_open_by_credential")
        .each_after(&[&call.caller.id, &book.now], |_| open += 1);
    if open >= MOST_OPEN {
        return Err(Code::TooLarge.error(
            format!("This key has {MOST_OPEN} open proposals, which is the limit."),
            "Confirm some, or have a person deny them with balance deny. Each also ends after a day.",
        ));
    }
    let rehearse = || Ok((run(call, book, writer, arguments)?, book.predated()));
    let (Run { shown, mut summary, digest, .. }, warning) = pg::rehearsal(rehearse)?;
    summary.extend(warning.map(|warning| format!(" {warning}")));
    let id = format!("p_{}", hex::encode(session::random_bytes::<8>()));
    let card_secret = hex::encode(session::random_bytes::<16>());
    let expires_at = book.now.plus_seconds(LIFETIME_SECONDS);
    let sweep =
        "DELETE FROM balance.proposal WHERE book_id = $1 AND state = 'open' AND expires_at < $2";
    sql(sweep, &[&book.id, &book.now]).run();
    sql(
        "INSERT INTO balance.proposal (book_id, id, credential_id, expires_at, tool, today, digest, summary, card_secret, shown, arguments)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        &[&book.id, &id, &call.caller.id, &expires_at, &tool, &book.today, &digest, &summary, &card_secret, &shown.to_string(), &arguments.to_string()],
    )
    .run();
    call.note(|event| {
        event.summary = Some(summary.clone());
        event.touched.add("proposals", &id);
    });
    let needs_approval = call.caller.kind == Kind::Assistant && !writer.is_left_to(&call.caller);
    Ok(
        json!({"status": "preview", "proposal": id, "summary": summary, "effect": shown, "undo": writer.undo, "needs_approval": needs_approval}),
    )
}

impl Writer {
    /// Whether the assistant may confirm it, behind its client's own permission prompt.
    pub(super) fn is_left_to(&self, assistant: &Credential) -> bool {
        assistant.approval == Approval::Client && self.right == Right::Write
    }
}

impl Proposal {
    /// Found without row-level security, so that a switch turned off since is named as the cause
    /// of a refusal. `visible` says whether the caller may learn that it exists.
    pub fn find(id: &str, visible: impl FnOnce(&Proposal) -> bool) -> Result<Proposal> {
        Table::read(c"proposal").find(c"proposal_by_id", &[&id.trim()]).filter(visible).ok_or_else(|| {
            Code::NotFound.error(
                format!("There is no proposal {} for this key.", quoted(id)),
                "Its id starts with p_. It lasts a day and belongs to the key that made it. Preview the write again.",
            )
        })
    }

    /// One in any book that the person has a role in.
    pub fn in_reach(id: &str, person: &Credential) -> Result<Proposal> {
        Proposal::find(id, |proposal| Standing::of(person, proposal.book).is_ok())
    }

    /// The effect as it was previewed.
    pub fn shown(&self) -> Value {
        let stored = "SELECT shown FROM balance.proposal WHERE book_id = $1 AND id = $2";
        let shown = serde_json::from_str(&sql(stored, &[&self.book, &self.id]).one::<String>());
        shown.expect("previews are stored as JSON")
    }

    pub fn question(&self, book: &str, shown: &Value) -> Result<String> {
        Ok(question(book, &self.summary, shown, self.writer()?.undo))
    }

    pub fn writer(&self) -> Result<&'static Writer> {
        match &catalogue::find(&self.tool)?.handler {
            Handler::Write(writer) => Ok(writer),
            _ => Err(self.stale("its tool has changed")),
        }
    }

    fn stale(&self, cause: &str) -> Error {
        Code::StalePreview.error(
            format!("Proposal {} no longer holds: {cause}.", self.id),
            "Nothing was written. Preview the write again, and show the new preview.",
        )
    }

    /// Whether it is still to be applied; an error if it never can be.
    pub fn is_open(&self) -> Result<bool> {
        match self.state {
            State::Applied => Ok(false),
            State::Denied => Err(self.denied()),
            State::Stale => Err(self.stale("the book has changed since its preview")),
            State::Open if self.expires_at <= session::now() => {
                Err(self.stale("it is more than a day old"))
            }
            State::Open => Ok(true),
        }
    }

    pub fn denied(&self) -> Error {
        Code::Denied.error(
            format!("A person denied proposal {}, and that is final.", self.id),
            "Nothing was written. Ask what they want instead; do not propose the same again.",
        )
    }

    pub fn close(&self, state: State, by: Option<&str>, effect: Option<&Value>) {
        let closed = sql(
            "UPDATE balance.proposal SET state = $3, decided_by = $4, effect = $5, arguments = NULL
             WHERE book_id = $1 AND id = $2",
            &[&self.book, &self.id, &state, &by, &effect.map(Jsonb::of)],
        )
        .run();
        assert_eq!(closed, 1, "the proposal is closed");
    }

    /// Runs it as its proposer, whose key must still allow it.
    fn apply(
        &self,
        call: &Call,
        approved_by: Option<&str>,
        touched: &mut Touched,
    ) -> Result<Value> {
        let (proposer, writer) = (Rc::new(Credential::with_id(self.credential)), self.writer()?);
        let reaches = || Standing::of(&proposer, self.book).map(drop);
        proposer.check_live().and_then(|()| reaches()).map_err(|_| {
            let message = "The proposal's key has ended, or its person has left the book.";
            Code::Forbidden.error(message, "Deny the proposal.")
        })?;
        identity::acting(&proposer, Some(self.book), || {
            let mut book = Book::open(self.book, writer.right)?;
            // Dates that default to today stay as they were shown.
            book.today = self.today;
            let stored = "SELECT arguments FROM balance.proposal WHERE book_id = $1 AND id = $2";
            let arguments =
                serde_json::from_str(&sql(stored, &[&self.book, &self.id]).one::<String>());
            let run = run(call, &book, writer, &arguments.expect("arguments are stored as JSON"))?;
            if run.digest != self.digest {
                return Err(self.stale(
                    "the book has changed since its preview, and it would now do something else",
                ));
            }
            self.close(State::Applied, approved_by, Some(&run.effect));
            touched.merge(book.touched());
            Ok(run.effect)
        })
    }
}

/// Applies those of the proposals that are open, all or none, and returns every one's result.
pub(super) fn apply_all(
    call: &Call,
    proposals: &[Proposal],
    approved_by: Option<String>,
) -> Result<Applied> {
    let (mut touched, mut results) = (Touched::default(), Vec::new());
    let outcome = pg::subtransaction(|| {
        for proposal in proposals {
            let effect = match &proposal.effect {
                Some(stored) => stored.parse()?,
                None => proposal.apply(call, approved_by.as_deref(), &mut touched)?,
            };
            results.push(Applied {
                status: State::Applied,
                summary: proposal.summary.clone(),
                effect,
                with: Vec::new(),
            });
        }
        Ok(())
    });
    if let Err(error) = outcome {
        // One that follows others may be stale only because of them.
        if error.code == Code::StalePreview && results.is_empty() {
            proposals[0].close(State::Stale, None, None);
        }
        return Err(error);
    }
    call.note(|event| {
        event.touched.merge(touched);
        event.approved_by = approved_by.or_else(|| proposals[0].decided_by.clone());
    });
    let with = results.split_off(1);
    Ok(Applied { with, ..results.remove(0) })
}

/// Names the proposals in the call's audit event.
pub(super) fn note(call: &Call, proposals: &[Proposal]) {
    call.note(|event| {
        event.summary = Some(proposals[0].summary.clone());
        proposals.iter().for_each(|proposal| event.touched.add("proposals", &proposal.id));
    });
}
