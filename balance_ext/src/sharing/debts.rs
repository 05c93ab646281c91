//! The debts between pairs of people, as records add to them.

use std::collections::BTreeMap;

use balance_core::debts::Debt;
use balance_core::{Amount, CurrencyCode};

use super::friends::{Friends, Owed, US};
use super::record::RecordId;
use crate::ledger::Book;
use crate::pg::sql;

/// A debt in one currency and one group, or outside any.
#[derive(Clone)]
pub struct Owing {
    pub group: Option<String>,
    pub currency: CurrencyCode,
    pub debt: Debt<String>,
}

impl Owing {
    /// A negative amount is owed the other way.
    pub fn new(
        group: Option<String>,
        currency: CurrencyCode,
        from: String,
        to: String,
        amount: Amount,
    ) -> Owing {
        let (from, to) = if amount.is_negative() { (to, from) } else { (from, to) };
        Owing { group, currency, debt: Debt { from, to, amount: amount.abs() } }
    }

    /// The two people in a fixed order, and what the first owes the second.
    pub fn ordered(&self) -> (&str, &str, Amount) {
        let Debt { from, to, amount } = &self.debt;
        if from < to { (from, to, *amount) } else { (to, from, -*amount) }
    }
}

/// What the debts mean for us.
pub fn owed_to_us(debts: &[Owing]) -> Owed {
    let mut owed = Owed::new();
    for Owing { currency, debt: Debt { from, to, amount }, .. } in debts {
        let (friend, amount) = match (from.as_str(), to.as_str()) {
            (friend, US) => (friend, *amount),
            (US, friend) => (friend, -*amount),
            _ => continue,
        };
        *owed.entry((friend.to_owned(), *currency)).or_default() += amount;
    }
    owed
}

pub fn with_us(group: Option<&String>, owed: Owed) -> impl Iterator<Item = Owing> {
    let owing = move |((friend, currency), amount)| {
        Owing::new(group.cloned(), currency, friend, US.to_owned(), amount)
    };
    owed.into_iter().filter(|(_, amount)| !amount.is_zero()).map(owing)
}

/// The debts of one group or of all, oldest first, those that were cleared included. Without a
/// group they take in whatever else was posted to friends' accounts.
pub fn load(book: &Book, friends: &Friends, group: Option<&str>) -> Vec<Owing> {
    let rows = sql(
        "SELECT d.group_name, d.currency, debtor, creditor, sum(amount)
         FROM balance.shared_debt d JOIN balance.shared_record r ON r.book_id = $1 AND r.id = d.record_id
         WHERE d.book_id = $1 AND ($2 IS NULL OR d.group_name = $2)
             AND NOT EXISTS (SELECT FROM balance.reversal v WHERE v.book_id = $1 AND v.entry_id = r.entry_id)
         GROUP BY 1, 2, 3, 4 ORDER BY min(r.date), 1, 2, 3, 4",
        &[&book.id, &group],
    )
    .replanned()
    .all();
    let owing = |(group, currency, from, to, amount)| Owing::new(group, currency, from, to, amount);
    let mut debts: Vec<_> = rows.into_iter().map(owing).collect();
    if group.is_none() {
        let mut unrecorded = friends.owed_in_ledger(book);
        for (key, amount) in owed_to_us(&debts) {
            *unrecorded.entry(key).or_default() -= amount;
        }
        debts.extend(with_us(None, unrecorded));
    }
    debts
}

/// One debt for each pair of people and currency that is not square, whatever the groups.
pub fn netted(debts: &[Owing]) -> Vec<Owing> {
    let mut sums = BTreeMap::<_, Amount>::new();
    for owing in debts {
        let (first, second, amount) = owing.ordered();
        *sums.entry((owing.currency, first, second)).or_default() += amount;
    }
    sums.retain(|_, amount| !amount.is_zero());
    let owing = |((currency, first, second), amount): ((_, &str, &str), _)| {
        Owing::new(None, currency, first.to_owned(), second.to_owned(), amount)
    };
    sums.into_iter().map(owing).collect()
}

pub fn add(book: &Book, record: RecordId, debts: &[Owing]) {
    for owing in debts {
        let (debtor, creditor, amount) = owing.ordered();
        sql(
            "INSERT INTO balance.shared_debt VALUES ($1, $2, $3, $4, $5, $6, $7)",
            &[&book.id, &record, &owing.group, &debtor, &creditor, &owing.currency, &amount],
        )
        .run();
    }
}
