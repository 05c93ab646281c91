//! The due dates of recurring items, and the real entries that stand for them.

use balance_core::occurrences::{self, Fit, MOST_DAYS_EARLY, MOST_DAYS_LATE};
use balance_core::text::fold;
use balance_core::{Amount, Code, Currency, Date, Period, Result};
use foldhash::HashMap;
use serde::Serialize;

use super::actuals::Rates;
use super::item::{Item, Kind};
use crate::ledger::{AccountId, Book, Entry, EntryId, EntryKind};
use crate::pg::{check_for_cancel, sql};

/// Entries held in memory at once, and ways in which they fit items.
const MOST_HELD: usize = 300_000;

pub struct Due<'a> {
    pub item: &'a Item,
    pub date: Date,
    pub entry: Option<EntryId>,
}

#[derive(Serialize)]
pub struct ShownDue {
    date: Date,
    name: String,
    kind: Kind,
    amount: Amount,
    currency: Currency,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    overdue: bool,
}

impl Due<'_> {
    /// Whether a payment on this day could still stand for it, though it was due before. Dates
    /// from before the item was planned are history, and nobody is waiting for them.
    pub fn is_awaited_on(&self, day: Date) -> bool {
        let window = occurrences::window(self.item.schedule(), self.date);
        self.entry.is_none() && (self.item.added_on..day).contains(&self.date) && day <= window.to
    }

    pub fn show(&self, today: Date) -> ShownDue {
        let Item { name, kind, amount, currency, .. } = self.item.clone();
        ShownDue { date: self.date, name, kind, amount, currency, overdue: self.date < today }
    }
}

/// Sums by kind, in one currency.
#[derive(Serialize)]
pub struct Totals {
    pub income: Amount,
    pub expenses: Amount,
    pub net: Amount,
    pub transfers: Amount,
}

impl Totals {
    pub fn of<'a>(rates: &Rates, amounts: impl Iterator<Item = (&'a Item, Amount)>) -> Totals {
        let [mut income, mut expenses, mut transfers] = [rates.currency.zero(); 3];
        for (item, amount) in amounts {
            *match item.kind {
                Kind::Income => &mut income,
                Kind::Expense => &mut expenses,
                Kind::Transfer => &mut transfers,
            } += rates.value(amount, item.currency.code);
        }
        Totals { income, expenses, net: income - expenses, transfers }
    }

    /// The monthly amounts of the items that have not ended before a day, without those that will
    /// only take over from one of them.
    pub fn smoothed<'a>(rates: &Rates, items: impl Iterator<Item = &'a Item>, day: Date) -> Totals {
        let running: Vec<_> = items.filter(|item| item.end.is_none_or(|end| end >= day)).collect();
        let current =
            running.iter().filter(|item| !running.iter().any(|other| item.follows(other)));
        Totals::of(rates, current.map(|item| (*item, item.monthly_amount())))
    }
}

fn widened(Period { from, to }: Period, days: i32) -> Period {
    Period { from: from.plus_days(-days).max(Date::FIRST), to: to.plus_days(days).min(Date::LAST) }
}

/// The entries with a line on one of the accounts, each with whether it stands: it is neither
/// reversed nor a reversal.
pub fn entries_on(
    book: &Book,
    accounts: &[AccountId],
    period: Period,
) -> Result<Vec<(Entry, bool)>> {
    let mut entries = Vec::new();
    if !accounts.is_empty() {
        book.each_entry_on(accounts, period, |entry| {
            if entries.len() <= MOST_HELD {
                entries.push(entry);
            }
        });
    }
    check_size(entries.len())?;
    entries.sort_unstable_by_key(|entry| (entry.date, entry.id));
    let reversed = book.reversals_of(&entries.iter().map(|entry| entry.id).collect::<Vec<_>>());
    let with_standing = |entry: Entry| {
        let stands = entry.reverses.is_none() && !reversed.contains_key(&entry.id);
        (entry, stands)
    };
    Ok(entries.into_iter().map(with_standing).collect())
}

