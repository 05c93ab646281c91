//! The HTML that an MCP client shows inside a chat.

use askama::Template;
use serde_json::Value;

use super::card::{Place, Proposal};
use super::panels::{NetWorth, Spending};
use crate::database::parse;
use crate::failure::{Failure, Result};

/// The tools whose results have a chart.
pub const CHARTED: [&str; 2] = [NetWorth::TOOL, Spending::TOOL];

#[derive(Template)]
#[template(path = "chat.html")]
struct App;

pub fn app() -> Result<String> {
    html(&App)
}

pub fn card(proposal: &Proposal, link: Option<&str>) -> Result<String> {
    html(&proposal.card(Place::Chat { link }))
}

pub fn chart(tool: &str, result: &Value) -> Option<Result<String>> {
    match tool {
        NetWorth::TOOL => Some(parse::<NetWorth>(result).and_then(|panel| html(&panel))),
        Spending::TOOL => Some(parse::<Spending>(result).and_then(|panel| html(&panel))),
        _ => None,
    }
}

fn html(template: &impl Template) -> Result<String> {
    template.render().map_err(Failure::internal)
}
