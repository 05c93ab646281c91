//! `save_rule`.

use balance_core::text::{check_length, counted};
use balance_core::{Amount, Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MOST_SHOWN;
use super::booking::is_zero;
use super::parts::{Part, Parts, Split};
use super::row::Brief;
use super::rule_list::{Shown, place_of, remove_parts, show};
use super::rules::{Amounts, Direction, Rule, RuleId, Rules, compile};
use super::search::uncategorized;
use crate::ledger::Book;
use crate::pg::{self, sql};
use crate::tax::{self, Rate};
use crate::tool::{Effect, Write};

const MOST_RULES: usize = 2_000;
const MOST_PATTERNS: usize = 300;
const MOST_SPLITS: usize = 50;

/// Creates or changes a rule that always categorizes fitting bank rows as they are imported; the
/// first that fits wins. It posts nothing now: for rows already imported, follow with
/// categorize_transactions apply_rules.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveRule {
    /// Id of the rule to change; what is not given stays.
    rule: Option<RuleId>,
    /// Part of the description, in any case.
    contains: Option<String>,
    /// A regular expression.
    pattern: Option<String>,
    /// Both compare without sign, unless one is negative.
    min_amount: Option<Amount>,
    max_amount: Option<Amount>,
    direction: Option<Direction>,
    /// Only rows of this account.
    bank_account: Option<String>,
    /// The category that it books to.
    #[serde(alias = "category")]
    account: Option<String>,
    splits: Option<Vec<Split>>,
    tax_rate: Option<Rate>,
    /// From 1. Default: last.
    position: Option<u32>,
}

#[derive(Serialize)]
pub struct SavedRule {
    rule: Shown,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<Shown>,
    /// Uncategorized rows that it would book.
    matches: usize,
    #[serde(skip_serializing_if = "is_zero")]
    taken_by_earlier_rules: usize,
    first_matches: Vec<Brief>,
}

impl Effect for SavedRule {
    fn summary(&self) -> String {
        let start = self.was.as_ref().map_or("Add a rule that".to_owned(), |was| {
            format!("Change rule {} so that it", was.id)
        });
        let rows = counted(self.matches, "uncategorized row", "uncategorized rows");
        format!("{start} {}. It fits {rows} now, and posts nothing yet.", self.rule.sentence)
    }
}

impl Write for SaveRule {
    const NAME: &str = "save_rule";
    const UNDO: &str = "It can be undone with save_rule or remove_rule.";
    type Effect = SavedRule;

    fn apply(self, book: &Book) -> Result<SavedRule> {
        let before = Rules::load(book)?;
        let place = self.rule.map(|id| place_of(&before, id)).transpose()?;
        let was = place.map(|place| show(book, &before, place)).transpose()?;
        let id = self.store(book, &before, place.map(|place| &before.0[place]))?;

        let mut order: Vec<_> =
            before.0.iter().map(|rule| rule.id).filter(|other| *other != id).collect();
        let wanted = self.position.map(|position| position.saturating_sub(1) as usize).or(place);
        let place = wanted.unwrap_or(usize::MAX).min(order.len());
        order.insert(place, id);
        let number = "UPDATE balance.bank_rule SET position = array_position($2, id)
                      WHERE book_id = $1 AND position <> array_position($2, id)";
        sql(number, &[&book.id, &order]).run();

        let mut rules = Rules::load(book)?;
        let rule = show(book, &rules, place)?;
        let own = Rules(vec![rules.0.drain(place..).next().expect("it was stored")]);
        let mut saved = SavedRule {
            rule,
            was,
            matches: 0,
            taken_by_earlier_rules: 0,
            first_matches: Vec::new(),
        };
        for (row, _) in own.assign(book, uncategorized(book, None)?)? {
            if rules.first_for(book, &row)?.is_some() {
                saved.taken_by_earlier_rules += 1;
            } else {
                saved.matches += 1;
                saved.first_matches.extend((saved.matches <= MOST_SHOWN).then(|| row.brief()));
            }
        }
        Ok(saved)
    }
}

