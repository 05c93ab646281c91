//! A person's own decisions on proposals, made with their own credential.

use balance_core::{Code, Result};
use serde::{Deserialize, Serialize};

use super::proposal::{self, Applied, Proposal, State};
use crate::access::{BookChoice, email_of};
use crate::call::Call;
use crate::tool::Action;

/// Runs `decide` if the caller's own role allows the write.
fn deciding<T>(
    call: &Call,
    id: &str,
    decide: impl FnOnce(Proposal, String) -> Result<T>,
) -> Result<T> {
    let find = || Proposal::in_reach(id, &call.caller);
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
