//! What a scan answers.

use balance_core::text::one_line;
use balance_core::{Amount, CurrencyCode, Date, Result};
use serde::Serialize;

use super::spending::{Payment, Source};
use crate::ledger::{AccountId, Book};
use crate::pg::text_enum;

const MOST_ROWS: usize = 6;

text_enum!(Kind {
    TrialBalanceOff = "trial_balance_off", RepeatedCharge = "repeated_charge",
    UnusualAmount = "unusual_amount", ChangedRecurringCharge = "changed_recurring_charge",
    MissingRecurringCharge = "missing_recurring_charge", CategorySpike = "category_spike",
    StatementGap = "statement_gap", WrongSideBalance = "wrong_side_balance",
    OldUncategorized = "old_uncategorized",
});

#[derive(Serialize)]
pub struct Observation {
    pub kind: Kind,
    pub date: Date,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usual: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<CurrencyCode>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rows: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_not_shown: Option<usize>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    source: Source,
    date: Date,
    /// Money in is positive.
    amount: Amount,
    account: String,
    description: String,
}

impl Observation {
    pub fn new(kind: Kind, date: Date, message: String) -> Observation {
        Observation {
            kind,
            date,
            message,
            account: None,
            amount: None,
            usual: None,
            currency: None,
            imports: Vec::new(),
            rows: Vec::new(),
            rows_not_shown: None,
        }
    }

    pub fn of(self, amount: Amount, currency: CurrencyCode) -> Observation {
        Observation { amount: Some(amount), currency: Some(currency), ..self }
    }

    pub fn against(self, usual: Amount) -> Observation {
        Observation { usual: Some(usual), ..self }
    }

    pub fn on(self, book: &Book, account: AccountId) -> Result<Observation> {
        Ok(Observation { account: Some(book.account_with_id(account)?.name.clone()), ..self })
    }

    pub fn showing<'a>(
        self,
        book: &Book,
        payments: impl ExactSizeIterator<Item = &'a Payment>,
    ) -> Result<Observation> {
        let rows_not_shown = payments.len().checked_sub(MOST_ROWS).filter(|more| *more > 0);
        let row = |payment: &Payment| {
            Ok(Row {
                source: payment.source,
                date: payment.date,
                amount: payment.amount,
                account: book.account_with_id(payment.account)?.name.clone(),
                description: one_line(&payment.text, 80),
            })
        };
        let rows = payments.take(MOST_ROWS).map(row).collect::<Result<_>>()?;
        Ok(Observation { rows, rows_not_shown, ..self })
    }
}
