//! Linking rows to entries that are already posted.

use std::ops::RangeInclusive;

use balance_core::matching::{
    self, Category, LONGEST_DELAY, Movement, Standing, TRANSFER_DAYS, WITHIN_A_MONTH,
};
use balance_core::payee_words::is_paper;
use balance_core::{Amount, Code, Date, Error, Result};
use foldhash::{HashMap, HashSet};

use super::booking::Booking;
use super::events::Log;
use super::outstanding::last_outstanding;
use super::parts::Parts;
use super::row::{self, BankRow, Event, movements, reach};
use crate::ledger::{AccountId, Book, Entry, EntryId, EntryKind};
use crate::pg::sql;

/// An entry's line on a bank account that no row is linked to.
pub(super) struct OpenLine {
    pub entry: Entry,
    amount: Amount,
    text: String,
    /// The rows, of any account, that the entry is linked to.
    linked: Vec<BankRow>,
}

impl OpenLine {
    pub fn movement(&self) -> Movement<'_> {
        Movement { date: self.entry.date, amount: self.amount, text: &self.text, bank_id: None }
    }
}

/// The amounts of the entry's lines on the row's account and in its currency.
fn amounts_on(entry: &Entry, row: &BankRow) -> Vec<Amount> {
    let own = entry
        .lines
        .iter()
        .filter(|line| (line.account, line.currency.code) == (row.account, row.currency));
    own.map(|line| line.amount).collect()
}

/// Takes one equal amount out of the list, if there is one.
fn take(amounts: &mut Vec<Amount>, wanted: Amount) -> bool {
    amounts
        .iter()
        .position(|amount| *amount == wanted)
        .map(|place| amounts.swap_remove(place))
        .is_some()
}

/// Whether these rows of one account are each a line of the entry, or together all of its lines there.
fn covers(entry: &Entry, rows: &[&BankRow]) -> bool {
    let mut amounts = amounts_on(entry, rows[0]);
    let whole: Amount = amounts.iter().copied().sum();
    !amounts.is_empty() && whole == rows.iter().map(|row| row.amount).sum()
        || rows.iter().all(|row| take(&mut amounts, row.amount))
}

/// The open lines that these rows of one account could be, by amount and day.
pub(super) fn open_lines(
    book: &Book,
    rows: &[&BankRow],
    days: RangeInclusive<i32>,
) -> Vec<OpenLine> {
    let Some(period) = reach(&movements(rows.iter().copied()), &days) else { return Vec::new() };
    let wanted: HashSet<Amount> = rows.iter().map(|row| row.amount).collect();
    let lines = "SELECT entry_id FROM balance.lines WHERE account_id = $1 AND date BETWEEN $2 AND $3 AND amount = ANY ($4)";
    let mut ids: Vec<EntryId> =
        sql(lines, &[&rows[0].account, &period.from, &period.to, &Vec::from_iter(wanted)])
            .replanned()
            .all();
    ids.sort_unstable();
    ids.dedup();
    let mut open = Vec::new();
    // In parts, since nearly all of a busy account's entries are read only to be dropped.
    for ids in ids.chunks(5_000) {
        let (reversals, mut linked) = (book.reversals_of(ids), HashMap::<_, Vec<_>>::default());
        row::linked_to(book, ids)
            .into_iter()
            .for_each(|row| linked.entry(row.entry).or_default().push(row));
        for entry in book.entries(ids) {
            if reversals.contains_key(&entry.id)
                || entry.reverses.is_some()
                || entry.kind == Some(EntryKind::Opening)
            {
                continue;
            }
            let (linked, mut amounts) =
                (linked.remove(&Some(entry.id)).unwrap_or_default(), amounts_on(&entry, rows[0]));
            let mut own = linked.iter().filter(|row| row.account == rows[0].account);
            if own.all(|row| take(&mut amounts, row.amount)) {
                let texts = [&entry.payee, &entry.memo, &entry.reference];
                let text = texts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ");
                let line = |amount| OpenLine {
                    entry: entry.clone(),
                    amount,
                    text: text.clone(),
                    linked: linked.clone(),
                };
                open.extend(amounts.into_iter().map(line));
            }
        }
    }
    open
}

