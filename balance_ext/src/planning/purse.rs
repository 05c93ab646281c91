//! The accounts that a forecast projects, and what entries and plans do to them.

use balance_core::{Amount, Currency, Result};
use serde::Serialize;

use super::actuals::Rates;
use super::item::{Item, Kind};
use crate::ledger::{AccountId, AccountType, Book, Entry};
use crate::pg::sql;

#[derive(Clone, Copy, Serialize)]
pub struct Flow {
    income: Amount,
    pub expenses: Amount,
    /// What else changes the balance: money moved in from other accounts, less that moved out.
    transfers: Amount,
    /// The part of the change that is planned rather than posted.
    still_due: Amount,
}

impl Flow {
    pub fn none(currency: Currency) -> Flow {
        let zero = currency.zero();
        Flow { income: zero, expenses: zero, transfers: zero, still_due: zero }
    }

    pub fn change(self) -> Amount {
        self.income - self.expenses + self.transfers
    }

    pub fn add(&mut self, other: Flow) {
        self.income += other.income;
        self.expenses += other.expenses;
        self.transfers += other.transfers;
        self.still_due += other.still_due;
    }
}

/// The accounts that are projected, in order of id.
pub struct Purse {
    pub accounts: Vec<AccountId>,
    pub currency: Currency,
    pub r#type: AccountType,
}

impl Purse {
    pub fn new(book: &Book, account: Option<&str>) -> Result<Purse> {
        let Some(account) = account else {
            let everyday = "SELECT id FROM balance.account WHERE book_id = $1
                 AND (type = 'asset' AND kind IS NULL OR kind IN ('checking', 'savings', 'cash', 'transit', 'card')
                     OR kind IS NULL AND id IN (SELECT account_id FROM balance.recurring WHERE book_id = $1 AND recurring.kind <> 'transfer'))
                 ORDER BY id";
            let accounts = sql(everyday, &[&book.id]).all();
            return Ok(Purse { accounts, currency: book.currency, r#type: AccountType::Asset });
        };
        let account = book.money_account(account)?;
        let mut accounts = book.subtree(&account);
        accounts.sort_unstable();
        Ok(Purse { accounts, currency: book.currency_of(&account)?, r#type: account.r#type })
    }

    fn holds(&self, account: AccountId) -> bool {
        self.accounts.binary_search(&account).is_ok()
    }

    pub fn posted(&self, book: &Book, rates: &Rates, entry: &Entry) -> Result<Flow> {
        let mut flow = Flow::none(self.currency);
        let mut change = Amount::ZERO;
        for line in &entry.lines {
            let value = || rates.value(line.amount, line.currency.code);
            match book.account_with_id(line.account)?.r#type {
                AccountType::Income => flow.income -= value(),
                AccountType::Expense => flow.expenses += value(),
                _ if self.holds(line.account) => change += value(),
                _ => {}
            }
        }
        flow.transfers += change - flow.change();
        Ok(flow)
    }

    pub fn planned(&self, rates: &Rates, item: &Item) -> Flow {
        let mut flow = Flow::none(self.currency);
        let value = || rates.value(item.amount, item.currency.code);
        match (item.kind, self.holds(item.account.id), self.holds(item.other.id)) {
            (Kind::Income, true, _) => flow.income = value(),
            (Kind::Expense, true, _) => flow.expenses = value(),
            (Kind::Transfer, true, false) => flow.transfers = -value(),
            (Kind::Transfer, false, true) => flow.transfers = value(),
            _ => {}
        }
        Flow { still_due: flow.change(), ..flow }
    }
}
