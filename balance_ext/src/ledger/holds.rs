//! Holds: money reserved for a transfer. One expires by being ignored, so nothing has to run.

use std::ffi::CStr;

use balance_core::{Amount, Code, CurrencyCode, Error, Result};

use super::{Account, AccountId, Book, Draft, EntryId, Idempotency, limits};
use crate::pg::{self, FromRow, Jsonb, Row, Table, Timestamp, Values, id_type, session, sql};

id_type!(HoldId);

/// A row of `balance.hold`.
struct Hold {
    debit: AccountId,
    credit: AccountId,
    amount: Amount,
    currency: CurrencyCode,
    memo: Option<String>,
    metadata: Option<Jsonb>,
    expires_at: Timestamp,
    closed_at: Option<Timestamp>,
    entry: Option<EntryId>,
    created_at: Timestamp,
}

impl FromRow for Hold {
    fn from_row(row: &mut Row) -> Hold {
        let (debit, credit, amount, currency) = row.skip(2).read();
        let (memo, metadata, expires_at, closed_at, entry, created_at) = row.read();
        Hold {
            debit,
            credit,
            amount,
            currency,
            memo,
            metadata,
            expires_at,
            closed_at,
            entry,
            created_at,
        }
    }
}

impl Hold {
    fn with_row<T>(&self, book: &Book, id: HoldId, write: impl FnOnce(Values) -> T) -> T {
        let Hold {
            debit,
            credit,
            amount,
            currency,
            memo,
            metadata,
            expires_at,
            closed_at,
            entry,
            created_at,
        } = self;
        write(&[
            &book.id, &id, debit, credit, amount, currency, memo, metadata, expires_at, closed_at,
            entry, created_at,
        ])
    }

    fn check_not_closed(&self, id: HoldId) -> Result<()> {
        let message = match (self.entry, self.closed_at) {
            (Some(entry), _) => format!("Hold {id} was already captured, as entry {entry}."),
            (_, Some(_)) => format!("Hold {id} was already released."),
            _ => return Ok(()),
        };
        Err(Code::HoldClosed.error(message, "A hold is captured or released once. Make a new one."))
    }
}

fn sum_open(index: &'static CStr, account: AccountId, now: Timestamp) -> Amount {
    let mut sum = Amount::ZERO;
    Table::read(c"hold")
        .latest(index)
        .each_after(&[&account, &now], |row| sum += row.skip(4).take());
    sum
}

/// What open holds would take from the account, as they are now.
pub(super) fn reserved(account: &Account, now: Timestamp) -> Amount {
    sum_open(
        if account.r#type.grows_by_debit() { c"hold_by_credit" } else { c"hold_by_debit" },
        account.id,
        now,
    )
}

pub(super) fn any_open(account: &Account) -> bool {
    [c"hold_by_debit", c"hold_by_credit"]
        .into_iter()
        .any(|index| !sum_open(index, account.id, session::now()).is_zero())
}

impl Book {
    /// Reserves what the two-line draft would move. The second value is false for a replay.
    pub fn hold(&self, mut transfer: Draft, expires_at: Timestamp) -> Result<(HoldId, bool)> {
        let id = HoldId(pg::next_id(c"hold_id_seq"));
        if let Some(earlier) = self.claim(transfer.idempotency.as_ref(), id.0)? {
            return Ok((HoldId(earlier), false));
        }
        if expires_at <= self.now {
            return Err(Error::invalid(
                "The hold would expire at once.",
                "Give a positive expires_in, or NULL for never.",
            ));
        }
        self.check(&mut transfer)?;
        let [debit, credit] = &transfer.lines[..] else { unreachable!("a transfer has two lines") };
        // The side that would gain has nothing to spend until the capture.
        let mut taken = Draft::new(transfer.date, Vec::new());
        for line in [debit, credit] {
            let lowers =
                self.account_with_id(line.account)?.r#type.natural(line.amount).is_negative();
            taken.lines.extend(lowers.then(|| line.clone()));
        }
        limits::enforce(self, [(0, &taken)].into_iter()).map_err(|(_, error)| error)?;
        let hold = Hold {
            debit: debit.account,
            credit: credit.account,
            amount: debit.amount,
            currency: debit.currency.code,
            memo: transfer.memo,
            metadata: transfer.metadata,
            expires_at,
            closed_at: None,
            entry: None,
            created_at: self.now,
        };
        hold.with_row(self, id, |row| Table::write(c"hold").insert(row));
        Ok((id, true))
    }

