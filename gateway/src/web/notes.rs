//! What a report says that it leaves out. No page shows a figure without it.

use askama::Template;
use serde::Deserialize;

use super::money::Sums;

#[derive(Clone, Deserialize)]
pub struct OpenWork {
    pub kind: String,
    count: i64,
    sums: Sums,
    message: String,
}

impl OpenWork {
    /// `message` is written for a model, and names tools.
    pub fn describe(&self) -> String {
        let sums: Vec<_> = self.sums.iter().map(|(unit, sum)| format!("{sum} {unit}")).collect();
        let (count, sums) = (self.count, sums.join(", "));
        match &*self.kind {
            "uncategorized" if count == 1 => {
                format!("A bank transaction of {sums} has no category, so it is in no figure.")
            }
            "uncategorized" => format!(
                "{count} bank transactions (net {sums}) have no category, so they are in no figure."
            ),
            "missing_prices" if !sums.is_empty() => format!("A price is missing to value {sums}."),
            _ => self.message.clone(),
        }
    }
}

#[derive(Default, Deserialize, Template)]
#[template(path = "parts/notes.html")]
#[serde(default)]
pub struct Notes {
    missing_prices: Vec<String>,
    not_included: Vec<OpenWork>,
    condensed: Option<String>,
}

impl Notes {
    pub fn keep_only_missing_prices(&mut self) {
        (self.not_included, self.condensed) = Default::default();
    }
}

impl askama::filters::HtmlSafe for Notes {}
