//! `confirm`: the proposer asks for a proposal to be applied.

use balance_core::{Code, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::proposal::{self, Applied, Proposal, State};
use super::together::in_turn;
use crate::access::{Approval, Kind, email_of};
use crate::call::{Answer, Call};
use crate::tool::Action;

/// Applies a previewed write, once the person has seen the preview and agreed. They must usually
/// approve as well: they are asked, or the error says how. Repeating it returns the same result and
/// writes nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirm {
    /// From the preview.
    proposal: String,
    /// The preview's summary, word for word; several in order, joined by spaces.
    summary: Option<String>,
    /// More proposals to apply under the same approval, all or none.
    with: Option<Vec<String>>,
}

impl Action for Confirm {
    const NAME: &str = "confirm";
    type Answer = Applied;

    fn run(self, call: &Call) -> Result<Applied> {
        call.caller.check_may_write()?;
        let find = |id: &str| Proposal::find(id, |found| Some(found.credential) == call.caller.id);
        let with = self.with.as_deref().unwrap_or_default();
        in_turn(call, &self.proposal, with, find, |book, proposals| {
            let mut open = Vec::new();
            for proposal in proposals {
                open.extend(proposal.is_open()?.then_some(proposal));
            }
            let approved_by =
                if open.is_empty() { None } else { self.approval(call, book, proposals, &open)? };
            proposal::apply_all(call, proposals, approved_by)
        })
    }
}

impl Confirm {
    /// Whether `summary` is the proposals' summaries and nothing else that could mislead.
    fn repeats_summaries(&self, proposals: &[Proposal]) -> bool {
        let rest = proposals.iter().try_fold(
            self.summary.as_deref().unwrap_or_default(),
            |rest, proposal| {
                rest.trim_start_matches([' ', '\n', ';']).strip_prefix(&proposal.summary)
            },
        );
        rest.is_some_and(|rest| rest.trim().is_empty())
    }

    /// The person who approves, or `None` if no one has to.
    fn approval(
        &self,
        call: &Call,
        book: &str,
        proposals: &[Proposal],
        open: &[&Proposal],
    ) -> Result<Option<String>> {
        let caller = &call.caller;
        match caller.kind {
            Kind::App => return Ok(None),
            Kind::Person => return Ok(Some(email_of(caller.person))),
            Kind::Assistant => {}
        }
        let routine =
            |proposal: &&Proposal| proposal.writer().is_ok_and(|writer| writer.is_left_to(caller));
        if open.iter().all(routine) {
            if self.repeats_summaries(proposals) {
                return Ok(None);
            }
            return Err(Code::ApprovalRequired.error(
                "The `summary` is missing, or is not the preview's.",
                "Pass the preview's summary word for word, so that the person sees it when their client asks.",
            ));
        }
        if caller.approval != Approval::SignedIn {
            let person = email_of(caller.person);
            match call.answer {
                Some(Answer::Accept) => return Ok(Some(person)),
                Some(Answer::Decline) => {
                    open.iter()
                        .for_each(|proposal| proposal.close(State::Denied, Some(&person), None));
                    return Err(open[0].denied());
                }
                None => {
                    let ask = |proposal: &&Proposal| proposal.question(book, &proposal.shown());
                    let questions = open.iter().map(ask).collect::<Result<Vec<_>>>()?;
                    call.question.replace(Some(questions.join("\n\n")));
                }
            }
        }
        let ids: Vec<_> = open.iter().map(|proposal| &*proposal.id).collect();
        Err(Code::ApprovalRequired.error(
            "A person must approve this write; an assistant cannot.",
            format!(
                "Ask them to run: balance approve {}. That applies it, and confirm then returns the result.",
                ids.join(" ")
            ),
        ))
    }
}
