//! Shared expenses and settlements between us and friends, in the book's currency.

use std::collections::BTreeSet;
use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::bank_rows::State;
use super::book::Book;
use super::day::ALWAYS;
use super::friends::US;
use super::page::{Page, by_date};
use super::posting::{Entry, Line};
use super::spending::is_expense;
use super::values::*;

#[derive(Clone)]
pub struct Record {
    /// It counts until this is reversed, and has its date.
    pub entry: usize,
    /// Those whose debts it changed.
    pub friends: BTreeSet<String>,
    pub shown: Value,
}

/// Units left over go to the largest remainders, and among equal ones to the first.
fn divide(amount: Decimal, currency: Currency, weights: &[Decimal]) -> Vec<Decimal> {
    let (unit, whole): (_, Decimal) = (Decimal::new(1, currency.places), weights.iter().sum());
    let remainder = |place: usize| amount / unit * weights[place] % whole;
    let share = |place: usize| (amount / unit * weights[place] - remainder(place)) / whole * unit;
    let mut shares: Vec<_> = (0..weights.len()).map(share).collect();
    let mut places = Vec::from_iter(0..weights.len());
    places.sort_by_key(|place| -remainder(*place));
    for place in places {
        if shares.iter().sum::<Decimal>() < amount {
            shares[place] += unit;
        }
    }
    shares
}

impl Book {
    pub fn add_shared_expense(&mut self, arguments: &Value) -> Outcome {
        let mut arguments = arguments.clone();
        let row = self.paid_row(&mut arguments)?;
        let (account, amount) = self.payment(&arguments)?;
        let (payer, currency) = (arguments.text("paid_by").unwrap(), self.currency);
        let names: Vec<_> =
            arguments.list("participants").iter().filter_map(Value::as_str).collect();
        require(names.iter().any(|name| *name != US) || payer != US, INVALID)?;
        let heads =
            |name: &&str| arguments["our_heads"].as_u64().filter(|_| *name == US).unwrap_or(1);
        let weights: Vec<_> = match arguments.list("shares") {
            [] => names.iter().map(|name| heads(name).into()).collect(),
            shares => shares.iter().filter_map(decimal).collect(),
        };
        require(weights.len() == names.len(), INVALID)?;
        let shares: Vec<_> =
            names.iter().copied().zip(divide(amount, currency, &weights)).collect();

        let signed = |amount: Decimal| if arguments["refund"] == true { -amount } else { amount };
        let ours = signed(shares.iter().filter(|share| share.0 == US).map(|share| share.1).sum());
        let mut lines = Vec::new();
        if !ours.is_zero() {
            lines.push(Line::new(
                self.find_that(&arguments["category"], is_expense)?,
                ours,
                currency,
            ));
        }
        let mut owed = totals(shares.iter().map(|(name, share)| (*name, signed(*share))));
        *owed.entry(payer).or_default() -= signed(amount);
        for name in owed.keys().filter(|name| **name != US) {
            self.friends.entry(name.to_string()).or_default();
        }
        owed.retain(|name, debt| *name != US && !debt.is_zero());
        require(payer == US || owed.len() == 1 && !ours.is_zero(), UNMODELLED)?;
        for (name, debt) in owed {
            lines.push(Line::new(self.friend_account(name, debt > Decimal::ZERO)?, debt, currency));
        }
        if payer == US {
            lines
                .extend(self.exchanged(Line::new(account, -signed(amount), currency), &arguments)?);
        } else {
            require(arguments["to_amount"].is_null(), INVALID)?;
        }
        let memo = arguments.owned("description");
        let entry =
            self.post(Entry { memo, ..Entry::new(arguments.day("date").unwrap(), lines) })?;
        if let Some(row) = row {
            require(self.covers(entry, row), INVALID)?;
            self.rows[row].state = State::Linked { entry, posted: true };
        }
        let kind = if arguments["refund"] == true { "refund" } else { "expense" };
        Ok(self.keep_record(entry, kind, (payer, amount), &shares))
    }

    /// Fills in what an imported row gives.
    fn paid_row(&self, arguments: &mut Value) -> Outcome<Option<usize>> {
        if arguments["transaction"].is_null() {
            return Ok(None);
        }
        let index = self.index("row", &arguments["transaction"]);
        let row =
            self.rows.get(index).filter(|row| row.state != State::Voided).ok_or("not_found")?;
        require(self.status(row) == "uncategorized", INVALID)?;
        require(self.opened_on(row.account).is_none_or(|day| day <= row.date), INVALID)?;
        require(row.currency == self.currency, UNMODELLED)?;
        let given = json!({
            "date": row.date.max(self.first_open_day()).json(), "description": *row.description, "paid_by": US,
            "amount": row.amount.abs().to_string(), "account": self.accounts[row.account].name,
        });
        *arguments = with(given, arguments.take());
        Ok(Some(index))
    }

    fn payment(&self, arguments: &Value) -> Outcome<(usize, Decimal)> {
        let account = self.find_that(&arguments["account"], Account::is_money)?;
        require(self.currency_named(&arguments["currency"])? == Some(self.currency), UNMODELLED)?;
        Ok((account, self.currency.exact(positive(arguments.amount("amount").unwrap())?)?))
    }

