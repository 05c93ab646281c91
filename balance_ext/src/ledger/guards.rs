//! The triggers and the CHECK that hold plain SQL to the ledger's rules.

use std::collections::BTreeMap;

use balance_core::{Amount, Code, CurrencyCode, Date, Error, Result, balancing};

use super::rebuild::rebuild_facets;
use super::seal::reported_as;
use super::{Account, AccountKind, Book, Entry, Role, holds, limits, totals};
use crate::access::{Right, Settings, Standing, identity};
use crate::pg::{Change, Table, export, session};

export!(any_version balances(amounts, currencies));
fn balances(amounts: Vec<Amount>, currencies: Vec<CurrencyCode>) -> Result<bool> {
    let paired = amounts.len() == currencies.len();
    balancing::check(currencies.into_iter().zip(amounts)).map(|()| paired)
}

export!(trigger guard_entry);
fn guard_entry(change: Change) -> Result<()> {
    let entry: Entry = change.new.expect("it fires for INSERT").read();
    Book::open_for("insert", entry.book)?.adopt(entry)
}

export!(trigger guard_book);
fn guard_book(change: Change) -> Result<()> {
    let (old, new) = change.old.zip(change.new).expect("it fires for UPDATE");
    let (old, new): (Settings, Settings) = (old.read(), new.read());
    if (old.id, old.currency_code) != (new.id, new.currency_code) {
        return Err(
            Code::Immutable.error("A book's id and currency are fixed.", "Create another book.")
        );
    }
    if (old.assistant_access, old.assistant_writes) != (new.assistant_access, new.assistant_writes)
        && let Ok(caller) = identity::caller()
    {
        Standing::of(&caller, old.id)?.permit(&caller, Right::Manage)?;
    }
    if new.locked_through != old.locked_through {
        super::seal::check_lock_date(&old, new.locked_through)?;
        Book::exclude_writers(old.id);
    }
    Ok(())
}

/// Whether a post under way could have been checked against the old version.
pub(super) fn affects_posting(old: &Account, new: &Account) -> bool {
    (old.r#type, old.currency, old.min_balance) != (new.r#type, new.currency, new.min_balance)
        || new.archived && !old.archived
        || (reported_as(old), Role::of(old)) != (reported_as(new), Role::of(new))
}

export!(trigger guard_account);
fn guard_account(change: Change) -> Result<()> {
    let old: Account = change.old.expect("it fires for UPDATE and DELETE").read();
    let new: Option<Account> = change.new.map(|row| row.read());
    if new.as_ref().is_some_and(|new| (new.book, new.id) != (old.book, old.id)) {
        return Err(
            Code::Immutable.error("An account's book and id are fixed.", "Create another account.")
        );
    }
    if new.as_ref().is_some_and(|new| !affects_posting(&old, new)) {
        return Ok(());
    }
    Book::exclude_writers(old.book);
    limits::forget();

    let mut balances: BTreeMap<CurrencyCode, Amount> = BTreeMap::new();
    let mut first_month = Date::LAST;
    totals::each_latest(&old, |(_, month, currency), amount| {
        *balances.entry(currency).or_default() += amount;
        first_month = first_month.min(month);
    });
    let held = holds::any_open(&old);
    let refuse = |problem: String, hint: &str| {
        Err(Code::InUse.error(format!("{} {problem}.", old.name), hint))
    };
    let Some(new) = new else {
        return if held || !balances.is_empty() {
            refuse("has entries or holds".into(), "Archive it instead.")
        } else {
            Ok(())
        };
    };
    // One that held any currency may be narrowed to the only one that it has used.
    let narrowed =
        old.currency.is_none() && !held && balances.keys().all(|used| Some(*used) == new.currency);
    if (held || !balances.is_empty())
        && (old.r#type != new.r#type || old.currency != new.currency && !narrowed)
    {
        return refuse(
            "is in use, so its type and currency are fixed".into(),
            "Create another account.",
        );
    }
    if !balances.is_empty() && reported_as(&old) != reported_as(&new) {
        let book: Option<Settings> = Table::read(c"book").find(c"book_pkey", &[&old.book]);
        let locked =
            book.and_then(|book| book.locked_through).is_some_and(|through| first_month <= through);
        let is_fixed = |account| reported_as(account).is_some_and(|kind| kind != AccountKind::Cash);
        if locked || is_fixed(&old) || is_fixed(&new) {
            let problem = "is in use, and that change of kind would change past reports";
            return refuse(problem.into(), "Create another account of the kind that you want.");
        }
    }
    if new.archived && !old.archived {
        if held {
            return refuse("has open holds".into(), "Capture or release them first.");
        }
        // A category's total never returns to zero, since earnings are derived and not closed.
        let left =
            balances.iter().find(|(_, amount)| !amount.is_zero() && !old.r#type.is_category());
        if let Some((currency, amount)) = left {
            let problem =
                format!("still has a balance of {} {currency}", old.r#type.natural(*amount));
            return refuse(problem, "Move the balance to another account first.");
        }
    }
    if !balances.is_empty() && Role::of(&old) != Role::of(&new) {
        rebuild_facets(old.book)?;
    }
    match new.min_balance {
        Some(limit) if old.min_balance != Some(limit) => check_limit(&new, limit),
        _ => Ok(()),
    }
}

fn check_limit(account: &Account, limit: Amount) -> Result<()> {
    let book: Settings =
        Table::read(c"book").find(c"book_pkey", &[&account.book]).expect("an account has a book");
    let today = session::date_in(&book.time_zone, session::now());
    let entries = Table::read(c"entry");
    let mut later = false;
    for (table, index) in [
        (&entries, c"entry_by_debit"),
        (&entries, c"entry_by_credit"),
        (&Table::read(c"entry_line"), c"entry_line_by_account"),
    ] {
        table.latest(index).each_after(&[&account.id, &today], |_| later = true);
    }
    if later {
        let message =
            format!("{} has entries dated after today, which could be spent now.", account.name);
        return Err(Error::invalid(message, "Set the min_balance after their date."));
    }
    match limits::available(account) {
        available if available >= limit => Ok(()),
        available => Err(Code::InsufficientFunds.error(
            format!(
                "{} has {available} available, which is below a min_balance of {limit}.",
                account.name
            ),
            "Add funds first, or set a lower one.",
        )),
    }
}
