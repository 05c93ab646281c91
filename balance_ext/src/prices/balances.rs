//! What accounts are worth at the end of each of some periods.

use balance_core::{Amount, CurrencyCode, Period};
use foldhash::HashMap;

use super::Valuation;
use crate::ledger::AccountId;
use crate::pg::check_for_cancel;

/// A debit is positive, and none is zero.
pub type Balances = HashMap<(AccountId, CurrencyCode), Amount>;

impl Valuation<'_> {
    /// Visits the value of each balance after each of `parts`, by the part's index, and returns the
    /// last balances. The parts are consecutive and start with the beginning of time.
    pub fn each_value(
        &self,
        accounts: &[AccountId],
        parts: &[Period],
        mut visit: impl FnMut(usize, AccountId, Option<Amount>),
    ) -> Balances {
        let mut changes = vec![Vec::new(); parts.len()];
        self.book.each_sum_by_part(accounts, parts, |account, currency, part, amount| {
            changes[part].push(((account, currency), amount))
        });
        let mut balances = Balances::default();
        for (index, changes) in changes.into_iter().enumerate() {
            check_for_cancel();
            changes
                .into_iter()
                .for_each(|(key, amount)| *balances.entry(key).or_default() += amount);
            balances.retain(|_, amount| !amount.is_zero());
            for (&(account, currency), &amount) in &balances {
                visit(index, account, self.value(amount, currency, parts[index].to));
            }
        }
        balances
    }
}