    pub fn capture(
        &self,
        id: HoldId,
        amount: Option<Amount>,
        key: Option<Idempotency>,
    ) -> Result<EntryId> {
        let hold = self.lock_hold(id)?;
        if let Some(earlier) = self.recall(key.as_ref())? {
            return Ok(EntryId(earlier));
        }
        hold.check_not_closed(id)?;
        let amount = amount.unwrap_or(hold.amount);
        if amount > hold.amount {
            let message = format!("Hold {id} is for {}, which is less than {amount}.", hold.amount);
            return Err(Error::invalid(
                message,
                "Capture at most the hold, and transfer the rest.",
            ));
        }
        // The money is reserved, so the limit was checked when it was.
        let transfer = self.transfer(hold.debit, hold.credit, amount, None)?;
        let entry = self.post(Draft {
            memo: hold.memo.clone(),
            metadata: hold.metadata.clone(),
            idempotency: key,
            allow_overdraft: true,
            ..transfer
        })?;
        // Only now, with the accounts locked: whoever had them before may have seen it expired.
        if hold.expires_at <= session::now() {
            let message = format!("Hold {id} expired at {}.", hold.expires_at);
            return Err(Code::HoldClosed.error(message, "Make a new hold, or transfer the money."));
        }
        self.close_hold(id, hold, Some(entry))?;
        Ok(entry)
    }

    /// Returns false for a replay.
    pub fn release(&self, id: HoldId, key: Option<Idempotency>) -> Result<bool> {
        let hold = self.lock_hold(id)?;
        if self.claim(key.as_ref(), id.0)?.is_some() {
            return Ok(false);
        }
        hold.check_not_closed(id)?;
        self.close_hold(id, hold, None)?;
        Ok(true)
    }

    fn lock_hold(&self, id: HoldId) -> Result<Hold> {
        Table::write(c"hold").lock(c"hold_pkey", &[&self.id, &id]).ok_or_else(|| {
            Code::NotFound
                .error(format!("There is no hold {id} in this book."), "balance.holds lists them.")
        })
    }

    fn close_hold(&self, id: HoldId, hold: Hold, entry: Option<EntryId>) -> Result<()> {
        let closed = Hold { closed_at: Some(self.now), entry, ..hold };
        closed.with_row(self, id, |row| {
            Table::write(c"hold").update_locked(c"hold_pkey", &row[..2], row)
        });
        for (account, change) in [(closed.debit, closed.amount), (closed.credit, -closed.amount)] {
            let lowered = self.account_with_id(account)?.r#type.natural(change).is_negative();
            if lowered && closed.expires_at > session::now() {
                limits::free(account, closed.amount);
            }
        }
        Ok(())
    }

    /// What open holds would take from the account, in the caller's snapshot.
    pub fn held(&self, account: &Account, currency: balance_core::Currency) -> Amount {
        let query = match account.r#type.grows_by_debit() {
            true => "SELECT coalesce(sum(amount), 0) FROM balance.hold
                     WHERE credit_account = $1 AND closed_at IS NULL AND expires_at > $2 AND currency = $3",
            false => "SELECT coalesce(sum(amount), 0) FROM balance.hold
                      WHERE debit_account = $1 AND closed_at IS NULL AND expires_at > $2 AND currency = $3",
        };
        sql(query, &[&account.id, &self.now, &currency.code]).one()
    }
}
