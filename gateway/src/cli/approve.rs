//! `balance approve` and `balance deny`: a person decides on what an assistant proposed.

use std::io::{IsTerminal, stdin};

use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use super::output::{self, Output};
use super::render::{indent, printable};
use super::session::Session;
use crate::database;
use crate::failure::{Failure, Result};

/// Review the writes that wait for you, or approve one
#[derive(Args)]
pub struct Approve {
    /// The proposal. Without one, each is shown in turn
    id: Option<String>,
    /// At a terminal, do not show the proposal and ask first
    #[arg(short, long, requires = "id")]
    yes: bool,
}

/// Refuse a proposed write, for good
#[derive(Args)]
pub struct Deny {
    /// The proposal, as `balance approve` shows it
    id: String,
}

#[derive(Deserialize)]
struct Waiting {
    proposals: Vec<Proposal>,
}

#[derive(Deserialize)]
struct Proposal {
    proposal: String,
    question: String,
    proposed_by: String,
}

impl Proposal {
    fn text(&self) -> String {
        let (id, author) = (&self.proposal, printable(&self.proposed_by));
        format!("Proposal {id}, from {author}\n\n{}", indent(&self.question))
    }
}

impl Approve {
    pub async fn run(self, output: Output) -> Result<()> {
        let session = Session::open().await?;
        let can_ask = stdin().is_terminal() && !output.json && !self.yes;
        if let (Some(id), false) = (&self.id, can_ask) {
            return decide(&session, id, true, output).await;
        }
        let listed = session.manage("list_proposals", &json!({})).await?;
        let Waiting { proposals } = database::parse(&listed)?;
        match &self.id {
            Some(id) => review_one(&session, id, &proposals, output).await,
            None if can_ask && !proposals.is_empty() => {
                review_all(&session, &proposals, output).await
            }
            None => list(&listed, &proposals, output),
        }
    }
}

impl Deny {
    pub async fn run(self, output: Output) -> Result<()> {
        decide(&Session::open().await?, &self.id, false, output).await
    }
}

fn list(listed: &Value, proposals: &[Proposal], output: Output) -> Result<()> {
    output.result_as(listed, || match proposals {
        [] => "Nothing is waiting for approval.".to_owned(),
        _ => Vec::from_iter(proposals.iter().map(Proposal::text)).join("\n\n"),
    })
}

/// The id usually comes from the assistant, so the person sees what it really stands for.
async fn review_one(session: &Session, id: &str, open: &[Proposal], output: Output) -> Result<()> {
    let found = open.iter().find(|proposal| proposal.proposal == id);
    let proposal = found.ok_or_else(|| {
        Failure::new(
            "not_found",
            format!("No proposal {id} is waiting for you."),
            "It may be applied, denied or expired. `balance approve` shows those that wait.",
        )
    })?;
    match review(session, proposal, output).await? {
        Some(true) => Ok(()),
        _ => Err(Failure::new(
            "not_applied",
            "Nothing was changed.",
            "Answer y to approve a proposal.",
        )),
    }
}

/// One proposal that no longer applies must not hide the ones after it.
async fn review_all(session: &Session, proposals: &[Proposal], output: Output) -> Result<()> {
    let mut failed = 0;
    for proposal in proposals {
        if let Err(failure) = review(session, proposal, output).await {
            output.failure(&failure);
            failed += 1;
        }
        output.say("")?;
    }
    match failed {
        0 => Ok(()),
        _ => Err(Failure::new(
            "not_applied",
            format!("{failed} of the proposals failed."),
            "The reasons are above.",
        )),
    }
}

async fn review(session: &Session, proposal: &Proposal, output: Output) -> Result<Option<bool>> {
    output.say(&proposal.text())?;
    let answer = output::ask("Approve? [y]es, [n]o for good, or Enter to decide later:");
    if let Some(is_approved) = answer {
        decide(session, &proposal.proposal, is_approved, output).await?;
    }
    Ok(answer)
}

async fn decide(session: &Session, id: &str, is_approved: bool, output: Output) -> Result<()> {
    let proposal = json!({"proposal": id});
    match is_approved {
        true => output.result(&session.manage("approve", &proposal).await?),
        false => output.result_as(&session.manage("deny", &proposal).await?, || "Denied.".into()),
    }
}
