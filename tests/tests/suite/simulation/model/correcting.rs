//! `reverse_entry` and `correct_entry`.

use serde_json::{Value, json};

use super::accounts::Account;
use super::bank_rows::State;
use super::book::Book;
use super::posting::{Entry, Line};
use super::values::*;

impl Book {
    pub fn reverse_entry(&mut self, arguments: &Value) -> Outcome {
        let reversal =
            self.reversal(self.index("entry", &arguments["entry"]), arguments.day("date"))?;
        let entry = self.post(Entry { memo: arguments.owned("reason"), ..reversal })?;
        Ok(json!({"entry": self.show_entry(entry)}))
    }

    pub fn correct_entry(&mut self, arguments: &Value) -> Outcome {
        let index = self.index("entry", &arguments["entry"]);
        let reversal = self.reversal(index, None)?;
        let is_bill = |record: usize| self.records[record].shown["kind"] != "settlement";
        require(
            arguments["amount"].is_null() || !self.record_of(index).is_some_and(is_bill),
            INVALID,
        )?;
        let same = Entry { date: reversal.date, ..(*self.entries[index]).clone() };
        let mut new = same.clone().worded(arguments);
        new.date = arguments.day("date").unwrap_or(new.date);
        new.lines = self.corrected_lines(&same.lines, arguments)?;
        require(new != same, INVALID)?;
        if !(arguments["lines"].is_null() && arguments["category"].is_null()) {
            new.kind.clear();
        }
        let both = [&reversal.lines[..], &new.lines].concat();
        let funded = self.check_funds(&both);

        let row = self.row_of(index);
        let new = Entry { reverses: None, replaces: Some(index), ..new };
        let first = self.post_all(vec![reversal, new], true)?;
        funded?;
        self.follow_correction(index, first + 1);
        let kept = row.filter(|row| self.covers(first + 1, *row));
        if let Some(State::Linked { entry, .. }) = kept.map(|row| &mut self.rows[row].state) {
            *entry = first + 1;
        }
        Ok(json!({
            "reversal": self.show_entry(first), "entry": self.show_entry(first + 1),
            "bank_rows_unlinked": (row != kept).then_some(1),
            "$row": kept.map(|row| self.mention(row)),
        }))
    }

    fn corrected_lines(&mut self, old: &[Line], arguments: &Value) -> Outcome<Vec<Line>> {
        let given = |name: &str| !arguments[name].is_null();
        let by_amount = given("amount") || given("tax_rate");
        if !by_amount && !["account", "to_account", "category"].into_iter().any(given) {
            return if given("lines") {
                self.named_lines(arguments.list("lines"))
            } else {
                Ok(old.to_vec())
            };
        }
        require(!given("lines"), INVALID)?;

        // An everyday entry: money on one side, and on the other money or a category with its tax.
        let is_tax = |line: &&Line| self.accounts[line.account].is_tax();
        require(old.iter().filter(is_tax).all(|line| line.tax_rate.is_some()), UNMODELLED)?;
        let sides: Vec<_> = old.iter().filter(|line| !is_tax(line)).copied().collect();
        let [first, second] = sides[..] else { return Err(UNMODELLED) };
        let [one, other] = [first, second].map(|line| self.accounts[line.account].clone());
        let is_transfer = one.is_money() && other.is_money();
        let net_first = one.is_category() || is_transfer;
        let (mut net, mut paying) = if net_first { (first, second) } else { (second, first) };
        require(self.accounts[paying.account].is_money(), UNMODELLED)?;
        let is_plain = old.iter().all(|line| line.tax_rate.is_none());
        require(is_transfer && is_plain || self.accounts[net.account].is_category(), UNMODELLED)?;

        require(!(is_transfer && given("tax_rate")), INVALID)?;
        let money = |account: &Account| account.is_money() && !account.is_tax();
        if given("account") {
            paying.account = self.find_that(&arguments["account"], money)?;
        }
        if given("to_account") {
            require(is_transfer, INVALID)?;
            net.account = self.find_that(&arguments["to_account"], money)?;
        }
        if given("category") {
            require(!is_transfer, INVALID)?;
            net.account = self.find_that(&arguments["category"], Account::is_category)?;
        }
        if !by_amount && !given("category") && !is_transfer {
            let paid = if net_first { second } else { first };
            return Ok(old.iter().map(|line| if *line == paid { paying } else { *line }).collect());
        }
        if let Some(amount) = arguments.amount("amount") {
            let amount = paying.currency.exact(positive(amount)?)?;
            paying.amount = if paying.is_debit() { amount } else { -amount };
        }
        let gross = Line::new(net.account, -paying.amount, paying.currency);
        let mut lines = self.taxed(gross, arguments.amount("tax_rate").or(net.tax_rate))?;
        lines.insert(if net_first { lines.len() } else { 0 }, paying);
        Ok(lines)
    }
}
