//! Finding entries, newest first, and an account's balance after each.

use std::collections::BTreeMap;

use balance_core::{Amount, CurrencyCode, Date, Period};

use super::search::Needle;
use super::{AccountId, Book, Entry, EntryId, EntryKind};
use crate::pg::{FromRow, sql};

pub type Sums = BTreeMap<CurrencyCode, Amount>;

/// An entry's place in the order of the journal.
pub type Place = (Date, EntryId);

pub struct Filter {
    pub accounts: Option<Vec<AccountId>>,
    pub period: Period,
    pub text: Option<Needle>,
    /// Also leaves out entries that were reversed.
    pub kind: Option<EntryKind>,
    pub min_amount: Option<Amount>,
    pub max_amount: Option<Amount>,
}

#[derive(Default)]
pub struct Totals {
    pub count: i64,
    /// What the matches do to the filter's accounts, debits positive.
    pub change: Option<Sums>,
    /// Without accounts, the sizes of the matches that still count. A whole journal has none.
    pub sizes: Option<BTreeMap<EntryKind, Sums>>,
}

macro_rules! matching {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " WHERE e.book_id = $1 AND e.date BETWEEN $2 AND $3
              AND ($4 IS NULL OR debit_account = ANY ($4) OR credit_account = ANY ($4) OR e.id = ANY (ARRAY(
                  SELECT entry_id FROM balance.entry_line WHERE account_id = ANY ($4) AND date BETWEEN $2 AND $3)))
              AND ($5 IS NULL OR e.id = ANY ($5))
              AND ($6 IS NULL OR balance.contains(payee, $6) OR balance.contains(memo, $6) OR balance.contains(reference, $6))
              AND ($7 IS NULL OR coalesce(kind, 'transfer') = $7
                  AND NOT EXISTS (SELECT FROM balance.reversal r WHERE r.book_id = $1 AND r.entry_id = e.id))
              AND ($8 IS NULL OR e.amount >= $8) AND ($9 IS NULL OR e.amount <= $9) ",
            $after
        )
    };
}

impl Filter {
    /// Whether every entry of the accounts and period matches.
    pub fn is_plain(&self) -> bool {
        self.text.is_none() && self.kind.is_none() && self.min_amount.or(self.max_amount).is_none()
    }

    fn query<T: FromRow>(
        &self,
        book: &Book,
        text: &'static str,
        (date, id): Place,
        limit: i64,
    ) -> Vec<T> {
        let Filter { accounts, period, kind, min_amount, max_amount, .. } = self;
        let candidates = self.text.as_ref().and_then(|needle| needle.candidates.as_deref());
        let folded = self.text.as_ref().map(|needle| needle.folded.as_str());
        let folded = folded.filter(|folded| !folded.is_empty());
        let to = period.to.min(date);
        sql(
            text,
            &[
                &book.id,
                &period.from,
                &to,
                accounts,
                &candidates,
                &folded,
                kind,
                min_amount,
                max_amount,
                &date,
                &id,
                &limit,
            ],
        )
        .replanned()
        .all()
    }

    /// Up to `limit` matches from before `before`, newest first.
    pub fn page(&self, book: &Book, before: Option<Place>, limit: i64) -> Vec<Entry> {
        let before = before.unwrap_or((self.period.to, EntryId(i64::MAX)));
        let Some(accounts) = self.accounts.as_ref().filter(|_| self.is_plain()) else {
            let page = matching!(
                "SELECT * FROM balance.entry e",
                "AND (date, id) < ($10, $11) ORDER BY date DESC, id DESC LIMIT $12"
            );
            return self.query(book, page, before, limit);
        };
        let ids: Vec<EntryId> = sql(
            "SELECT entry_id FROM unnest($1) account, LATERAL (
                 SELECT DISTINCT date, entry_id FROM balance.lines
                 WHERE account_id = account AND date >= $2 AND (date, entry_id) < ($3, $4)
                 ORDER BY date DESC, entry_id DESC LIMIT $5) line
             GROUP BY date, entry_id ORDER BY date DESC, entry_id DESC LIMIT $5",
            &[accounts, &self.period.from, &before.0.min(self.period.to), &before.1, &limit],
        )
        .all();
        book.entries(&ids).into_iter().rev().collect()
    }

    pub fn totals(&self, book: &Book) -> Totals {
        let all = (Date::LAST, EntryId(0));
        let mut totals = Totals::default();
        match (&self.accounts, self.is_plain()) {
            (accounts, true) => {
                totals.count = match (self.period, accounts.as_deref()) {
                    (Period::ALWAYS, None) => book.entry_count(None),
                    (Period::ALWAYS, Some(&[account])) => book.entry_count(Some(account)),
                    _ => self.query(
                        book,
                        matching!("SELECT count(*) FROM balance.entry e", ""),
                        all,
                        0,
                    )[0],
                };
                totals.change =
                    accounts.as_ref().map(|accounts| summed(book, accounts, self.period));
            }
            (Some(_), false) => {
                let changes = matching!(
                    "SELECT count(*) FILTER (WHERE place = 1), line.currency, sum(line.amount) FILTER (WHERE account = ANY ($4))
                     FROM balance.entry e, unnest(
                         coalesce(accounts, ARRAY[debit_account, credit_account]), coalesce(amounts, ARRAY[e.amount, -e.amount]),
                         coalesce(currencies, ARRAY[e.currency, e.currency])) WITH ORDINALITY line (account, amount, currency, place)",
                    "GROUP BY 2"
                );
                let change = totals.change.insert(Sums::new());
                for (count, currency, sum) in
                    self.query::<(i64, CurrencyCode, Option<Amount>)>(book, changes, all, 0)
                {
                    totals.count += count;
                    change.extend(sum.map(|sum| (currency, sum)));
                }
            }
            (None, false) => {
                let sizes = matching!(
                    "SELECT count(*), coalesce(kind, 'transfer'), currency,
                         sum(amount) FILTER (WHERE undone.entry_id IS NULL AND (reverses IS NULL OR $7 = 'reversal'))
                     FROM balance.entry e LEFT JOIN balance.reversal undone ON undone.book_id = $1 AND undone.entry_id = e.id",
                    "GROUP BY 2, 3"
                );
                let by_kind = totals.sizes.insert(BTreeMap::new());
                for (count, kind, currency, sum) in
                    self.query::<(i64, _, _, Option<_>)>(book, sizes, all, 0)
                {
                    totals.count += count;
                    if let Some(sum) = sum {
                        by_kind.entry(kind).or_default().insert(currency, sum);
                    }
                }
            }
        }
        totals
    }
}

fn summed(book: &Book, accounts: &[AccountId], period: Period) -> Sums {
    let mut sums = Sums::new();
    for balance in book.balances_of(accounts, period) {
        *sums.entry(balance.currency).or_default() += balance.amount;
    }
    sums
}

/// The accounts' balances just after an entry, debits positive.
pub fn balances_after(book: &Book, accounts: &[AccountId], (date, id): Place) -> Sums {
    let mut sums = summed(book, accounts, Period::through(date));
    let later_that_day = "SELECT currency, sum(amount) FROM balance.lines
                          WHERE account_id = ANY ($1) AND date = $2 AND entry_id > $3 GROUP BY 1";
    for (currency, later) in
        sql(later_that_day, &[&accounts, &date, &id]).all::<(CurrencyCode, Amount)>()
    {
        *sums.entry(currency).or_default() -= later;
    }
    sums
}
