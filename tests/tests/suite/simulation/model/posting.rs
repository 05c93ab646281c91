//! Entries, and the rules that every one of them meets.

use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::{ALWAYS, Day};
use super::values::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    pub account: usize,
    pub amount: Decimal,
    pub currency: Currency,
    pub tax_rate: Option<Decimal>,
}

impl Line {
    pub fn new(account: usize, amount: Decimal, currency: Currency) -> Line {
        Line { account, amount, currency, tax_rate: None }
    }

    pub fn is_debit(&self) -> bool {
        self.amount > Decimal::ZERO
    }
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub date: Day,
    pub lines: Vec<Line>,
    /// Empty until it follows from the accounts.
    pub kind: String,
    pub payee: Option<String>,
    pub memo: Option<String>,
    pub reference: Option<String>,
    pub reverses: Option<usize>,
    pub replaces: Option<usize>,
}

impl Entry {
    pub fn new(date: Day, lines: Vec<Line>) -> Entry {
        let (kind, payee, memo, reference, reverses, replaces) = Default::default();
        Entry { date, lines, kind, payee, memo, reference, reverses, replaces }
    }

    pub fn of(self, kind: &str) -> Entry {
        Entry { kind: kind.to_owned(), ..self }
    }

    /// With the texts that the arguments give.
    pub fn worded(self, arguments: &Value) -> Entry {
        Entry {
            payee: arguments.owned("payee").or(self.payee),
            memo: arguments.owned("memo").or(self.memo),
            reference: arguments.owned("reference").or(self.reference),
            ..self
        }
    }

    pub fn touches(&self, accounts: &[usize]) -> bool {
        self.lines.iter().any(|line| accounts.contains(&line.account))
    }

    /// The debits in the first line's currency.
    pub fn size(&self) -> (Currency, Decimal) {
        let currency = self.lines[0].currency;
        let debits = self.lines.iter().filter(|line| line.currency == currency && line.is_debit());
        (currency, debits.map(|line| line.amount).sum())
    }
}

impl Book {
    pub fn entry(&self, index: usize) -> Outcome<Rc<Entry>> {
        self.entries.get(index).cloned().ok_or("not_found")
    }

    pub fn reversal(&self, index: usize, date: Option<Day>) -> Outcome<Entry> {
        let entry = self.entry(index)?;
        let lines = entry.lines.iter().map(|line| Line { amount: -line.amount, ..*line }).collect();
        let date = date.unwrap_or(entry.date.max(self.first_open_day()));
        Ok(Entry { payee: entry.payee.clone(), reverses: Some(index), ..Entry::new(date, lines) })
    }

    /// The currency of the first of the accounts that has one.
    pub fn currency_among(&self, accounts: impl Iterator<Item = usize>) -> Outcome<Currency> {
        for account in accounts {
            if let Some(currency) = self.account(account)?.currency {
                return Ok(currency);
            }
        }
        Ok(self.currency)
    }

    /// Lines from accounts, amounts and optional currency codes.
    pub fn given_lines(&self, given: &[(usize, Decimal, &Value)]) -> Outcome<Vec<Line>> {
        let usual = self.currency_among(given.iter().map(|line| line.0))?;
        let line = |&(account, amount, code): &(usize, Decimal, &Value)| {
            let held = self.account(account)?.currency;
            Ok(Line::new(account, amount, self.currency_named(code)?.or(held).unwrap_or(usual)))
        };
        given.iter().map(line).collect()
    }

    pub fn post(&mut self, entry: Entry) -> Outcome<usize> {
        self.post_all(vec![entry], false)
    }

