//! Previews, and confirming, approving and denying them.

use std::rc::Rc;

use serde_json::{Value, json};

use super::access::{Key, Right};
use super::book::Book;
use super::tools::{right_for, writer};
use super::values::*;
use super::{Call, Door, World};

pub struct Proposal {
    pub key: usize,
    pub book: usize,
    pub tool: &'static str,
    arguments: Value,
    shown: Value,
    /// The effect once it is applied, or why it never can be.
    pub outcome: Option<Outcome>,
    decided_by: Option<usize>,
}

fn without_ids(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_ids).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                (name.clone(), if name == "id" { Value::Null } else { without_ids(value) })
            };
            fields.iter().map(field).collect()
        }
        other => other.clone(),
    }
}

impl World {
    fn is_left_to(&self, key: &Key, tool: &str) -> bool {
        key.approval == "client" && right_for(tool) == Right::Write
    }

    pub fn preview(&mut self, call: &Call, key: &Key, book: usize) -> Outcome {
        let open = self.proposals.iter().filter(|one| one.key == call.key && one.outcome.is_none());
        require(open.count() < 100, "too_large")?;
        call.check_arguments()?;
        let (tool, arguments) = (call.name, call.arguments.clone());
        let shown =
            without_ids(&writer(tool).unwrap()(&mut (*self.books[book]).clone(), &arguments)?);
        let number = self.proposals.len();
        let answer = json!({
            "status": "preview", "proposal": placeholder("proposal", number), "summary": placeholder("summary", number),
            "effect": shown, "needs_approval": key.kind == "assistant" && !self.is_left_to(key, tool),
        });
        self.proposals.push(Proposal {
            key: call.key,
            book,
            tool,
            arguments,
            shown,
            outcome: None,
            decided_by: None,
        });
        Ok(answer)
    }

    /// The proposals that the call names, if it may decide on them.
    fn named(&mut self, call: &Call, key: &Key) -> Outcome<Vec<usize>> {
        let find = |world: &World, id: &Value| {
            let number = number("proposal", id).ok_or("not_found")?;
            let found = &world.proposals[number];
            let visible = if call.name == "confirm" {
                found.key == call.key
            } else {
                world.role(key, found.book).is_ok()
            };
            require(visible, "not_found").map(|()| number)
        };
        let first = find(self, &call.arguments["proposal"])?;
        let book =
            self.enter(key, &placeholder("book", self.proposals[first].book), Right::Write)?;
        let mut all = vec![first];
        for id in call.arguments.list("with") {
            all.push(find(self, id)?);
        }
        for (place, number) in all.iter().enumerate() {
            require(
                self.proposals[*number].book == book && !all[..place].contains(number),
                INVALID,
            )?;
            self.permit(key, book, right_for(self.proposals[*number].tool))?;
        }
        Ok(all)
    }

    fn open_among(&self, all: &[usize]) -> Outcome<Vec<usize>> {
        let mut open = Vec::new();
        for number in all {
            match self.proposals[*number].outcome {
                Some(Err(refusal)) => return Err(refusal),
                Some(Ok(_)) => {}
                None => open.push(*number),
            }
        }
        Ok(open)
    }

    pub fn confirm(&mut self, call: &Call, key: &Key) -> Outcome {
        require(key.writes, "forbidden")?;
        let all = self.named(call, key)?;
        let open = self.open_among(&all)?;
        let approver = match key.kind.as_str() {
            _ if open.is_empty() => None,
            "app" => None,
            "person" => Some(key.person),
            _ if open.iter().all(|number| self.is_left_to(key, self.proposals[*number].tool)) => {
                let summaries: Value =
                    all.iter().map(|number| placeholder("summary", *number)).collect();
                require(call.arguments["summary"]["$joined"] == summaries, "approval_required")?;
                None
            }
            _ => match call.door {
                Door::Mcp(Some("accept")) if key.approval != "signed-in" => Some(key.person),
                Door::Mcp(Some(_)) if key.approval != "signed-in" => {
                    open.iter()
                        .for_each(|number| self.proposals[*number].outcome = Some(Err("denied")));
                    return Err("denied");
                }
                _ => return Err("approval_required"),
            },
        };
        self.apply(&all, approver)
    }

    pub fn approve(&mut self, call: &Call, key: &Key) -> Outcome {
        let all = self.named(call, key)?;
        let approver = (!self.open_among(&all)?.is_empty()).then_some(key.person);
        self.apply(&all, approver)
    }

    pub fn deny(&mut self, call: &Call, key: &Key) -> Outcome {
        let number = self.named(call, key)?[0];
        require(self.proposals[number].outcome.get_or_insert(Err("denied")).is_err(), "immutable")?;
        Ok(json!({"status": "denied", "summary": placeholder("summary", number)}))
    }

    /// Runs the write again as its proposer.
    fn repeat(&self, proposal: &Proposal, book: &mut Book) -> Outcome {
        let proposer = &self.keys[proposal.key];
        require(!proposer.revoked && self.role(proposer, proposal.book).is_ok(), "forbidden")?;
        self.permit(proposer, proposal.book, right_for(proposal.tool))?;
        let effect = writer(proposal.tool).unwrap()(book, &proposal.arguments)?;
        require(effect["$unless"] == proposal.shown["$unless"], UNMODELLED)?;
        require(without_ids(&effect) == proposal.shown, "stale_preview").map(|()| effect)
    }

    fn apply(&mut self, all: &[usize], approver: Option<usize>) -> Outcome {
        let mut book = (*self.books[self.proposals[all[0]].book]).clone();
        let mut effects = Vec::new();
        for number in all {
            let proposal = &self.proposals[*number];
            let effect =
                proposal.outcome.clone().unwrap_or_else(|| self.repeat(proposal, &mut book));
            // One that follows others may be stale only because of them.
            if effect == Err("stale_preview") && effects.is_empty() {
                self.proposals[*number].outcome = Some(effect.clone());
            }
            effects.push(effect?);
        }
        let mut answers = Vec::new();
        for (number, effect) in all.iter().zip(effects) {
            answers.push(json!({"status": "applied", "summary": placeholder("summary", *number), "effect": effect}));
            let proposal = &mut self.proposals[*number];
            if proposal.outcome.is_none() {
                (proposal.outcome, proposal.decided_by) = (Some(Ok(effect)), approver);
            }
        }
        self.noted.approved_by = approver.or(self.proposals[all[0]].decided_by);
        let number = book.number;
        self.books[number] = Rc::new(book);
        let first = answers.remove(0);
        Ok(with(first, json!({"with": (!answers.is_empty()).then_some(answers)})))
    }
}
