//! `scan_anomalies`. The detectors are in `balance_core::anomalies`.

mod accounts;
mod charges;
mod observation;
mod spending;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use balance_core::{Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::observation::{Kind, Observation};
use self::spending::Spending;
use crate::ledger::Book;
use crate::page::{Limit, read_cursor};
use crate::pg::sql;
use crate::tool::Read;

/// Looks for anything unusual: double, unusually large, changed or missing charges, category
/// spikes, statement gaps, wrong-side balances, old uncategorized rows. Gives observations with
/// their rows, not proven errors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanAnomalies {
    /// Default: a year before the latest activity.
    from: Option<Date>,
    to: Option<Date>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Scan {
    from: Date,
    to: Date,
    total: usize,
    counts: BTreeMap<Kind, usize>,
    observations: Vec<Observation>,
    next_cursor: Option<String>,
}

impl Read for ScanAnomalies {
    const NAME: &str = "scan_anomalies";
    const PAGED: &[&str] = &["observations"];
    type Answer = Scan;

    fn read(self, book: &Book) -> Result<Scan> {
        let limit = Limit::new(self.limit)?;
        let to = self.to.unwrap_or(book.today.max(self.from.unwrap_or(book.today)));
        let latest = latest_activity(book, to).unwrap_or(to);
        let period =
            Period::new(self.from.unwrap_or(latest.plus_months(-12).max(Date::FIRST)), to)?;
        // Books that stop in March say nothing about April, unless the caller asks about it.
        let known_through = self.to.map_or(latest, |to| to.min(book.today));

        let spending = Spending::read(book, period)?;
        let statements = accounts::statements(book);
        let mut found = charges::by_payee(book, &spending, period, &statements, known_through)?;
        found.extend(charges::by_category(book, &spending, period)?);
        found.extend(accounts::gaps(book, &statements, period)?);
        found.extend(accounts::balances(book, to, &spending.uncategorized)?);
        found.extend(accounts::old_rows(
            book,
            Period::new(self.from, to)?,
            &spending.uncategorized,
        )?);

        // The newest of each kind come first, so that no kind crowds the others off the page.
        found.sort_by_key(|observation| Reverse(observation.date));
        let mut counts = BTreeMap::new();
        let rank = |observation: Observation| {
            let count = counts.entry(observation.kind).or_insert(0);
            *count += 1;
            ((*count, observation.kind as usize), observation)
        };
        let ranked: BTreeMap<(usize, usize), _> = found.into_iter().map(rank).collect();
        let (total, after) = (ranked.len(), read_cursor(self.cursor.as_deref())?);
        let following = ranked.into_iter().filter(|(place, _)| Some(*place) > after);
        let (places, mut observations): (Vec<_>, Vec<_>) =
            following.take(limit.fetch() as usize).unzip();
        let has_more = limit.cut(&mut observations).is_some();
        let last = places[..observations.len()].last().filter(|_| has_more);
        let next_cursor = last.map(|(rank, kind)| format!("{rank}/{kind}"));
        Ok(Scan { from: period.from, to, total, counts, observations, next_cursor })
    }
}

fn latest_activity(book: &Book, to: Date) -> Option<Date> {
    sql(
        "SELECT greatest((SELECT max(date) FROM balance.entries WHERE book_id = $1 AND date <= $2),
             (SELECT max(least(period_to, $2)) FROM balance.bank_imports
              WHERE book_id = $1 AND period_from <= $2 AND NOT undone))",
        &[&book.id, &to],
    )
    .one()
}
