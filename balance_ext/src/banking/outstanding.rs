//! What the books have by a day and the bank has not, or the other way round.

use std::collections::BTreeMap;

use balance_core::matching::{self, Movement, WITHIN_A_MONTH};
use balance_core::text::one_line;
use balance_core::{Amount, Currency, Date, Result};
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::row::{self, Status, movements, reach};
use crate::ledger::{Account, AccountId, Book, Entry, EntryId, EntryKind};
use crate::pg::sql;

#[derive(Serialize)]
pub(super) struct Outstanding {
    pub entry: EntryId,
    pub date: Date,
    /// In the account's natural sign.
    pub amount: Amount,
    description: Option<String>,
    /// The date of its bank row, if it has one by now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bank_date: Option<Date>,
    /// An entry of the same amount that has a bank row, and may be the same payment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub possible_duplicate_of: Option<EntryId>,
}

/// The entries whose amount in the books through `date` is not that of their bank rows, oldest first.
pub(super) fn unmatched(
    book: &Book,
    account: &Account,
    currency: Currency,
    date: Date,
) -> Result<Vec<Outstanding>> {
    let mut gaps: HashMap<EntryId, Amount> = HashMap::default();
    sql(
        "SELECT entry_id, amount FROM balance.lines WHERE account_id = $1 AND date <= $2 AND currency = $3
         UNION ALL SELECT entry_id, -amount FROM balance.bank_states WHERE account_id = $1 AND date <= $2 AND status = 'categorized'",
        &[&account.id, &date, &currency.code],
    )
    .each(|(entry, amount)| *gaps.entry(entry).or_default() += amount);
    let with_gap = |gaps: &HashMap<EntryId, Amount>| -> Vec<EntryId> {
        gaps.iter().filter(|(_, amount)| !amount.is_zero()).map(|(entry, _)| *entry).collect()
    };
    for (original, reversal) in book.reversals_of(&with_gap(&gaps)) {
        let taken_back = gaps.remove(&reversal).unwrap_or_default();
        *gaps.entry(original).or_default() += taken_back;
    }

    // A correction after a lock has a later date than the entry it replaces; the two are one item.
    let mut corrected: BTreeMap<EntryId, (Entry, Amount)> = BTreeMap::new();
    for entry in book
        .entries(&with_gap(&gaps))
        .into_iter()
        .filter(|entry| entry.kind != Some(EntryKind::Opening))
    {
        let (mut first, mut before, gap) = (entry.id, entry.replaces, gaps[&entry.id]);
        while let Some(id) = before {
            (first, before) = (id, book.entry(id)?.replaces);
        }
        corrected.entry(first).or_insert((entry, Amount::ZERO)).1 += gap;
    }
    corrected.retain(|_, (_, gap)| !gap.is_zero());
    let ids: Vec<_> = corrected.values().map(|(entry, _)| entry.id).collect();
    let linked = row::linked_to(book, &ids)
        .into_iter()
        .filter(|row| row.account == account.id && !row.pending);
    let bank_dates: HashMap<_, _> = linked.map(|row| (row.entry, row.date)).collect();
    let item = |(entry, gap): (Entry, Amount)| Outstanding {
        entry: entry.id,
        date: entry.date,
        amount: account.r#type.natural(gap),
        description: entry
            .payee
            .as_ref()
            .or(entry.memo.as_ref())
            .or(entry.reference.as_ref())
            .map(|text| one_line(text, 60)),
        bank_date: bank_dates.get(&Some(entry.id)).copied(),
        possible_duplicate_of: None,
    };
    let mut items: Vec<_> = corrected.into_values().map(item).collect();
    items.sort_by_key(|item| (item.date, item.entry));
    Ok(items)
}

/// The entries that reconciliations of earlier days found cleared without a bank row.
pub(super) fn cleared_before(book: &Book, account: &Account, date: Date) -> HashSet<EntryId> {
    let cleared = "SELECT unnest(cleared) FROM (SELECT DISTINCT ON (date) cleared FROM balance.reconciliation
                   WHERE book_id = $1 AND account_id = $2 AND date < $3 AND difference = 0 ORDER BY date, id DESC) latest";
    sql(cleared, &[&book.id, &account.id, &date]).all().into_iter().collect()
}

/// The entries that the bank lacked at the latest reconciliation that came out.
pub(super) fn last_outstanding(book: &Book, account: AccountId) -> HashSet<EntryId> {
    let lacking = "SELECT unnest(outstanding) FROM (SELECT outstanding FROM balance.reconciliation
                   WHERE book_id = $1 AND account_id = $2 AND difference = 0 ORDER BY date DESC, id DESC LIMIT 1) latest";
    sql(lacking, &[&book.id, &account]).all().into_iter().collect()
}

/// Marks the items without a bank row that look like a payment which is booked already.
pub(super) fn mark_duplicates(account: &Account, items: &mut [Outstanding]) {
    let mut items: Vec<_> = items.iter_mut().filter(|item| item.bank_date.is_none()).collect();
    let sought: Vec<_> = items
        .iter()
        .map(|item| Movement {
            date: item.date,
            amount: account.r#type.natural(item.amount),
            text: item.description.as_deref().unwrap_or_default(),
            bank_id: None,
        })
        .collect();
    let days = *WITHIN_A_MONTH.end();
    let Some(period) = reach(&sought, &(-days..=days)) else { return };
    let amounts: HashSet<_> = sought.iter().map(|item| item.amount).collect();
    let booked = row::on_days(account.id, period, |row| {
        row.status == Status::Categorized && amounts.contains(&row.amount)
    });
    let found = matching::recorded_twice(&sought, &movements(&booked));
    for (item, row) in items.iter_mut().zip(found) {
        item.possible_duplicate_of = row.and_then(|row| booked[row].entry);
    }
}

/// The one day through which the items, which are oldest first, add up to `sum`.
pub(super) fn only_cut_off(items: &[&Outstanding], sum: Amount) -> Option<Date> {
    let (mut so_far, mut fitting) = (Amount::ZERO, Vec::new());
    for day in items.chunk_by(|first, second| first.date == second.date) {
        so_far += day.iter().map(|item| item.amount).sum::<Amount>();
        fitting.extend((so_far == sum).then_some(day[0].date));
    }
    fitting.pop().filter(|_| fitting.is_empty())
}
