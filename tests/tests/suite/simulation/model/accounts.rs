//! Accounts: finding one, and the rules for adding and changing them.

use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::{ALWAYS, Day};
use super::values::*;

#[derive(Clone, Default)]
pub struct Account {
    pub name: String,
    pub r#type: String,
    pub kind: Option<String>,
    pub code: Option<String>,
    pub currency: Option<Currency>,
    pub min_balance: Option<Decimal>,
    pub archived: bool,
    pub deleted: bool,
}

pub fn type_of_kind(kind: &str) -> Option<&'static str> {
    match kind {
        "card" | "loan" | "payable" | "sales_tax" => Some("liability"),
        "opening" | "conversion" => Some("equity"),
        "fees" => Some("expense"),
        "other" => None,
        _ => Some("asset"),
    }
}

impl Account {
    pub fn named(name: &str, r#type: &str) -> Account {
        Account { name: name.to_owned(), r#type: r#type.to_owned(), ..Account::default() }
    }

    pub fn natural(&self, debit: Decimal) -> Decimal {
        if self.r#type == "asset" || self.r#type == "expense" { debit } else { -debit }
    }

    pub fn is_money(&self) -> bool {
        self.r#type == "asset" || self.r#type == "liability"
    }

    pub fn is_category(&self) -> bool {
        self.r#type == "income" || self.r#type == "expense"
    }

    pub fn is(&self, kinds: &[&str]) -> bool {
        self.kind.as_deref().is_some_and(|kind| kinds.contains(&kind))
    }

    pub fn is_tax(&self) -> bool {
        self.is(&["sales_tax", "input_tax"])
    }

    pub fn is_cash(&self) -> bool {
        self.r#type == "asset" && (self.kind.is_none() || self.is(&["checking", "savings", "cash"]))
    }

    pub fn is_below(&self, other: &Account) -> bool {
        self.name.strip_prefix(&other.name).is_some_and(|rest| rest.starts_with(':'))
    }

    fn reported_as(&self) -> Option<&str> {
        let own =
            self.kind.as_deref().filter(|_| self.is_tax() || self.is(&["opening", "conversion"]));
        if self.is_cash() { Some("cash") } else { own }
    }
}

impl Book {
    pub fn each_account(&self) -> impl Iterator<Item = (usize, &Account)> {
        self.accounts.iter().map(Rc::as_ref).enumerate().filter(|(_, account)| !account.deleted)
    }

    pub fn accounts_where(&self, fits: impl Fn(&Account) -> bool) -> Vec<usize> {
        self.each_account().filter(|(_, account)| fits(account)).map(|(index, _)| index).collect()
    }

    pub fn account(&self, index: usize) -> Outcome<Rc<Account>> {
        self.accounts.get(index).filter(|account| !account.deleted).cloned().ok_or("not_found")
    }

    pub fn account_at(&self, path: &str) -> Option<usize> {
        let path = path.to_lowercase();
        self.accounts_where(|account| account.name.to_lowercase() == path).pop()
    }

    pub fn find(&self, wanted: &Value) -> Outcome<usize> {
        let wanted = wanted.as_str().unwrap();
        let coded = || self.accounts_where(|account| account.code.as_deref() == Some(wanted)).pop();
        if let Some(found) = self.account_at(wanted).or_else(coded) {
            return Ok(found);
        }
        let ending = format!(":{}", wanted.to_lowercase());
        let mut found = self.accounts_where(|one| one.name.to_lowercase().ends_with(&ending));
        if found.iter().any(|index| !self.accounts[*index].archived) {
            found.retain(|index| !self.accounts[*index].archived);
        }
        require(found.len() < 2, "ambiguous")?;
        found.pop().ok_or("not_found")
    }

    pub fn find_that(&self, wanted: &Value, fits: fn(&Account) -> bool) -> Outcome<usize> {
        let found = self.find(wanted)?;
        require(fits(&self.accounts[found]), INVALID).map(|()| found)
    }

    /// The account that an optional argument names, and all below it.
    pub fn named_tree(
        &self,
        wanted: &Value,
        fits: fn(&Account) -> bool,
    ) -> Outcome<Option<Vec<usize>>> {
        if wanted.is_null() { Ok(None) } else { Ok(Some(self.tree(self.find_that(wanted, fits)?))) }
    }

    /// The account first, and then all below it.
    pub fn tree(&self, root: usize) -> Vec<usize> {
        [vec![root], self.accounts_where(|account| account.is_below(&self.accounts[root]))].concat()
    }

    pub fn currency_of(&self, account: usize) -> Currency {
        self.accounts[account].currency.unwrap_or(self.currency)
    }

    pub fn show_account(&self, index: usize) -> Value {
        let account = &self.accounts[index];
        json!({
            "id": self.id("account", index), "name": account.name, "type": account.r#type,
            "kind": account.kind, "code": account.code, "archived": account.archived.then_some(true),
            "currency": account.currency.map(|currency| currency.code),
            "min_balance": account.min_balance.map(|limit| self.currency_of(index).show(limit)),
        })
    }

