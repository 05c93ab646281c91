//! A journal's transactions as entries, and posting them.

use balance_core::text::one_line;
use balance_core::{Amount, Currency, Date, Error, Result, balancing};
use balance_statements::journal::Transaction;
use foldhash::HashMap;

use super::accounts::Accounts;
use crate::ledger::{AccountKind, Book, Draft, EntryId, EntryKind, Line};
use crate::pg::Stored;
use crate::tax::Rate;

/// The ledger copies what it posts, so this bounds its memory.
const ENTRIES_PER_BATCH: usize = 10_000;

pub struct Incoming {
    pub line: u32,
    pub draft: Draft,
    pub is_exchange: bool,
    /// The file's own numbers.
    id: Option<String>,
    reverses: Option<String>,
}

impl Incoming {
    /// `None` if it moves no money.
    pub fn new(
        book: &Book,
        transaction: Transaction,
        accounts: &Accounts,
        currencies: &[Currency],
    ) -> Result<Option<Incoming>> {
        let Transaction { line, date, id, payee, memo, reference, kind, reverses, postings } =
            transaction;
        let at = |line: u32| move |error: Error| error.within(format_args!("Line {line}"));
        let mut lines = Vec::with_capacity(postings.len());
        for posting in &postings {
            let account = &accounts.all[posting.account];
            let currency = currencies[posting.currency];
            let amount = currency.exact(posting.amount.into()).map_err(at(posting.line))?;
            let tax_rate = posting.tax_rate.map(|rate| Amount::from(rate).trimmed());
            tax_rate.map(Rate::try_from).transpose().map_err(at(posting.line))?;
            lines.push(Line { tax_rate, ..Line::new(account, amount, currency) });
        }
        let cancels = |one: &Line, other: &Line| {
            (one.account, one.currency, one.amount)
                == (other.account, other.currency, -other.amount)
        };
        if lines.is_empty() || matches!(&lines[..], [one, other] if cancels(one, other)) {
            return Ok(None);
        }
        balancing::check_line_count(lines.len()).map_err(at(line))?;
        // Only the file's own numbering shows that lines in two currencies belong together.
        let is_exchange = id.is_some() && convert(book, &mut lines)?;
        balancing::check(lines.iter().map(|line| (line.currency.code, line.amount)))
            .map_err(at(line))?;
        let is_plain = |kind: &EntryKind| {
            use EntryKind::*;
            matches!(kind, Expense | Income | Refund | Transfer | Opening | Journal)
        };
        let cut = |text: String, most: usize| match text.chars().nth(most) {
            Some(_) => one_line(&text, most - 1),
            None => text,
        };
        let draft = Draft {
            kind: kind.and_then(|kind| EntryKind::load(kind).ok()).filter(is_plain),
            payee: payee.map(|payee| cut(payee, 500)),
            memo: memo.map(|memo| cut(memo, 2_000)),
            reference: reference.map(|reference| cut(reference, 500)),
            ..Draft::new(Date::from_civil(date).map_err(at(line))?, lines)
        };
        Ok(Some(Incoming { line, draft, is_exchange, id, reverses }))
    }
}

/// Where one currency was given for another, balances each against the conversion account.
fn convert(book: &Book, lines: &mut Vec<Line>) -> Result<bool> {
    let mut left = std::collections::BTreeMap::<Currency, Amount>::new();
    for line in lines.iter() {
        *left.entry(line.currency).or_default() += line.amount;
    }
    left.retain(|_, sum| !sum.is_zero());
    if !left.values().any(|sum| sum.is_positive()) || !left.values().any(|sum| sum.is_negative()) {
        return Ok(false);
    }
    let conversion = book.own_account(AccountKind::Conversion)?;
    lines.extend(left.into_iter().map(|(currency, sum)| Line::new(&conversion, -sum, currency)));
    Ok(true)
}

/// Posts them by date, and then the reversals among them, tied to what they reverse.
pub fn post(book: &Book, mut entries: Vec<Incoming>) -> Result<()> {
    entries.sort_by_key(|entry| (entry.reverses.is_some(), entry.draft.date));
    let mut reversals =
        entries.split_off(entries.partition_point(|entry| entry.reverses.is_none()));
    let mut posted = HashMap::default();
    post_batches(book, entries, |id, entry| {
        posted.extend(id.filter(|_| !reversals.is_empty()).map(|id| (id, entry)));
    })?;

    // The ids that they name differ between the preview and the confirm, so the file's own
    // numbers are witnessed instead.
    for Incoming { draft, reverses, .. } in &mut reversals {
        book.witness(&(draft.date, &draft.payee, &draft.memo, &reverses));
        draft.reverses = reverses.as_ref().and_then(|original| posted.remove(original));
    }
    book.unwitnessed(|| post_batches(book, reversals, |_, _| {}))
}

fn post_batches(
    book: &Book,
    entries: Vec<Incoming>,
    mut posted: impl FnMut(Option<String>, EntryId),
) -> Result<()> {
    let mut entries = entries.into_iter();
    while entries.len() > 0 {
        let batch = entries.by_ref().take(ENTRIES_PER_BATCH);
        let (places, drafts): (Vec<_>, Vec<_>) =
            batch.map(|entry| ((entry.line, entry.id), entry.draft)).unzip();
        let ids = book
            .post_batch(drafts)
            .map_err(|(item, error)| error.within(format_args!("Line {}", places[item].0)))?;
        places.into_iter().zip(ids).for_each(|((_, own), id)| posted(own, id));
    }
    Ok(())
}
