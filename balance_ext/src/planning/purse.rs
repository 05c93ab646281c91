//! The accounts that a forecast projects, and what entries and plans do to them.

use std::collections::BTreeMap;

use balance_core::breakdown::Facet;
use balance_core::{Amount, Currency, Date, Period, Result};
use foldhash::HashSet;
use serde::Serialize;

use super::actuals::Rates;
use super::habits::PastSpending;
use super::item::{Item, Kind};
use crate::ledger::daily::Monthly;
use crate::ledger::{Account, AccountId, AccountType, Book, Role};
use crate::pg::sql;

#[derive(Clone, Copy, Serialize)]
pub struct Flow {
    income: Amount,
    expenses: Amount,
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
    /// They are the book's cash and cards, for which the totals have the facets ready.
    is_usual: bool,
    pub currency: Currency,
    pub r#type: AccountType,
}

impl Purse {
    pub fn new(book: &Book, account: Option<&str>) -> Result<Purse> {
        let Some(account) = account else {
            // A debt without a kind that pays recurring items is taken for a card.
            let everyday = "SELECT * FROM balance.account WHERE book_id = $1 AND (type = 'asset' OR kind = 'card'
                    OR kind IS NULL AND id IN (SELECT account_id FROM balance.recurring WHERE book_id = $1 AND recurring.kind <> 'transfer'))
                ORDER BY id";
            let is_usual = |account: &Account| matches!(Role::of(account), Role::Cash | Role::Card);
            let mut accounts: Vec<Account> = sql(everyday, &[&book.id]).all();
            accounts.retain(|account| is_usual(account) || account.kind.is_none());
            return Ok(Purse {
                is_usual: accounts.iter().all(is_usual),
                accounts: accounts.iter().map(|account| account.id).collect(),
                currency: book.currency,
                r#type: AccountType::Asset,
            });
        };
        let account = book.money_account(account)?;
        let mut accounts = book.subtree(&account);
        accounts.sort_unstable();
        let currency = book.currency_of(&account)?;
        Ok(Purse { accounts, is_usual: false, currency, r#type: account.r#type })
    }

    fn holds(&self, account: AccountId) -> bool {
        self.accounts.binary_search(&account).is_ok()
    }

    /// What the entries did on each of the days. `past` gets the spending of its months before them.
    pub fn posted(
        &self,
        book: &Book,
        rates: &Rates,
        days: Period,
        past: &mut PastSpending,
    ) -> BTreeMap<Date, Flow> {
        let mut flows = BTreeMap::new();
        let mut add = |monthly: &Monthly, change: fn(&mut Flow, Amount)| {
            for (date, amount) in monthly.days_in(days) {
                let flow = flows.entry(date).or_insert(Flow::none(self.currency));
                change(flow, rates.value(amount, monthly.currency));
            }
        };
        // Every change counts as a transfer, until a category accounts for it.
        book.each_monthly(Some(&self.accounts), None, days, |monthly| {
            add(&monthly, |flow, change| flow.transfers += change);
        });
        let income: HashSet<_> = book.accounts_of(&[AccountType::Income]).into_iter().collect();
        book.each_facet_around(
            (!self.is_usual).then_some(&self.accounts),
            Period { from: past.months[0].from, ..days },
            |facet| matches!(facet, Facet::Spent | Facet::Earned),
            |facet, monthly| {
                add(&monthly, |flow, debit| flow.transfers += debit);
                match income.contains(&monthly.account) {
                    true => add(&monthly, |flow, debit| flow.income -= debit),
                    false => add(&monthly, |flow, debit| flow.expenses += debit),
                }
                if facet == Facet::Spent {
                    past.add(rates, &monthly);
                }
            },
        );
        flows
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
