//! The totals read day by day, for amounts that are valued at each day's own rate.

use balance_core::{Amount, CurrencyCode, Date, Period};

use super::totals::Total;
use super::{AccountId, Book};
use crate::pg::sql;

/// What an account's lines in one currency sum to on one day. A debit is positive.
#[derive(Clone, Copy)]
pub struct Change {
    pub date: Date,
    pub account: AccountId,
    pub currency: CurrencyCode,
    pub amount: Amount,
}

impl Book {
    /// Whether anything owned, owed or contributed was ever in another currency than the book's.
    pub fn has_other_currencies(&self) -> bool {
        // Three ranges of an index: with OR, the planner walks every account in the book's currency.
        sql(
            "WITH holder AS NOT MATERIALIZED (
                 SELECT id, currency FROM balance.account WHERE book_id = $1 AND type IN ('asset', 'liability', 'equity'))
             SELECT EXISTS (SELECT FROM (
                 SELECT id FROM holder WHERE currency < $2 UNION ALL SELECT id FROM holder WHERE currency > $2
                 UNION ALL SELECT id FROM holder WHERE currency IS NULL) a, LATERAL (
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
        let query = match accounts {
            Some(_) => "SELECT * FROM balance.total
                        WHERE book_id = $1 AND month BETWEEN $2 AND $3 AND currency <> $4 AND account_id = ANY ($5)",
            None => "SELECT * FROM balance.total WHERE book_id = $1 AND month BETWEEN $2 AND $3 AND currency <> $4",
        };
        let first_month = period.from.first_of_month();
        let mut changes = Vec::new();
        sql(query, &[&self.id, &first_month, &period.to, &currency, &accounts]).each(
            |Total { key: (account, month, currency), sum, .. }| {
                let days = sum.days.each().map(|(day, amount)| Change {
                    date: month.plus_days(i32::from(day) - 1),
                    account,
                    currency,
                    amount,
                });
                changes.extend(days.filter(|change| period.contains(change.date)));
            },
        );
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
        sql(
            "SELECT * FROM balance.total WHERE book_id = $1 AND month BETWEEN $2 AND $3 AND account_id = ANY ($4)",
            &[&self.id, &first.from.first_of_month(), &last.to, &accounts],
        )
        .each(|Total { key: (account, month, currency), sum, .. }| {
            let day = |date: Date| (date.days_since(month) + 1).clamp(0, 32) as u8;
            let reached = parts.iter().enumerate().skip(parts.partition_point(|part| part.to < month));
            for (index, part) in reached.take_while(|(_, part)| day(part.from) <= 31) {
                visit(account, currency, index, sum.days.total_of(day(part.from)..=day(part.to)));
            }
        });
    }
}
