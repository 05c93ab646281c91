//! `save_rule` for a new rule with one account, `remove_rule` and `list_rules`.

use std::rc::Rc;

use serde_json::{Value, json};

use super::accounts::Account;
use super::bank_rows::{Row, check_bounds};
use super::book::Book;
use super::page::{Page, by_index};
use super::values::*;

#[derive(Clone)]
pub struct Rule {
    pub number: usize,
    pub account: usize,
    pub bank_account: Option<usize>,
    conditions: Rc<Value>,
}

impl Book {
    fn fits(&self, rule: &Rule, row: &Row) -> bool {
        let account = &self.accounts[rule.account];
        rule.conditions.text("contains").is_none_or(|part| contains(&row.description, part))
            && row.is_within(&rule.conditions)
            && rule.bank_account.is_none_or(|account| account == row.account)
            && rule.account != row.account
            && !account.archived
            && account.currency.is_none_or(|held| held == row.currency)
    }

    /// The place of the first rule that fits.
    pub fn rule_for(&self, row: &Row) -> Option<usize> {
        self.rules.iter().position(|rule| self.fits(rule, row))
    }

    fn show_rule(&self, place: usize) -> Value {
        let rule = &self.rules[place];
        let shown = json!({
            "id": self.id("rule", rule.number), "position": place + 1, "account": self.accounts[rule.account].name,
            "bank_account": rule.bank_account.map(|account| &self.accounts[account].name),
            "paused": self.accounts[rule.account].archived.then_some(true),
        });
        with(shown, (*rule.conditions).clone())
    }

    pub fn save_rule(&mut self, arguments: &Value) -> Outcome {
        check_bounds(arguments)?;
        let bank_account =
            self.named_tree(&arguments["bank_account"], Account::is_money)?.map(|tree| tree[0]);
        let conditions = ["contains", "min_amount", "max_amount", "direction"]
            .map(|name| (name, arguments[name].clone()));
        require(
            bank_account.is_some() || conditions.iter().any(|(_, value)| !value.is_null()),
            INVALID,
        )?;
        let account = self.find(&arguments["account"])?;
        require(!self.accounts[account].archived, "account_archived")?;
        let place =
            arguments["position"].as_u64().map_or(usize::MAX, |position| position as usize - 1);
        let place = place.min(self.rules.len());
        let conditions = Rc::new(Value::from_iter(conditions));
        self.rules
            .insert(place, Rule { number: self.rules_made, account, bank_account, conditions });
        self.rules_made += 1;

        let waiting = self.filtered(&Value::Null, Some("uncategorized"), &Value::Null)?;
        let fitting = waiting
            .iter()
            .map(|row| &self.rows[*row])
            .filter(|row| self.fits(&self.rules[place], row));
        let (own, taken): (Vec<_>, Vec<_>) =
            fitting.partition(|row| self.rule_for(row) == Some(place));
        Ok(json!({
            "rule": self.show_rule(place), "matches": own.len(), "taken_by_earlier_rules": unless_zero(taken.len()),
            "first_matches": own.iter().take(12).map(|row| row.brief()).collect::<Value>(),
        }))
    }

    pub fn remove_rule(&mut self, arguments: &Value) -> Outcome {
        let number = self.index("rule", &arguments["rule"]);
        let place = self.rules.iter().position(|rule| rule.number == number).ok_or("not_found")?;
        let effect = json!({"rule": self.show_rule(place)});
        self.rules.remove(place);
        Ok(effect)
    }

    pub fn list_rules(&self, arguments: &Value) -> Outcome {
        let page = Page::new(self, "rules", arguments, 50)?;
        Ok(page.ascending((0..self.rules.len()).collect(), by_index, |place| self.show_rule(place)))
    }
}