    /// Returns the first one's index.
    pub fn post_all(&mut self, mut entries: Vec<Entry>, overdraft: bool) -> Outcome<usize> {
        entries.iter_mut().try_for_each(|entry| self.check(entry))?;
        for entry in &entries {
            let Some(index) = entry.reverses else { continue };
            require(!self.reversed_by.contains_key(&index), "already_reversed")?;
            let original = &self.entries[index];
            require(original.reverses.is_none() && original.date <= entry.date, INVALID)?;
        }
        let first = self.entries.len();
        for entry in entries {
            if !overdraft {
                self.check_funds(&entry.lines)?;
            }
            self.reversed_by.extend(entry.reverses.map(|index| (index, self.entries.len())));
            self.entries.push(Rc::new(entry));
        }
        Ok(first)
    }

    pub fn check(&self, entry: &mut Entry) -> Outcome<()> {
        let lines = &mut entry.lines;
        lines.iter().try_for_each(|line| line.currency.exact(line.amount).map(drop))?;
        require(lines.len() >= 2, "unbalanced")?;
        require(lines.iter().all(|line| !line.amount.is_zero()), INVALID)?;
        let sums = totals(lines.iter().map(|line| (line.currency, line.amount)));
        require(sums.values().all(Decimal::is_zero), "unbalanced")?;
        for line in lines.iter() {
            let account = self.account(line.account)?;
            require(!account.archived, "account_archived")?;
            require(account.currency.is_none_or(|held| held == line.currency), INVALID)?;
            require(account.min_balance.is_none() || entry.date <= self.today, INVALID)?;
        }
        if lines.len() == 2 {
            require(lines[0].account != lines[1].account, INVALID)?;
            lines.sort_by_key(|line| !line.is_debit());
        }
        require(entry.date >= self.first_open_day(), "period_locked")?;
        if entry.kind.is_empty() {
            entry.kind = self.kind_of(entry).to_owned();
        }
        Ok(())
    }

    fn kind_of(&self, entry: &Entry) -> &'static str {
        let accounts = || entry.lines.iter().map(|line| (&self.accounts[line.account], line));
        let has = |r#type: &str, debit| {
            accounts().any(|(account, line)| account.r#type == r#type && line.is_debit() == debit)
        };
        let equity = accounts().any(|(one, _)| one.r#type == "equity" && !one.is(&["conversion"]));
        let refunds = has("expense", false) || has("income", true);
        match (has("income", false), has("expense", true), refunds) {
            _ if entry.reverses.is_some() => "reversal",
            _ if accounts().any(|(account, _)| account.is(&["opening"])) => "opening",
            (true, _, false) => "income",
            (false, true, false) => "expense",
            (false, false, true) => "refund",
            (false, false, false) if !equity => "transfer",
            _ => "journal",
        }
    }

    /// Refuses lines that together lower an account to below its `min_balance`.
    pub fn check_funds(&self, lines: &[Line]) -> Outcome<()> {
        for (index, debit) in totals(lines.iter().map(|line| (line.account, line.amount))) {
            let account = &self.accounts[index];
            let change = account.natural(debit);
            if let Some(limit) = account.min_balance.filter(|_| change < Decimal::ZERO) {
                let balance = self.balance(index, self.currency_of(index), ALWAYS);
                require(balance - self.held(index) + change >= limit, "insufficient_funds")?;
            }
        }
        Ok(())
    }

    pub fn show_entry(&self, index: usize) -> Value {
        let entry = &self.entries[index];
        let line = |line: &Line| {
            let account = &self.accounts[line.account];
            json!({
                "account": account.name, "amount": line.currency.show(line.amount),
                "currency": line.currency.code, "tax_rate": line.tax_rate.map(|rate| rate.to_string()),
                "$type": account.r#type,
            })
        };
        let id = |index| self.id("entry", index);
        json!({
            "id": id(index), "date": entry.date.json(), "kind": entry.kind, "payee": entry.payee,
            "memo": entry.memo, "reference": entry.reference, "reverses": entry.reverses.map(id),
            "replaces": entry.replaces.map(id), "lines": entry.lines.iter().map(line).collect::<Value>(),
        })
    }
}
