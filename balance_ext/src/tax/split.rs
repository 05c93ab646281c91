//! Taking the tax out of a gross amount.

use balance_core::{Amount, Currency, Error, Result};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ledger::{Account, AccountKind, AccountType, Book, Line};

// A tax rate in percent. A doc comment here would repeat in every schema that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "Amount")]
pub struct Rate(Amount);

impl TryFrom<Amount> for Rate {
    type Error = Error;

    fn try_from(percent: Amount) -> Result<Rate> {
        let percent = percent.trimmed();
        if percent.is_negative() || percent.decimal() > Decimal::ONE_HUNDRED || percent.places() > 4
        {
            let message =
                format!("{percent} is not a percentage from 0 to 100 with up to four places.");
            return Err(Error::invalid(message, "Give 19 for 19%."));
        }
        Ok(Rate(percent))
    }
}

impl Rate {
    /// The rate of a posted line.
    pub fn stored(percent: Amount) -> Rate {
        Rate(percent)
    }

    pub fn percent(self) -> Amount {
        self.0
    }
}

pub fn is_tax_account(account: &Account) -> bool {
    matches!(account.kind, Some(AccountKind::SalesTax | AccountKind::InputTax))
}

/// The lines that put `gross` (a debit is positive) on the account and its tax on the tax account.
/// The tax is rounded to the currency, halves away from zero, and the net is the exact rest.
pub fn lines(
    book: &Book,
    account: &Account,
    gross: Amount,
    currency: Currency,
    rate: Option<Rate>,
) -> Result<Vec<Line>> {
    let Some(Rate(percent)) = rate else { return Ok(vec![Line::new(account, gross, currency)]) };
    let kind = match account.r#type {
        AccountType::Income => AccountKind::SalesTax,
        AccountType::Expense | AccountType::Asset if !is_tax_account(account) => {
            AccountKind::InputTax
        }
        _ => {
            let message =
                format!("{} is not a sale or a purchase, so it takes no tax rate.", account.name);
            return Err(Error::invalid(message, "Leave tax_rate out."));
        }
    };
    let gross = currency.exact(gross)?;
    let tax = currency
        .round(gross.decimal() * percent.decimal() / (Decimal::ONE_HUNDRED + percent.decimal()));
    let line = |account: &Account, amount| Line {
        tax_rate: Some(percent),
        ..Line::new(account, amount, currency)
    };
    let mut lines = vec![line(account, gross - tax)];
    if !tax.is_zero() {
        lines.push(line(&*book.own_account(kind)?, tax));
    }
    lines.retain(|line| !line.amount.is_zero());
    Ok(lines)
}
