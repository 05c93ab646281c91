//! What was paid, from entries and from bank rows that have none yet, each payment once.

use std::collections::VecDeque;

use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::banking::{self, BankRow};
use crate::ledger::{AccountId, AccountType, Book, Entry, EntryId, EntryKind, Line};
use crate::pg::sql;

/// What is usual is learnt from this long before the period.
pub const MONTHS_OF_HISTORY: i32 = 12;
/// How long a bank takes to book what a person has recorded.
const BOOKING_DAYS: i32 = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Entry(EntryId),
    Transaction(i64),
}

pub struct Payment {
    pub source: Source,
    pub date: Date,
    /// The account that paid or received.
    pub account: AccountId,
    /// Money in is positive.
    pub amount: Amount,
    pub currency: CurrencyCode,
    /// The payee, or else the memo, or else the category.
    pub text: String,
}

/// An entry's line on an expense account.
pub struct Expense {
    pub category: AccountId,
    pub currency: CurrencyCode,
    pub amount: Amount,
    /// Its place in `Spending::posted`.
    pub payment: usize,
}

#[derive(Default)]
pub struct Spending {
    /// Expenses and refunds that still stand.
    pub posted: Vec<Payment>,
    pub expenses: Vec<Expense>,
    /// Of any age up to the period's end, by date.
    pub uncategorized: Vec<Payment>,
    /// Those of `uncategorized` that a person has recorded by hand too.
    recorded: HashSet<Source>,
}

impl Spending {
    pub fn read(book: &Book, period: Period) -> Result<Spending> {
        let from = period.from.first_of_month().plus_months(-MONTHS_OF_HISTORY).max(Date::FIRST);
        let reversed = "SELECT entry_id FROM balance.reversal WHERE book_id = $1";
        let reversed: HashSet<EntryId> = sql(reversed, &[&book.id]).all().into_iter().collect();
        let (mut spending, mut outcome) = (Spending::default(), Ok(()));
        let categories = book.accounts_of(&[AccountType::Expense]);
        book.each_entry_on(&categories, Period { from, ..period }, |entry| {
            let stands = entry.reverses.is_none() && !reversed.contains(&entry.id);
            if stands && entry.kind != Some(EntryKind::Opening) && outcome.is_ok() {
                outcome = spending.add(book, entry);
            }
        });
        outcome?;
        for row in banking::uncategorized(book, Some(period.to))? {
            let BankRow { id, date, account, amount, currency, .. } = row;
            let (source, text) = (Source::Transaction(id.0), row.payee.unwrap_or(row.description));
            spending.uncategorized.push(Payment { source, date, account, amount, currency, text });
        }
        spending.find_recorded(book);
        Ok(spending)
    }

    /// Each payment once, in no order.
    pub fn payments(&self) -> impl Iterator<Item = &Payment> {
        let rows = self.uncategorized.iter().filter(|row| !self.recorded.contains(&row.source));
        self.posted.iter().chain(rows)
    }

    fn add(&mut self, book: &Book, entry: Entry) -> Result<()> {
        let payment = self.posted.len();
        let (mut paying, mut category) = (None::<&Line>, None);
        for line in &entry.lines {
            let account = book.account_with_id(line.account)?;
            if account.r#type == AccountType::Expense {
                let (currency, amount) = (line.currency.code, line.amount);
                self.expenses.push(Expense { category: account.id, currency, amount, payment });
                category = category.or(Some(account));
            } else if account.r#type.holds_money()
                && paying.is_none_or(|largest| line.amount.abs() > largest.amount.abs())
            {
                paying = Some(line);
            }
        }
        // Without a payment, as in depreciation, the largest credit stands for it.
        let credit = || entry.lines.iter().min_by_key(|line| line.amount);
        let Line { account, amount, currency, .. } = *paying.or_else(credit).expect("it has lines");
        let text = entry.body.payee.or(entry.body.memo);
        self.posted.push(Payment {
            source: Source::Entry(entry.id),
            date: entry.body.date,
            account,
            amount,
            currency: currency.code,
            text: text.or_else(|| Some(category?.name.clone())).unwrap_or_default(),
        });
        Ok(())
    }

    /// Pairs rows with entries of the same account and amount that no other row is linked to.
    fn find_recorded(&mut self, book: &Book) {
        if self.uncategorized.is_empty() || self.posted.is_empty() {
            return;
        }
        let linked = "SELECT entry_id FROM balance.bank_event e WHERE book_id = $1 AND entry_id IS NOT NULL
                      AND id = (SELECT max(id) FROM balance.bank_event later
                                WHERE later.book_id = $1 AND later.transaction_id = e.transaction_id)
                      AND entry_id = ANY ($2)";
        let wanted: HashSet<_> =
            self.uncategorized.iter().map(|row| (row.account, row.amount)).collect();
        let mut alike: Vec<_> = self
            .posted
            .iter()
            .filter(|paid| wanted.contains(&(paid.account, paid.amount)))
            .collect();
        alike.sort_unstable_by_key(|paid| paid.date);
        let id = |paid: &&Payment| match paid.source {
            Source::Entry(id) => Some(id),
            Source::Transaction(_) => None,
        };
        let ids: Vec<_> = alike.iter().filter_map(id).collect();
        let linked = sql(linked, &[&book.id, &ids]).replanned().all();
        let linked: HashSet<_> = linked.into_iter().map(Source::Entry).collect();
        let mut free = HashMap::<_, VecDeque<Date>>::default();
        for paid in alike.into_iter().filter(|paid| !linked.contains(&paid.source)) {
            free.entry((paid.account, paid.amount)).or_default().push_back(paid.date);
        }
        for row in &self.uncategorized {
            let Some(dates) = free.get_mut(&(row.account, row.amount)) else { continue };
            while dates.pop_front_if(|date| row.date.days_since(*date) > BOOKING_DAYS).is_some() {}
            if dates.pop_front_if(|date| date.days_since(row.date) <= BOOKING_DAYS).is_some() {
                self.recorded.insert(row.source);
            }
        }
    }
}
