//! Puts a file's sections together into one account's statement.

use std::collections::BTreeSet;

use jiff::civil::Date;
use rust_decimal::Decimal;

use crate::number::{exact, too_many_places};
use crate::text::quote;
use crate::{BalanceCheck, Context, Format, Mapping, Problem, ProblemKind, Row, Statement};

const MAX_NOTES: usize = 10;
const MAX_LISTED_ACCOUNTS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Balance {
    pub amount: Decimal,
    pub date: Option<Date>,
    pub line: u32,
}

/// A run of one account's rows: a statement, or a page of one.
#[derive(Debug, Default)]
pub struct Section {
    pub account: Option<String>,
    pub currency: Option<String>,
    pub period: Option<(Date, Date)>,
    pub opening: Option<Balance>,
    pub closing: Option<Balance>,
    pub rows: Vec<Row>,
    /// Set by a reader that has checked running balances.
    pub check: Option<BalanceCheck>,
    pub mapping: Mapping,
    pub skipped: Vec<String>,
}

pub fn assemble(
    format: Format,
    mut sections: Vec<Section>,
    context: &Context,
) -> Result<Statement, Problem> {
    let mut skipped = Vec::new();
    let all = sections.len();
    let is_foreign = |section: &Section| {
        section
            .currency
            .as_ref()
            .is_some_and(|code| !code.eq_ignore_ascii_case(context.currency))
    };
    if !sections.iter().all(is_foreign) && context.mapping.account.is_none() {
        sections.retain(|section| !is_foreign(section));
    }
    let account = choose_account(
        sections
            .iter()
            .filter_map(|section| section.account.as_deref()),
        context,
    )?;
    sections.retain(|section| account.is_none() || section.account == account);
    if let Some(code) = sections
        .first()
        .and_then(|section| section.currency.as_ref())
        && sections.iter().all(is_foreign)
    {
        return Err(Problem::wrong_currency(code, context.currency));
    }
    sections.retain(|section| !is_foreign(section));
    if sections.len() < all {
        skipped.push(format!(
            "{} statements of other accounts or currencies",
            all - sections.len()
        ));
    }
    put_oldest_first(&mut sections, |section| {
        section.closing.and_then(|closing| closing.date)
    });

    let mut ledger = Ledger::default();
    let mut rows = Vec::new();
    for section in &mut sections {
        for row in &mut section.rows {
            row.amount = exact(row.amount, context.places)
                .ok_or_else(|| too_many_places(row.line, &row.amount.to_string(), context))?;
        }
        ledger.add(section);
        put_oldest_first(&mut section.rows, |row| Some(row.date));
        if rows.is_empty() {
            rows = std::mem::take(&mut section.rows);
        }
        rows.append(&mut section.rows);
        skipped.append(&mut section.skipped);
    }
    if !rows.is_sorted_by_key(|row| row.date) {
        rows.sort_by_key(|row| row.date);
    }
    if skipped.len() > MAX_NOTES {
        let more = skipped.split_off(MAX_NOTES - 1).len();
        skipped.push(format!("and {more} more"));
    }
    let last_booked = rows
        .iter()
        .rev()
        .find(|row| !row.pending)
        .map(|row| row.date);
    let closing = sections.last().and_then(|section| section.closing);
    let mapping = sections
        .first()
        .map(|section| section.mapping.clone())
        .unwrap_or_default();
    let periods = sections
        .iter()
        .filter_map(|section| section.period)
        .filter(|(from, to)| from <= to);
    Ok(Statement {
        format,
        rows,
        currency: sections
            .iter()
            .any(|section| section.currency.is_some())
            .then(|| context.currency.to_owned()),
        bank_account: sections.iter().find_map(|section| section.account.clone()),
        period: periods.reduce(|all, next| (all.0.min(next.0), all.1.max(next.1))),
        opening_balance: ledger
            .opening
            .and_then(|amount| exact(amount, context.places)),
        closing_balance: closing.and_then(|closing| exact(closing.amount, context.places)),
        closing_date: closing.and_then(|closing| closing.date.or(last_booked)),
        check: ledger.check.unwrap_or(BalanceCheck::NoBalances),
        mapping: Mapping {
            account: account.or(mapping.account),
            ..mapping
        },
        skipped,
    })
}