fn check_size(held: usize) -> Result<()> {
    if held <= MOST_HELD {
        return Ok(());
    }
    Err(Code::TooLarge.error(
        format!("More than {MOST_HELD} entries of these months would be compared with the plans."),
        "Ask for fewer past months or one account, or give recurring items narrower categories.",
    ))
}

/// The items' due dates in a period, in order.
pub fn due_in<'a>(book: &Book, items: &'a [Item], period: Period) -> Result<Vec<Due<'a>>> {
    // By folded name and the place of the item, under each account that can stand for its other side.
    let mut wanted: HashMap<AccountId, Vec<(String, usize)>> = HashMap::default();
    for (place, item) in items.iter().enumerate() {
        for account in book.subtree(&item.other) {
            wanted.entry(account).or_default().push((fold(&item.name), place));
        }
    }
    let unmatched =
        |item: &Item| occurrences::Item { schedule: item.schedule(), candidates: Vec::new() };
    let mut matching: Vec<_> = items.iter().map(unmatched).collect();
    let entries = entries_on(
        book,
        &Vec::from_iter(wanted.keys().copied()),
        widened(period, MOST_DAYS_EARLY + MOST_DAYS_LATE),
    )?;
    let mut fits = 0;
    for (entry, _) in entries.iter().filter(|(_, stands)| *stands) {
        check_for_cancel();
        check_size(fits)?;
        let texts =
            [&entry.payee, &entry.memo].map(|text| fold(text.as_deref().unwrap_or_default()));
        for (position, line) in entry.lines.iter().enumerate() {
            for (name, place) in wanted.get(&line.account).into_iter().flatten() {
                let named = texts.iter().any(|text| text.contains(name));
                let fit = fit(&items[*place], entry, position, named);
                fits += usize::from(fit.is_some());
                matching[*place]
                    .candidates
                    .extend(fit.map(|fit| (entry.date, fit, (entry.id, position))));
            }
        }
    }

    let mut opened = HashMap::default();
    let mut dues = Vec::new();
    // Dates just outside the period take their own payments, which would otherwise fit inside it.
    for occurrence in occurrences::pair(&matching, widened(period, MOST_DAYS_LATE)) {
        let (item, date) = (&items[occurrence.item], occurrence.due);
        let account = item.account.id;
        let opened = *opened.entry(account).or_insert_with(|| opened_on(book, account));
        if period.contains(date) && date >= opened {
            dues.push(Due { item, date, entry: occurrence.paid_by.map(|(entry, _)| entry) });
        }
    }
    dues.sort_by_key(|due| due.date);
    Ok(dues)
}

/// How well an entry fits, by its line on the item's other side or by what the account paid or
/// received in all: a salary is planned net, and a shared rent whole.
fn fit(item: &Item, entry: &Entry, position: usize, named: bool) -> Option<Fit> {
    let line = &entry.lines[position];
    let own: Vec<_> = entry.lines.iter().filter(|line| line.account == item.account.id).collect();
    let moved = item.signed(own.iter().map(|line| line.amount).sum());
    let booked = -item.signed(line.amount);
    if !booked.is_positive() || item.kind == Kind::Transfer && !moved.is_positive() {
        return None;
    }
    let in_currency = line.currency == item.currency;
    let amounts = [(in_currency || named).then_some(booked), moved.is_positive().then_some(moved)];
    amounts
        .into_iter()
        .flatten()
        .filter_map(|paid| Fit::new(item.amount, paid, named, !own.is_empty()))
        .min()
}

/// The day of the opening balance that the account starts with, which holds all that was due before.
fn opened_on(book: &Book, account: AccountId) -> Date {
    sql(
        "SELECT date FROM balance.entries WHERE book_id = $1 AND kind = $3 AND id = (
             SELECT entry_id FROM balance.lines WHERE account_id = $2 ORDER BY date, entry_id LIMIT 1)",
        &[&book.id, &account, &EntryKind::Opening],
    ).optional().unwrap_or(Date::FIRST)
}
