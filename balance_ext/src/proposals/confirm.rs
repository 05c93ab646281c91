//! `confirm`: the proposer asks for a proposal to be applied.

use balance_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::proposal::{self, Applied, Proposal, State};
use crate::access::{Approval, BookChoice, Kind, Right, Standing, email_of};
use crate::call::{Answer, Call};
use crate::tool::Action;

const MOST_TOGETHER: usize = 20;

/// Applies a previewed write. Show the preview first. A person must usually approve: they are
/// asked, or the error says how. Repeating it returns the same result and writes nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirm {
    proposal: String,
    /// The preview's summary, word for word; with several, all in order.
    summary: Option<String>,
    /// More proposals to apply under the same approval, all or none.
    with: Option<Vec<String>>,
}

impl Action for Confirm {
    const NAME: &str = "confirm";
    type Answer = Applied;

    fn run(self, call: &Call) -> Result<Applied> {
        call.caller.check_may_write()?;
        let ids: Vec<_> = [&self.proposal].into_iter().chain(self.with.iter().flatten()).collect();
        if ids.len() > MOST_TOGETHER {
            let message = format!("At most {MOST_TOGETHER} proposals can be confirmed together.");
            return Err(Code::TooLarge.error(message, "Confirm them in several calls."));
        }
        let find = |id: &&String| {
            Proposal::find(id, |proposal| Some(proposal.credential) == call.caller.id)
        };
        let book = find(&ids[0])?.book;
        call.in_book(Some(&BookChoice::Id(book.0)), Right::Write, |opened| {
            // Read again now that it is this call's turn: a person may have just decided.
            let proposals = ids.iter().map(find).collect::<Result<Vec<_>>>()?;
            let mut open = Vec::new();
            for (index, proposal) in proposals.iter().enumerate() {
                if proposal.book != book
                    || proposals[..index].iter().any(|earlier| earlier.id == proposal.id)
                {
                    let message =
                        "Proposals confirmed together must be different ones in the same book.";
                    return Err(Error::invalid(message, "Confirm them one by one."));
                }
                Standing::of(&call.caller, book)?.permit(&call.caller, proposal.writer()?.right)?;
            }
            proposal::note(call, &proposals);
            for proposal in &proposals {
                open.extend(proposal.is_open()?.then_some(proposal));
            }
            let approved_by = if open.is_empty() {
                None
            } else {
                self.approval(call, &opened.name, &proposals, &open)?
            };
            proposal::apply_all(call, &proposals, approved_by)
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
        let commands: Vec<_> =
            open.iter().map(|proposal| format!("balance approve {}", proposal.id)).collect();
        Err(Code::ApprovalRequired.error(
            "A person must approve this write; an assistant cannot.",
            format!(
                "Ask them to run: {}. That applies it, and confirm then returns the result.",
                commands.join("; ")
            ),
        ))
    }
}
