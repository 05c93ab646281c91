//! `add_shared_expense`.

use std::collections::BTreeMap;

use balance_core::debts::fewest_payments;
use balance_core::shares::divide;
use balance_core::text::{check_length, quoted};
use balance_core::{Amount, Code, Currency, CurrencyCode, Date, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::debts::{Owing, owed_to_us};
use super::friends::{Friends, US};
use super::groups;
use super::payment::{Payment, required};
use super::record::{Part, Record, RecordKind, Recorded};
use crate::banking::TransactionId;
use crate::bookkeeping::no_category;
use crate::ledger::{AccountType, Book, Draft, Line};
use crate::pg::text_enum;
use crate::tool::Write;

const MOST_PEOPLE: usize = 100;

text_enum!(Split { Shares = "shares", Percent = "percent", Exact = "exact" });

/// Records a bill shared with friends, whoever paid, split equally unless `shares` are given. "us"
/// is the person's household. Only our share is spending; the rest is owed. Needs date,
/// description, amount and paid_by, or else `transaction`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddSharedExpense {
    date: Option<Date>,
    description: Option<String>,
    /// The whole bill.
    amount: Option<Amount>,
    currency: Option<CurrencyCode>,
    /// Needed if we have a share.
    category: Option<String>,
    /// "us" or a friend's name.
    paid_by: Option<String>,
    /// Instead, if several paid.
    payers: Option<Vec<Part>>,
    /// Everyone who bears a share, "us" included.
    participants: Vec<String>,
    /// One for each participant, in order.
    shares: Option<Vec<Amount>>,
    /// What `shares` are. Default shares, as weights.
    split: Option<Split>,
    /// People that "us" counts as in an equal split. Default 1; a group remembers it.
    our_heads: Option<u32>,
    /// A trip or group; created if new.
    group: Option<String>,
    /// Needed if we paid: from where.
    account: Option<String>,
    /// What `account` was charged, if in another currency.
    to_amount: Option<Amount>,
    /// The amount came back, to `paid_by`.
    refund: Option<bool>,
    /// An imported row that we paid: gives date, description, amount and account.
    transaction: Option<TransactionId>,
}

impl Write for AddSharedExpense {
    const NAME: &str = "add_shared_expense";
    const UNDO: &str = "It can be undone with remove_shared.";
    type Effect = Recorded;

    fn apply(self, book: &Book) -> Result<Recorded> {
        let payment =
            Payment::new(book, self.account.as_deref(), self.to_amount, self.transaction)?;
        let (amount, currency) = payment.amount(book, self.amount, self.currency)?;
        let date = payment.date(book, self.date)?;
        let description = self.description.clone().or_else(|| payment.description());
        let description = required("description", description.filter(|text| !text.is_empty()))?;
        check_length("description", &description, 500)?;
        let (group, our_heads) = groups::join(book, self.group.as_deref(), self.our_heads)?;

        let mut friends = Friends::load(book);
        let paid = self.paid(book, &mut friends, amount, currency)?;
        let shares = self.shares(book, &mut friends, amount, currency, our_heads)?;
        let kind = if self.refund == Some(true) { RecordKind::Refund } else { RecordKind::Expense };
        let signed = |amount: Amount| if kind == RecordKind::Refund { -amount } else { amount };
        let mut positions = BTreeMap::<String, Amount>::new();
        for Part { name, amount } in &shares {
            *positions.entry(name.clone()).or_default() += signed(*amount);
        }
        for Part { name, amount } in &paid {
            *positions.entry(name.clone()).or_default() -= signed(*amount);
        }
        if positions.keys().all(|name| name == US) {
            return Err(Error::invalid(
                "No friend paid or takes part.",
                "Name them in `participants`, or use record_transaction.",
            ));
        }
        let owing = |debt| Owing { group: group.clone(), currency: currency.code, debt };
        let debts: Vec<_> = fewest_payments(positions).into_iter().map(owing).collect();

        let ours = |parts: &[Part]| -> Amount {
            signed(parts.iter().filter(|part| part.name == US).map(|part| part.amount).sum())
        };
        let mut lines =
            Vec::from_iter(self.spending(book, &description, ours(&shares), currency)?);
        for ((friend, _), owed) in owed_to_us(&debts) {
            lines.push(friends.debt_line(book, &friend, owed, currency)?);
        }
        lines.extend(payment.lines(book, -ours(&paid), currency)?);
        let draft = Draft { memo: Some(description.clone()), ..Draft::new(date, lines) };
        let entry = payment.post(book, draft)?;
        let currency = currency.code;
        let record = Record { kind, date, description, amount, currency, group, paid, shares };
        Ok(record.store(book, &debts, entry))
    }
}

