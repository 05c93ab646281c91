//! A recurring expense, income or transfer, as it is kept and shown.

use std::rc::Rc;

use balance_core::schedule::{Schedule, Step};
use balance_core::{Amount, Currency, Date, Month, Period, Result};
use serde::Serialize;

use crate::ledger::{Account, Book};
use crate::pg::{id_type, sql, text_enum};

id_type!(RecurringId);
text_enum!(Kind { Expense = "expense", Income = "income", Transfer = "transfer" });
text_enum!(Every { Day = "day", Week = "week", Month = "month", Quarter = "quarter", Year = "year" });

#[derive(Clone)]
pub struct Item {
    pub id: RecurringId,
    pub name: String,
    pub kind: Kind,
    pub amount: Amount,
    pub currency: Currency,
    pub account: Rc<Account>,
    /// The category, or the account that a transfer goes to.
    pub other: Rc<Account>,
    pub every: Every,
    pub interval: i32,
    pub start: Date,
    pub end: Option<Date>,
    pub added_on: Date,
}

#[derive(Serialize)]
pub struct ShownItem {
    id: RecurringId,
    pub name: String,
    kind: Kind,
    amount: Amount,
    currency: Currency,
    monthly_amount: Amount,
    account: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to_account: Option<String>,
    every: Every,
    interval: i32,
    start: Date,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Date>,
}

impl Item {
    /// By name.
    pub fn all(book: &Book) -> Result<Vec<Item>> {
        let rows = sql(
            "SELECT id, name, kind, amount, currency, account_id, other_id, every, interval, starts_on, ends_on, added_on
             FROM balance.recurring WHERE book_id = $1 ORDER BY balance.fold(name) COLLATE \"C\"",
            &[&book.id],
        ).all();
        let item = |(what, (account, other), (every, interval, start, end, added_on))| {
            let (id, name, kind, amount, code) = what;
            let currency = book.currency_named(code)?;
            let (account, other) = (book.account_with_id(account)?, book.account_with_id(other)?);
            Ok(Item {
                id,
                name,
                kind,
                amount,
                currency,
                account,
                other,
                every,
                interval,
                start,
                end,
                added_on,
            })
        };
        rows.into_iter().map(item).collect()
    }

    pub fn store(&self, book: &Book) {
        let Item {
            id,
            name,
            kind,
            amount,
            currency,
            account,
            other,
            every,
            interval,
            start,
            end,
            added_on,
        } = self;
        self.delete(book);
        sql(
            "INSERT INTO balance.recurring VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
            &[&book.id, id, name, kind, amount, &currency.code, &account.id, &other.id, every, interval, start, end, added_on],
        )
        .run();
    }

    pub fn delete(&self, book: &Book) {
        sql("DELETE FROM balance.recurring WHERE book_id = $1 AND id = $2", &[&book.id, &self.id])
            .run();
        book.touch("recurring", self.id);
    }

    pub fn schedule(&self) -> Schedule {
        let step = match self.every {
            Every::Day => Step::Days(self.interval),
            Every::Week => Step::Weeks(self.interval),
            Every::Month => Step::Months(self.interval),
            Every::Quarter => Step::Months(self.interval * 3),
            Every::Year => Step::Months(self.interval * 12),
        };
        Schedule { step, during: Period { from: self.start, to: self.end.unwrap_or(Date::LAST) } }
    }

    /// Whether it has begun by a month. A yearly bill is saved for in the months before its first.
    pub fn runs_by(&self, month: Month) -> bool {
        const SHORTEST_MONTH: i32 = 28;
        self.start.plus_days((SHORTEST_MONTH - self.schedule().gap()).min(0)) <= month.last_day()
    }

    /// Whether it takes over from an item that ends before it starts, as a new rent does.
    pub fn follows(&self, earlier: &Item) -> bool {
        (self.kind, self.other.id) == (earlier.kind, earlier.other.id)
            && earlier.end.is_some_and(|end| end < self.start)
    }

    pub fn monthly_amount(&self) -> Amount {
        self.currency.round(self.schedule().monthly(self.amount))
    }

    /// Turns what is debited to its account into what was paid or received, and back.
    pub fn signed(&self, amount: Amount) -> Amount {
        if self.kind == Kind::Income { amount } else { -amount }
    }

    pub fn show(&self) -> ShownItem {
        let other = |is_transfer| {
            ((self.kind == Kind::Transfer) == is_transfer).then(|| self.other.name.clone())
        };
        ShownItem {
            id: self.id,
            name: self.name.clone(),
            kind: self.kind,
            amount: self.amount,
            currency: self.currency,
            monthly_amount: self.monthly_amount(),
            account: self.account.name.clone(),
            category: other(false),
            to_account: other(true),
            every: self.every,
            interval: self.interval,
            start: self.start,
            end: self.end,
        }
    }
}

/// Such as `expense "Rent" of 900.00 EUR every month from 2026-01-31`.
impl std::fmt::Display for ShownItem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let ShownItem { kind, amount, currency, every, start, .. } = self;
        let name = balance_core::text::quoted(&self.name);
        write!(formatter, "{kind} {name} of {amount} {currency} every ")?;
        match self.interval {
            1 => write!(formatter, "{every} from {start}")?,
            interval => write!(formatter, "{interval} {every}s from {start}")?,
        }
        self.end.map_or(Ok(()), |end| write!(formatter, " to {end}"))
    }
}
