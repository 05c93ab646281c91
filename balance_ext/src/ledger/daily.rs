//! The totals read day by day, for amounts that are valued at each day's own rate.

use balance_core::breakdown::{Breakdown, Facet};
use balance_core::days::Days;
use balance_core::{Amount, CurrencyCode, Date, Period};
use foldhash::HashMap;

use super::totals::Key;
use super::{AccountId, Book};
use crate::pg::{Bytes, sql};

/// What an account's lines in one currency sum to on one day. A debit is positive.
#[derive(Clone, Copy)]
pub struct Change {
    pub date: Date,
    pub account: AccountId,
    pub currency: CurrencyCode,
    pub amount: Amount,
}

/// Amounts on one account in one month. Several may hold parts of the same day.
pub struct Monthly {
    pub account: AccountId,
    pub currency: CurrencyCode,
    /// Its first day.
    pub month: Date,
    days: Days,
}

impl Monthly {
    fn new((account, month, currency): Key, days: Days) -> Monthly {
        Monthly { account, currency, month, days }
    }

    pub fn days_in(&self, period: Period) -> impl Iterator<Item = (Date, Amount)> {
        let dated = |(day, amount)| (self.month.plus_days(i32::from(day) - 1), amount);
        self.days.each().map(dated).filter(move |(date, _)| period.contains(*date))
    }

    /// The sum within each of some consecutive periods that has an amount, with its index.
    pub fn sums(&self, parts: &[Period]) -> impl Iterator<Item = (usize, Amount)> {
        let day = |date: Date| (date.days_since(self.month) + 1).clamp(0, 32) as u8;
        let first = parts.partition_point(|part| part.to < self.month);
        let reached = parts.iter().enumerate().skip(first);
        let reached = reached.map(move |(index, part)| (index, day(part.from)..=day(part.to)));
        reached
            .take_while(|(_, days)| *days.start() <= 31)
            .filter(|(_, days)| self.days.has_any(days))
            .map(|(index, days)| (index, self.days.total_of(days)))
    }
}

/// The key and one column of the rows of book $1 from month $2 to day $3.
macro_rules! months {
    ($column:literal, $filter:literal) => {
        concat!(
            "SELECT account_id, month, currency, ",
            $column,
            " FROM balance.total WHERE book_id = $1 AND month BETWEEN $2 AND $3 AND ",
            $filter
        )
    };
}

impl Book {
    /// Whether any line was ever in another currency than the book's.
    pub fn has_other_currencies(&self) -> bool {
        // Three ranges of an index: with OR, the planner walks every account in the book's currency.
        sql(
            "WITH own AS NOT MATERIALIZED (
                 SELECT id, currency FROM balance.account WHERE book_id = $1)
             SELECT EXISTS (SELECT FROM (
                 SELECT id FROM own WHERE currency < $2 UNION ALL SELECT id FROM own WHERE currency > $2
                 UNION ALL SELECT id FROM own WHERE currency IS NULL) a, LATERAL (
                 SELECT FROM balance.total WHERE book_id = $1 AND account_id = a.id AND currency <> $2 LIMIT 1) other)",
            &[&self.id, &self.currency.code],
        )
        .one()
    }

    /// The days' changes in every currency but one, oldest first, of these accounts or of all.
    pub fn changes_except_in(
        &self,
        currency: CurrencyCode,
        accounts: Option<&[AccountId]>,
        period: Period,
    ) -> Vec<Change> {
        let mut changes = Vec::new();
        self.each_monthly(accounts, Some(currency), period, |monthly| {
            let Monthly { account, currency, .. } = monthly;
            let days = monthly.days_in(period);
            changes.extend(days.map(|(date, amount)| Change { date, account, currency, amount }));
        });
        // Several rows may hold parts of one day, and a reversal cancels its entry only in their sum.
        let key = |change: &Change| (change.date, change.account, change.currency);
        changes.sort_unstable_by_key(key);
        changes.dedup_by(|later, kept| {
            let same = key(later) == key(kept);
            if same {
                kept.amount += later.amount;
            }
            same
        });
        changes.retain(|change| !change.amount.is_zero());
        changes
    }

    /// Visits the accounts' sums within each of some consecutive periods, given by its index. One
    /// account, currency and period may come in several pieces.
    pub fn each_sum_by_part(
        &self,
        accounts: &[AccountId],
        parts: &[Period],
        mut visit: impl FnMut(AccountId, CurrencyCode, usize, Amount),
    ) {
        let [first, .., last] = parts else {
            for balance in parts.iter().flat_map(|part| self.balances_of(accounts, *part)) {
                visit(balance.account, balance.currency, 0, balance.amount);
            }
            return;
        };
        let whole = Period { from: first.from, to: last.to };
        self.each_monthly(Some(accounts), None, whole, |monthly| {
            for (part, sum) in monthly.sums(parts) {
                visit(monthly.account, monthly.currency, part, sum);
            }
        });
    }

    /// Visits the lines of these accounts or of all, in the months that the period touches.
    pub fn each_monthly(
        &self,
        accounts: Option<&[AccountId]>,
        except_in: Option<CurrencyCode>,
        period: Period,
        mut visit: impl FnMut(Monthly),
    ) {
        let query = match accounts {
            Some(_) => months!("days", "currency IS DISTINCT FROM $5 AND account_id = ANY ($4)"),
            None => months!("days", "currency IS DISTINCT FROM $5"),
        };
        sql(query, &[&self.id, &period.from.first_of_month(), &period.to, &accounts, &except_in])
            .each(|(key, Bytes(days))| visit(Monthly::new(key, Days::unpack(&days))));
    }

    /// Visits the wanted facets of these accounts or of all, in the months that the period touches.
    pub fn each_facet(
        &self,
        accounts: Option<&[AccountId]>,
        period: Period,
        wanted: impl Fn(Facet) -> bool,
        mut visit: impl FnMut(Facet, Monthly),
    ) {
        let query = match accounts {
            Some(_) => months!("breakdown", "account_id = ANY ($4)"),
            None => months!("breakdown", "breakdown <> ''"),
        };
        sql(query, &[&self.id, &period.from.first_of_month(), &period.to, &accounts]).each(
            |(key, Bytes(breakdown))| {
                for (facet, days) in Breakdown::chosen(&breakdown, &wanted) {
                    visit(facet, Monthly::new(key, days));
                }
            },
        );
    }

    /// As `each_facet` for the whole book. If `own` is given, those accounts, in order of id, stand
    /// for cash and cards, and that takes reading their entries.
    pub fn each_facet_around(
        &self,
        own: Option<&[AccountId]>,
        period: Period,
        wanted: impl Fn(Facet) -> bool,
        mut visit: impl FnMut(Facet, Monthly),
    ) {
        let Some(own) = own else { return self.each_facet(None, period, wanted, visit) };
        let mut found: HashMap<_, Days> = HashMap::default();
        self.each_entry_on(own, period, |entry| {
            self.each_facet_of(&entry, own, |line, facet, amount| {
                if wanted(facet) {
                    let key = (line.account, entry.date.first_of_month(), line.currency.code);
                    found.entry((facet, key)).or_default().add(entry.date.day(), amount);
                }
            });
        });
        found.into_iter().for_each(|((facet, key), days)| visit(facet, Monthly::new(key, days)));
    }
}
