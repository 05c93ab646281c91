//! What the statements share: rows by account, kept few, and notes on what they leave out.

use std::collections::{BTreeMap, BTreeSet};

use balance_core::account_name::shortened;
use balance_core::{Amount, Code, Currency, Period, Result};
use serde::Serialize;

use crate::attention::{OpenWork, unbooked};
use crate::ledger::Book;
use crate::ledger::register::Sums;
use crate::prices::{Gaps, Valuation};

/// Leaves room within 40 KB for totals and periods.
const USUAL_BYTES: usize = 18_000;
const MOST_ROWS: u32 = 10_000;
const OTHERS: &str = "(other accounts)";

/// Amounts in columns, by account name and currency.
pub struct Rows {
    columns: usize,
    rows: BTreeMap<(String, Currency), Vec<Amount>>,
}

#[derive(Serialize)]
pub struct ShownRow {
    pub account: String,
    amount: Amount,
    /// Only if it is not the statement's.
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<Currency>,
    #[serde(skip_serializing_if = "Option::is_none")]
    by_period: Option<Vec<Amount>>,
    /// The amounts in other units that were converted into it.
    #[serde(skip_serializing_if = "Sums::is_empty")]
    pub converted: Sums,
}

#[derive(Default, Serialize)]
pub struct Notes {
    /// Rows in the currencies that it names are shown, but are in no total.
    #[serde(flatten)]
    gaps: Option<Gaps>,
    #[serde(skip_serializing_if = "Option::is_none")]
    condensed: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_included: Vec<OpenWork>,
}

impl Notes {
    pub fn new(book: &Book, period: Period) -> Result<Notes> {
        Ok(Notes { not_included: unbooked(book, period)?, ..Notes::default() })
    }

    /// Names the prices that the report lacked.
    pub fn valued(self, valuation: &Valuation) -> Notes {
        Notes { gaps: Some(valuation.gaps()), ..self }
    }
}

impl Rows {
    pub fn new(columns: usize) -> Rows {
        Rows { columns, rows: BTreeMap::new() }
    }

    pub fn add(&mut self, account: &str, currency: Currency, column: usize, amount: Amount) {
        if !amount.is_zero() {
            let zeros = || vec![currency.zero(); self.columns];
            self.rows.entry((account.to_owned(), currency)).or_insert_with(zeros)[column] += amount;
        }
    }

    pub fn column_total(&self, currency: Currency, column: usize) -> Amount {
        let amounts = self
            .rows
            .iter()
            .filter(|((_, of), _)| *of == currency)
            .map(|(_, amounts)| amounts[column]);
        currency.zero() + amounts.sum()
    }

    pub fn total(&self, currency: Currency) -> Amount {
        (0..self.columns).map(|column| self.column_total(currency, column)).sum()
    }

    pub fn currencies(&self) -> BTreeSet<Currency> {
        self.rows.keys().map(|(_, currency)| *currency).collect()
    }

    /// At most `limit` rows, by default as many as fit one of `sections` equal shares of an answer.
    /// The deepest accounts are merged into their parents first, and then the smallest into one row.
    pub fn condensed(
        mut self,
        limit: Option<u32>,
        sections: usize,
        notes: &mut Notes,
    ) -> Result<BTreeMap<(String, Currency), Vec<Amount>>> {
        if limit.is_some_and(|limit| !(1..=MOST_ROWS).contains(&limit)) {
            return Err(Code::TooLarge
                .error(format!("A section has 1 to {MOST_ROWS} rows."), "Change `limit`."));
        }
        let longest = self.rows.keys().map(|(name, _)| name.len()).max().unwrap_or_default();
        let fitting = USUAL_BYTES / sections / (longest + 30 + 12 * self.columns);
        let most = limit.map_or(fitting.max(1), |limit| limit as usize);
        let mut depth =
            self.rows.keys().map(|(name, _)| name.split(':').count()).max().unwrap_or_default();
        while self.rows.len() > most {
            notes.condensed = Some("Some accounts are shown merged. Raise `limit` to see each.");
            depth -= 1;
            if depth >= 2 {
                self = self.renamed(|name| shortened(name, depth));
                continue;
            }
            let mut by_size: Vec<_> = self
                .rows
                .iter()
                .map(|((name, _), amounts)| {
                    (amounts.iter().map(|amount| amount.abs()).sum::<Amount>(), name.clone())
                })
                .collect();
            by_size.sort_unstable();
            let kept: BTreeSet<_> =
                by_size.into_iter().rev().take(most - 1).map(|(_, name)| name).collect();
            return Ok(self.renamed(|name| if kept.contains(name) { name } else { OTHERS }).rows);
        }
        Ok(self.rows)
    }

    fn renamed(self, rename: impl Fn(&str) -> &str) -> Rows {
        let mut renamed = Rows::new(self.columns);
        for ((name, currency), amounts) in self.rows {
            crate::pg::check_for_cancel();
            amounts
                .into_iter()
                .enumerate()
                .for_each(|(column, amount)| renamed.add(rename(&name), currency, column, amount));
        }
        renamed
    }

    /// A section of a statement that totals in one currency.
    pub fn section(
        self,
        totalled: Currency,
        limit: Option<u32>,
        sections: usize,
        notes: &mut Notes,
    ) -> Result<Vec<ShownRow>> {
        let show = |((account, currency), amounts): ((String, Currency), Vec<Amount>)| ShownRow {
            account,
            amount: amounts.iter().copied().sum(),
            currency: (currency != totalled).then_some(currency),
            by_period: (amounts.len() > 1).then_some(amounts),
            converted: Sums::new(),
        };
        Ok(self.condensed(limit, sections, notes)?.into_iter().map(show).collect())
    }
}
