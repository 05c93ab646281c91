//! Recomputing from the entries everything that is stored beside them.

use balance_core::{Date, Period, Result, balancing};
use foldhash::HashMap;
use serde::Serialize;

use super::totals::{self, Key, Sum, Total};
use super::{Book, Entry, EntryId};
use crate::pg::sql;

const MOST_LISTED: usize = 50;

#[derive(Serialize)]
pub struct Problem {
    kind: &'static str,
    message: String,
}

#[derive(Default, Serialize)]
pub struct Findings {
    pub entries_checked: u64,
    pub seals_checked: usize,
    pub problem_count: u64,
    /// The first ones found.
    pub problems: Vec<Problem>,
}

impl Findings {
    pub fn add(&mut self, kind: &'static str, message: String) {
        self.problem_count += 1;
        if self.problems.len() < MOST_LISTED {
            self.problems.push(Problem { kind, message });
        }
    }
}

pub fn verify(book: &Book) -> Result<Findings> {
    let mut findings = Findings::default();
    check_seals(book, &mut findings)?;
    let mut sums = HashMap::default();
    book.each_entry(Period::ALWAYS, |entry| {
        check_entry(book, &entry, &mut findings);
        totals::accumulate(&mut sums, &entry, entry.via.is_some(), |line| book.role_of(line));
    });
    check_totals(book, sums, &mut findings);
    check_copies(book, &mut findings);
    check_trades(book, &mut findings);
    Ok(findings)
}

fn check_entry(book: &Book, entry: &Entry, findings: &mut Findings) {
    findings.entries_checked += 1;
    if let Err(error) =
        balancing::check(entry.lines.iter().map(|line| (line.currency.code, line.amount)))
    {
        findings.add("unbalanced", format!("Entry {}: {}", entry.id, error.message));
    }
    for line in &entry.lines {
        let fits = |account: &super::Account| {
            account.currency.is_none_or(|held| held == line.currency.code)
        };
        if !book.account_with_id(line.account).is_ok_and(|account| fits(&account)) {
            let message = format!(
                "Entry {} has a line on account {}, which is missing or in another currency.",
                entry.id, line.account
            );
            findings.add("account", message);
        }
    }
}

fn check_seals(book: &Book, findings: &mut Findings) -> Result<()> {
    let seals = book.seals();
    findings.seals_checked = seals.len();
    let previous = [None].into_iter().chain(seals.iter().map(Some));
    for (previous, (through, seal)) in previous.zip(&seals) {
        if book.compute_seal(previous, *through)?.0 != *seal {
            findings.add(
                "seal",
                format!("The period locked through {through} no longer matches its seal."),
            );
        }
    }
    // Read again, so that both come from one snapshot.
    let locked: Option<Date> =
        sql("SELECT locked_through FROM balance.book WHERE id = $1", &[&book.id]).one();
    if seals.last().map(|(through, _)| *through) != locked {
        findings.add("seal", "The lock date is not the date of the last seal.".into());
    }
    Ok(())
}

fn check_totals(book: &Book, mut expected: HashMap<Key, Sum>, findings: &mut Findings) {
    let mut stored: HashMap<Key, Sum> = HashMap::default();
    let mut wrong = Vec::new();
    sql("SELECT * FROM balance.total WHERE book_id = $1", &[&book.id]).each(|total: Total| {
        if total.amount != total.sum.days.total() {
            wrong.push(total.key);
        }
        stored.entry(total.key).or_default().merge(&total.sum);
    });
    wrong.extend(
        stored
            .into_iter()
            .filter(|(key, sum)| expected.remove(key).as_ref() != Some(sum))
            .map(|(key, _)| key),
    );
    wrong.extend(expected.into_keys());
    wrong.sort_unstable();
    wrong.dedup();
    for (account, month, currency) in wrong {
        let name = book
            .account_with_id(account)
            .map_or(format!("account {account}"), |account| account.name.clone());
        let message = format!(
            "The {currency} total of {name} for {} differs from its entries.",
            month.month_name()
        );
        findings.add("totals", message);
    }
}

fn check_copies(book: &Book, findings: &mut Findings) {
    let differing = sql(
        "SELECT coalesce(stored.id, copy.entry_id) FROM (
             SELECT id, date, line.* FROM balance.entry,
                 unnest(accounts, amounts, currencies, tax_rates) WITH ORDINALITY line (account, amount, currency, rate, position)
             WHERE book_id = $1 AND accounts IS NOT NULL) stored
         FULL JOIN (SELECT * FROM balance.entry_line WHERE book_id = $1) copy
             ON (copy.entry_id, copy.position) = (stored.id, stored.position)
         WHERE (stored.date, account, stored.amount, stored.currency, rate)
             IS DISTINCT FROM (copy.date, account_id, copy.amount, copy.currency, tax_rate)
         UNION SELECT coalesce(reverses, entry_id)
         FROM (SELECT id, reverses FROM balance.entry WHERE book_id = $1 AND reverses IS NOT NULL) stored
         FULL JOIN (SELECT * FROM balance.reversal WHERE book_id = $1) copy ON (entry_id, reversed_by) = (reverses, id)
         WHERE id IS NULL OR entry_id IS NULL",
        &[&book.id],
    )
    .replanned()
    .all::<EntryId>();
    for id in differing {
        findings.add(
            "index",
            format!("The indexed lines or reversal of entry {id} differ from the entry."),
        );
    }
}

fn check_trades(book: &Book, findings: &mut Findings) {
    let differing = "SELECT id FROM (
            SELECT symbol, id FROM balance.security s JOIN balance.entry e
                ON e.book_id = $1 AND symbol = ANY (coalesce(currencies, ARRAY[currency]))
            WHERE s.book_id = $1 AND EXISTS (SELECT FROM balance.security WHERE book_id = $1)
            UNION ALL SELECT symbol, entry_id FROM balance.trade WHERE book_id = $1) either
        GROUP BY symbol, id HAVING count(*) <> 2";
    for id in sql(differing, &[&book.id]).replanned().all::<EntryId>() {
        findings.add("index", format!("The list of trades is wrong about entry {id}."));
    }
}
