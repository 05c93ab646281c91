//! Setting a file's rows against those that the account has: duplicates and pending rows.

use balance_core::matching::{self, Category, FORMAT_DAYS, Movement, USUAL_DELAY};
use balance_core::payee_words::names_differ;
use balance_core::{Amount, Error, Result};
use balance_statements::{Format, Mapping};
use foldhash::HashSet;
use serde::Serialize;

use super::MOST_SHOWN;
use super::booking::Booking;
use super::parts::Parts;
use super::reading::{Earlier, File, format_name};
use super::release;
use super::row::{self, BankRow, Brief, Event, Status, TransactionId, movements, reach};
use super::rules::Rules;
use crate::ledger::AccountId;

#[derive(Default)]
pub(super) struct Duplicates {
    /// The account's rows that the file has too.
    pub known: Vec<TransactionId>,
    pub likely_count: usize,
    pub likely: Vec<Likely>,
}

#[derive(Serialize)]
pub(super) struct Likely {
    /// Its place among the file's booked rows, from 1.
    row: usize,
    #[serde(flatten)]
    brief: Brief,
    same_as: Brief,
}

/// Takes the booked rows that the account has out of the file, except those at the places `kept`.
pub(super) fn drop_duplicates(
    file: &mut File,
    account: AccountId,
    earlier: &[Earlier],
    undone: &[Earlier],
    kept: &[usize],
) -> Result<Duplicates> {
    if let Some(place) = kept.iter().find(|place| !(1..=file.booked.len()).contains(place)) {
        return Err(Error::invalid(
            format!("keep_rows: the file has no row {place}."),
            "Give `row` numbers from likely_duplicates.",
        ));
    }
    let rows = movements(&file.booked);
    let Some(period) = reach(&rows, &FORMAT_DAYS) else { return Ok(Duplicates::default()) };
    let known = row::on_days(account, period, |row| !row.pending && row.status.is_live());
    let texts = |mapping: &Mapping| {
        (mapping.date.clone(), mapping.payee.clone(), mapping.description.clone())
    };
    let alike = |import: &&Earlier| {
        import.format == format_name(file.format) && texts(&import.mapping) == texts(&file.mapping)
    };
    let same_layout: HashSet<_> =
        earlier.iter().chain(undone).filter(alike).map(|import| import.id).collect();

    let first_day = rows[0].date;
    let last = earlier.iter().max_by_key(|import| import.period.map(|period| period.to));
    let that_day = || known.iter().filter(|row| row.date >= first_day).map(|row| row.amount);
    // If the last rows of that day net to zero, equal balances do not show that they are not repeated.
    let mut tails = that_day().rev().scan(Amount::ZERO, |sum, amount| {
        *sum += amount;
        Some(*sum)
    });
    let continues = last.is_some_and(|last| {
        last.period.is_some_and(|period| period.to == first_day)
            && file.opening_balance.is_some()
            && last.closing_balance == file.opening_balance
    }) && !tails.any(Amount::is_zero);
    let found = matching::duplicates(
        &rows,
        &movements(&known),
        |place| !same_layout.contains(&known[place].import),
        continues,
    );

    let (mut duplicates, mut found) = (Duplicates::default(), (1..).zip(found));
    let kept: HashSet<_> = kept.iter().collect();
    file.booked.retain(|row| {
        let (place, duplicate) = found.next().expect("each row has an answer");
        let Some(duplicate) = duplicate.filter(|_| !kept.contains(&place)) else { return true };
        duplicates.known.push(known[duplicate.known].id);
        duplicates.likely_count += usize::from(!duplicate.certain);
        if !duplicate.certain && duplicates.likely.len() < MOST_SHOWN {
            duplicates.likely.push(Likely {
                row: place,
                brief: row.brief(),
                same_as: known[duplicate.known].brief(),
            });
        }
        false
    });
    Ok(duplicates)
}

/// Takes the pending rows that the account has, or had, out of the file, and returns how many.
pub(super) fn drop_repeats(file: &mut File, account: AccountId) -> usize {
    let rows = movements(&file.pending);
    let Some(period) = reach(&rows, &FORMAT_DAYS) else { return 0 };
    let known = row::on_days(account, period, |row| row.pending && row.status != Status::Voided);
    let found = matching::repeats(&rows, &movements(&known), file.format == Format::Alert);
    let mut each = found.iter();
    file.pending.retain(|_| each.next() == Some(&None));
    found.iter().flatten().count()
}

