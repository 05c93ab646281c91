//! Lines summed by account, currency and month, which is what reports read.
//!
//! A writer adds to a row that no one else holds, or inserts another, so no post waits for another.

use balance_core::breakdown::Breakdown;
use balance_core::days::Days;
use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use foldhash::HashMap;

use super::{Account, AccountId, AccountType, Book, Draft, Line, Role, facets};
use crate::access::BookId;
use crate::pg::{self, Bytes, FromRow, Local, Position, Row, Table, Until, Values, export, sql};

pub(super) type Key = (AccountId, Date, CurrencyCode);

thread_local! {
    /// The rows that this transaction holds. An index would lead through every version it left.
    static HELD: Local<HashMap<Key, Position>> = const { Local::new(Until::AnyRollback) };
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Sum {
    pub days: Days,
    pub entry_count: i64,
    pub led_count: i64,
    pub sql_count: i64,
    pub breakdown: Breakdown,
}

impl Sum {
    pub(super) fn merge(&mut self, other: &Sum) {
        self.days.merge(&other.days);
        self.entry_count += other.entry_count;
        self.led_count += other.led_count;
        self.sql_count += other.sql_count;
        self.breakdown.merge(&other.breakdown);
    }
}

/// A row of `balance.total`.
pub(super) struct Total {
    pub key: Key,
    pub amount: Amount,
    pub sum: Sum,
}

impl FromRow for Total {
    fn from_row(row: &mut Row) -> Total {
        let (key, amount, Bytes(days), entry_count, led_count, sql_count) = row.skip(1).read();
        let (days, breakdown) = (Days::unpack(&days), Breakdown::unpack(&row.take::<Bytes>().0));
        Total { key, amount, sum: Sum { days, entry_count, led_count, sql_count, breakdown } }
    }
}

fn with_row<T>(
    book: BookId,
    (account, month, currency): &Key,
    sum: &Sum,
    write: impl FnOnce(Values) -> T,
) -> T {
    let (amount, days) = (sum.days.total(), Bytes(sum.days.pack()));
    write(&[
        &book,
        account,
        month,
        currency,
        &amount,
        &days,
        &sum.entry_count,
        &sum.led_count,
        &sum.sql_count,
        &Bytes(sum.breakdown.pack()),
    ])
}

pub(super) fn accumulate(
    sums: &mut HashMap<Key, Sum>,
    draft: &Draft,
    by_sql: bool,
    role_of: impl Fn(&Line) -> Role,
) {
    let day = draft.date.day();
    let month = draft.date.plus_days(1 - i32::from(day));
    for (index, line) in draft.lines.iter().enumerate() {
        let sum = sums.entry((line.account, month, line.currency.code)).or_default();
        sum.days.add(day, line.amount);
        sum.entry_count +=
            i64::from(draft.lines[..index].iter().all(|earlier| earlier.account != line.account));
        sum.led_count += i64::from(index == 0);
        sum.sql_count += i64::from(index == 0 && by_sql);
    }
    facets::each(draft, role_of, |line, facet, amount| {
        let sum = sums.entry((line.account, month, line.currency.code)).or_default();
        sum.breakdown.add(facet, day, amount);
    });
}

pub(super) fn add<'a>(book: &Book, drafts: impl Iterator<Item = &'a Draft>) {
    let mut sums = HashMap::default();
    for draft in drafts {
        accumulate(&mut sums, draft, book.via.is_some(), |line| book.role_of(line));
    }
    store(book.id, sums);
}

pub(super) fn store(book: BookId, sums: HashMap<Key, Sum>) {
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_unstable_by_key(|(key, _)| *key);

    let table = Table::write(c"total");
    let mut scan = table.updatable(c"total_by_account");
    sums.retain(|(key, added)| {
        let add_to = |mut total: Total, position| {
            (total.key == *key).then(|| {
                total.sum.merge(added);
                with_row(book, key, &total.sum, |row| table.try_update(position, row))
            })?
        };
        let held = HELD.with(|held| held.with(|held| held.get(key).copied()));
        let updated = held.and_then(|position| add_to(table.at(position)?, position));
        let updated = updated.or_else(|| scan.find_free(&[&book, &key.0, &key.1], add_to));
        updated
            .map(|position| HELD.with(|held| held.with(|held| held.insert(*key, position))))
            .is_none()
    });
    table.insert_each(&sums, |(key, sum), rows| with_row(book, key, sum, |row| rows.add(row)));
}

/// Visits an account's rows as they are now, whatever the transaction's snapshot.
pub(super) fn each_latest(account: &Account, mut visit: impl FnMut(Key, Amount)) {
    Table::read(c"total")
        .latest(c"total_by_account")
        .each(&[&account.book, &account.id], |row| visit(row.skip(1).read(), row.take()));
}

pub(super) fn has_any(account: &Account) -> bool {
    Table::read(c"total")
        .find::<BookId>(c"total_by_account", &[&account.book, &account.id])
        .is_some()
}

/// Stored rows added up by key, to compare with what the entries sum to.
#[derive(Default)]
pub(super) struct Stored {
    sums: HashMap<Key, Sum>,
    /// Rows whose amount is not that of their days.
    wrong: Vec<Key>,
}

impl Stored {
    pub fn add(&mut self, total: Total) {
        if total.amount != total.sum.days.total() {
            self.wrong.push(total.key);
        }
        self.sums.entry(total.key).or_default().merge(&total.sum);
    }

