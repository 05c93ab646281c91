//! A person's own decisions on proposals, made with their own credential.

use balance_core::{Code, Result};
use serde::{Deserialize, Serialize};

use super::proposal::{self, Applied, Proposal, State};
use super::together::in_turn;
use crate::access::email_of;
use crate::call::Call;
use crate::tool::Action;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    proposal: String,
    /// More to apply with it, all or none.
    #[serde(default)]
    with: Vec<String>,
}

impl Action for Approve {
    const NAME: &str = "approve";
    type Answer = Applied;

    fn run(self, call: &Call) -> Result<Applied> {
        let find = |id: &str| Proposal::in_reach(id, &call.caller);
        in_turn(call, &self.proposal, &self.with, find, |_, proposals| {
            let open = proposals.iter().map(Proposal::is_open).collect::<Result<Vec<_>>>()?;
            let approved_by = open.contains(&true).then(|| email_of(call.caller.person));
            proposal::apply_all(call, proposals, approved_by)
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
        let find = |id: &str| Proposal::in_reach(id, &call.caller);
        in_turn(call, &self.proposal, &[], find, |_, proposals| {
            let (proposal, person) = (&proposals[0], email_of(call.caller.person));
            match proposal.state {
                State::Open => proposal.close(State::Denied, Some(&person), None),
                State::Applied => {
                    let message = format!("Proposal {} has already been applied.", proposal.id);
                    return Err(Code::Immutable.error(message, proposal.writer()?.undo));
                }
                State::Denied | State::Stale => {}
            }
            Ok(Denied { status: State::Denied, summary: proposal.summary.clone() })
        })
    }
}
