//! Puts a file's sections together into one account's statement.

use jiff::ToSpan;
use jiff::civil::Date;
use rust_decimal::Decimal;

use crate::accounts::{choose_account, is_chosen};
use crate::number::{exact, too_many_places};
use crate::{BalanceCheck, Context, Format, Mapping, Problem, Row, Statement};

const MAX_NOTES: usize = 10;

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
    // The other readers choose among accounts row by row.
    let account = match format {
        Format::Csv | Format::Alert => None,
        _ => keep_one_account(&mut sections, context)?,
    };
    if sections.len() < all {
        skipped
            .push(format!("{} statements of other accounts or currencies", all - sections.len()));
    }
    put_oldest_first(&mut sections, |section| section.closing.and_then(|closing| closing.date));

    let mut ledger = Ledger::default();
    let mut rows = Vec::new();
    let latest = context.today.saturating_add(1.year());
    for section in &mut sections {
        for row in &mut section.rows {
            if row.date > latest && !row.pending {
                let fault = format!("the date {} is more than a year from today", row.date);
                return Err(Problem::at_line(row.line, fault));
            }
            row.amount = exact(row.amount, context.places)
                .ok_or_else(|| too_many_places(row.line, &row.amount.to_string(), context))?;
        }
        ledger.add(section);
        put_oldest_first(&mut section.rows, |row| (!row.pending).then_some(row.date));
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
    let last_booked = rows.iter().rev().find(|row| !row.pending).map(|row| row.date);
    let closing = sections.last().and_then(|section| section.closing);
    let mapping = sections.first().map(|section| section.mapping.clone()).unwrap_or_default();
    let periods =
        sections.iter().filter_map(|section| section.period).filter(|(from, to)| from <= to);
    Ok(Statement {
        format,
        rows,
        currency: sections
            .iter()
            .any(|section| section.currency.is_some())
            .then(|| context.currency.to_owned()),
        bank_account: sections.iter().find_map(|section| section.account.clone()),
        period: periods.reduce(|all, next| (all.0.min(next.0), all.1.max(next.1))),
        opening_balance: ledger.opening.and_then(|amount| exact(amount, context.places)),
        closing_balance: closing.and_then(|closing| exact(closing.amount, context.places)),
        closing_date: closing.and_then(|closing| closing.date.or(last_booked)),
        check: match ledger.check.unwrap_or(BalanceCheck::NoBalances) {
            BalanceCheck::Mismatch { expected, found, line } => {
                let [expected, found] =
                    [expected, found].map(|amount| exact(amount, context.places).unwrap_or(amount));
                BalanceCheck::Mismatch { expected, found, line }
            }
            check => check,
        },
        mapping: Mapping { account: account.or(mapping.account), ..mapping },
        skipped,
    })
}

fn keep_one_account(
    sections: &mut Vec<Section>,
    context: &Context,
) -> Result<Option<String>, Problem> {
    let is_own = |section: &Section| {
        section.currency.as_ref().is_none_or(|code| code.eq_ignore_ascii_case(context.currency))
    };
    let keep_own = |sections: &mut Vec<Section>| {
        let foreign = sections.iter().find_map(|section| section.currency.clone());
        sections.retain(is_own);
        match foreign {
            Some(code) if sections.is_empty() => {
                Err(Problem::wrong_currency(&code, context.currency))
            }
            _ => Ok(()),
        }
    };
    if context.mapping.account.is_none() {
        keep_own(sections)?;
    }
    let account =
        choose_account(sections.iter().filter_map(|section| section.account.as_deref()), context)?;
    sections.retain(|section| is_chosen(section.account.as_deref(), account.as_deref()));
    keep_own(sections)?;
    Ok(account)
}

/// Reversing, unlike sorting, keeps the order of a day's items right.
fn put_oldest_first<T>(items: &mut [T], date: impl Fn(&T) -> Option<Date>) {
    if let (Some(first), Some(last)) =
        (items.iter().find_map(&date), items.iter().rev().find_map(&date))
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
            let is_early = closing.date.is_some_and(|date| booked().any(|row| row.date > date));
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
                BalanceCheck::Mismatch { expected, found, line: Some(balance.line) }
            });
        }
    }
}