    /// The keys that differ, in order.
    pub fn differing(self, expected: &HashMap<Key, Sum>, same: fn(&Sum, &Sum) -> bool) -> Vec<Key> {
        let Stored { mut sums, mut wrong } = self;
        for (key, sum) in expected {
            if !sums.remove(key).is_some_and(|stored| same(&stored, sum)) {
                wrong.push(*key);
            }
        }
        wrong.extend(sums.into_keys());
        wrong.sort_unstable();
        wrong.dedup();
        wrong
    }
}

export!(any_version days_total(days, first, last));
fn days_total(days: Bytes, first: i32, last: i32) -> Result<Amount> {
    pg::check_for_cancel();
    Ok(Days::unpack(&days.0).total_of(first.clamp(0, 32) as u8..=last.clamp(0, 32) as u8))
}

/// What an account's lines in one currency sum to. A debit is positive.
pub struct Balance {
    pub account: AccountId,
    pub currency: CurrencyCode,
    pub amount: Amount,
}

impl FromRow for Balance {
    fn from_row(row: &mut Row) -> Balance {
        Balance { account: row.take(), currency: row.take(), amount: row.take() }
    }
}

/// Sums the rows of book $1 from day $2 to day $3. $4 is the first month that may hold such a day,
/// and $5 the first month after those that are wholly inside.
macro_rules! summed {
    ($groups:literal, $filter:literal) => {
        concat!(
            "SELECT ",
            $groups,
            ", sum(CASE WHEN month >= $2 AND month < $5 THEN amount
                 ELSE balance.days_total(days, $2 - month + 1, $3 - month + 1) END)
             FROM balance.total WHERE book_id = $1 AND month BETWEEN $4 AND $3 ",
            $filter,
            " GROUP BY ",
            $groups
        )
    };
}

impl Book {
    fn summed<T: FromRow>(
        &self,
        query: &'static str,
        period: Period,
        accounts: &[AccountId],
    ) -> Vec<T> {
        let (first_month, end_month) =
            (period.from.first_of_month(), period.to.plus_days(1).first_of_month());
        sql(query, &[&self.id, &period.from, &period.to, &first_month, &end_month, &accounts]).all()
    }

    /// Every account's sum over the period, for those with lines in its months.
    pub fn balances(&self, period: Period) -> Vec<Balance> {
        self.summed(summed!("account_id, currency", ""), period, &[])
    }

    pub fn balances_of(&self, accounts: &[AccountId], period: Period) -> Vec<Balance> {
        self.summed(summed!("account_id, currency", "AND account_id = ANY ($6)"), period, accounts)
    }

    /// Visits each balance with its account and currency.
    pub fn each_balance(
        &self,
        balances: Vec<Balance>,
        mut visit: impl FnMut(&Account, balance_core::Currency, Amount),
    ) -> Result<()> {
        self.load_accounts(balances.iter().map(|balance| balance.account));
        for Balance { account, currency, amount } in balances {
            pg::check_for_cancel();
            visit(&*self.account_with_id(account)?, self.currency_named(currency)?, amount);
        }
        Ok(())
    }

    /// The account's balance in one currency at the end of a day, in its natural sign.
    pub fn balance(
        &self,
        account: &Account,
        currency: balance_core::Currency,
        as_of: Date,
    ) -> Amount {
        let balances = self.balances_of(&[account.id], Period::through(as_of)).into_iter();
        let sum: Amount = balances
            .filter(|balance| balance.currency == currency.code)
            .map(|balance| balance.amount)
            .sum();
        account.r#type.natural(currency.zero() + sum)
    }

    /// The active accounts of a type that have the most entries.
    pub fn most_used(&self, r#type: AccountType, most: usize) -> Vec<String> {
        sql(
            "SELECT name FROM balance.account a WHERE book_id = $1 AND type = $2 AND NOT archived
             ORDER BY (SELECT sum(entry_count) FROM balance.total WHERE book_id = $1 AND account_id = a.id) DESC NULLS LAST,
                 code, id
             LIMIT $3",
            &[&self.id, &r#type, &(most as i64)],
        )
        .all()
    }

    /// The accounts of a type that have entries, in order of id.
    pub fn used_accounts(&self, r#type: AccountType) -> Vec<Account> {
        let used = "SELECT * FROM balance.account a WHERE book_id = $1 AND type = $2
            AND EXISTS (SELECT FROM balance.total WHERE book_id = $1 AND account_id = a.id) ORDER BY id + 0";
        sql(used, &[&self.id, &r#type]).all()
    }

    /// How many entries SQL functions posted.
    pub fn sql_entry_count(&self) -> i64 {
        sql(
            "SELECT coalesce(sum(sql_count), 0)::bigint FROM balance.total WHERE book_id = $1",
            &[&self.id],
        )
        .one()
    }

    /// How many entries the book, or one account, has.
    pub(super) fn entry_count(&self, account: Option<AccountId>) -> i64 {
        let of_account = "SELECT coalesce(sum(entry_count), 0)::bigint FROM balance.total WHERE book_id = $1 AND account_id = $2";
        let of_book =
            "SELECT coalesce(sum(led_count), 0)::bigint FROM balance.total WHERE book_id = $1";
        sql(if account.is_some() { of_account } else { of_book }, &[&self.id, &account]).one()
    }
}
