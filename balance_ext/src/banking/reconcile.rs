//! `reconcile_account`.

use balance_core::text::counted;
use balance_core::{Amount, Currency, Date, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::booking::is_zero;
use super::differences::{Cause, Comparison};
use super::links::first_covered;
use super::outstanding::{Outstanding, cleared_before, mark_duplicates, only_cut_off, unmatched};
use crate::ledger::{Book, EntryId};
use crate::pg::sql;
use crate::tool::{Effect, Write};

const MOST_OUTSTANDING_SHOWN: usize = 100;

/// Checks whether an account agrees with the bank's balance at the end of a day, and keeps the
/// record. Entries that the bank has not booked by then are outstanding. A difference is explained;
/// nothing is posted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileAccount {
    account: String,
    date: Date,
    /// The bank's: money held, or debt owed (positive).
    closing_balance: Amount,
    /// Without imported statements: the entries the bank lacks, the rest being cleared. Default: what fits best.
    outstanding: Option<Vec<EntryId>>,
}

#[derive(Serialize)]
pub struct Reconciled {
    id: i64,
    account: String,
    date: Date,
    currency: Currency,
    closing_balance: Amount,
    outstanding_sum: Amount,
    book_balance: Amount,
    /// The closing balance plus what is outstanding, less the book balance.
    difference: Amount,
    reconciled: bool,
    explanation: Vec<Cause>,
    outstanding: Vec<Outstanding>,
    #[serde(skip_serializing_if = "is_zero")]
    outstanding_not_shown: usize,
    #[serde(skip_serializing_if = "is_zero")]
    cleared_without_bank_row: usize,
    /// The day through which entries without a statement are taken as cleared, if not all are.
    #[serde(skip_serializing_if = "Option::is_none")]
    cleared_through: Option<Date>,
    #[serde(skip_serializing_if = "is_zero")]
    possible_duplicate_count: usize,
}

impl Effect for Reconciled {
    fn summary(&self) -> String {
        let Reconciled {
            account,
            date,
            currency,
            closing_balance,
            outstanding_sum,
            book_balance,
            difference,
            ..
        } = self;
        let items = counted(
            self.outstanding.len() + self.outstanding_not_shown,
            "outstanding item",
            "outstanding items",
        );
        let verdict = if self.reconciled { "reconciles" } else { "does NOT reconcile" };
        let assumed = self.cleared_through.map_or(String::new(), |day| {
            format!(" Entries through {day} are taken as cleared, the only cut-off at which the balances agree.")
        });
        let twice = match self.possible_duplicate_count {
            0 => String::new(),
            count => format!(
                " {} be recorded TWICE; see possible_duplicate_of.",
                counted(count, "outstanding item may", "outstanding items may")
            ),
        };
        format!(
            "Record that {account} {verdict} on {date}: bank {closing_balance} {currency}, {items} of {outstanding_sum}, books {book_balance}, difference {difference}.{assumed}{twice}"
        )
    }
}

impl Write for ReconcileAccount {
    const NAME: &str = "reconcile_account";
    const UNDO: &str =
        "It posts nothing. The record stays; reconciling the day again adds a newer one.";
    type Effect = Reconciled;

    fn apply(self, book: &Book) -> Result<Reconciled> {
        let (account, date) = (book.money_account(&self.account)?, self.date);
        let currency = book.currency_of(&account)?;
        let (closing_balance, book_balance) =
            (currency.exact(self.closing_balance)?, book.balance(&account, currency, date));
        let mut outstanding = unmatched(book, &account, currency, date)?;
        let sum =
            |items: &[Outstanding]| currency.zero() + items.iter().map(|item| item.amount).sum();

        let has_no_row = |item: &Outstanding| item.bank_date.is_none();
        let earlier = cleared_before(book, &account, date);
        let mut cleared_through = None;
        let cleared: Vec<_> = if let Some(named) = &self.outstanding {
            if let Some(id) =
                named.iter().find(|id| outstanding.iter().all(|item| item.entry != **id))
            {
                let message = format!(
                    "Entry {id} is not on {} by {date}, or the bank has booked it.",
                    account.name
                );
                return Err(Error::invalid(
                    message,
                    "Preview without `outstanding` to see the entries that can be.",
                ));
            }
            outstanding.retain(|item| {
                !has_no_row(item) || !earlier.contains(&item.entry) || named.contains(&item.entry)
            });
            outstanding
                .extract_if(.., |item| has_no_row(item) && !named.contains(&item.entry))
                .collect()
        } else {
            outstanding.retain(|item| !(has_no_row(item) && earlier.contains(&item.entry)));
            // No statement says whether entries from before the first one have cleared. They are
            // taken to be all cleared, all outstanding or cleared up to a day, as the balances bear out best.
            let watched = first_covered(book, account.id).filter(|first| *first <= date);
            let is_unseen = |item: &Outstanding| {
                has_no_row(item) && watched.is_none_or(|first| item.date < first)
            };
            let unseen: Vec<_> = outstanding.iter().filter(|item| is_unseen(item)).collect();
            let difference = closing_balance + sum(&outstanding) - book_balance;
            let if_cleared = difference - unseen.iter().map(|item| item.amount).sum();
            if !if_cleared.is_zero() && !difference.is_zero() {
                cleared_through = only_cut_off(&unseen, difference);
            }
            let have_cleared =
                if_cleared.abs() <= difference.abs() || watched.is_some() && !difference.is_zero();
            let has_cleared =
                |item: &Outstanding| cleared_through.map_or(have_cleared, |day| item.date <= day);
            outstanding.extract_if(.., |item| is_unseen(item) && has_cleared(item)).collect()
        };
        mark_duplicates(&account, &mut outstanding);
        let possible_duplicate_count =
            outstanding.iter().filter_map(|item| item.possible_duplicate_of).count();
        let outstanding_sum = sum(&outstanding);
        let difference = closing_balance + outstanding_sum - book_balance;
        let comparison = Comparison {
            book,
            account: &account,
            currency,
            date,
            closing_balance,
            outstanding: &outstanding,
        };
        let explanation = comparison.explain(difference);

        let ids = |items: &[Outstanding]| items.iter().map(|item| item.entry).collect::<Vec<_>>();
        book.witness(&(ids(&outstanding), ids(&cleared)));
        let id = sql(
            "INSERT INTO balance.reconciliation (book_id, account_id, date, closing_balance, book_balance, difference, outstanding, cleared)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
            &[&book.id, &account.id, &date, &closing_balance, &book_balance, &difference, &ids(&outstanding), &ids(&cleared)],
        )
        .one();
        book.touch("reconciliations", id);
        let outstanding_not_shown = outstanding.len().saturating_sub(MOST_OUTSTANDING_SHOWN);
        outstanding.truncate(MOST_OUTSTANDING_SHOWN);
        Ok(Reconciled {
            id,
            account: account.name.clone(),
            date,
            currency,
            closing_balance,
            outstanding_sum,
            book_balance,
            difference,
            reconciled: explanation.is_empty(),
            explanation,
            outstanding,
            outstanding_not_shown,
            cleared_without_bank_row: cleared.len(),
            cleared_through,
            possible_duplicate_count,
        })
    }
}
