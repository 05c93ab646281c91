//! Finding the real entries that stand for recurring items' due dates.

use std::cell::LazyCell;

use balance_core::occurrences::{self, Fit, MOST_DAYS_EARLY, MOST_DAYS_LATE};
use balance_core::text::{contains_words, fold};
use balance_core::{Amount, Code, Date, Period, Result};
use foldhash::{HashMap, HashSet};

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
    let mut candidates = Candidates::new(book, items);
    let wanted: Vec<_> = candidates.wanted.keys().copied().collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let around = widened(period, MOST_DAYS_EARLY + MOST_DAYS_LATE);
    let cancelled: HashSet<_> = book.cancelled_in(around).into_iter().collect();
    let mut outcome = Ok(());
    book.each_entry_on(&wanted, around, |entry| {
        if outcome.is_ok() && !cancelled.contains(&entry.id) {
            outcome = candidates.add(&entry);
        }
    });
    outcome.map(|()| candidates.pair(book, period))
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
    fn new(book: &Book, items: &'a [Item]) -> Candidates<'a> {
        let (mut wanted, mut subtrees) = (HashMap::<_, Vec<_>>::default(), HashMap::default());
        for (place, item) in items.iter().enumerate() {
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
        for (position, line) in entry.lines.iter().enumerate() {
            let Some(wanted) = self.wanted.get(&line.account) else { continue };
            let texts = LazyCell::new(|| {
                [&entry.payee, &entry.memo].map(|text| fold(text.as_deref().unwrap_or_default()))
            });
            for (name, place) in wanted {
                let fit_if = |named| fit(&self.items[*place], entry, position, named);
                // Whatever fits without its name fits with it, and the name costs more to look for.
                let fitting = fit_if(true).and_then(|named| {
                    let is_named = texts.iter().any(|text| contains_words(text, name));
                    if is_named { Some(named) } else { fit_if(false) }
                });
                if let Some(fit) = fitting {
                    self.found[*place].candidates.push((entry.date, fit, (entry.id, position)));
                    self.count += 1;
                } else if let Some(part) = part(&self.items[*place], entry, line) {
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

    fn pair(mut self, book: &Book, period: Period) -> Vec<Due<'a>> {
        self.found
            .iter_mut()
            .for_each(|item| item.candidates.sort_unstable_by_key(|(date, ..)| *date));
        let (mut opened, mut dues) = (HashMap::default(), Vec::new());
        // Dates just outside the period take their own payments, which would otherwise fit inside it.
        let paired = occurrences::pair(&self.found, widened(period, MOST_DAYS_LATE));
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
fn fit(item: &Item, entry: &Entry, position: usize, named: bool) -> Option<Fit> {
    let line = &entry.lines[position];
    let own = || entry.lines.iter().filter(|line| line.account == item.account.id);
    let moved = item.signed(own().map(|line| line.amount).sum());
    let booked = -item.signed(line.amount);
    if !booked.is_positive() || item.kind == Kind::Transfer && !moved.is_positive() {
        return None;
    }
    let in_currency = line.currency == item.currency;
    // An amount in another currency says nothing, so there the name alone decides.
    let booked = if in_currency { Some(booked) } else { named.then_some(item.amount) };
    let amounts = [booked, moved.is_positive().then_some(moved)];
    amounts
        .into_iter()
        .flatten()
        .filter_map(|paid| Fit::new(item.amount, paid, named, own().next().is_some()))
        .min()
}

/// What the line pays towards the item, if that is a tenth of it or more but not all.
fn part(item: &Item, entry: &Entry, line: &Line) -> Option<Amount> {
    let paid = -item.signed(line.amount);
    let from_its_account = entry.lines.iter().any(|line| line.account == item.account.id);
    let is_part =
        paid < item.amount && paid.decimal() * rust_decimal::Decimal::TEN >= item.amount.decimal();
    (line.currency == item.currency && from_its_account && is_part).then_some(paid)
}

/// The day of the opening balance that the account starts with, which holds all that was due before.
fn opened_on(book: &Book, account: AccountId) -> Date {
    sql(
        "SELECT date FROM balance.entries WHERE book_id = $1 AND kind = $3 AND id = (
             SELECT entry_id FROM balance.lines WHERE account_id = $2 ORDER BY date, entry_id LIMIT 1)",
        &[&book.id, &account, &EntryKind::Opening],
    ).optional().unwrap_or(Date::FIRST)
}
