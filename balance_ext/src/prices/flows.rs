//! What went through accounts in periods, each day's amount at that day's rate.

use balance_core::{Amount, Currency, CurrencyCode, Period, Result};
use foldhash::{HashMap, HashSet};
use rust_decimal::Decimal;

use super::Valuation;
use crate::ledger::AccountId;
use crate::pg::check_for_cancel;

/// An account's lines in one period. A debit is positive.
pub struct Flow {
    pub account: AccountId,
    /// The period's index.
    pub part: usize,
    pub amount: Amount,
    /// The report's, unless the amount has no price: then it belongs in no total.
    pub currency: Currency,
}

impl Valuation<'_> {
    /// The flows of these accounts in consecutive periods, in no order, each rounded once.
    pub fn flows(&self, accounts: &[AccountId], parts: &[Period]) -> Result<Vec<Flow>> {
        let own = self.currency.code;
        let mut sums: HashMap<(AccountId, usize, CurrencyCode), Decimal> = HashMap::default();
        let mut foreign = HashSet::default();
        self.book.each_sum_by_part(accounts, parts, |account, currency, part, amount| {
            if currency != own {
                foreign.insert(account);
            } else if !amount.is_zero() {
                *sums.entry((account, part, own)).or_default() += amount.decimal();
            }
        });
        if !foreign.is_empty() {
            let whole = Period { from: parts[0].from, to: parts[parts.len() - 1].to };
            let foreign = Vec::from_iter(foreign);
            for change in self.book.changes_except_in(own, Some(&foreign), whole) {
                check_for_cancel();
                let part = parts.partition_point(|part| part.to < change.date);
                let (currency, value) = match self.flow(change.amount, change.currency, change.date)
                {
                    Some(value) => (own, value),
                    None => (change.currency, change.amount.decimal()),
                };
                *sums.entry((change.account, part, currency)).or_default() += value;
            }
        }
        let flow = |((account, part, code), sum)| {
            let currency =
                if code == own { self.currency } else { self.book.currency_named(code)? };
            Ok(Flow { account, part, amount: currency.round(sum), currency })
        };
        sums.into_iter().map(flow).collect()
    }
}
