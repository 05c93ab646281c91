//! Finding the real entries that stand for recurring items' due dates.

use balance_core::occurrences::{self, Fit, MOST_DAYS_EARLY, MOST_DAYS_LATE};
use balance_core::text::{contains_words, fold};
use balance_core::{Amount, Code, Date, Period, Result};
use foldhash::{HashMap, HashSet};
use rust_decimal::Decimal;

use super::due::Due;
use super::item::{Item, Kind};
use crate::ledger::{AccountId, Book, Entry, EntryId, EntryKind, Line};
use crate::pg::sql;

/// Ways in which entries fit items, held in memory at once.
const MOST_FITS: usize = 300_000;

/// An entry, and the place of one of its lines.
type Payment = (EntryId, usize);

/// The items' due dates in a period, in order.
pub fn due_in<'a>(book: &Book, items: &'a [Item], period: Period) -> Result<Vec<Due<'a>>> {
    // Dates just outside the period take their own payments, which would otherwise fit inside it.
    let dates = widened(period, MOST_DAYS_LATE);
    let mut candidates = Candidates::new(book, items, dates);
    let wanted: Vec<_> = candidates.wanted.keys().copied().collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let around = widened(dates, MOST_DAYS_EARLY);
    let cancelled: HashSet<_> = book.cancelled_in(around).into_iter().collect();
    let mut outcome = Ok(());
    book.each_entry_on(&wanted, around, |entry| {
        if outcome.is_ok() && !cancelled.contains(&entry.id) {
            outcome = candidates.add(&entry);
        }
    });
    outcome.map(|()| candidates.pair(book, dates, period))
}

fn widened(Period { from, to }: Period, days: i32) -> Period {
    Period { from: from.plus_days(-days).max(Date::FIRST), to: to.plus_days(days).min(Date::LAST) }
}

struct Candidates<'a> {
    items: &'a [Item],
    /// Items' folded names and places, under each account that can stand for their other side.
    wanted: HashMap<AccountId, Vec<(String, usize)>>,
    found: Vec<occurrences::Item<Payment>>,
    /// For each item, payments from its account that are too small to stand for it alone.
    parts: Vec<Vec<(Date, Amount, Payment)>>,
    count: usize,
}

impl<'a> Candidates<'a> {
    fn new(book: &Book, items: &'a [Item], dates: Period) -> Candidates<'a> {
        let (mut wanted, mut subtrees) = (HashMap::<_, Vec<_>>::default(), HashMap::default());
        let falls_due = |item: &Item| item.schedule().within(dates).next().is_some();
        for (place, item) in items.iter().enumerate().filter(|(_, item)| falls_due(item)) {
            for account in
                subtrees.entry(item.other.id).or_insert_with(|| book.subtree(&item.other))
            {
                wanted.entry(*account).or_default().push((fold(&item.name), place));
            }
        }
        let unmatched =
            |item: &Item| occurrences::Item { schedule: item.schedule(), candidates: Vec::new() };
        Candidates {
            items,
            wanted,
            found: items.iter().map(unmatched).collect(),
            parts: vec![Vec::new(); items.len()],
            count: 0,
        }
    }

    fn add(&mut self, entry: &Entry) -> Result<()> {
        let texts = [&entry.payee, &entry.memo].map(|text| text.as_deref().map(fold));
        for (position, line) in entry.lines.iter().enumerate() {
            for (name, place) in self.wanted.get(&line.account).into_iter().flatten() {
                let item = &self.items[*place];
                let named = texts.iter().flatten().any(|text| contains_words(text, name));
                if let Some(fit) = fit(item, entry, line, named) {
                    self.found[*place].candidates.push((entry.date, fit, (entry.id, position)));
                    self.count += 1;
                } else if let Some(part) = part(item, entry, line) {
                    self.parts[*place].push((entry.date, part, (entry.id, position)));
                    self.count += 1;
                }
            }
        }
        if self.count <= MOST_FITS {
            return Ok(());
        }
        Err(Code::TooLarge.error(
            format!("More than {MOST_FITS} entries of these months look like recurring items."),
            "Ask for fewer past months, or give the items narrower categories.",
        ))
    }

    fn pair(mut self, book: &Book, dates: Period, period: Period) -> Vec<Due<'a>> {
        self.found
            .iter_mut()
            .for_each(|item| item.candidates.sort_unstable_by_key(|(date, ..)| *date));
        let (mut opened, mut dues) = (HashMap::default(), Vec::new());
        let paired = occurrences::pair(&self.found, dates);
        let mut used = paired.iter().filter_map(|occurrence| occurrence.paid_by).collect();
        self.parts
            .iter_mut()
            .for_each(|parts| parts.sort_unstable_by_key(|&(date, _, payment)| (date, payment)));
        for mut occurrence in paired {
            let (item, date) = (&self.items[occurrence.item], occurrence.due);
            if occurrence.paid_by.is_none() {
                let parts = &self.parts[occurrence.item];
                occurrences::pair_parts(
                    &mut occurrence,
                    (item.schedule(), item.amount),
                    parts,
                    &mut used,
                );
            }
            let account = item.account.id;
            let opened = *opened.entry(account).or_insert_with(|| opened_on(book, account));
            if period.contains(date) && date >= opened {
                dues.push(Due { item, date, entry: occurrence.paid_by.map(|(entry, _)| entry) });
            }
        }
        dues.sort_by_key(|due| due.date);
        dues
    }
}

/// How well an entry fits, by its line on the item's other side or by what the account paid or
/// received in all: a salary is planned net, and a shared rent whole.
fn fit(item: &Item, entry: &Entry, line: &Line, named: bool) -> Option<Fit> {
    let booked = -item.signed(line.amount);
    let own = entry.lines.iter().filter(|line| line.account == item.account.id);
    let own = own.map(|line| line.amount).reduce(|sum, amount| sum + amount);
    let moved = own.map(|sum| item.signed(sum)).filter(|moved| moved.is_positive());
    if !booked.is_positive() || item.kind == Kind::Transfer && moved.is_none() {
        return None;
    }
    // An amount in another currency says nothing, so there the name alone decides.
    let booked =
        if line.currency == item.currency { Some(booked) } else { named.then_some(item.amount) };
    let amounts = [booked, moved.filter(|moved| Some(*moved) != booked)].into_iter().flatten();
    amounts.filter_map(|paid| Fit::new(item.amount, paid, named, own.is_some())).min()
}

/// What the line pays towards the item, if that is a tenth of it or more but not all.
fn part(item: &Item, entry: &Entry, line: &Line) -> Option<Amount> {
    let from_its_account = entry.lines.iter().any(|line| line.account == item.account.id);
    let paid =
        (from_its_account && line.currency == item.currency).then(|| -item.signed(line.amount))?;
    (paid < item.amount && paid.decimal() * Decimal::TEN >= item.amount.decimal()).then_some(paid)
}

/// The day of the opening balance that the account starts with, which holds all that was due before.
fn opened_on(book: &Book, account: AccountId) -> Date {
    sql(
        "SELECT date FROM balance.entries WHERE book_id = $1 AND kind = $3 AND id = (
             SELECT entry_id FROM balance.lines WHERE account_id = $2 ORDER BY date, entry_id LIMIT 1)",
        &[&book.id, &account, &EntryKind::Opening],
    ).optional().unwrap_or(Date::FIRST)
}
