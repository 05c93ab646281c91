//! Rules, and finding the first that fits a row.

use balance_core::text::{fold, one_line};
use balance_core::{Amount, Code, Error, Result};
use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::parts::{Part, Parts};
use super::row::BankRow;
use crate::ledger::{AccountId, Book};
use crate::pg::{check_for_cancel, id_type, sql, text_enum};
use crate::tax::Rate;

/// The most memory that one pattern takes when compiled, and the same again while it runs.
const MOST_PATTERN_BYTES: usize = 512 << 10;

id_type!(RuleId);
text_enum!(Direction { In = "in", Out = "out" });

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Amounts {
    pub min: Option<Amount>,
    pub max: Option<Amount>,
    pub direction: Option<Direction>,
}

impl Amounts {
    pub fn new(
        min: Option<Amount>,
        max: Option<Amount>,
        direction: Option<Direction>,
    ) -> Result<Amounts> {
        if let Some((min, max)) = min.zip(max).filter(|(min, max)| min > max) {
            return Err(Error::invalid(
                format!("min_amount {min} is above max_amount {max}."),
                "Swap them.",
            ));
        }
        Ok(Amounts { min, max, direction })
    }

    /// Bounds that would mean nothing without a sign are meant with one.
    pub fn is_signed(&self) -> bool {
        let min_is = |test: fn(Amount) -> bool| self.min.is_some_and(test);
        min_is(Amount::is_negative)
            || self.max.map_or(min_is(Amount::is_zero), |max| !max.is_positive())
    }

    fn admit(&self, amount: Amount) -> bool {
        let compared = if self.is_signed() { amount } else { amount.abs() };
        self.min.is_none_or(|min| compared >= min)
            && self.max.is_none_or(|max| compared <= max)
            && self
                .direction
                .is_none_or(|direction| (direction == Direction::In) == amount.is_positive())
    }
}

pub(super) struct Rule {
    pub id: RuleId,
    pub contains: Option<String>,
    folded: String,
    pub pattern: Option<Regex>,
    pub amounts: Amounts,
    pub bank_account: Option<AccountId>,
    pub parts: Parts,
}

pub(super) fn compile(pattern: &str) -> Result<Regex> {
    let mut builder = RegexBuilder::new(pattern);
    builder
        .case_insensitive(true)
        .nest_limit(20)
        .size_limit(MOST_PATTERN_BYTES)
        .dfa_size_limit(MOST_PATTERN_BYTES);
    builder.build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => Code::TooLarge.error(
            "The pattern is too complex.",
            "Use fewer or smaller counted repeats, and [a-z0-9] for \\w.",
        ),
        error => Error::invalid(
            format!(
                "The pattern is no regular expression: {}.",
                one_line(error.to_string().rsplit("error: ").next().unwrap_or_default(), 200)
            ),
            "Correct it, or use `contains` for plain text.",
        ),
    })
}

impl Rule {
    /// A rule with an archived account rests until the account is back or the rule is changed.
    pub fn is_paused(&self) -> bool {
        self.parts.0.iter().any(|part| part.account.archived)
    }

    fn fits(&self, book: &Book, row: &BankRow, folded: &str) -> Result<bool> {
        let can_hold = |part: &Part| part.account.currency.is_none_or(|held| held == row.currency);
        Ok(folded.contains(&self.folded)
            && self.bank_account.is_none_or(|account| account == row.account)
            && self.amounts.admit(row.amount)
            && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(&row.description))
            && !(self.is_paused() || row.amount.is_zero() || self.parts.has(row.account))
            && self.parts.0.iter().all(can_hold)
            && (self.parts.0.iter().all(|part| part.amount.is_none())
                || self.parts.divide(row.amount.abs(), book.currency_named(row.currency)?).is_ok()))
    }
}

/// A book's rules, in order.
#[derive(Default)]
pub(super) struct Rules(pub Vec<Rule>);

impl Rules {
    pub fn load(book: &Book) -> Result<Rules> {
        let stored =
            "SELECT rule_id, account_id, amount, percent, tax_rate FROM balance.bank_rule_part
                      WHERE book_id = $1 ORDER BY rule_id, position";
        let mut parts: HashMap<RuleId, Vec<Part>> = HashMap::default();
        for (rule, account, amount, percent, rate) in
            sql(stored, &[&book.id]).all::<(_, _, _, _, Option<Amount>)>()
        {
            let (account, tax_rate) = (book.account_with_id(account)?, rate.map(Rate::stored));
            parts.entry(rule).or_default().push(Part { account, amount, percent, tax_rate });
        }
        let stored = "SELECT id, contains, pattern, min_amount, max_amount, direction, bank_account FROM balance.bank_rule
                      WHERE book_id = $1 ORDER BY position, id";
        let mut rules = Vec::new();
        for (id, contains, pattern, min, max, direction, bank_account) in
            sql(stored, &[&book.id]).all()
        {
            check_for_cancel();
            let (contains, pattern): (Option<String>, Option<String>) = (contains, pattern);
            rules.push(Rule {
                id,
                folded: fold(contains.as_deref().unwrap_or_default()),
                contains,
                pattern: pattern.as_deref().map(compile).transpose()?,
                amounts: Amounts { min, max, direction },
                bank_account,
                parts: Parts(parts.remove(&id).unwrap_or_default().into()),
            });
        }
        Ok(Rules(rules))
    }

    /// Every rule that fits the row, in order.
    pub fn fitting<'a>(
        &'a self,
        book: &'a Book,
        row: &'a BankRow,
    ) -> impl Iterator<Item = Result<&'a Rule>> {
        check_for_cancel();
        let folded = fold(&row.description);
        self.0.iter().filter_map(move |rule| {
            rule.fits(book, row, &folded).map(|fits| fits.then_some(rule)).transpose()
        })
    }

    pub fn first_for<'a>(&'a self, book: &'a Book, row: &'a BankRow) -> Result<Option<&'a Rule>> {
        self.fitting(book, row).next().transpose()
    }

    pub fn parts_for(&self, book: &Book, row: &BankRow) -> Result<Option<Parts>> {
        Ok(self.first_for(book, row)?.map(|rule| rule.parts.clone()))
    }

    /// Those of the rows that a rule fits, each with where it sends them.
    pub fn assign(&self, book: &Book, rows: Vec<BankRow>) -> Result<Vec<(BankRow, Parts)>> {
        let mut assigned = Vec::new();
        for row in rows {
            let parts = self.parts_for(book, &row)?;
            assigned.extend(parts.map(|parts| (row, parts)));
        }
        Ok(assigned)
    }
}