impl SaveRule {
    fn store(&self, book: &Book, rules: &Rules, old: Option<&Rule>) -> Result<RuleId> {
        // An empty text takes the condition away.
        let text = |given: &Option<String>, old: Option<String>| {
            given.clone().or(old).filter(|text| !text.trim().is_empty())
        };
        let contains = text(&self.contains, old.and_then(|old| old.contains.clone()));
        let pattern =
            text(&self.pattern, old.and_then(|old| Some(old.pattern.as_ref()?.to_string())));
        check_length("text in `contains`", contains.as_deref().unwrap_or_default(), 200)?;
        check_length("pattern", pattern.as_deref().unwrap_or_default(), 500)?;
        pattern.as_deref().map(compile).transpose()?;
        let kept = old.map(|old| old.amounts).unwrap_or_default();
        let amounts = Amounts::new(
            self.min_amount.or(kept.min),
            self.max_amount.or(kept.max),
            self.direction.or(kept.direction),
        )?;
        let bank_account = match self.bank_account.as_deref() {
            Some("") => None,
            Some(name) => Some(book.money_account(name)?.id),
            None => old.and_then(|old| old.bank_account),
        };
        if (&contains, &pattern, bank_account) == (&None, &None, None)
            && amounts == Amounts::default()
        {
            return Err(Error::invalid(
                "The rule has no condition.",
                "Give `contains`, `pattern`, an amount, `direction` or `bank_account`.",
            ));
        }
        let others = || rules.0.iter().filter(|rule| Some(rule.id) != self.rule);
        if others().count() >= MOST_RULES
            || pattern.is_some()
                && others().filter(|rule| rule.pattern.is_some()).count() >= MOST_PATTERNS
        {
            let message = format!(
                "A book has at most {MOST_RULES} rules, {MOST_PATTERNS} of them with a pattern."
            );
            return Err(Code::TooLarge
                .error(message, "Remove some, or join several in one pattern with |."));
        }
        let parts = self.parts(book, old)?;

        let id = self.rule.unwrap_or_else(|| RuleId(pg::next_id(c"bank_rule_id_seq")));
        sql(
            "INSERT INTO balance.bank_rule VALUES ($1, $2, 0, $3, $4, $5, $6, $7, $8) ON CONFLICT (book_id, id) DO UPDATE
             SET contains = $3, pattern = $4, min_amount = $5, max_amount = $6, direction = $7, bank_account = $8",
            &[&book.id, &id, &contains, &pattern, &amounts.min, &amounts.max, &amounts.direction, &bank_account],
        )
        .run();
        remove_parts(book, id);
        for (position, part) in (1_i32..).zip(parts.0.iter()) {
            sql(
                "INSERT INTO balance.bank_rule_part VALUES ($1, $2, $3, $4, $5, $6, $7)",
                &[
                    &book.id,
                    &id,
                    &position,
                    &part.account.id,
                    &part.amount,
                    &part.percent,
                    &part.tax_rate.map(Rate::percent),
                ],
            )
            .run();
        }
        Ok(id)
    }

    fn parts(&self, book: &Book, old: Option<&Rule>) -> Result<Parts> {
        let parts = match old.filter(|_| self.account.is_none() && self.splits.is_none()) {
            Some(old) => {
                let retaxed = |part: &Part| Part {
                    account: part.account.clone(),
                    tax_rate: self
                        .tax_rate
                        .filter(|_| old.parts.0.len() == 1 || part.account.r#type.is_category())
                        .or(part.tax_rate),
                    ..*part
                };
                Parts(old.parts.0.iter().map(retaxed).collect())
            }
            None => {
                let was_taxed = old.and_then(|old| {
                    old.parts.0[0]
                        .tax_rate
                        .filter(|_| old.parts.0.len() == 1 && self.splits.is_none())
                });
                Parts::given(
                    book,
                    self.account.as_deref(),
                    self.splits.as_deref(),
                    self.tax_rate.or(was_taxed),
                )?
            }
        };
        if parts.0.len() > MOST_SPLITS {
            return Err(Code::TooLarge
                .error(format!("A rule has at most {MOST_SPLITS} splits."), "Use fewer."));
        }
        for part in parts.0.iter() {
            if part.account.archived {
                let message = format!("{} is archived.", part.account.name);
                return Err(Code::AccountArchived.error(message, "Name another account."));
            }
            // What would refuse an import later is refused now.
            tax::lines(book, &part.account, book.currency.zero(), book.currency, part.tax_rate)?;
        }
        Ok(parts)
    }
}
