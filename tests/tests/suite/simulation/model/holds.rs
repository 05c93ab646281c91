//! `hold`, `capture` and `release`.

use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::through;
use super::posting::{Entry, Line};
use super::values::*;

/// A hold of this length has expired by the next call.
pub const AN_INSTANT: &str = "1 microsecond";

#[derive(Clone)]
pub struct Hold {
    pub transfer: Entry,
    pub status: &'static str,
}

impl Hold {
    pub fn is_open(&self) -> bool {
        self.status == "open"
    }

    pub fn touches(&self, account: usize) -> bool {
        self.transfer.touches(&[account])
    }
}

impl Book {
    fn lowers(&self, line: &Line) -> bool {
        self.accounts[line.account].natural(line.amount) < Decimal::ZERO
    }

    pub fn held(&self, account: usize) -> Decimal {
        let lines =
            self.holds.iter().filter(|hold| hold.is_open()).flat_map(|hold| &hold.transfer.lines);
        let own = lines
            .filter(|line| (line.account, line.currency) == (account, self.currency_of(account)));
        own.filter(|line| self.lowers(line)).map(|line| line.amount.abs()).sum()
    }

    pub fn available(&self, account: usize) -> Decimal {
        self.balance(account, self.currency_of(account), through(self.today)) - self.held(account)
    }

    pub fn hold(&mut self, mut transfer: Entry, expires_in: Option<&str>) -> Outcome<()> {
        require(expires_in.is_none_or(|span| !span.starts_with('-')), INVALID)?;
        self.check(&mut transfer)?;
        let taken: Vec<_> =
            transfer.lines.iter().filter(|line| self.lowers(line)).copied().collect();
        self.check_funds(&taken)?;
        let status = if expires_in == Some(AN_INSTANT) { "expired" } else { "open" };
        self.holds.push(Rc::new(Hold { transfer, status }));
        Ok(())
    }

    /// Returns the hold as it was.
    pub fn close_hold(&mut self, index: usize, status: &'static str) -> Outcome<Rc<Hold>> {
        let hold = self.holds[index].clone();
        require(hold.is_open() || hold.status == "expired", "hold_closed")?;
        Rc::make_mut(&mut self.holds[index]).status = status;
        Ok(hold)
    }

    pub fn capture(&mut self, index: usize, amount: Option<Decimal>) -> Outcome<()> {
        let hold = self.close_hold(index, "captured")?;
        let [debit, credit] = hold.transfer.lines[..] else { unreachable!() };
        let amount = amount.unwrap_or(debit.amount);
        require(amount <= debit.amount, INVALID)?;
        let transfer = self.transfer([debit.account, credit.account], amount, None)?;
        self.post_all(vec![Entry { memo: hold.transfer.memo.clone(), ..transfer }], true)?;
        require(hold.is_open(), "hold_closed")
    }

    pub fn show_hold(&self, index: usize) -> Value {
        let hold = &self.holds[index];
        let (currency, amount) = hold.transfer.size();
        json!([self.id("hold", index), currency.show(amount), hold.status])
    }
}
