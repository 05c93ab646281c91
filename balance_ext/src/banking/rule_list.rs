//! `list_rules` and `remove_rule`, and how a rule is shown.

use balance_core::text::quoted;
use balance_core::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::parts::{Part, Split};
use super::rules::{Rule, RuleId, Rules};
use crate::ledger::Book;
use crate::page::{Limit, read_cursor};
use crate::pg::sql;
use crate::tool::{Effect, Read, Write};

#[derive(Serialize)]
pub(super) struct Shown {
    pub id: RuleId,
    position: usize,
    #[serde(flatten)]
    conditions: Conditions,
    #[serde(flatten)]
    whole: Option<Split>,
    #[serde(skip_serializing_if = "Option::is_none")]
    splits: Option<Vec<Split>>,
    /// One of its accounts is archived.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
    #[serde(skip)]
    pub sentence: String,
}

type Conditions = serde_json::Map<String, serde_json::Value>;

pub(super) fn show(book: &Book, rules: &Rules, place: usize) -> Result<Shown> {
    let rule @ Rule { amounts, parts, .. } = &rules.0[place];
    let bank_account = rule.bank_account.map(|id| book.account_with_id(id)).transpose()?;
    let conditions = [
        ("contains", rule.contains.clone()),
        ("pattern", rule.pattern.as_ref().map(ToString::to_string)),
        ("min_amount", amounts.min.map(|amount| amount.to_string())),
        ("max_amount", amounts.max.map(|amount| amount.to_string())),
        ("direction", amounts.direction.map(|direction| direction.to_string())),
        ("bank_account", bank_account.map(|account| account.name.clone())),
    ];
    let conditions: Vec<_> =
        conditions.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    let said: Vec<_> = conditions
        .iter()
        .map(|(name, value)| match *name {
            "contains" => format!("{} in their text", quoted(value)),
            _ => format!("{} {}", name.replace('_', " "), quoted(value)),
        })
        .collect();
    let split = |&Part { ref account, amount, percent, tax_rate }: &Part| Split {
        account: account.name.clone(),
        amount,
        percent,
        tax_rate,
    };
    let mut splits: Vec<_> = parts.0.iter().map(split).collect();
    Ok(Shown {
        id: rule.id,
        position: place + 1,
        conditions: conditions
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect(),
        whole: splits.pop_if(|_| parts.0.len() == 1),
        splits: (!splits.is_empty()).then_some(splits),
        paused: rule.is_paused(),
        sentence: format!("books bank rows with {} to {}", said.join(" and "), parts.names()),
    })
}

pub(super) fn place_of(rules: &Rules, id: RuleId) -> Result<usize> {
    let missing = || {
        Code::NotFound
            .error(format!("There is no rule {id} in this book."), "list_rules shows them.")
    };
    rules.0.iter().position(|rule| rule.id == id).ok_or_else(missing)
}

pub(super) fn remove_parts(book: &Book, id: RuleId) {
    sql("DELETE FROM balance.bank_rule_part WHERE book_id = $1 AND rule_id = $2", &[&book.id, &id])
        .run();
    book.touch("rules", id);
}

/// Removes a categorizing rule. What it posted stays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveRule {
    /// Its id, from list_rules.
    rule: RuleId,
}

#[derive(Serialize)]
pub struct RemovedRule {
    rule: Shown,
}

impl Effect for RemovedRule {
    fn summary(&self) -> String {
        format!("Remove rule {}, which {}.", self.rule.id, self.rule.sentence)
    }
}

impl Write for RemoveRule {
    const NAME: &str = "remove_rule";
    const UNDO: &str = "It can be undone by saving the rule again.";
    type Effect = RemovedRule;

    fn apply(self, book: &Book) -> Result<RemovedRule> {
        let rules = Rules::load(book)?;
        let rule = show(book, &rules, place_of(&rules, self.rule)?)?;
        remove_parts(book, self.rule);
        sql(
            "DELETE FROM balance.bank_rule WHERE book_id = $1 AND id = $2",
            &[&book.id, &self.rule],
        )
        .run();
        Ok(RemovedRule { rule })
    }
}

/// Lists the rules that categorize bank rows, with ids, in the order they are tried.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRules {
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct RuleList {
    total: usize,
    rules: Vec<Shown>,
    next_cursor: Option<String>,
}

impl Read for ListRules {
    const NAME: &str = "list_rules";
    const PAGED: &[&str] = &["rules"];
    type Answer = RuleList;

    fn read(self, book: &Book) -> Result<RuleList> {
        let (limit, all) = (Limit::new(self.limit)?, Rules::load(book)?);
        let start =
            read_cursor::<String, usize>(self.cursor.as_deref())?.map_or(0, |(_, start)| start);
        let places = (start..all.0.len()).take(limit.fetch() as usize);
        let mut rules = places.map(|place| show(book, &all, place)).collect::<Result<Vec<_>>>()?;
        let next_cursor = limit.cut(&mut rules).map(|last| format!("after/{}", last.position));
        Ok(RuleList { total: all.0.len(), rules, next_cursor })
    }
}
