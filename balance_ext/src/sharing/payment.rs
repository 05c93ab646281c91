//! Our side of a shared expense or settlement: the account, and the imported row if there is one.

use std::rc::Rc;

use balance_core::{Amount, Currency, CurrencyCode, Date, Error, Result};

use crate::banking::{self, BankRow, TransactionId};
use crate::bookkeeping::exchanged;
use crate::ledger::{Account, Book, Draft, Line, ShownEntry};

pub struct Payment {
    account: Option<Rc<Account>>,
    /// What the account paid or received, in its own currency.
    pub to_amount: Option<Amount>,
    row: Option<BankRow>,
}

pub fn required<T>(argument: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| {
        Error::invalid(
            format!("`{argument}` is missing."),
            "Give it, or an imported `transaction`.",
        )
    })
}

impl Payment {
    pub fn new(
        book: &Book,
        account: Option<&str>,
        to_amount: Option<Amount>,
        transaction: Option<TransactionId>,
    ) -> Result<Payment> {
        let account = account.map(|name| book.money_account(name)).transpose()?;
        let row = transaction.map(|id| banking::uncategorized_row(book, id)).transpose()?;
        let of_row = row.as_ref().map(|row| book.account_with_id(row.account)).transpose()?;
        Ok(Payment { account: account.or(of_row), to_amount, row })
    }

    pub fn date(&self, book: &Book, given: Option<Date>) -> Result<Date> {
        required("date", given.or(self.row.as_ref().map(|row| row.booking_date(book))))
    }

    pub fn description(&self) -> Option<String> {
        self.row.as_ref().map(|row| row.payee.as_ref().unwrap_or(&row.description).clone())
    }

    /// By default the row's amount, and the currency of the row, the account or the book.
    pub fn amount(
        &self,
        book: &Book,
        given: Option<Amount>,
        code: Option<CurrencyCode>,
    ) -> Result<(Amount, Currency)> {
        let currency = match code.or(self.row.as_ref().map(|row| row.currency)) {
            Some(code) => book.currency_named(code)?,
            None => book.currency_among(self.account.iter().map(|account| account.id))?,
        };
        let of_row = self
            .row
            .as_ref()
            .filter(|row| row.currency == currency.code)
            .map(|row| row.amount.abs());
        let amount = required("amount", given.or(of_row))?;
        Ok((currency.exact(amount.positive("amount")?)?, currency))
    }

    /// The lines that put what we received, or if negative paid, on our account.
    pub fn lines(&self, book: &Book, received: Amount, currency: Currency) -> Result<Vec<Line>> {
        let exchange = self.row.as_ref().filter(|row| row.currency != currency.code);
        let to_amount = self.to_amount.or(exchange.map(|row| row.amount.abs()));
        match (&self.account, received.is_zero()) {
            (Some(account), false) => exchanged(book, account, received, currency, to_amount),
            (None, false) => Err(Error::invalid(
                "Our money moves, but there is no `account`.",
                "Name the bank account, card or cash that paid or received it.",
            )),
            // An account named beside a friend's payment changes nothing, but these would be lost.
            (_, true) if self.row.is_some() || self.to_amount.is_some() => Err(Error::invalid(
                "No money of ours moves, so there is no use for `transaction` or `to_amount`.",
                "Leave them out, or name \"us\" as paying or receiving.",
            )),
            (_, true) => Ok(Vec::new()),
        }
    }

    /// Posts nothing if only friends are concerned.
    pub fn post(&self, book: &Book, draft: Draft) -> Result<Option<ShownEntry>> {
        if draft.lines.is_empty() {
            return Ok(None);
        }
        let entry = book.post_and_show(draft)?;
        if let Some(row) = &self.row {
            banking::link(book, row, entry.id)?;
        }
        Ok(Some(entry))
    }
}
