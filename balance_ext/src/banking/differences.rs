//! Why a reconciliation does not come out.

use balance_core::text::counted;
use balance_core::{Amount, Currency, Date, Period};
use serde::Serialize;

use super::outstanding::Outstanding;
use super::reading::earlier_imports;
use super::row::Status;
use super::tally;
use crate::ledger::{Account, Book};

const MOST_GAPS: usize = 6;

/// The causes' amounts add up to the difference.
#[derive(Serialize)]
pub(super) struct Cause {
    kind: &'static str,
    amount: Amount,
    message: String,
}

pub(super) struct Comparison<'a> {
    pub book: &'a Book,
    pub account: &'a Account,
    pub currency: Currency,
    pub date: Date,
    pub closing_balance: Amount,
    pub outstanding: &'a [Outstanding],
}

impl Comparison<'_> {
    /// The count and the sum, in the natural sign, of the account's rows.
    pub fn rows(&self, status: Option<Status>, from: Date, to: Date) -> (i64, Amount) {
        let found = tally::count(self.book, Some(&[self.account.id]), status, Period { from, to });
        (
            found.count,
            self.account.r#type.natural(self.currency.zero() + found.sums.into_values().sum()),
        )
    }

    pub fn explain(&self, difference: Amount) -> Vec<Cause> {
        let mut causes = Vec::new();
        let (count, amount) = self.rows(Some(Status::Uncategorized), Date::FIRST, self.date);
        if count > 0 {
            let message = format!(
                "{} not in the books yet; categorize_transactions books them.",
                counted(count, "bank row is", "bank rows are")
            );
            causes.push(Cause { kind: "uncategorized", amount, message });
        }
        let left = |causes: &[Cause]| difference - causes.iter().map(|cause| cause.amount).sum();
        let suspects = self.suspects();
        // All of them if together they account for it, else one that does, else all as far as they go.
        let alone = suspects.iter().position(|cause| cause.amount == left(&causes));
        if !left(&causes).is_zero() {
            let together = left(&causes) == suspects.iter().map(|cause| cause.amount).sum();
            let wanted = |place: usize| together || alone.is_none_or(|alone| alone == place);
            causes.extend(
                suspects
                    .into_iter()
                    .enumerate()
                    .filter(|(place, _)| wanted(*place))
                    .map(|(_, cause)| cause),
            );
        }
        let amount = left(&causes);
        if !amount.is_zero() {
            causes.push(Cause { kind: "unexplained", amount, message: self.guess(amount) });
        }
        causes
    }

    /// What the statements' own balances show to be amiss.
    fn suspects(&self) -> Vec<Cause> {
        let mut causes = Vec::new();
        let mut add = |kind, amount: Amount, message| {
            causes.extend((!amount.is_zero()).then_some(Cause { kind, amount, message }))
        };
        let opened = self
            .book
            .opening_entries(self.account.id)
            .last()
            .map_or(Date::FIRST, |entry| self.book.opening_day(entry));
        let (count, ignored) = self.rows(Some(Status::Ignored), opened, self.date);
        add(
            "ignored",
            ignored,
            format!(
                "{} ignored, and so not in the books.",
                counted(count, "bank row is", "bank rows are")
            ),
        );

        let mut imports = earlier_imports(self.book, self.account);
        imports.retain(|import| import.period.is_some_and(|period| period.from <= self.date));
        imports.sort_by_key(|import| import.period.map(|period| (period.from, period.to)));
        let booked = |from: Date, to: Date| {
            self.rows(None, from, to).1 - self.rows(Some(Status::Pending), from, to).1
        };
        // The last balance that a statement gave, and the day at whose start it held.
        let mut known: Option<(Amount, Date)> = None;
        if let Some((balance, period)) = imports
            .first()
            .and_then(|first| first.opening_balance.zip(first.period))
            .filter(|(_, period)| period.to >= opened)
        {
            let start = period.from.max(opened);
            let at_bank = balance + booked(period.from, start.plus_days(-1));
            let not_at_bank =
                self.outstanding.iter().filter(|item| item.date < start).map(|item| item.amount);
            let in_books =
                self.book.opened_balance(self.account, self.currency, start) - not_at_bank.sum();
            let message = format!(
                "The bank had {at_bank} at the start of {start}, the books {in_books}. save_account sets the opening balance."
            );
            add("opening_balance", at_bank - in_books, message);
            known = Some((balance, period.from));
        }
        let mut closings: Vec<_> = imports
            .iter()
            .filter_map(|import| {
                Some((import.closing_date.or(Some(import.period?.to))?, import.closing_balance?))
            })
            .collect();
        closings.retain(|(day, _)| *day <= self.date);
        closings.sort_unstable();
        let mut gaps = 0;
        for (day, balance) in closings {
            if let Some((before, from)) = known.filter(|_| gaps < MOST_GAPS) {
                let missing = balance - before - booked(from, day);
                gaps += usize::from(!missing.is_zero());
                add(
                    "missing_rows",
                    missing,
                    format!(
                        "The bank's balance changed between {from} and {day} by this much more than the imported rows. Import those days."
                    ),
                );
            }
            known = Some((balance, day.plus_days(1)));
        }
        if let Some((balance, from)) = known {
            let expected = balance + booked(from, self.date);
            let message = format!(
                "The imported statements lead to {expected} on {}. Check closing_balance, or import the days up to then.",
                self.date
            );
            add("closing_balance", self.closing_balance - expected, message);
        }
        causes
    }

    fn guess(&self, amount: Amount) -> String {
        match self.outstanding.iter().find(|item| item.amount == amount) {
            Some(item) => format!("It is the amount of outstanding entry {}, which the bank may have booked, or the books may have twice.", item.entry),
            None if amount == self.closing_balance + self.closing_balance => {
                "It is twice the closing balance, whose sign may be wrong: money held and debt owed are both positive.".to_owned()
            }
            None => "Check the opening balance, and that every statement is imported. Without statements, name the entries that the bank lacks in `outstanding`.".to_owned(),
        }
    }
}