impl AddSharedExpense {
    fn paid(
        &self,
        book: &Book,
        friends: &mut Friends,
        amount: Amount,
        currency: Currency,
    ) -> Result<Vec<Part>> {
        let whole = |name: &str| vec![Part { name: name.to_owned(), amount }];
        let payers = match (&self.paid_by, &self.payers) {
            (Some(name), None) => whole(name),
            (None, Some(payers)) => payers.clone(),
            (None, None) if self.transaction.is_some() => whole(US),
            _ => {
                let hint = "Give `paid_by` for one payer or `payers` for several, not both.";
                return Err(Error::invalid("It is not clear who paid.", hint));
            }
        };
        let names = people(book, friends, "payers", payers.iter().map(|payer| &payer.name))?;
        let exact = |payer: &Part| currency.exact(payer.amount.positive("payer's amount")?);
        let amounts = payers.iter().map(exact).collect::<Result<Vec<_>>>()?;
        check_sum("payers' amounts", &amounts, amount)?;
        Ok(parts(names, amounts))
    }

    fn shares(
        &self,
        book: &Book,
        friends: &mut Friends,
        amount: Amount,
        currency: Currency,
        our_heads: i32,
    ) -> Result<Vec<Part>> {
        let names = people(book, friends, "participants", self.participants.iter())?;
        let amounts = match (self.shares.as_deref(), self.split) {
            (None, None) => {
                let heads = |name: &String| if name == US { our_heads.into() } else { 1 };
                let weights = names.iter().map(|name| Amount::from_units(heads(name), 0));
                divide(amount, &weights.collect::<Vec<_>>())?
            }
            (shares, _) if shares.map_or(0, <[_]>::len) != names.len() => {
                return Err(Error::invalid(
                    format!("There are {} participants, but not as many `shares`.", names.len()),
                    "Give one for each, in the same order; or no `shares` and no `split`.",
                ));
            }
            (shares, Some(Split::Exact)) => {
                let exact = |share: &Amount| match share.is_zero() {
                    true => Ok(currency.zero()),
                    false => currency.exact(share.positive("share")?),
                };
                let shares = shares.into_iter().flatten().map(exact).collect::<Result<Vec<_>>>()?;
                check_sum("shares", &shares, amount)?;
                shares
            }
            (shares, split) => {
                let weights = shares.unwrap_or_default();
                let shares = divide(amount, weights)?;
                if split == Some(Split::Percent) {
                    let weights: Vec<_> = weights.iter().map(|weight| weight.trimmed()).collect();
                    check_sum("percentages", &weights, Amount::from_units(100, 0))?;
                }
                shares
            }
        };
        Ok(parts(names, amounts))
    }

    fn spending(
        &self,
        book: &Book,
        description: &str,
        share: Amount,
        currency: Currency,
    ) -> Result<Option<Line>> {
        if share.is_zero() {
            return Ok(None);
        }
        let Some(category) = &self.category else {
            return Err(no_category(book, AccountType::Expense, Some(description)));
        };
        Ok(Some(Line::new(&*book.category_of(AccountType::Expense, category)?, share, currency)))
    }
}

/// The names as they are known, each once.
fn people<'a>(
    book: &Book,
    friends: &mut Friends,
    what: &str,
    given: impl ExactSizeIterator<Item = &'a String>,
) -> Result<Vec<String>> {
    if given.len() == 0 {
        return Err(Error::invalid(format!("There are no {what}."), "Name \"us\" or a friend."));
    }
    if given.len() > MOST_PEOPLE {
        let message = format!("There are more than {MOST_PEOPLE} {what}.");
        return Err(Code::TooLarge.error(message, "Split the bill into several."));
    }
    let mut names = Vec::new();
    for name in given {
        let name = friends.find_or_add(book, name)?;
        if names.contains(&name) {
            let message = format!("{} is among the {what} twice.", quoted(&name));
            return Err(Error::invalid(message, "Name each once; use `our_heads` or `shares`."));
        }
        names.push(name);
    }
    Ok(names)
}

fn parts(names: Vec<String>, amounts: Vec<Amount>) -> Vec<Part> {
    names.into_iter().zip(amounts).map(|(name, amount)| Part { name, amount }).collect()
}

fn check_sum(what: &str, amounts: &[Amount], expected: Amount) -> Result<()> {
    match amounts.iter().copied().sum::<Amount>() {
        sum if sum == expected => Ok(()),
        sum => Err(Error::invalid(
            format!("The {what} sum to {sum}, not {expected}."),
            format!("Change them by {} in all.", expected - sum),
        )),
    }
}
