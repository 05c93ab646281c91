//! `tax_summary`.

use std::collections::BTreeMap;

use balance_core::breakdown::Facet;
use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_tax_account;
use crate::attention::{OpenWork, unbooked};
use crate::ledger::register::Sums;
use crate::ledger::{AccountType, Book};
use crate::tool::Read;

const BASIS: &str = "Entries by their date, for lines that were recorded with a tax rate. Refunds and reversals count \
    on their own date. For rows booked from a bank statement that is the day of payment. It is not a tax return.";

/// Adds up sales tax or VAT by rate, collected on sales and paid on purchases, and the difference.
/// Counts only what was recorded with a tax_rate. Not income tax, and not a tax return.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaxSummary {
    from: Date,
    to: Date,
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    period: Period,
    basis: &'static str,
    currency: CurrencyCode,
    collected: Vec<AtRate>,
    paid: Vec<AtRate>,
    total_collected: Amount,
    total_paid: Amount,
    /// Collected less paid.
    net_tax: Amount,
    /// The same in other currencies, which the totals leave out.
    #[serde(skip_serializing_if = "Sums::is_empty")]
    net_tax_in_other_currencies: Sums,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_included: Vec<OpenWork>,
}

#[derive(Serialize)]
struct AtRate {
    rate: Amount,
    currency: CurrencyCode,
    net: Amount,
    tax: Amount,
}

impl Read for TaxSummary {
    const NAME: &str = "tax_summary";
    type Answer = Summary;

    fn read(self, book: &Book) -> Result<Summary> {
        let period = Period::new(self.from, self.to)?;
        let mut sums = Vec::new();
        book.each_facet(
            None,
            period,
            |facet| matches!(facet, Facet::Taxed(_)),
            |facet, monthly| {
                if let (Facet::Taxed(rate), Some((_, sum))) =
                    (facet, monthly.sums(&[period]).next())
                {
                    sums.push((monthly.account, rate, monthly.currency, sum));
                }
            },
        );
        book.load_accounts(sums.iter().map(|sum| sum.0));
        let (mut collected, mut paid, mut net_tax) =
            (BTreeMap::new(), BTreeMap::new(), Sums::new());
        for (account, rate, currency, sum) in sums {
            let (account, zero) =
                (book.account_with_id(account)?, book.currency_named(currency)?.zero());
            let side = if matches!(account.r#type, AccountType::Income | AccountType::Liability) {
                &mut collected
            } else {
                &mut paid
            };
            let at_rate = side.entry((rate, currency)).or_insert(AtRate {
                rate,
                currency,
                net: zero,
                tax: zero,
            });
            if is_tax_account(&account) {
                at_rate.tax += account.r#type.natural(sum);
                *net_tax.entry(currency).or_default() -= sum;
            } else {
                at_rate.net += account.r#type.natural(sum);
            }
        }
        let [collected, paid] =
            [collected, paid].map(|side| side.into_values().rev().collect::<Vec<_>>());
        let currency = book.currency.code;
        let total = |side: &[AtRate]| {
            book.currency.zero()
                + side.iter().filter(|at| at.currency == currency).map(|at| at.tax).sum()
        };
        Ok(Summary {
            period,
            basis: BASIS,
            currency,
            total_collected: total(&collected),
            total_paid: total(&paid),
            net_tax: net_tax.remove(&currency).unwrap_or(book.currency.zero()),
            collected,
            paid,
            net_tax_in_other_currencies: net_tax,
            not_included: unbooked(book, period)?,
        })
    }
}
