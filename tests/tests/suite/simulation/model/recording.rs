//! `post_entry` and `record_transaction`.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::book::Book;
use super::posting::{Entry, Line};
use super::values::*;

impl Book {
    pub fn named_lines(&self, lines: &[Value]) -> Outcome<Vec<Line>> {
        require(lines.len() >= 2, "unbalanced")?;
        let mut given = Vec::new();
        for line in lines {
            given.push((
                self.find(&line["account"])?,
                line.amount("amount").unwrap(),
                &line["currency"],
            ));
        }
        self.given_lines(&given)
    }

    pub fn post_entry(&mut self, arguments: &Value) -> Outcome {
        let lines = self.named_lines(arguments.list("lines"))?;
        let said = |line: &Line| {
            json!([line.account, line.amount.normalize().to_string(), line.currency.code])
        };
        let texts = ["date", "memo", "payee", "reference"].map(|name| &arguments[name]);
        let call = json!([lines.iter().map(said).collect::<Value>(), texts]);
        let next = self.id("entry", self.entries.len());
        if let Some(earlier) = self.claim(&arguments["idempotency_key"], call, next)? {
            let entry = self.show_entry(self.index("entry", &earlier));
            return Ok(json!({"entry": entry, "already_posted": true}));
        }
        let entry =
            self.post(Entry::new(arguments.day("date").unwrap(), lines).worded(arguments))?;
        Ok(json!({"entry": self.show_entry(entry), "already_posted": null}))
    }

    pub fn record_transaction(&mut self, arguments: &Value) -> Outcome {
        let (kind, rate) = (arguments.text("kind").unwrap(), arguments.amount("tax_rate"));
        let account = self.find_that(&arguments["account"], Account::is_money)?;
        let currency =
            self.currency_named(&arguments["currency"])?.unwrap_or(self.currency_of(account));
        let amount = currency.exact(positive(arguments.amount("amount").unwrap())?)?;
        let (category, target) = (&arguments["category"], &arguments["to_account"]);
        let mut lines;
        if kind == "transfer" {
            require(category.is_null() && !target.is_null() && rate.is_none(), INVALID)?;
            let target = self.find_that(target, Account::is_money)?;
            require(target != account, INVALID)?;
            lines = vec![Line::new(account, -amount, currency)];
            lines.extend(self.exchanged(Line::new(target, amount, currency), arguments)?);
        } else {
            require(!category.is_null() && target.is_null(), INVALID)?;
            let category = self.find_that(category, Account::is_category)?;
            require(kind == "refund" || kind == self.accounts[category].r#type, INVALID)?;
            let debit =
                self.accounts[category].natural(if kind == "refund" { -amount } else { amount });
            lines = self.taxed(Line::new(category, debit, currency), rate)?;
            lines.extend(self.exchanged(Line::new(account, -debit, currency), arguments)?);
        }
        if let Some(fee) = arguments.amount("fee").filter(|fee| !fee.is_zero()) {
            let paying = lines.iter_mut().find(|line| line.account == account).unwrap();
            paying.amount -= paying.currency.exact(positive(fee)?)?;
            let currency = paying.currency;
            lines.push(Line::new(self.own_account("fees")?, fee, currency));
            lines.retain(|line| !line.amount.is_zero());
        }
        let entry = Entry::new(arguments.day("date").unwrap(), lines).of(kind).worded(arguments);
        let entry = self.post(entry)?;
        Ok(json!({"entry": self.show_entry(entry)}))
    }

    /// The line, or `to_amount` through the conversion account if its account holds another currency.
    pub fn exchanged(&mut self, line: Line, arguments: &Value) -> Outcome<Vec<Line>> {
        let other = arguments.amount("to_amount");
        let Some(held) = self.accounts[line.account].currency.filter(|held| *held != line.currency)
        else {
            require(other.is_none_or(|other| other == line.amount.abs()), INVALID)?;
            return Ok(vec![line]);
        };
        let other = positive(other.ok_or(INVALID)?)?;
        let (other, conversion) =
            (if line.is_debit() { other } else { -other }, self.own_account("conversion")?);
        Ok(vec![
            Line { account: conversion, ..line },
            Line::new(conversion, -other, held),
            Line::new(line.account, other, held),
        ])
    }

    /// A gross line as its net and its tax.
    pub fn taxed(&mut self, gross: Line, rate: Option<Decimal>) -> Outcome<Vec<Line>> {
        let Some(percent) = rate else { return Ok(vec![gross]) };
        let account = self.account(gross.account)?;
        let kind = match account.r#type.as_str() {
            "income" => "sales_tax",
            "expense" | "asset" if !account.is_tax() => "input_tax",
            _ => return Err(INVALID),
        };
        let tax = gross.currency.round(gross.amount * percent / (Decimal::ONE_HUNDRED + percent));
        let mut lines = vec![Line { amount: gross.amount - tax, tax_rate: rate, ..gross }];
        if !tax.is_zero() {
            lines.push(Line { account: self.own_account(kind)?, amount: tax, ..lines[0] });
        }
        lines.retain(|line| !line.amount.is_zero());
        Ok(lines)
    }
}