    pub fn record_settlement(&mut self, arguments: &Value) -> Outcome {
        let (account, amount) = self.payment(arguments)?;
        let (from, to) = (arguments.text("from").unwrap(), arguments.text("to").unwrap());
        let (friend, received) = if to == US { (from, amount) } else { (to, -amount) };
        require(self.friends.contains_key(friend), "not_found")?;
        self.check_debts_in_own_currency()?;
        let accounts = self.friends[friend];
        let history =
            self.lines(ALWAYS).filter(|(_, line)| accounts.contains(&Some(line.account))).count();

        // What remains is left on only one of the friend's two accounts.
        let held = self.debts_of(friend);
        let remaining = held[0] + held[1] - received;
        let mut lines = Vec::new();
        for (owes_us, change) in [
            (true, remaining.max(Decimal::ZERO) - held[0]),
            (false, remaining.min(Decimal::ZERO) - held[1]),
        ] {
            if !change.is_zero() {
                lines.push(Line::new(self.friend_account(friend, owes_us)?, change, self.currency));
            }
        }
        lines.extend(self.exchanged(Line::new(account, received, self.currency), arguments)?);
        let texts = json!({"payee": friend, "memo": format!("Settlement from {from} to {to}")});
        let entry = self.post(
            Entry::new(arguments.day("date").unwrap(), lines).of("transfer").worded(&texts),
        )?;
        let effect = self.keep_record(entry, "settlement", (from, amount), &[(to, amount)]);
        Rc::make_mut(self.records.last_mut().unwrap()).friends = [friend.to_owned()].into();
        // Which of several debts it clears is not modelled, and a preview depends on that too.
        Ok(with(effect, json!({"$unless": history})))
    }

    fn keep_record(
        &mut self,
        entry: usize,
        kind: &str,
        paid: (&str, Decimal),
        shares: &[(&str, Decimal)],
    ) -> Value {
        let part = |(name, amount): &(&str, Decimal)| json!({"name": name, "amount": self.currency.show(*amount)});
        let shown = json!({
            "kind": kind, "description": self.entries[entry].memo, "amount": self.currency.show(paid.1),
            "paid": [part(&paid)], "shares": shares.iter().map(part).collect::<Value>(),
        });
        let debtors = shares.iter().filter(|share| !share.1.is_zero()).chain([&paid]);
        let friends = debtors.map(|part| part.0.to_owned()).filter(|name| name != US).collect();
        self.records.push(Rc::new(Record { entry, friends, shown }));
        let index = self.records.len() - 1;
        with(
            self.show_record(index),
            json!({"id": self.id("record", index), "entry": self.show_entry(entry)}),
        )
    }

    fn show_record(&self, index: usize) -> Value {
        let record = &self.records[index];
        with(record.shown.clone(), json!({"date": self.entries[record.entry].date.json()}))
    }

    fn counting_records(&self) -> Vec<usize> {
        (0..self.records.len())
            .filter(|index| !self.reversed_by.contains_key(&self.records[*index].entry))
            .collect()
    }

    pub fn remove_shared(&mut self, arguments: &Value) -> Outcome {
        let index = self.index("record", &arguments["record"]);
        require(self.counting_records().contains(&index), "not_found")?;
        let entry = self.post(self.reversal(self.records[index].entry, None)?)?;
        Ok(
            json!({"record": arguments["record"], "removed": self.show_record(index), "entry": self.show_entry(entry)}),
        )
    }

    pub fn shared_balances(&self, arguments: &Value) -> Outcome {
        let (page, records) = (Page::new(self, "records", arguments, 10)?, self.counting_records());
        self.check_debts_in_own_currency()?;
        let named =
            |name: &str| records.iter().any(|record| self.records[*record].friends.contains(name));
        let debts =
            self.friends.keys().map(|name| (name, self.debts_of(name).iter().sum::<Decimal>()));
        let mut people: Vec<_> =
            debts.filter(|(name, debt)| !debt.is_zero() || named(name)).collect();
        // A settlement also clears another friend's opposite debts, and so lists them as square.
        let settles = records.iter().any(|one| self.records[*one].shown["kind"] == "settlement");
        require(!settles || people.len() == self.friends.len(), UNMODELLED)?;
        people.sort_by_key(|(_, debt)| debt.is_zero());
        let person = |(name, debt): &(&String, Decimal)| json!({"name": name, "balances": show_sums([(self.currency, *debt)])});
        let show = |index: usize| {
            let ids = json!({"id": self.id("record", index), "entry": self.id("entry", self.records[index].entry)});
            with(self.show_record(index), ids)
        };
        let debts = json!({
            "people": people.iter().map(person).collect::<Value>(), "between_friends": [],
            "owed_to_us": show_sums(people.iter().map(|person| (self.currency, person.1))),
        });
        let place = |index: usize| by_date(self.entries[self.records[index].entry].date, index);
        Ok(with(page.descending(records, place, show), debts))
    }
}
