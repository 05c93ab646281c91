//! One transfer on two statements. If the banks date it differently, the money waits in a transit
//! account, so that each account agrees with its bank on every day.

use std::collections::BTreeMap;
use std::rc::Rc;

use balance_core::Result;
use balance_core::matching::{self, Movement, TRANSFER_DAYS};
use foldhash::HashMap;

use super::booking::Booking;
use super::parts::Parts;
use super::row::{self, BankRow, Event, Status, TransactionId, movements, reach};
use crate::ledger::{Account, AccountId, AccountKind, Draft, Entry, Line};

/// The account that each row of a call is to be booked to as a whole, if it is.
pub(super) type Intended = HashMap<TransactionId, Option<AccountId>>;

impl Booking<'_> {
    /// Books those rows of one account whose other side waits in the account they are sent to.
    pub fn pair_transfers(&mut self, rows: &[(BankRow, Parts)], intended: &Intended) -> Result<()> {
        let mut by_target: BTreeMap<AccountId, (&Rc<Account>, Vec<_>)> = BTreeMap::new();
        for item @ (row, parts) in rows {
            let target = parts
                .whole()
                .filter(|target| target.r#type.holds_money() && target.id != row.account);
            if let Some(target) = target.filter(|_| !row.pending) {
                by_target.entry(target.id).or_insert((target, Vec::new())).1.push(item);
            }
        }
        for (target, rows) in by_target.into_values() {
            let (own, opposite) = (&rows[0].0, |row: &BankRow| -row.amount);
            let sought: Vec<_> = rows
                .iter()
                .map(|(row, _)| Movement { amount: opposite(row), ..row.movement() })
                .collect();
            let period = reach(&sought, &TRANSFER_DAYS).expect("there is a row");
            let others = row::on_days(target.id, period, |other| {
                (other.status, other.currency) == (Status::Uncategorized, own.currency)
                    && intended.get(&other.id).is_none_or(|to| *to == Some(own.account))
            });
            let found = matching::nearest(&sought, &movements(&others), TRANSFER_DAYS, |_, _| true);
            for ((row, parts), other) in rows.into_iter().zip(found) {
                let Some(other) = other.map(|other| &others[other]) else { continue };
                self.note_match(other, || Ok(format!("its other side on {}", row.date)))?;
                let draft = self.draft(row, parts)?;
                self.post_transfer(draft, row, Event::Posted, other)?;
            }
        }
        self.log.flush();
        Ok(())
    }

    /// Whether the entry, which is linked to `first`, is a transfer that reached `second` on another day.
    pub fn takes_days(&self, entry: &Entry, first: &BankRow, second: &BankRow) -> bool {
        first.account != second.account
            && !(first.pending || second.pending)
            && first.partner.is_none()
            && first.booking_date(self.book) != second.booking_date(self.book)
            && entry.date >= self.book.first_open_day()
    }

    /// Replaces the entry with one for each of its two rows.
    pub fn send_through_transit(
        &mut self,
        entry: &Entry,
        first: &BankRow,
        second: &BankRow,
    ) -> Result<()> {
        let date = first.booking_date(self.book);
        let draft = Draft { date, replaces: Some(entry.id), ..entry.body.clone() };
        self.post_transfer(draft, first, first.event.unwrap_or(Event::Matched), second)?;
        self.post(vec![entry.reversal(self.book, None, None)], |_| second).map(drop)
    }

    /// Posts a draft that has both rows' lines and the first one's date, and links the rows.
    fn post_transfer(
        &mut self,
        mut draft: Draft,
        first: &BankRow,
        event: Event,
        second: &BankRow,
    ) -> Result<()> {
        let arrival = second.booking_date(self.book);
        if arrival == draft.date {
            let id = self.post(vec![draft], |_| first)?[0];
            self.log.record(first, event, Some(id), None);
            self.log.record(second, Event::Matched, Some(id), None);
            return Ok(());
        }
        let transit = self.book.own_account(AccountKind::Transit)?;
        let moved = draft
            .lines
            .iter_mut()
            .find(|line| line.account == second.account)
            .expect("it has the row's line");
        let lines = vec![moved.clone(), Line::new(&transit, -moved.amount, moved.currency)];
        moved.account = transit.id;
        let rest = Draft {
            payee: draft.payee.clone(),
            memo: draft.memo.clone(),
            ..Draft::new(arrival, lines)
        };
        let ids = self.post(vec![draft, rest], |place| [first, second][place])?;
        self.log.record(first, event, Some(ids[0]), Some(second.id));
        self.log.record(second, Event::Matched, Some(ids[1]), Some(first.id));
        Ok(())
    }

    /// The other row of the row's transfer, and its entry, while that still goes through transit.
    pub fn other_side(&self, row: &BankRow) -> Result<Option<(BankRow, Entry)>> {
        let other = row.partner.and_then(|id| row::with_id(self.book, id).ok());
        let Some((entry, other)) = other
            .filter(|other| other.partner == Some(row.id))
            .and_then(|other| Some((other.entry?, other)))
        else {
            return Ok(None);
        };
        let entry = self.book.entry(entry)?;
        Ok((self.outside_transit(&entry)?.len() < entry.lines.len()).then_some((other, entry)))
    }

    fn outside_transit(&self, entry: &Entry) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for line in &entry.lines {
            let kind = self.book.account_with_id(line.account)?.kind;
            lines.extend((kind != Some(AccountKind::Transit)).then(|| line.clone()));
        }
        Ok(lines)
    }

    /// Takes the row out of its transfer, and says whether it was in one. A transfer that was
    /// recorded before the row came is one entry again; otherwise the other row is uncategorized.
    pub fn leave_transfer(&mut self, row: &BankRow, both_leave: bool) -> Result<bool> {
        let Some((other, theirs)) = self.other_side(row)? else { return Ok(false) };
        let (book, ours) = (self.book, row.entry.map(|id| self.book.entry(id)).transpose()?);
        if let Some(ours) = &ours {
            let own_lines = self.outside_transit(ours)?;
            if own_lines.len() == ours.lines.len() {
                return Ok(false);
            }
            if row.event == Some(Event::Matched)
                && !(both_leave && other.event == Some(Event::Posted))
            {
                let lines = [own_lines, self.outside_transit(&theirs)?].concat();
                let date = theirs.date.max(book.first_open_day());
                let whole = Draft {
                    lines,
                    date,
                    kind: None,
                    replaces: Some(theirs.id),
                    ..theirs.body.clone()
                };
                let id = self.post(vec![whole], |_| row)?[0];
                self.log.record(&other, other.event.unwrap_or(Event::Matched), Some(id), None);
            }
        }
        let reversals = ours.iter().chain([&theirs]).map(|entry| entry.reversal(book, None, None));
        self.post(reversals.collect(), |_| row)?;
        self.log.flush();
        Ok(true)
    }
}
