//! Where a row's money goes: one account, or several by amount or percent.

use std::rc::Rc;

use balance_core::matching::Category;
use balance_core::{Amount, Currency, Error, Result, balancing, shares};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::row::BankRow;
use crate::ledger::{Account, AccountId, Book, Entry, Line};
use crate::tax::{self, Rate};

/// With neither amount nor percent, it takes the rest.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Split {
    #[serde(alias = "category")]
    pub account: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tax_rate: Option<Rate>,
}

pub(super) struct Part {
    pub account: Rc<Account>,
    /// Positive goes the way of the row.
    pub amount: Option<Amount>,
    /// Of what the amounts leave. Without a part for the rest, these are just weights.
    pub percent: Option<Amount>,
    pub tax_rate: Option<Rate>,
}

#[derive(Clone)]
pub(super) struct Parts(pub Rc<[Part]>);

fn hundred() -> Amount {
    Decimal::ONE_HUNDRED.into()
}

impl Parts {
    /// From the arguments `account`, `splits` and `tax_rate`.
    pub fn given(
        book: &Book,
        account: Option<&str>,
        splits: Option<&[Split]>,
        tax_rate: Option<Rate>,
    ) -> Result<Parts> {
        let parts = match (account, splits) {
            (Some(account), None) => vec![Part {
                account: book.account(account)?,
                amount: None,
                percent: None,
                tax_rate,
            }],
            (None, Some(splits)) if !splits.is_empty() => {
                balancing::check_line_count(splits.len() + 1)?;
                let part = |split: &Split| {
                    let account = book.account(&split.account)?;
                    let tax_rate =
                        split.tax_rate.or(tax_rate.filter(|_| account.r#type.is_category()));
                    Ok(Part { account, amount: split.amount, percent: split.percent, tax_rate })
                };
                splits.iter().map(part).collect::<Result<_>>()?
            }
            _ => {
                return Err(Error::invalid(
                    "Give either `account` or `splits`.",
                    "list_accounts shows the categories.",
                ));
            }
        };
        let parts = Parts(parts.into());
        parts.check().map(|()| parts)
    }

    fn check(&self) -> Result<()> {
        let rests = self.0.iter().filter(|part| part.amount.or(part.percent).is_none()).count();
        let fits = |part: &Part| match (part.amount, part.percent) {
            (Some(amount), None) => {
                amount.trimmed().places() <= Currency::MOST_PLACES
                    && amount.decimal().abs() < Decimal::from(10_u64.pow(18))
            }
            (None, Some(percent)) => {
                percent.is_positive() && percent <= hundred() && percent.places() <= 6
            }
            (amount, _) => amount.is_none(),
        };
        if rests > 1 || !self.0.iter().all(fits) {
            return Err(Error::invalid(
                "Each split needs an `amount` of money, or else a `percent` from 0 to 100 with up to six places.",
                "One split may have neither, and takes the rest.",
            ));
        }
        let percent: Amount = self.0.iter().filter_map(|part| part.percent).sum();
        if percent > hundred() || rests == 0 && percent.is_positive() && percent < hundred() {
            let message = format!("The splits' percents add up to {percent}, not 100.");
            return Err(Error::invalid(
                message,
                "Correct them, or let one split without a percent take the rest.",
            ));
        }
        Ok(())
    }

    /// The parts of an entry that a row is linked to, in proportion, unless it has two currencies.
    pub fn of_entry(book: &Book, row: &BankRow, entry: &Entry) -> Result<Option<Parts>> {
        let mut parts = Vec::new();
        for line in entry.lines.iter().filter(|line| line.account != row.account) {
            let account = book.account_with_id(line.account)?;
            if line.currency.code != row.currency {
                return Ok(None);
            } else if line.tax_rate.is_some() && tax::is_tax_account(&account) {
                continue;
            }
            let with_tax = hundred() + line.tax_rate.unwrap_or_default();
            let gross = line
                .currency
                .round(line.amount.decimal() * with_tax.decimal() / Decimal::ONE_HUNDRED);
            let share = if row.amount.is_negative() { gross } else { -gross };
            let (amount, percent) =
                if share.is_negative() { (Some(share), None) } else { (None, Some(share)) };
            parts.push(Part {
                account,
                amount,
                percent,
                tax_rate: line.tax_rate.map(Rate::stored),
            });
        }
        Ok(Some(Parts(parts.into())))
    }

    /// The account that takes all of it, with no tax.
    pub fn whole(&self) -> Option<&Rc<Account>> {
        match &self.0[..] {
            [Part { account, tax_rate: None, .. }] => Some(account),
            _ => None,
        }
    }

    pub fn has(&self, account: AccountId) -> bool {
        self.0.iter().any(|part| part.account.id == account)
    }

    /// Whether the entry puts money on each of these accounts, none of which is the row's own.
    pub fn category_of(&self, row: &BankRow, entry: &Entry) -> Category {
        let is_there = |part: &Part| entry.lines.iter().any(|line| line.account == part.account.id);
        match !self.has(row.account) && self.0.iter().all(is_there) {
            true => Category::Same,
            false => Category::Other,
        }
    }

    pub fn names(&self) -> String {
        self.0.iter().map(|part| part.account.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// What each part takes of a positive `total`.
    pub fn divide(&self, total: Amount, currency: Currency) -> Result<Vec<Amount>> {
        let fixed = |part: &Part| currency.exact(part.amount.unwrap_or_default());
        let mut amounts = self.0.iter().map(fixed).collect::<Result<Vec<_>>>()?;
        let given: Amount = amounts.iter().copied().sum();
        let rest = hundred() - self.0.iter().filter_map(|part| part.percent).sum();
        let flexible = self.0.iter().enumerate().filter(|(_, part)| part.amount.is_none());
        let weighed = flexible.map(|(place, part)| (place, part.percent.unwrap_or(rest)));
        let (places, weights): (Vec<_>, Vec<_>) =
            weighed.filter(|(_, weight)| weight.is_positive()).unzip();
        match places[..] {
            _ if given == total => {}
            [place] if given < total => amounts[place] = total - given,
            [_, _, ..] if given < total => {
                for (place, share) in
                    places.into_iter().zip(shares::divide(total - given, &weights)?)
                {
                    amounts[place] = share;
                }
            }
            _ => {
                return Err(Error::invalid(
                    format!("The splits' amounts add up to {given}, not {total}."),
                    "Correct them, or let one split without an amount take the rest.",
                ));
            }
        }
        Ok(amounts)
    }

    /// The lines of the entry that books the row.
    pub fn lines(&self, book: &Book, row: &BankRow, currency: Currency) -> Result<Vec<Line>> {
        let mut lines =
            vec![Line { account: row.account, amount: row.amount, currency, tax_rate: None }];
        for (part, share) in self.0.iter().zip(self.divide(row.amount.abs(), currency)?) {
            let Account { id, name, currency: held, .. } = &*part.account;
            if *id == row.account {
                return Err(Error::invalid(
                    format!("{name} is the row's own account."),
                    "Name the other side.",
                ));
            }
            if let Some(held) = held.filter(|held| *held != currency.code) {
                return Err(Error::invalid(
                    format!("{name} holds {held}, not {currency}."),
                    "Record the exchange with record_transaction and both amounts, then link the row to it with `entry`.",
                ));
            }
            if !share.is_zero() {
                let gross = if row.amount.is_negative() { share } else { -share };
                lines.extend(tax::lines(book, &part.account, gross, currency, part.tax_rate)?);
            }
        }
        Ok(lines)
    }
}