/// The first day that the account's statements cover.
pub(super) fn first_covered(book: &Book, account: AccountId) -> Option<Date> {
    let first = "SELECT min(period_from) FROM balance.bank_imports WHERE book_id = $1 AND account_id = $2 AND NOT undone";
    sql(first, &[&book.id, &account]).one()
}

fn standings(book: &Book, account: AccountId, open: &[OpenLine]) -> Result<Vec<Standing>> {
    let (watched, outstanding) = (first_covered(book, account), last_outstanding(book, account));
    let standing = |OpenLine { entry, linked, .. }: &OpenLine| {
        let mut is_transfer = true;
        for line in &entry.lines {
            is_transfer &= book.account_with_id(line.account)?.r#type.holds_money();
        }
        Ok(Standing {
            is_watched: watched.is_some_and(|first| entry.date >= first),
            is_outstanding: outstanding.contains(&entry.id)
                || entry.replaces.is_some_and(|id| outstanding.contains(&id)),
            is_transfer,
            has_other_side: linked.iter().any(|row| row.account != account),
        })
    };
    open.iter().map(standing).collect()
}

impl Booking<'_> {
    /// Links new rows of one account to the entries that record them. Each comes with its rule's parts.
    pub fn match_imported(&mut self, rows: &[(BankRow, Option<Parts>)]) -> Result<()> {
        let category = |place: usize, entry: &Entry| {
            let (row, ruled) = &rows[place];
            ruled.as_ref().map_or(Category::Unknown, |parts| parts.category_of(row, entry))
        };
        let own: Vec<_> = rows.iter().map(|(row, _)| row).collect();
        self.match_where(&own, category, |_, _, _| true).map(drop)
    }

    /// Links rows of one account to entries that say what the rows were about to be posted as, and
    /// notes the other rows that an entry may record.
    pub fn match_categorized(&mut self, rows: &[(BankRow, Parts)]) -> Result<()> {
        let mut own: Vec<_> = rows.iter().map(|(row, _)| row).collect();
        let category = |place: usize, entry: &Entry| rows[place].1.category_of(own[place], entry);
        // An older entry may be last month's payment, whose own row still waits.
        let mut open = self.match_where(&own, category, |place, entry, standing| {
            category(place, entry) == Category::Same
                && (own[place].date <= entry.date.plus_days(*WITHIN_A_MONTH.end())
                    || standing.is_outstanding
                    || is_paper(&own[place].description))
        })?;
        open.retain(|line| !self.is_new(line.entry.id));
        if open.is_empty() {
            return Ok(());
        }
        own.retain(|row| !self.log.has_settled(row) && !self.replaced.contains_key(&row.id));
        let lines: Vec<_> = open.iter().map(OpenLine::movement).collect();
        let found =
            matching::nearest(&movements(own.iter().copied()), &lines, LONGEST_DELAY, |_, _| true);
        for (row, line) in own.into_iter().zip(found) {
            if let Some(line) = line {
                self.note_possible_duplicate(row, open[line].entry.id);
            }
        }
        Ok(())
    }

    /// Returns the lines that stay open.
    fn match_where(
        &mut self,
        rows: &[&BankRow],
        category: impl Fn(usize, &Entry) -> Category,
        allowed: impl Fn(usize, &Entry, Standing) -> bool,
    ) -> Result<Vec<OpenLine>> {
        self.log.flush();
        let open = open_lines(self.book, rows, *TRANSFER_DAYS.start()..=*LONGEST_DELAY.end());
        if open.is_empty() {
            return Ok(open);
        }
        let standings = standings(self.book, rows[0].account, &open)?;
        let found = matching::entries(
            &movements(rows.iter().copied()),
            &open.iter().map(OpenLine::movement).collect::<Vec<_>>(),
            &standings,
            |row, line| category(row, &open[line].entry),
            |row, line| allowed(row, &open[line].entry, standings[line]),
        );
        let mut open: Vec<_> = open.into_iter().map(Some).collect();
        for (row, line) in rows.iter().zip(found) {
            if let Some(OpenLine { entry, linked, .. }) = line.and_then(|line| open[line].take()) {
                self.attach(row, &entry, &linked)?;
            }
        }
        self.log.flush();
        Ok(open.into_iter().flatten().collect())
    }

    /// Links rows of one account to the entry that the caller named.
    pub fn match_named(&mut self, rows: &[&BankRow], id: EntryId) -> Result<()> {
        self.log.flush();
        let (book, entry, linked) =
            (self.book, self.book.entry(id)?, row::linked_to(self.book, &[id]));
        if entry.reverses.is_some() || !book.reversals_of(&[id]).is_empty() {
            let message =
                format!("Entry {id} was reversed or is a reversal, so it records no payment.");
            return Err(
                Code::AlreadyReversed.error(message, "If it was corrected, name its replacement.")
            );
        }
        let own = linked.iter().filter(|row| row.account == rows[0].account);
        if !covers(&entry, &own.chain(rows.iter().copied()).collect::<Vec<_>>()) {
            let account = book.account_with_id(rows[0].account)?;
            return Err(Error::invalid(
                format!(
                    "{} fits no line of entry {id} on {} that is still unlinked. It is {}.",
                    rows[0],
                    account.name,
                    book.show(&entry)?
                ),
                "Name another entry, or change this one with correct_entry. Rows that add up to one line are linked in one call.",
            ));
        }
        rows.iter().try_for_each(|row| self.attach(row, &entry, &linked))
    }

    /// Links the row to the entry, which has its line and is linked to the rows `linked`.
    fn attach(&mut self, row: &BankRow, entry: &Entry, linked: &[BankRow]) -> Result<()> {
        let (book, known) = (self.book, !self.is_new(entry.id));
        book.witness(&known.then_some(entry.id));
        let number = if known { format!("entry {}: ", entry.id) } else { String::new() };
        self.note_match(row, || Ok(format!("{number}{}", book.show(entry)?)))?;
        match linked {
            [other]
                if known
                    && amounts_on(entry, row) == [row.amount]
                    && self.takes_days(entry, other, row) =>
            {
                self.send_through_transit(entry, other, row)
            }
            _ => {
                self.log.record(row, Event::Matched, Some(entry.id), None);
                Ok(())
            }
        }
    }
}

