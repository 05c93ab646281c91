//! Bank transactions counted by day and status, so that no report has to read them.

use std::collections::BTreeMap;

use balance_core::text::counted;
use balance_core::{Amount, CurrencyCode, Date, Period};

use super::row::{BankRow, Status};
use super::waiting;
use crate::attention::OpenWork;
use crate::ledger::register::Sums;
use crate::ledger::verify::Findings;
use crate::ledger::{AccountId, Book};
use crate::pg::sql;

type Key = (Status, Date, AccountId, CurrencyCode);

#[derive(Default)]
pub(super) struct Changes(BTreeMap<Key, (i64, Amount)>, waiting::Changes);

impl Changes {
    /// `count` is 1 or -1.
    pub fn add(&mut self, row: &BankRow, status: Status, count: i64) {
        self.1.add(row, status, count);
        if status.is_live() {
            let sum = self.0.entry((status, row.date, row.account, row.currency)).or_default();
            *sum = (sum.0 + count, sum.1 + if count > 0 { row.amount } else { -row.amount });
        }
    }

    pub fn store(mut self, book: &Book) {
        self.1.store(book);
        self.0.retain(|_, (count, amount)| *count != 0 || !amount.is_zero());
        let (statuses, dates, accounts, currencies): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            self.0.keys().copied().collect();
        let (counts, amounts): (Vec<_>, Vec<_>) = self.0.values().copied().collect();
        sql(
            "INSERT INTO balance.bank_tally AS tally SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7)
             ON CONFLICT ON CONSTRAINT bank_tally_pkey
             DO UPDATE SET count = tally.count + excluded.count, amount = tally.amount + excluded.amount",
            &[&book.id, &statuses, &dates, &accounts, &currencies, &counts, &amounts],
        )
        .run();
        if counts.iter().any(|count| *count < 0) {
            sql("DELETE FROM balance.bank_tally WHERE book_id = $1 AND count = 0", &[&book.id])
                .run();
        }
    }
}

#[derive(Default)]
pub(super) struct Count {
    pub count: i64,
    pub sums: Sums,
    /// Every row counted lies in these days.
    pub days: Option<Period>,
}

/// The rows of a status, or of all, in the accounts given or in all.
pub(super) fn count(
    book: &Book,
    accounts: Option<&[AccountId]>,
    status: Option<Status>,
    period: Period,
) -> Count {
    use Status::{Categorized, Ignored, Pending, Uncategorized};
    let statuses =
        status.map_or(vec![Uncategorized, Categorized, Pending, Ignored], |status| vec![status]);
    let tallied = "SELECT currency, sum(count)::bigint, sum(amount), min(date), max(date) FROM balance.bank_tally
        WHERE book_id = $1 AND date BETWEEN $2 AND $3 AND ($4 IS NULL OR account_id = ANY ($4)) AND status = ANY ($5)
        GROUP BY 1";
    let freed = concat!(
        "SELECT t.currency, count(*), sum(t.amount), min(t.date), max(t.date)",
        waiting::freed!(),
        "GROUP BY 1"
    );
    let (mut total, mut counts) = (Count::default(), BTreeMap::<CurrencyCode, i64>::new());
    let mut add = |query: &'static str, subtract: bool| {
        let groups = sql(query, &[&book.id, &period.from, &period.to, &accounts, &statuses]).all();
        for (currency, count, amount, from, to) in groups {
            let (count, amount, from, to): (i64, Amount, Date, Date) = (count, amount, from, to);
            *counts.entry(currency).or_default() += if subtract { -count } else { count };
            *total.sums.entry(currency).or_default() += if subtract { -amount } else { amount };
            let days = total.days.unwrap_or(Period { from, to });
            total.days = Some(Period { from: days.from.min(from), to: days.to.max(to) });
        }
    };
    add(tallied, false);
    if let Some(status @ (Uncategorized | Categorized)) = status {
        add(freed, status == Categorized);
    }
    total.sums.retain(|currency, _| counts[currency] > 0);
    total.count = counts.values().sum();
    if total.count == 0 { Count::default() } else { total }
}

/// The uncategorized rows that are dated on these days, or would be booked on one of them.
pub fn open_work(book: &Book, mut period: Period) -> Option<OpenWork> {
    if period.contains(book.first_open_day()) {
        period.from = Date::FIRST;
    }
    let Count { count, sums, .. } = count(book, None, Some(Status::Uncategorized), period);
    let amounts: Vec<_> = sums.iter().map(|(currency, sum)| format!("{sum} {currency}")).collect();
    let message = format!(
        "{} in no account's figures (net {}); categorize_transactions books them.",
        counted(count, "uncategorized bank row is", "uncategorized bank rows are"),
        amounts.join(", ")
    );
    (count > 0).then_some(OpenWork { kind: "uncategorized", count, sums, message })
}

/// Book $1's live rows, each as a row of the tally.
macro_rules! tallied {
    () => {
        "SELECT CASE WHEN event IN ('posted', 'matched') AND NOT pending THEN 'categorized' ELSE status END AS status,
             date, account_id, currency, 1 AS count, amount
         FROM balance.bank_states WHERE book_id = $1 AND status NOT IN ('superseded', 'voided')"
    };
}

/// Counts the rows afresh, and reports a tally that differs.
pub fn verify(book: &Book, findings: &mut Findings) {
    waiting::verify(book, findings);
    let differing = concat!(
        "SELECT to_json(min(date)) #>> '{}' FROM (SELECT date FROM (",
        tallied!(),
        " UNION ALL SELECT status, date, account_id, currency, -count, -amount FROM balance.bank_tally WHERE book_id = $1) both_sides
         GROUP BY status, date, account_id, currency HAVING sum(count) <> 0 OR sum(amount) <> 0) days"
    );
    if let Some(date) = sql(differing, &[&book.id]).one::<Option<String>>() {
        findings.add(
            "bank_tally",
            format!("The stored totals of bank rows differ from the rows, first on {date}."),
        );
    }
}

pub fn rebuild_tally(book: &Book) {
    waiting::rebuild(book);
    let recount = concat!(
        "INSERT INTO balance.bank_tally SELECT $1, status, date, account_id, currency, sum(count), sum(amount) FROM (",
        tallied!(),
        ") live GROUP BY status, date, account_id, currency"
    );
    sql("DELETE FROM balance.bank_tally WHERE book_id = $1", &[&book.id]).run();
    sql(recount, &[&book.id]).run();
}
