//! A person's own decisions on proposals, made with their own credential.

use balance_core::{Code, Result};
use serde::{Deserialize, Serialize};

use super::proposal::{self, Applied, Proposal, State};
use crate::access::{BookChoice, BookId, Standing, email_of};
use crate::call::Call;
use crate::pg::{FromRow, Row, Timestamp, sql};
use crate::tool::Action;

/// Runs `decide` if the caller's own role allows the write.
fn deciding<T>(
    call: &Call,
    id: &str,
    decide: impl FnOnce(Proposal, String) -> Result<T>,
) -> Result<T> {
    let find = || Proposal::find(id, |proposal| Standing::of(&call.caller, proposal.book).is_ok());
    let proposal = find()?;
    call.in_book(Some(&BookChoice::Id(proposal.book.0)), proposal.writer()?.right, |_| {
        proposal::note(call, &[proposal]);
        decide(find()?, email_of(call.caller.person))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    proposal: String,
}

impl Action for Approve {
    const NAME: &str = "approve";
    type Answer = Applied;

    fn run(self, call: &Call) -> Result<Applied> {
        deciding(call, &self.proposal, |proposal, person| {
            let approved_by = proposal.is_open()?.then_some(person);
            proposal::apply_all(call, &[proposal], approved_by)
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deny {
    proposal: String,
}

#[derive(Serialize)]
pub struct Denied {
    status: State,
    summary: String,
}

impl Action for Deny {
    const NAME: &str = "deny";
    type Answer = Denied;

    fn run(self, call: &Call) -> Result<Denied> {
        deciding(call, &self.proposal, |proposal, person| {
            match proposal.state {
                State::Open => proposal.close(State::Denied, Some(&person), None),
                State::Applied => {
                    let message = format!("Proposal {} has already been applied.", proposal.id);
                    return Err(Code::Immutable.error(message, proposal.writer()?.undo));
                }
                State::Denied | State::Stale => {}
            }
            Ok(Denied { status: State::Denied, summary: proposal.summary })
        })
    }
}

#[derive(Serialize)]
pub struct Waiting {
    pub proposal: String,
    pub book: String,
    pub tool: String,
    pub summary: String,
    pub question: String,
    pub proposed_by: String,
    pub expires_at: Timestamp,
}

impl FromRow for Waiting {
    fn from_row(row: &mut Row) -> Waiting {
        let (proposal, book, tool, summary, question, proposed_by, expires_at) = row.read();
        Waiting { proposal, book, tool, summary, question, proposed_by, expires_at }
    }
}

/// The open proposals that the caller may see, oldest first: a person sees all, a key its own.
pub fn waiting(book: Option<BookId>) -> Vec<Waiting> {
    sql(
        "SELECT p.id, b.name, tool, summary, question, format('%s (%s key %s)', email, kind, c.id), p.expires_at
         FROM balance.proposal p JOIN balance.book b ON b.id = p.book_id
         JOIN balance.credential c ON c.id = credential_id JOIN balance.person ON person.id = person_id
         WHERE state = 'open' AND p.expires_at > clock_timestamp() AND revoked_at IS NULL AND ($1 IS NULL OR p.book_id = $1)
         ORDER BY p.expires_at",
        &[&book],
    )
    .all()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListProposals {
    book: Option<BookChoice>,
}

#[derive(Serialize)]
pub struct Proposals {
    proposals: Vec<Waiting>,
}

impl Action for ListProposals {
    const NAME: &str = "list_proposals";
    const OUTCOME: &str = "ok";
    type Answer = Proposals;

    fn run(self, call: &Call) -> Result<Proposals> {
        let chosen =
            self.book.map(|choice| Standing::choose(&call.caller, Some(&choice))).transpose()?;
        Ok(Proposals { proposals: waiting(chosen.map(|standing| standing.book.id)) })
    }
}
