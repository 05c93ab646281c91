//! Finding opening balances, and what is older than them.

use balance_core::{Amount, Currency, Date};

use super::{Account, AccountId, Book, Draft, Entry, EntryId, EntryKind};
use crate::pg::sql;

/// Entries on one account.
const BUSY: i64 = 500;
const MOST_CHECKED: usize = 20;

impl Book {
    /// The entries that give the account its opening balance, newest first.
    pub fn opening_entries(&self, account: AccountId) -> Vec<Entry> {
        // Each has a line on an account of kind `opening`, which keeps that kind once it is used.
        let through = match self.entry_count(Some(account)) {
            ..BUSY => vec![account],
            _ => self.equity_accounts().1,
        };
        sql(
            "SELECT * FROM balance.entry e WHERE book_id = $1 AND kind = 'opening'
                 AND id = ANY (ARRAY(SELECT entry_id FROM balance.lines WHERE account_id = ANY ($3)))
                 AND $2 = ANY (coalesce(accounts, ARRAY[debit_account, credit_account]))
                 AND NOT EXISTS (SELECT FROM balance.reversal r WHERE r.book_id = $1 AND r.entry_id = e.id)
             ORDER BY date + 0 DESC, id DESC",
            &[&self.id, &account, &through],
        )
        .all()
    }

    /// The entry, and then the earlier ones that it corrects. A locked one stands until its
    /// reversal, which is dated as its correction is.
    fn versions(&self, opening: Entry) -> impl Iterator<Item = Entry> {
        let stored = |id: EntryId| self.entries(&[id]).pop();
        std::iter::successors(Some(opening), move |entry| {
            let original = stored(entry.replaces?)?;
            let reversal = stored(*self.reversals_of(&[original.id]).get(&original.id)?)?;
            (reversal.date == entry.date).then_some(original)
        })
    }

    /// The day at whose start an opening entry gives the balance.
    pub fn opening_day(&self, opening: &Entry) -> Date {
        self.versions(opening.clone()).last().map_or(opening.date, |first| first.date)
    }

    /// The balance at the start of a day, with the opening balance as it is now, whatever its date.
    pub fn opened_balance(&self, account: &Account, currency: Currency, day: Date) -> Amount {
        let opened = sum_on(account, currency, self.opening_entries(account.id));
        opened + self.posted_before(account, currency, day)
    }

    /// What entries other than its opening balance had put in the account before a day, in its
    /// natural sign.
    pub fn posted_before(&self, account: &Account, currency: Currency, day: Date) -> Amount {
        let standing = |opening| self.versions(opening).find(|version| version.date < day);
        let openings = self.opening_entries(account.id).into_iter().filter_map(standing);
        self.balance(account, currency, day.plus_days(-1)) - sum_on(account, currency, openings)
    }

    pub(super) fn note_earliest(&self, draft: &Draft) {
        if draft.kind != Some(EntryKind::Opening) && draft.reverses.is_none() {
            let mut earliest = self.earliest.borrow_mut();
            for line in &draft.lines {
                let date = earliest.entry(line.account).or_insert(draft.date);
                *date = draft.date.min(*date);
            }
        }
    }

    /// A warning, if this call posted to an account before its opening balance.
    pub fn predated(&self) -> Option<String> {
        let earliest = self.earliest.take();
        // Far quicker than finding the openings, and nearly always false.
        let any_since = "SELECT EXISTS (SELECT FROM balance.account a, LATERAL (
                SELECT FROM balance.total WHERE book_id = $1 AND account_id = a.id AND month >= $2 LIMIT 1) used
            WHERE book_id = $1 AND type = 'equity' AND kind = 'opening')";
        if !sql(any_since, &[&self.id, &earliest.values().min()?.first_of_month()]).one::<bool>() {
            return None;
        }
        let dated = earliest.into_iter();
        let accounts = dated.filter_map(|(id, date)| Some((self.account_with_id(id).ok()?, date)));
        // Without a currency of its own, as at a broker, an account has an opening for each holding.
        let own = accounts
            .filter(|(account, _)| account.r#type.holds_money() && account.currency.is_some());
        own.take(MOST_CHECKED).find_map(|(account, date)| {
            let day = self.opening_day(&self.opening_entries(account.id).pop()?);
            (date < day).then(|| format!(
                "The opening balance of {} is of {day}: if it already contains this, it counts TWICE. save_account can give an earlier one.",
                account.name
            ))
        })
    }
}

/// What the entries put in the account, in its natural sign.
fn sum_on(
    account: &Account,
    currency: Currency,
    entries: impl IntoIterator<Item = Entry>,
) -> Amount {
    let lines = entries.into_iter().flat_map(|entry| entry.body.lines);
    let own = lines.filter(|line| (line.account, line.currency) == (account.id, currency));
    account.r#type.natural(own.map(|line| line.amount).sum())
}
