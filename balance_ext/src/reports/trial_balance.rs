//! `trial_balance`.

use balance_core::{Amount, Currency, Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Notes, Rows};
use crate::ledger::Book;
use crate::tool::Read;

const DEBIT: usize = 0;
const CREDIT: usize = 1;

/// The accountant's trial balance: each account's balance as a debit or a credit, and whether the
/// two sides agree in each currency.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrialBalance {
    /// Default today.
    as_of: Option<Date>,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct Report {
    as_of: Date,
    rows: Vec<Sides>,
    totals: Vec<Sides>,
    balanced: bool,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Sides {
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    currency: Currency,
    debit: Amount,
    credit: Amount,
}

impl Read for TrialBalance {
    const NAME: &str = "trial_balance";
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let as_of = self.as_of.unwrap_or(book.today);
        let mut rows = Rows::new(2);
        book.each_balance(book.balances(Period::through(as_of)), |account, currency, amount| {
            rows.add(
                &account.name,
                currency,
                if amount.is_negative() { CREDIT } else { DEBIT },
                amount.abs(),
            );
        })?;
        let mut currencies = rows.currencies();
        currencies.insert(book.currency);
        let total = |currency| Sides {
            account: None,
            currency,
            debit: rows.column_total(currency, DEBIT),
            credit: rows.column_total(currency, CREDIT),
        };
        let totals: Vec<_> = currencies.into_iter().map(total).collect();
        let mut notes = Notes::new(book, Period::through(as_of))?;
        let rows = rows.condensed(self.limit, 1, &mut notes)?.into_iter().map(
            |((account, currency), sides)| Sides {
                account: Some(account),
                currency,
                debit: sides[DEBIT],
                credit: sides[CREDIT],
            },
        );
        let balanced = totals.iter().all(|total| total.debit == total.credit);
        Ok(Report { as_of, rows: rows.collect(), totals, balanced, notes })
    }
}
