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

/// Review the writes that wait for you, or approve some
#[derive(Args)]
pub struct Approve {
    /// The proposals, to apply all or none. Without any, each that waits is shown in turn
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// At a terminal, do not show the proposal and ask first
    #[arg(short, long, requires = "ids")]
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
        let ids = Vec::from_iter(self.ids.iter().map(String::as_str));
        if !ids.is_empty() && !can_ask {
            return decide(&session, &ids, true, output).await;
        }
        let listed = session.manage("list_proposals", &json!({})).await?;
        let Waiting { proposals } = database::parse(&listed)?;
        if !ids.is_empty() {
            review_named(&session, &ids, &proposals, output).await
        } else if can_ask && !proposals.is_empty() {
            review_all(&session, &proposals, output).await
        } else {
            list(&listed, &proposals, output)
        }
    }
}

impl Deny {
    pub async fn run(self, output: Output) -> Result<()> {
        decide(&Session::open().await?, &[self.id.as_str()], false, output).await
    }
}

fn list(listed: &Value, proposals: &[Proposal], output: Output) -> Result<()> {
    output.result_as(listed, || match proposals {
        [] => "Nothing is waiting for approval.".to_owned(),
        _ => Vec::from_iter(proposals.iter().map(Proposal::text)).join("\n\n"),
    })
}

/// The id usually comes from the assistant, so the person sees what it really stands for.
async fn review_named(
    session: &Session,
    ids: &[&str],
    open: &[Proposal],
    output: Output,
) -> Result<()> {
    let find = |id: &&str| {
        open.iter().find(|proposal| proposal.proposal == *id).ok_or_else(|| {
            Failure::new(
                "not_found",
                format!("No proposal {id} is waiting for you."),
                "It may be applied, denied or expired. `balance approve` shows those that wait.",
            )
        })
    };
    let named = ids.iter().map(find).collect::<Result<Vec<_>>>()?;
    match review(session, &named, output).await? {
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
        if let Err(failure) = review(session, &[proposal], output).await {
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

async fn review(session: &Session, together: &[&Proposal], output: Output) -> Result<Option<bool>> {
    output.say(&Vec::from_iter(together.iter().map(|proposal| proposal.text())).join("\n\n"))?;
    let all = if together.len() > 1 { " all of these" } else { "" };
    let answer =
        output::ask(&format!("Approve{all}? [y]es, [n]o for good, or Enter to decide later:"));
    if let Some(is_approved) = answer {
        let ids = Vec::from_iter(together.iter().map(|proposal| &*proposal.proposal));
        decide(session, &ids, is_approved, output).await?;
    }
    Ok(answer)
}

async fn decide(session: &Session, ids: &[&str], is_approved: bool, output: Output) -> Result<()> {
    if is_approved {
        let together = json!({"proposal": ids[0], "with": ids[1..]});
        return output.result(&session.manage("approve", &together).await?);
    }
    for id in ids {
        let denied = session.manage("deny", &json!({"proposal": id})).await?;
        output.result_as(&denied, || "Denied.".into())?;
    }
    Ok(())
}
