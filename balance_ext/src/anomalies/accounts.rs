//! Observations about accounts: their statements, their balances and their open rows.

use std::collections::BTreeMap;

use balance_core::anomalies::{Covered, statement_gaps};
use balance_core::text::{counted, fold};
use balance_core::{Amount, Date, Period, Result};

use super::observation::{Kind, Observation};
use super::spending::Payment;
use crate::ledger::register::Sums;
use crate::ledger::{Account, AccountId, AccountKind, Book};
use crate::pg::sql;

const OLD_DAYS: i32 = 30;
/// Accounts so named are meant to stand on the other side.
const CONTRA: [&str; 5] =
    ["depreciation", "amorti", "allowance", "abschreibung", "wertberichtigung"];

/// Each account's imports, by their first day.
pub type Statements = BTreeMap<AccountId, Vec<(i64, Covered)>>;

pub fn statements(book: &Book) -> Statements {
    let mut statements = Statements::new();
    sql(
        "SELECT account_id, id, period_from, period_to, row_count, opening_balance, closing_balance
         FROM balance.bank_imports WHERE book_id = $1 AND period_from IS NOT NULL AND NOT undone
         ORDER BY period_from, id",
        &[&book.id],
    )
    .each(|(account, id, from, to, rows, opening, closing)| {
        let covered = Covered { period: Period { from, to }, rows, opening, closing };
        statements.entry(account).or_default().push((id, covered));
    });
    statements
}

pub fn gaps(book: &Book, statements: &Statements, period: Period) -> Result<Vec<Observation>> {
    let mut found = Vec::new();
    for (account, imports) in statements {
        let (ids, covered): (Vec<_>, Vec<_>) = imports.iter().copied().unzip();
        for (before, after) in statement_gaps(&covered) {
            let (end, start) = (covered[before].period.to, covered[after].period.from);
            if start < period.from || end > period.to {
                continue;
            }
            let mut message = format!(
                "One statement of {} ends on {end}, and the next starts on {start}.",
                book.account_with_id(*account)?.name
            );
            if let Some((closing, opening)) = covered[before].closing.zip(covered[after].opening) {
                message +=
                    &format!(" The first closes at {closing}, and the second opens at {opening}.");
            }
            let mut gap =
                Observation::new(Kind::StatementGap, start, message).on(book, *account)?;
            gap.imports = vec![ids[before], ids[after]];
            found.push(gap);
        }
    }
    Ok(found)
}

/// A trial balance that does not foot, and what is owned or owed below zero.
pub fn balances(book: &Book, as_of: Date, uncategorized: &[Payment]) -> Result<Vec<Observation>> {
    let (mut footing, mut held) = (Sums::new(), BTreeMap::<_, Amount>::new());
    for balance in book.balances(Period::through(as_of)) {
        *footing.entry(balance.currency).or_default() += balance.amount;
        held.insert((balance.account, balance.currency), balance.amount);
    }
    let mut waiting = BTreeMap::<_, Amount>::new();
    for row in uncategorized {
        *waiting.entry((row.account, row.currency)).or_default() += row.amount;
    }
    let mut found = Vec::new();
    for (currency, difference) in footing.into_iter().filter(|(_, sum)| !sum.is_zero()) {
        let message = format!(
            "Debits less credits are {difference} {currency} on {as_of}. verify_book names the accounts."
        );
        found
            .push(Observation::new(Kind::TrialBalanceOff, as_of, message).of(difference, currency));
    }
    book.load_accounts(held.keys().map(|(account, _)| *account));
    for (key @ (id, currency), debits) in held {
        let account = book.account_with_id(id)?;
        let balance = account.r#type.natural(debits);
        // Rows that wait to be categorized may well bring it back.
        let with_rows =
            account.r#type.natural(debits + waiting.get(&key).copied().unwrap_or_default());
        if balance.is_negative() && with_rows.is_negative() && keeps_to_one_side(&account) {
            let message = format!(
                "The {} {} stands at {balance} {currency} on {as_of}.",
                account.r#type, account.name
            );
            let wrong = Observation::new(Kind::WrongSideBalance, as_of, message);
            found.push(wrong.of(balance, currency).on(book, id)?);
        }
    }
    Ok(found)
}

fn keeps_to_one_side(account: &Account) -> bool {
    use AccountKind::*;
    let name = fold(&account.name);
    account.r#type.holds_money()
        && matches!(
            account.kind,
            None | Some(
                Checking
                    | Savings
                    | Cash
                    | Card
                    | Loan
                    | Brokerage
                    | Receivable
                    | Payable
                    | Property
            )
        )
        && !account.min_balance.is_some_and(Amount::is_negative)
        && !CONTRA.iter().any(|word| name.contains(word))
}

pub fn old_rows(
    book: &Book,
    period: Period,
    uncategorized: &[Payment],
) -> Result<Vec<Observation>> {
    let mut old = BTreeMap::<_, Vec<&Payment>>::new();
    for row in uncategorized {
        if period.contains(row.date) && book.today.days_since(row.date) > OLD_DAYS {
            old.entry((row.account, row.currency)).or_default().push(row);
        }
    }
    let observe = |((account, currency), rows): (_, Vec<&Payment>)| {
        let message = format!(
            "{} has {} older than {OLD_DAYS} days, the first from {}.",
            book.account_with_id(account)?.name,
            counted(rows.len(), "uncategorized row", "uncategorized rows"),
            rows[0].date,
        );
        let sum = rows.iter().map(|row| row.amount).sum();
        let old = Observation::new(Kind::OldUncategorized, rows[0].date, message);
        old.of(sum, currency).on(book, account)?.showing(book, rows.into_iter())
    };
    old.into_iter().map(observe).collect()
}
