//! Proposals as a person sees them: at the command line, on a page or in a chat.

use std::rc::Rc;

use balance_core::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::layout::{Section, sections};
use super::proposal::{Proposal, State};
use crate::access::{Approval, BookChoice, BookId, Credential, Right, Standing, identity};
use crate::call::Call;
use crate::pg::{Jsonb, Timestamp, export, session, sql};
use crate::tool::Action;

#[derive(Serialize)]
pub struct Card {
    proposal: String,
    book: String,
    book_id: BookId,
    tool: String,
    summary: String,
    question: String,
    sections: Vec<Section>,
    undo: &'static str,
    /// An open one that has expired, or whose key has ended, is stale.
    state: State,
    proposed_by: String,
    decided_by: Option<String>,
    expires_at: Timestamp,
    /// Whether this caller's accept or deny would count.
    may_decide: bool,
}

impl Card {
    fn of(proposal: Proposal, caller: &Credential) -> Result<Card> {
        let (standing, writer) = (Standing::of(caller, proposal.book)?, proposal.writer()?);
        let proposer =
            "SELECT format('%s (%s key %s)', email, kind, c.id) || coalesce(', ' || c.name, '')
            FROM balance.credential c JOIN balance.person p ON p.id = person_id WHERE c.id = $1";
        let shown = proposal.shown();
        let ended = Credential::with_id(proposal.credential).check_live().is_err();
        let expired =
            proposal.state == State::Open && (ended || proposal.expires_at <= session::now());
        let own = caller.id == Some(proposal.credential);
        Ok(Card {
            question: proposal.question(&standing.book.name, &shown)?,
            sections: sections(&shown),
            undo: writer.undo,
            state: if expired { State::Stale } else { proposal.state },
            proposed_by: sql(proposer, &[&proposal.credential]).one(),
            may_decide: standing.permit(caller, writer.right).is_ok()
                && (caller.check_is_person().is_ok()
                    || own && caller.approval != Approval::SignedIn),
            proposal: proposal.id,
            book: standing.book.name,
            book_id: proposal.book,
            tool: proposal.tool,
            summary: proposal.summary,
            decided_by: proposal.decided_by,
            expires_at: proposal.expires_at,
        })
    }
}

#[derive(Serialize)]
pub struct Waiting {
    pub proposal: String,
    pub summary: String,
}

/// The open proposals that the caller may see, oldest first: a person sees all, a key its own.
pub fn waiting(book: Option<BookId>) -> Vec<Waiting> {
    sql(
        "SELECT p.id, summary FROM balance.proposal p JOIN balance.credential c ON c.id = credential_id
         WHERE state = 'open' AND p.expires_at > clock_timestamp() AND revoked_at IS NULL AND ($1 IS NULL OR p.book_id = $1)
         ORDER BY p.expires_at",
        &[&book],
    )
    .all().into_iter().map(|(proposal, summary)| Waiting { proposal, summary }).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListProposals {
    book: Option<BookChoice>,
    limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Proposals {
    total: usize,
    proposals: Vec<Card>,
}

impl Action for ListProposals {
    const NAME: &str = "list_proposals";
    const OUTCOME: &str = "ok";
    type Answer = Proposals;

    fn run(self, call: &Call) -> Result<Proposals> {
        let chosen =
            self.book.map(|choice| Standing::choose(&call.caller, Some(&choice))).transpose()?;
        let open = waiting(chosen.map(|standing| standing.book.id));
        let card =
            |open: &Waiting| Card::of(Proposal::find(&open.proposal, |_| true)?, &call.caller);
        let proposals = open.iter().take(self.limit.unwrap_or(usize::MAX)).map(card);
        Ok(Proposals { total: open.len(), proposals: proposals.collect::<Result<_>>()? })
    }
}

/// One proposal, open or decided.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShowProposal {
    proposal: String,
}

impl Action for ShowProposal {
    const NAME: &str = "show_proposal";
    const OUTCOME: &str = "ok";
    type Answer = Card;

    fn run(self, call: &Call) -> Result<Card> {
        let proposal = Proposal::in_reach(&self.proposal, &call.caller)?;
        let book = BookChoice::Id(proposal.book.0);
        call.in_book(Some(&book), Right::Read, |_| Card::of(proposal, &call.caller))
    }
}

export!(proposal_card(key, proposal));
/// The secret is stored, not derived from the key, because an OAuth token changes while a card waits.
fn proposal_card(key: Option<String>, proposal: String) -> Result<Jsonb> {
    let show = || {
        let caller = Rc::new(Credential::of_key(key.as_deref())?);
        caller.check_live()?;
        let proposal = Proposal::find(&proposal, |found| Some(found.credential) == caller.id)?;
        Standing::of(&caller, proposal.book)?.permit(&caller, Right::Read)?;
        identity::acting(&caller, Some(proposal.book), || {
            let secret = proposal.card_secret.clone();
            Ok(json!({"secret": secret, "card": Card::of(proposal, &caller)?}))
        })
    };
    Ok(crate::call::envelope(show(), None))
}