/// Reversing, unlike sorting, keeps the order of a day's items right.
fn put_oldest_first<T>(items: &mut [T], date: impl Fn(&T) -> Option<Date>) {
    if let (Some(first), Some(last)) = (items.first().and_then(&date), items.last().and_then(&date))
        && first > last
    {
        items.reverse();
    }
}

/// Follows the balance from section to section.
#[derive(Default)]
struct Ledger {
    opening: Option<Decimal>,
    /// Of all booked rows so far.
    sum: Decimal,
    check: Option<BalanceCheck>,
}

impl Ledger {
    fn add(&mut self, section: &Section) {
        self.check = section.check.or(self.check);
        if let Some(opening) = section.opening {
            self.compare(opening);
        }
        let booked = || section.rows.iter().filter(|row| !row.pending);
        self.sum += booked().map(|row| row.amount).sum::<Decimal>();
        if let Some(closing) = section.closing.filter(|_| section.check.is_none()) {
            // A lone balance says nothing about the start if rows come after its day.
            let is_early = closing
                .date
                .is_some_and(|date| booked().any(|row| row.date > date));
            if self.opening.is_some() || !is_early {
                self.compare(closing);
            }
        }
    }

    fn compare(&mut self, balance: Balance) {
        let Some(opening) = self.opening else {
            self.opening = Some(balance.amount - self.sum);
            return;
        };
        let (expected, found) = (opening + self.sum, balance.amount);
        if !matches!(self.check, Some(BalanceCheck::Mismatch { .. })) {
            self.check = Some(if expected == found {
                BalanceCheck::Passed
            } else {
                BalanceCheck::Mismatch {
                    expected,
                    found,
                    line: Some(balance.line),
                }
            });
        }
    }
}

/// The account to read, or `None` if the file leaves no choice.
pub fn choose_account<'a>(
    numbers: impl Iterator<Item = &'a str>,
    context: &Context,
) -> Result<Option<String>, Problem> {
    let numbers: BTreeSet<&str> = numbers.collect();
    let plain = |number: &str| number.replace([' ', '-'], "").to_lowercase();
    let only = |test: &dyn Fn(&str) -> bool| {
        let mut found = numbers.iter().filter(|number| test(&plain(number)));
        found
            .next()
            .filter(|_| found.next().is_none())
            .map(|number| (*number).to_owned())
    };
    let list = || {
        numbers
            .iter()
            .take(MAX_LISTED_ACCOUNTS)
            .map(|number| quote(number))
            .collect::<Vec<_>>()
            .join(", ")
    };
    if let Some(wanted) = context
        .mapping
        .account
        .as_deref()
        .filter(|_| !numbers.is_empty())
    {
        let ending = plain(wanted);
        let found =
            only(&|number| number == ending).or_else(|| only(&|number| number.ends_with(&ending)));
        return found.map(Some).ok_or_else(|| {
            Problem::new(
                ProblemKind::InvalidMapping,
                format!(
                    "{} does not name one of the file's accounts.",
                    quote(wanted)
                ),
                format!("Pass one of these as mapping.account: {}.", list()),
            )
        });
    }
    let Some(first) = numbers.first().filter(|_| numbers.len() > 1) else {
        return Ok(None);
    };
    let remembered = context
        .remembered
        .and_then(|mapping| mapping.account.as_deref())
        .map(plain);
    remembered
        .and_then(|wanted| only(&|number| number == wanted))
        .map(Some)
        .ok_or_else(|| {
            Problem::ambiguous(
                format!("The file holds {} accounts: {}.", numbers.len(), list()),
                format!(
                    "Say which account to import, such as mapping {{\"account\": {}}}.",
                    quote(first)
                ),
            )
        })
}
