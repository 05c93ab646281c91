//! A proposal as a card, the same on a page and in a chat.

use askama::Template;
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Proposal {
    #[serde(rename = "proposal")]
    pub id: String,
    pub book_id: i64,
    pub state: State,
    book: String,
    tool: String,
    summary: String,
    sections: Vec<Section>,
    undo: String,
    proposed_by: String,
    decided_by: Option<String>,
    expires_at: Timestamp,
    pub may_decide: bool,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Open,
    Applied,
    Denied,
    Stale,
}

#[derive(Deserialize)]
struct Section {
    heading: String,
    facts: Vec<(String, String)>,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// Where the card is shown, which decides how its buttons answer.
pub enum Place<'a> {
    Page {
        csrf: &'a str,
    },
    /// One of several, above the buttons that they share.
    Group,
    Chat {
        link: Option<&'a str>,
    },
}

#[derive(Template)]
#[template(path = "parts/card.html")]
pub struct Card<'a> {
    proposal: &'a Proposal,
    place: Place<'a>,
}

impl askama::filters::HtmlSafe for Card<'_> {}

impl Proposal {
    pub fn card<'a>(&'a self, place: Place<'a>) -> Card<'a> {
        Card { proposal: self, place }
    }

    pub fn on_page<'a>(&'a self, csrf: &'a str) -> Card<'a> {
        self.card(Place::Page { csrf })
    }

    pub fn in_group(&self) -> Card<'_> {
        self.card(Place::Group)
    }

    fn time_left(&self) -> String {
        match self.expires_at.duration_since(Timestamp::now()).as_mins() {
            ..=1 => "a minute".to_owned(),
            minutes @ ..120 => format!("{minutes} minutes"),
            minutes => format!("{} hours", minutes / 60),
        }
    }
}

impl Section {
    fn column_classes(&self) -> Vec<&'static str> {
        // With or without a currency.
        let is_number = |cell: &str| {
            let (number, unit) = cell.split_once(' ').unwrap_or((cell, ""));
            number.parse::<Decimal>().is_ok() && !unit.contains([' ', '\n']) && unit.len() <= 12
        };
        let is_date = |cell: &str| cell.len() == 10 && cell.parse::<Date>().is_ok();
        let class = |column: usize| {
            let cells =
                || self.rows.iter().map(|row| &*row[column]).filter(|cell| !cell.is_empty());
            match (cells().all(is_number), cells().all(is_date)) {
                (true, _) => "number",
                (_, true) => "date",
                _ => "",
            }
        };
        (0..self.columns.len()).map(class).collect()
    }
}