    pub fn add_account(&mut self, mut new: Account) -> Outcome<usize> {
        if new.is_money() && !new.is(&["receivable", "payable"]) && !new.is_tax() {
            new.currency = new.currency.or(Some(self.currency));
        }
        // It gets its id before its parents do.
        let index = self.accounts.len();
        self.accounts.push(Rc::new(Account { deleted: true, ..Account::default() }));
        let new = self.fitted(index, new)?;
        require(self.account_at(&new.name).is_none(), "already_exists")?;
        self.accounts[index] = Rc::new(new);
        Ok(index)
    }

    /// The account as it may be kept, under parents that exist.
    fn fitted(&mut self, index: usize, mut new: Account) -> Outcome<Account> {
        require(!new.name.split(':').any(str::is_empty), INVALID)?;
        let fitting = new.kind.as_deref().and_then(type_of_kind);
        require(fitting.is_none_or(|fitting| fitting == new.r#type), INVALID)?;
        if let Some(limit) = new.min_balance {
            new.currency.get_or_insert(self.currency).exact(limit)?;
        }
        let coded = self.accounts_where(|other| other.code.is_some() && other.code == new.code);
        require(coded.iter().all(|other| *other == index), "already_exists")?;
        if let Some((path, last)) = new.name.rsplit_once(':') {
            let parent = match self.account_at(path) {
                Some(parent) => parent,
                None => self.add_account(Account::named(path, &new.r#type))?,
            };
            require(self.accounts[parent].r#type == new.r#type, INVALID)?;
            new.name = format!("{}:{last}", self.accounts[parent].name);
        }
        Ok(new)
    }

    /// The account of a kind that Balance posts to itself.
    pub fn own_account(&mut self, kind: &str) -> Outcome<usize> {
        if let Some(found) = self.accounts_where(|one| one.is(&[kind]) && !one.archived).first() {
            return Ok(*found);
        }
        let name = match kind {
            "sales_tax" => "Liabilities:Sales Tax",
            "input_tax" => "Assets:Input Tax",
            "fees" => "Expenses:Bank Fees",
            "opening" => "Equity:Opening Balances",
            _ => "Equity:Conversion",
        };
        let mut new = Account::named(name, type_of_kind(kind).unwrap());
        new.kind = Some(kind.to_owned());
        match self.account_at(name) {
            Some(found) => require(self.accounts[found].is(&[kind]), UNMODELLED).map(|()| found),
            None => self.add_account(new),
        }
    }

    pub fn change_account(&mut self, index: usize, edit: impl FnOnce(&mut Account)) -> Outcome<()> {
        let (old, below) = (self.account(index)?, self.tree(index).split_off(1));
        let mut new = (*old).clone();
        edit(&mut new);
        let inside = format!("{}:", old.name.to_lowercase());
        require(!new.name.to_lowercase().starts_with(&inside), INVALID)?;
        require(self.account_at(&new.name).is_none_or(|other| other == index), "already_exists")?;
        let new = Rc::new(self.fitted(index, new)?);
        require(new.r#type == old.r#type || below.is_empty(), "in_use")?;
        self.accounts[index] = new.clone();
        self.check_change(index, &old, &new)?;
        for child in below {
            let child = Rc::make_mut(&mut self.accounts[child]);
            child.name = format!("{}{}", new.name, &child.name[old.name.len()..]);
            require(child.name.split(':').count() <= 10, "too_large")?;
        }
        Ok(())
    }

    fn check_change(&self, index: usize, old: &Account, new: &Account) -> Outcome<()> {
        let lines: Vec<_> = self.lines(ALWAYS).filter(|(_, line)| line.account == index).collect();
        let held = self.holds.iter().any(|hold| hold.is_open() && hold.touches(index));
        if held || !lines.is_empty() {
            let keeps_to = |currency| lines.iter().all(|(_, line)| Some(line.currency) == currency);
            let narrowed = old.currency.is_none() && !held && keeps_to(new.currency);
            require(old.r#type == new.r#type, "in_use")?;
            require(old.currency == new.currency || narrowed, "in_use")?;
        }
        let dates = || lines.iter().map(|(entry, _)| entry.date);
        if !lines.is_empty() && old.reported_as() != new.reported_as() {
            require(dates().all(|date| date.first_of_month() >= self.first_open_day()), "in_use")?;
            let may_change = |one: &Account| one.reported_as().is_none() || one.is_cash();
            require(may_change(old) && may_change(new), "in_use")?;
        }
        if new.archived && !old.archived {
            let is_empty = self.sums(ALWAYS).keys().all(|(account, _)| *account != index);
            require(!held && (is_empty || old.is_category()), "in_use")?;
        }
        if let Some(limit) = new.min_balance.filter(|_| new.min_balance != old.min_balance) {
            require(dates().max().unwrap_or(Day::FIRST) <= self.today, INVALID)?;
            require(self.available(index) >= limit, "insufficient_funds")?;
        }
        Ok(())
    }
}
