//! Locking a period, and the seal by which a later change to it is found out.

use balance_core::{Amount, Code, Date, Error, Period, Result};
use sha2::{Digest, Sha256};

use super::{Account, AccountKind, Book, Entry, Line, Role};
use crate::access::Settings;
use crate::pg::{Jsonb, session, sql};

/// The part that an account's kind gives its lines in reports: as cash, tax, an opening, or prices and costs.
/// Seals hash it, so it cannot change.
pub(super) fn reported_as(account: &Account) -> Option<AccountKind> {
    use AccountKind::*;
    match account.kind {
        _ if Role::of(account) == Role::Cash => Some(Cash),
        kind => kind.filter(|kind| matches!(kind, SalesTax | InputTax | Opening | Conversion)),
    }
}

pub(super) fn check_lock_date(book: &Settings, through: Option<Date>) -> Result<()> {
    if let Some(locked) = book.locked_through.filter(|locked| through <= Some(*locked)) {
        return Err(Code::PeriodLocked.error(
            format!("The book is already locked through {locked}, and the lock only moves forward."),
            "Give a later date. A mistake in a locked period is corrected by an entry in an open one.",
        ));
    }
    let today = session::date_in(&book.time_zone, session::now());
    if through >= Some(today) {
        return Err(Error::invalid(
            format!("Only days that are over can be locked, and today is {today}."),
            format!("Give {} or earlier.", today.plus_days(-1)),
        ));
    }
    Ok(())
}

impl Book {
    /// The days that locking through `through` would add, once no post is under way in them.
    pub fn period_to_lock(&self, through: Date) -> Result<Period> {
        check_lock_date(self, Some(through))?;
        Book::exclude_writers(self.id);
        Period::new(self.first_open_day(), through)
    }

    /// Locks the book through that day, and returns the seal and how many entries it covers.
    pub fn lock(&self, through: Date) -> Result<(String, u64)> {
        self.period_to_lock(through)?;
        let moved =
            sql("UPDATE balance.book SET locked_through = $2 WHERE id = $1", &[&self.id, &through])
                .run();
        if moved == 0 {
            return Err(
                Code::Forbidden.error("Only an owner locks a period.", "Ask an owner of the book.")
            );
        }
        let previous = self.seals().pop();
        let (seal, entries) = self.compute_seal(previous.as_ref(), through)?;
        sql(
            "INSERT INTO balance.seal (book_id, through, seal) VALUES ($1, $2, $3)",
            &[&self.id, &through, &seal],
        )
        .run();
        Ok((seal, entries))
    }

    /// Each lock's date and seal, oldest first.
    pub fn seals(&self) -> Vec<(Date, String)> {
        sql(
            "SELECT through, seal FROM balance.seal WHERE book_id = $1 ORDER BY through",
            &[&self.id],
        )
        .all()
    }

    /// A SHA-256 over JSON arrays: the book and the previous seal, then each entry by date and id,
    /// then each price by commodity, currency and date. Stored seals depend on this form, so it cannot change.
    pub(super) fn compute_seal(
        &self,
        previous: Option<&(Date, String)>,
        through: Date,
    ) -> Result<(String, u64)> {
        let mut hash = Sha256::new();
        let (mut bytes, mut count) = (Vec::new(), 0);
        hash.update(
            serde_json::to_vec(&(self.id, self.currency, previous, through)).expect("it is JSON"),
        );
        let period = Period::new(previous.map(|(date, _)| date.plus_days(1)), through)?;
        self.each_entry(period, |entry: Entry| {
            let line = |line: &Line| {
                let account = self.account_with_id(line.account).ok();
                let part = account.map(|account| (account.r#type, reported_as(&account)));
                (line.account, part, line.amount, line.currency, line.tax_rate)
            };
            let lines: Vec<_> = entry.lines.iter().map(line).collect();
            let texts = (
                &entry.payee,
                &entry.memo,
                &entry.reference,
                entry.metadata.as_ref().map(Jsonb::text),
            );
            let origin = (entry.credential, entry.created_at.0, &entry.via);
            let sealed = (
                entry.id,
                entry.date,
                entry.kind,
                lines,
                texts,
                entry.reverses,
                entry.replaces,
                origin,
            );
            bytes.clear();
            serde_json::to_writer(&mut bytes, &sealed).expect("it is JSON");
            hash.update(&bytes);
            count += 1;
        });
        sql(
            "SELECT commodity, currency, date, price FROM balance.price
             WHERE book_id = $1 AND date BETWEEN $2 AND $3 ORDER BY 1, 2, 3",
            &[&self.id, &period.from, &period.to],
        )
        .each(|price: (String, String, Date, Amount)| {
            hash.update(serde_json::to_vec(&price).expect("it is JSON"))
        });
        Ok((hex::encode(hash.finalize()), count))
    }
}
