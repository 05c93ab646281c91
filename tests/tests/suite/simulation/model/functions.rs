//! The SQL functions that write. Each answers with its rows.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::book::Book;
use super::day::Day;
use super::posting::{Entry, Line};
use super::values::*;

/// What makes two calls with one idempotency key the same call.
fn identity(function: &str, arguments: &Value) -> Value {
    let mut fields = arguments.as_object().unwrap().clone();
    let ignored = ["book", "idempotency_key", "accept_open_work"];
    fields.retain(|name, value| !value.is_null() && *value != false && !ignored.contains(&&**name));
    let plain = |amount: &Value| json!(decimal(amount).map(|one| one.normalize().to_string()));
    for (name, value) in &mut fields {
        match name.as_str() {
            "amount" | "min_balance" => *value = plain(value),
            "amounts" => *value = value.as_array().unwrap().iter().map(plain).collect(),
            _ => {}
        }
    }
    json!([function, fields])
}

impl Book {
    pub fn transfer(
        &self,
        accounts: [usize; 2],
        amount: Decimal,
        date: Option<Day>,
    ) -> Outcome<Entry> {
        let (amount, currency) = (positive(amount)?, self.currency_among(accounts.into_iter())?);
        let lines = vec![
            Line::new(accounts[0], amount, currency),
            Line::new(accounts[1], -amount, currency),
        ];
        Ok(Entry::new(date.unwrap_or(self.today), lines))
    }

    fn given_transfer(&self, arguments: &Value) -> Outcome<Entry> {
        let accounts =
            ["debit_account", "credit_account"].map(|side| self.index("account", &arguments[side]));
        let amount = arguments.amount("amount").unwrap();
        Ok(self.transfer(accounts, amount, arguments.day("date"))?.worded(arguments))
    }

    /// The entry that a posting function is asked for.
    fn drafted(&self, function: &str, arguments: &Value) -> Outcome<Option<Entry>> {
        let (accounts, amounts) = (arguments.list("accounts"), arguments.list("amounts"));
        let entry = match function {
            "transfer" | "hold" => self.given_transfer(arguments)?,
            "reverse_entry" => {
                self.reversal(self.index("entry", &arguments["entry"]), arguments.day("date"))?
            }
            "post_entry" => {
                require(accounts.len() == amounts.len(), INVALID)?;
                require(amounts.len() >= 2, "unbalanced")?;
                let line = |place: usize| {
                    let account = self.index("account", &accounts[place]);
                    (account, decimal(&amounts[place]).unwrap(), &arguments["currencies"][place])
                };
                let lines = self.given_lines(&(0..amounts.len()).map(line).collect::<Vec<_>>())?;
                Entry::new(arguments.day("date").unwrap_or(self.today), lines)
            }
            _ => return Ok(None),
        };
        Ok(Some(entry.worded(arguments)))
    }

    /// Returns the rows, and how many audit events the call leaves.
    pub fn function(&mut self, function: &str, arguments: &Value) -> Outcome<(Value, usize)> {
        if function == "transfer_many" {
            return self.transfer_many(arguments);
        }
        let entry = self.drafted(function, arguments)?;
        let (account, hold) =
            (self.index("account", &arguments["account"]), self.index("hold", &arguments["hold"]));
        require(arguments["hold"].is_null() || hold < self.holds.len(), "not_found")?;
        let result = match function {
            "transfer" | "post_entry" | "reverse_entry" | "capture" => {
                self.id("entry", self.entries.len())
            }
            "hold" => self.id("hold", self.holds.len()),
            "create_account" => self.id("account", self.accounts.len()),
            "lock_period" => self.seal(arguments.day("through").unwrap()),
            _ => json!(""),
        };
        let call = identity(function, arguments);
        if let Some(earlier) = self.claim(&arguments["idempotency_key"], call, result.clone())? {
            return Ok((json!([[earlier]]), 0));
        }
        let min_balance = arguments.amount("min_balance");
        match function {
            "hold" => self.hold(entry.unwrap(), arguments.text("expires_in"))?,
            "capture" => self.capture(hold, arguments.amount("amount"))?,
            "release" => drop(self.close_hold(hold, "released")?),
            "lock_period" => drop(self.lock_period(arguments)?),
            "set_min_balance" => {
                self.change_account(account, |one| one.min_balance = min_balance)?
            }
            "archive_account" => self.change_account(account, |one| one.archived = true)?,
            "create_account" => {
                let new = Account::named(
                    arguments.text("name").unwrap(),
                    arguments.text("type").unwrap(),
                );
                let currency = self.currency_named(&arguments["currency"])?;
                self.add_account(Account { currency, min_balance, ..new })?;
            }
            _ => drop(self.post_all(vec![entry.unwrap()], arguments["allow_overdraft"] == true)?),
        }
        Ok((json!([[result]]), 1))
    }

    /// An item's key is the same as that of a single `transfer`.
    fn transfer_many(&mut self, arguments: &Value) -> Outcome<(Value, usize)> {
        let names =
            ["debit_account", "credit_account", "amount", "date", "memo", "idempotency_key"];
        let count = arguments.list("amounts").len();
        let mut items = vec![json!({}); count];
        for name in names {
            let Some(values) = arguments[format!("{name}s")].as_array() else { continue };
            require(values.len() == count, INVALID)?;
            items.iter_mut().zip(values).for_each(|(item, value)| item[name] = value.clone());
        }
        let drafts =
            items.iter().map(|item| self.given_transfer(item)).collect::<Outcome<Vec<_>>>()?;
        let (mut rows, mut new) = (Vec::new(), Vec::new());
        for (item, draft) in items.iter().zip(drafts) {
            let next = self.id("entry", self.entries.len() + new.len());
            let earlier =
                self.claim(&item["idempotency_key"], identity("transfer", item), next.clone())?;
            new.extend(earlier.is_none().then_some(draft));
            rows.push([earlier.unwrap_or(next)]);
        }
        let events = new.len();
        self.post_all(new, false).map(|_| (json!(rows), events))
    }
}
