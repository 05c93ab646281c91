//! `min_balance`. Only what lowers a limited account waits for others.

use std::collections::BTreeMap;

use balance_core::{Amount, Code, Result};
use foldhash::HashMap;

use super::posting::Refusal;
use super::{Account, AccountId, Book, Draft, holds, totals};
use crate::access::BookId;
use crate::pg::{self, Local, Table, Until};

thread_local! {
    /// For each account that this transaction has locked, the least that it can have available:
    /// others can only add to it. Without this, calls in one transaction would each sum the row
    /// versions that the calls before them left.
    static AT_LEAST: Local<HashMap<AccountId, Amount>> = const { Local::new(Until::AnyRollback) };
}

/// What one entry or hold does to one account, in its natural sign.
struct Step {
    item: usize,
    change: Amount,
    allow_overdraft: bool,
}

/// Refuses the first draft that would take an account below its limit. Neighbours with the same
/// number count as one.
pub(super) fn enforce<'a>(
    book: &Book,
    drafts: impl Iterator<Item = (usize, &'a Draft)>,
) -> Result<(), Refusal> {
    // In id order, so that opposite transfers cannot deadlock.
    let mut steps: BTreeMap<AccountId, Vec<Step>> = BTreeMap::new();
    for (item, draft) in drafts {
        for line in &draft.lines {
            let account = book.account_with_id(line.account).map_err(|error| (item, error))?;
            if account.min_balance.is_some() {
                let (change, steps) =
                    (account.r#type.natural(line.amount), steps.entry(account.id).or_default());
                match steps.last_mut().filter(|step| step.item == item) {
                    Some(step) => step.change += change,
                    None => {
                        steps.push(Step { item, change, allow_overdraft: draft.allow_overdraft })
                    }
                }
            }
        }
    }
    let mut refusals = Vec::new();
    for (id, steps) in steps {
        let account = book.account_with_id(id).map_err(|error| (steps[0].item, error))?;
        refusals.extend(take(&account, &steps).err());
    }
    refusals.into_iter().min_by_key(|(item, _)| *item).map_or(Ok(()), Err)
}

fn take(account: &Account, steps: &[Step]) -> Result<(), Refusal> {
    let known = AT_LEAST.with(|known| known.with(|known| known.get(&account.id).copied()));
    let left = match known.map(|known| run(account, known, steps)) {
        Some(Ok(left)) => left,
        None if steps.iter().all(|step| !step.change.is_negative()) => return Ok(()),
        _ => {
            Table::read(c"account").lock::<BookId>(c"account_pkey", &[&account.book, &account.id]);
            run(account, available(account), steps)?
        }
    };
    AT_LEAST.with(|known| known.with(|known| known.insert(account.id, left)));
    Ok(())
}

fn run(account: &Account, mut available: Amount, steps: &[Step]) -> Result<Amount, Refusal> {
    let limit = account.min_balance.expect("only limited accounts have steps");
    for step in steps {
        let after = available + step.change;
        if step.change.is_negative() && after < limit && !step.allow_overdraft {
            let message = format!(
                "{} has {available} available. Less {} that is {after}, below its min_balance of {limit}.",
                account.name, -step.change
            );
            let hint = "Add funds, release a hold or take less.";
            return Err((step.item, Code::InsufficientFunds.error(message, hint)));
        }
        available = after;
    }
    Ok(available)
}

/// The latest balance less open holds, of an account in one currency.
pub(super) fn available(account: &Account) -> Amount {
    // Holds first: one captured in between is then counted twice, never not at all.
    let held = holds::reserved(account, pg::session::now());
    let mut balance = Amount::from_units(0, account.min_balance.map_or(0, Amount::places));
    totals::each_latest(account, |_, amount| balance += amount);
    account.r#type.natural(balance) - held
}

/// Notes that a hold on the account has ended.
pub(super) fn free(account: AccountId, amount: Amount) {
    AT_LEAST
        .with(|known| known.with(|known| known.get_mut(&account).map(|least| *least += amount)));
}

/// Makes the next check read the balance, as it must once a limit has changed.
pub(super) fn forget() {
    AT_LEAST.with(|known| known.with(HashMap::clear));
}
