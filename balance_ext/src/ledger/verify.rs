//! Recomputing from the entries everything that is stored beside them.

use balance_core::text::{counted, one_line};
use balance_core::{Code, Date, Period, Result, balancing};
use foldhash::HashMap;
use serde::Serialize;

use super::totals::{self, Key, Stored, Sum};
use super::{Book, Entry, EntryId};
use crate::pg::{self, sql};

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
    pub last_seal: Option<String>,
}

impl Findings {
    pub fn add(&mut self, kind: &'static str, message: String) {
        self.problem_count += 1;
        if self.problems.len() < MOST_LISTED {
            self.problems.push(Problem { kind, message });
        }
    }

    /// A row that was changed by hand may hold what no reader accepts, such as NaN. That is a
    /// finding, and the other checks still run.
    fn check(
        &mut self,
        (kind, rows): (&'static str, &str),
        check: impl FnOnce(&mut Findings) -> Result<()>,
    ) -> Result<()> {
        match pg::subtransaction(|| check(self)) {
            Err(error) if !matches!(error.code, Code::Busy | Code::OutOfResources) => {
                self.add(kind, format!("{rows} cannot be read: {}", error.message));
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub fn summary(&self) -> String {
        let messages = self.problems.iter().map(|problem| problem.message.as_str());
        let count = counted(self.problem_count, "problem.", "problems.");
        one_line(&[&*count].into_iter().chain(messages).collect::<Vec<_>>().join(" "), 1_000)
    }
}

const TOTALS: (&str, &str) = ("totals", "The totals");

/// `kept` is a seal that was stored elsewhere.
pub fn verify(book: &Book, kept: Option<&str>) -> Result<Findings> {
    let (mut findings, mut sums) = (Findings::default(), None);
    findings.check(("seal", "A locked period"), |findings| check_seals(book, kept, findings))?;
    findings.check(("entry", "An entry"), |findings| {
        sums = Some(sum_entries(book, |entry| check_entry(book, entry, findings)));
        Ok(())
    })?;
    if let Some(sums) = sums {
        findings.check(TOTALS, |findings| check_totals(book, &sums, findings))?;
    }
    check_dates(book, &mut findings);
    check_copies(book, &mut findings);
    check_trades(book, &mut findings);
    Ok(findings)
}

/// Replaces the totals with the entries' sums, and returns what was wrong with them.
pub fn repair_totals(book: &Book) -> Result<Findings> {
    book.check_writable()?;
    Book::exclude_writers(book.id);
    let (mut findings, sums) = (Findings::default(), sum_entries(book, |_| {}));
    findings.check(TOTALS, |findings| check_totals(book, &sums, findings))?;
    super::rebuild::rebuild_totals(book.id);
    Ok(findings)
}

fn sum_entries(book: &Book, mut visit: impl FnMut(&Entry)) -> HashMap<Key, Sum> {
    let mut sums = HashMap::default();
    book.each_entry(Period::ALWAYS, |entry| {
        visit(&entry);
        totals::accumulate(&mut sums, &entry, entry.via.is_some(), |line| book.role_of(line));
    });
    sums
}

fn check_entry(book: &Book, entry: &Entry, findings: &mut Findings) {
    findings.entries_checked += 1;
    let (size, currency) = entry.size();
    if entry.stored_size != (size, currency.code) {
        findings
            .add("entry", format!("The amount of entry {} is not that of its lines.", entry.id));
    }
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

fn check_seals(book: &Book, kept: Option<&str>, findings: &mut Findings) -> Result<()> {
    let seals = book.seals();
    findings.seals_checked = seals.len();
    findings.last_seal = seals.last().map(|(_, seal)| seal.clone());
    let is_stored =
        |kept: &str| seals.iter().any(|(_, seal)| seal.eq_ignore_ascii_case(kept.trim()));
    if !kept.is_none_or(is_stored) {
        let message =
            "The given seal is none of this book's: it is another's, or history was rewritten.";
        findings.add("seal", message.into());
    }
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

fn check_totals(book: &Book, expected: &HashMap<Key, Sum>, findings: &mut Findings) -> Result<()> {
    let mut stored = Stored::default();
    sql("SELECT * FROM balance.total WHERE book_id = $1", &[&book.id])
        .each(|total| stored.add(total));
    for (account, month, currency) in stored.differing(expected, Sum::eq) {
        let name = book
            .account_with_id(account)
            .map_or(format!("account {account}"), |account| account.name.clone());
        let message = format!(
            "The {currency} total of {name} for {} differs from its entries.",
            month.month_name()
        );
        findings.add("totals", message);
    }
    Ok(())
}

/// The other checks read only the days that can be posted to.
fn check_dates(book: &Book, findings: &mut Findings) {
    let strays =
        "SELECT 'An entry' FROM balance.entry WHERE book_id = $1 AND (date < $2 OR date > $3)
        UNION SELECT 'A price' FROM balance.price WHERE book_id = $1 AND (date < $2 OR date > $3)";
    for stray in sql(strays, &[&book.id, &Date::FIRST, &Date::LAST]).replanned().all::<String>() {
        findings.add(
            "date",
            format!("{stray} is dated before {} or after {}.", Date::FIRST, Date::LAST),
        );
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
