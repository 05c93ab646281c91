//! `save_account`, `remove_account` and `list_accounts`.

use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::{Account, type_of_kind};
use super::book::Book;
use super::day::{ALWAYS, through};
use super::page::Page;
use super::posting::{Entry, Line};
use super::values::*;

impl Book {
    pub fn save_account(&mut self, arguments: &Value) -> Outcome {
        let currency = self.currency_named(&arguments["currency"])?;
        let (mut effect, index);
        if arguments["account"].is_null() {
            index = self.create(arguments, currency)?;
            effect = json!({"was": null});
        } else {
            index = self.find(&arguments["account"])?;
            effect = json!({"was": self.show_account(index)});
            let old = self.account(index)?;
            let r#type = arguments.owned("type").unwrap_or(old.r#type.clone());
            let currency = currency.or(old.currency);
            let has_rows = self.live_rows().any(|(_, row)| row.account == index);
            require(!has_rows || (&r#type, currency) == (&old.r#type, old.currency), "in_use")?;
            require(r#type == old.r#type || !self.is_planned(index), "in_use")?;
            self.change_account(index, |account| {
                account.name = arguments.owned("name").unwrap_or(old.name.clone());
                account.kind = arguments.owned("kind").or(old.kind.clone());
                account.code = arguments.owned("code").or(old.code.clone());
                account.archived &= arguments["archived"] != false;
                (account.r#type, account.currency) = (r#type, currency);
            })?;
            if self.accounts[index].name != old.name {
                let names = self.tree(index).into_iter().map(|one| self.accounts[one].name.clone());
                let mut names: Vec<_> = names.collect();
                names.sort();
                effect["$moved"] = json!((names.len() > 1).then_some(names));
            }
        }
        let [entry, reversal] = self.set_opening(index, arguments)?;
        self.change_account(index, |account| {
            match arguments.text("min_balance") {
                Some("none") => account.min_balance = None,
                Some(_) => account.min_balance = arguments.amount("min_balance"),
                None => {}
            }
            account.archived |= arguments["archived"] == true;
        })?;
        let [entry, reversal] = [entry, reversal].map(|id| id.map(|id| self.show_entry(id)));
        let account = self.show_account(index);
        Ok(with(effect, json!({"account": account, "entry": entry, "reversal": reversal})))
    }

    fn create(&mut self, arguments: &Value, currency: Option<Currency>) -> Outcome<usize> {
        let (name, kind) = (arguments.text("name").ok_or(INVALID)?, arguments.text("kind"));
        let r#type = arguments.text("type").or(kind.and_then(type_of_kind)).ok_or(INVALID)?;
        let parent = name.rsplit_once(':').and_then(|(path, _)| self.account_at(path));
        let parent = parent.map(|parent| &self.accounts[parent]);
        let passed_on = parent.filter(|one| one.is_money() && !one.is_tax() && !one.is(&["other"]));
        let kind = kind.map(str::to_owned).or(passed_on.and_then(|parent| parent.kind.clone()));
        let code = arguments.owned("code");
        self.add_account(Account { kind, code, currency, ..Account::named(name, r#type) })
    }

    /// The entries that give the account its opening balance.
    pub fn openings(&self, account: usize) -> Vec<usize> {
        let opens = |entry: &Entry| entry.kind == "opening" && entry.touches(&[account]);
        let opening = (0..self.entries.len()).filter(|index| opens(&self.entries[*index]));
        opening.filter(|index| !self.reversed_by.contains_key(index)).collect()
    }

    /// Returns the new entry and the old one's reversal.
    fn set_opening(&mut self, account: usize, arguments: &Value) -> Outcome<[Option<usize>; 2]> {
        let (balance, date) = (arguments.amount("opening_balance"), arguments.day("opening_date"));
        if balance.is_none() && date.is_none() {
            return Ok([None; 2]);
        }
        let earlier = self.openings(account);
        let alone = earlier.iter().all(|entry| self.entries[*entry].lines.len() == 2);
        require(earlier.len() <= 1 && alone, "ambiguous")?;
        let earlier = earlier.first().copied();
        let had = earlier.map(|entry| {
            let Entry { date, lines, .. } = &*self.entries[entry];
            (*date, lines.iter().find(|line| line.account == account).unwrap().amount)
        });
        let debit = balance.map(|balance| self.accounts[account].natural(balance));
        let debit = debit.or(had.map(|had| had.1)).ok_or(INVALID)?;
        if had.is_some_and(|had| had == (date.unwrap_or(had.0), debit)) {
            return Ok([None; 2]);
        }
        let is_new_day = had.is_none_or(|had| date.is_some_and(|date| date != had.0));
        let replaces =
            earlier.filter(|_| date.is_none() || had.unwrap().0 >= self.first_open_day());
        let date = date.or(had.map(|had| had.0.max(self.first_open_day()))).unwrap_or(self.today);
        let mut entry = None;
        if !debit.is_zero() {
            let (currency, equity) = (self.currency_of(account), self.own_account("opening")?);
            let lines =
                vec![Line::new(account, debit, currency), Line::new(equity, -debit, currency)];
            entry = Some(self.post(Entry { replaces, ..Entry::new(date, lines) }.of("opening"))?);
        }
        let reversal = earlier.map(|old| self.post(self.reversal(old, None)?)).transpose()?;
        if entry.is_some() && date > self.first_open_day() {
            let older = |row: &super::bank_rows::Row| row.account == account && row.date < date;
            let mut counted = self.live_rows().filter(|(_, row)| self.status(row) != "ignored");
            require(!counted.any(|(_, row)| older(row)), INVALID)?;
            let earlier = self.lines(ALWAYS).filter(|(entry, line)| {
                entry.date < date
                    && (line.account, line.currency) == (account, self.currency_of(account))
            });
            let posted: Decimal = earlier.map(|(_, line)| line.amount).sum();
            require(!is_new_day || posted.is_zero(), INVALID)?;
        }
        Ok([entry, reversal])
    }

    fn is_planned(&self, index: usize) -> bool {
        self.rules.iter().any(|rule| rule.account == index || rule.bank_account == Some(index))
            || self.budgets.keys().any(|(category, _)| *category == index)
    }

    pub fn remove_account(&mut self, arguments: &Value) -> Outcome {
        let index = self.find(&arguments["account"])?;
        let below = self.tree(index).split_off(1);
        require(below.iter().all(|child| self.accounts[*child].archived), "in_use")?;
        let used = !below.is_empty()
            || self.is_friends(index)
            || self.lines(ALWAYS).any(|(_, line)| line.account == index)
            || self.holds.iter().any(|hold| hold.touches(index))
            || self.imports.iter().any(|import| import.account == index)
            || self.is_planned(index);
        if used {
            self.change_account(index, |account| account.archived = true)?;
        } else {
            let account = Rc::make_mut(&mut self.accounts[index]);
            (account.deleted, account.archived) = (true, false);
        }
        let action = if used { "archived" } else { "deleted" };
        Ok(json!({"account": self.show_account(index), "action": action}))
    }

    pub fn list_accounts(&self, arguments: &Value) -> Outcome {
        let page = Page::new(self, "accounts", arguments, 200)?;
        let as_of = arguments.day("as_of").unwrap_or(self.today);
        let archived = arguments["include_archived"].as_bool().unwrap_or(as_of < self.today);
        let found = self.accounts_where(|account| {
            arguments.text("type").is_none_or(|wanted| wanted == account.r#type)
                && arguments.text("text").is_none_or(|text| contains(&account.name, text))
                && (archived || !account.archived)
        });
        let sums = self.sums(through(as_of));
        let show = |index: usize| {
            let own = sums.iter().filter(|((account, _), _)| *account == index);
            let mut balances: Vec<_> = own
                .map(|((_, currency), sum)| (*currency, self.accounts[index].natural(*sum)))
                .collect();
            if balances.is_empty() {
                balances.push((self.currency_of(index), Decimal::ZERO));
            }
            with(self.show_account(index), json!({"balances": show_sums(balances)}))
        };
        Ok(page.ascending(found, |index| self.accounts[index].name.to_lowercase(), show))
    }
}