/// Links an uncategorized row to the entry that the calling tool has just posted for it.
pub fn link(book: &Book, row: &BankRow, entry: EntryId) -> Result<()> {
    if !covers(&book.entry(entry)?, &[row]) {
        let message = format!("{row} is not what the entry puts on its account.");
        return Err(Error::invalid(
            message,
            "Leave the amount and the account out; the row gives both.",
        ));
    }
    let mut log = Log::new(book)?;
    log.record(row, Event::Posted, Some(entry), None);
    log.finish();
    Ok(())
}

/// Runs a correction of `original` that returns its reversal and its replacement. Rows whose line
/// is unchanged stay linked; the others become uncategorized, and are counted in the second result.
pub fn keep_links(
    book: &Book,
    original: EntryId,
    correct: impl FnOnce() -> Result<[EntryId; 2]>,
) -> Result<([EntryId; 2], usize)> {
    let (linked, ids) = (row::linked_to(book, &[original]), correct()?);
    let (replacement, mut log, mut freed) = (book.entry(ids[1])?, Log::new(book)?, 0);
    for row in &linked {
        let own: Vec<_> = linked.iter().filter(|other| other.account == row.account).collect();
        match row.event.filter(|_| covers(&replacement, &own)) {
            Some(event) => log.record(row, event, Some(replacement.id), row.partner),
            None => freed += 1,
        }
    }
    log.finish();
    Ok((ids, freed))
}