/// An alert's sentence names the bank and the card too, so only its payee is compared.
fn by_name(rows: &[BankRow]) -> Vec<Movement<'_>> {
    rows.iter().map(|row| Movement { text: row.name(), ..row.movement() }).collect()
}

impl Booking<'_> {
    /// Lets new booked rows take the place of pending ones, and returns how many did.
    pub fn supersede(
        &mut self,
        account: AccountId,
        booked: &[BankRow],
        rules: &Rules,
    ) -> Result<usize> {
        let (book, rows) = (self.book, movements(booked));
        let Some(period) = reach(&rows, &USUAL_DELAY) else { return Ok(0) };
        let Some(period) =
            super::tally::count(book, Some(&[account]), Some(Status::Pending), period).days
        else {
            return Ok(0);
        };
        let pending = row::on_days(account, period, |row| row.status == Status::Pending);
        let ruled = |rows: &[BankRow]| {
            rows.iter().map(|row| rules.parts_for(book, row)).collect::<Result<Vec<_>>>()
        };
        let (booked_to, pending_to) = (ruled(booked)?, ruled(&pending)?);
        let entry = |held: &BankRow| held.entry.map(|id| book.entry(id)).transpose();
        let entries = pending.iter().map(entry).collect::<Result<Vec<_>>>()?;
        let category =
            |row: usize, held: usize| match (&booked_to[row], &entries[held], &pending_to[held]) {
                (Some(parts), Some(entry), _) => parts.category_of(&booked[row], entry),
                (Some(parts), None, Some(other)) if parts.names() == other.names() => {
                    Category::Same
                }
                (Some(_), None, _) if names_differ(rows[row].text, pending[held].name()) => {
                    Category::Other
                }
                _ => Category::Unknown,
            };
        let found = matching::settlements(&rows, &by_name(&pending), category);
        let mut rebooked = Vec::new();
        for (row, held) in
            booked.iter().zip(&found).filter_map(|(row, held)| Some((row, &pending[(*held)?])))
        {
            book.witness(&held.id);
            if let Some(entry) = entry(held)? {
                let event = held.event.unwrap_or(Event::Matched);
                let keeps_day = event == Event::Matched
                    || entry.date == row.date
                    || entry.date < book.first_open_day();
                if row.amount == held.amount && keeps_day {
                    self.note_match(row, || {
                        Ok(format!("entry {}, posted when it was pending", entry.id))
                    })?;
                    self.log.record(row, event, Some(entry.id), None);
                } else if let Some(parts) = Parts::of_entry(book, held, &entry)? {
                    self.release(&[held], release::Earlier::IsReplaced, Event::Reopened)?;
                    match self.replaced.remove(&held.id) {
                        Some(entry) => drop(self.replaced.insert(row.id, entry)),
                        // The entry stays for another row's sake, so posting would count it twice.
                        None => {
                            self.log.record(held, Event::Superseded, None, Some(row.id));
                            continue;
                        }
                    }
                    rebooked.push((row.clone(), parts));
                }
            }
            self.log.record(held, Event::Superseded, None, Some(row.id));
        }
        self.categorize(rebooked)?;
        Ok(found.iter().flatten().count())
    }

    /// Puts aside new pending rows that an earlier statement has already booked, and returns how many.
    pub fn drop_late(&mut self, account: AccountId, pending: &[BankRow]) -> usize {
        let rows = by_name(pending);
        let Some(period) = reach(&rows, &(-2 * USUAL_DELAY.end()..=2 * USUAL_DELAY.end())) else {
            return 0;
        };
        self.log.flush();
        let mut known = row::on_days(account, period, |row| row.status != Status::Voided);
        let used: HashSet<_> = known
            .iter()
            .filter(|row| row.status == Status::Superseded)
            .filter_map(|row| row.partner)
            .collect();
        // A file that lists a row as pending means that none of its booked rows is that one.
        known.retain(|row| {
            !row.pending && !used.contains(&row.id) && row.import != pending[0].import
        });
        let found = matching::settlements(&movements(&known), &rows, |_, _| Category::Unknown);
        for (row, held) in known.iter().zip(&found) {
            held.inspect(|held| {
                self.log.record(&pending[*held], Event::Superseded, None, Some(row.id))
            });
        }
        found.iter().flatten().count()
    }
}
