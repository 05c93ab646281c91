//! Confirming, approving and denying: at once, twice, together, or when the book has moved on.

use serde_json::{Value, json};

use super::{Choices, call};
use crate::simulation::model::tools::right_for;
use crate::simulation::model::values::{number, placeholder};
use crate::simulation::model::{Call, Door, World};

pub fn first_named(call: &Call) -> usize {
    number("proposal", &call.arguments["proposal"]).unwrap()
}

impl Choices {
    /// After a preview. Some stay open, and some are made again and overtaken by their twin.
    pub(super) fn decide_soon(&mut self, world: &World, preview: &Call) {
        let latest = world.proposals.len() - 1;
        let fate = self.random.u32(..100);
        if fate >= 12 {
            let decision = self.decision(world, &[latest]);
            self.waiting.push_front(decision);
        }
        if fate >= 94 {
            self.waiting.push_front(preview.clone());
        }
    }

    pub(super) fn late_decision(&mut self, world: &World) -> Call {
        let is_open = |number: &usize| world.proposals[*number].outcome.is_none();
        let only_open = self.random.u32(..10) < 6;
        let recent: Vec<_> = (0..world.proposals.len())
            .rev()
            .filter(|one| !only_open || is_open(one))
            .take(15)
            .collect();
        let Some(&first) = self.random.choice(&recent) else {
            return call(Door::Tool, 0, "confirm", json!({"proposal": "p_0000000000000000"}));
        };
        let beside = |other: &usize| {
            world.proposals[*other].book == world.proposals[first].book && *other != first
        };
        let others: Vec<_> = recent
            .into_iter()
            .filter(|other| beside(other) || self.random.u32(..20) == 0)
            .collect();
        let second = self.random.choice(others).filter(|_| self.random.u32(..4) == 0);
        if self.random.u32(..5) > 0 {
            return self.decision(world, &Vec::from_iter([first].into_iter().chain(second)));
        }
        call(
            Door::Manage,
            self.approver(world, first),
            "deny",
            json!({"proposal": placeholder("proposal", first)}),
        )
    }

    fn approver(&mut self, world: &World, proposal: usize) -> usize {
        let proposal = &world.proposals[proposal];
        self.key(world, |key| {
            key.kind == "person"
                && world.permit(key, proposal.book, right_for(proposal.tool)).is_ok()
        })
    }

    fn decision(&mut self, world: &World, proposals: &[usize]) -> Call {
        let each = |kind, proposals: &[usize]| {
            proposals.iter().map(|one| placeholder(kind, *one)).collect::<Value>()
        };
        let mut arguments = json!({"proposal": placeholder("proposal", proposals[0]), "with": each("proposal", &proposals[1..])});
        let proposer = world.proposals[proposals[0]].key;
        let key = &world.keys[proposer];
        let needs_person = key.kind == "assistant" && key.approval == "signed-in";
        if self.random.u32(..100) < if needs_person || proposals.len() > 1 { 60 } else { 8 } {
            return call(Door::Manage, self.approver(world, proposals[0]), "approve", arguments);
        }
        arguments["summary"] = match self.random.u32(..25) {
            0 => Value::Null,
            1 => json!("Something else."),
            _ => json!({"$joined": each("summary", proposals)}),
        };
        let door = match self.random.u32(..20) {
            _ if key.kind != "assistant" => Door::Tool,
            0 => Door::Tool,
            1 => Door::Mcp(None),
            2..5 => Door::Mcp(Some("decline")),
            _ => Door::Mcp(Some("accept")),
        };
        let confirmer = if self.random.u32(..30) == 0 {
            self.random.usize(..world.keys.len())
        } else {
            proposer
        };
        call(door, confirmer, "confirm", arguments)
    }
}
