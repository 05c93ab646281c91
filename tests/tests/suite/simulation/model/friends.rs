//! Friends' accounts, and what a correction does to a shared record.

use std::rc::Rc;

use rust_decimal::Decimal;

use super::accounts::Account;
use super::book::Book;
use super::day::ALWAYS;
use super::values::*;

pub const US: &str = "us";

impl Book {
    /// Created when it is first needed.
    pub fn friend_account(&mut self, name: &str, owes_us: bool) -> Outcome<usize> {
        let side = usize::from(!owes_us);
        if let Some(account) = self.friends[name][side] {
            return Ok(account);
        }
        let (parent, r#type, kind) = [
            ("Assets:Owed by Friends", "asset", "receivable"),
            ("Liabilities:Owed to Friends", "liability", "payable"),
        ][side];
        let new =
            |path: &str| Account { kind: Some(kind.to_owned()), ..Account::named(path, r#type) };
        if self.account_at(parent).is_none() {
            self.add_account(new(parent))?;
        }
        let account = self.add_account(new(&format!("{parent}:{name}")))?;
        self.friends.get_mut(name).unwrap()[side] = Some(account);
        Ok(account)
    }

    pub fn is_friends(&self, account: usize) -> bool {
        self.friends.values().any(|accounts| accounts.contains(&Some(account)))
    }

    /// The debits on the friend's receivable and payable accounts.
    pub fn debts_of(&self, name: &str) -> [Decimal; 2] {
        self.friends[name].map(|account| {
            self.lines(ALWAYS)
                .filter(|(_, line)| Some(line.account) == account)
                .map(|(_, line)| line.amount)
                .sum()
        })
    }

    pub fn check_debts_in_own_currency(&self) -> Outcome<()> {
        let mut foreign = self.lines(ALWAYS).filter(|(_, line)| line.currency != self.currency);
        require(!foreign.any(|(_, line)| self.is_friends(line.account)), UNMODELLED)
    }

    pub fn record_of(&self, entry: usize) -> Option<usize> {
        self.records.iter().position(|record| record.entry == entry)
    }

    /// A record moves to the entry that replaces its own.
    pub fn follow_correction(&mut self, old: usize, new: usize) {
        let Some(record) = self.record_of(old) else { return };
        let owed = |entry: usize, accounts: &[Option<usize>; 2]| -> Decimal {
            let own = self.entries[entry]
                .lines
                .iter()
                .filter(|line| accounts.contains(&Some(line.account)));
            own.map(|line| line.amount).sum()
        };
        let changed =
            self.friends.iter().filter(|(_, accounts)| owed(old, accounts) != owed(new, accounts));
        let changed: Vec<_> = changed.map(|(name, _)| name.clone()).collect();
        let record = Rc::make_mut(&mut self.records[record]);
        record.entry = new;
        record.friends.extend(changed);
    }
}
