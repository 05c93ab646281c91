//! `balance_sheet`.

use balance_core::{Amount, Currency, Date, Interval, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Notes, Rows, ShownRow};
use crate::access::Language;
use crate::ledger::{AccountType, Book};
use crate::tool::Read;

/// What is owned and owed at the end of a day, and the equity, with earnings to that day.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BalanceSheet {
    /// Default today.
    as_of: Option<Date>,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct Report {
    as_of: Date,
    currency: Currency,
    assets: Vec<ShownRow>,
    liabilities: Vec<ShownRow>,
    equity: Vec<ShownRow>,
    total_assets: Amount,
    total_liabilities: Amount,
    total_equity: Amount,
    balanced: bool,
    #[serde(flatten)]
    notes: Notes,
}

impl Read for BalanceSheet {
    const NAME: &str = "balance_sheet";
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let as_of = self.as_of.unwrap_or(book.today);
        let (retained, current) = match book.language {
            Language::English => ("Retained earnings", "Current year earnings"),
            Language::German => ("Gewinnvortrag", "Jahresergebnis"),
        };
        let [mut assets, mut liabilities, mut equity] = [1; 3].map(Rows::new);
        let mut categories = Vec::new();
        book.each_balance(book.balances(Period::through(as_of)), |account, currency, amount| {
            match account.r#type {
                AccountType::Asset => assets.add(&account.name, currency, 0, amount),
                AccountType::Liability => liabilities.add(&account.name, currency, 0, -amount),
                AccountType::Equity => equity.add(&account.name, currency, 0, -amount),
                AccountType::Income | AccountType::Expense => {
                    categories.push((account.id, currency, -amount))
                }
            }
        })?;

        // Earnings are derived, so no year has to be closed by an entry.
        let ids: Vec<_> = categories.iter().map(|(id, ..)| *id).collect();
        let this_year =
            Period { from: as_of.start_of(Interval::Year, book.fiscal_year_start), to: as_of };
        let mut earnings = Rows::new(2);
        categories
            .into_iter()
            .for_each(|(_, currency, amount)| earnings.add("", currency, 0, amount));
        book.each_balance(book.balances_of(&ids, this_year), |_, currency, amount| {
            earnings.add("", currency, 1, -amount)
        })?;
        for currency in earnings.currencies() {
            let [ever, this_year] = [0, 1].map(|column| earnings.column_total(currency, column));
            equity.add(retained, currency, 0, ever - this_year);
            equity.add(current, currency, 0, this_year);
        }

        let [total_assets, total_liabilities, total_equity] =
            [&assets, &liabilities, &equity].map(|rows| rows.total(book.currency));
        let mut notes = Notes::new(book, Period::through(as_of))?;
        Ok(Report {
            as_of,
            currency: book.currency,
            assets: assets.section(book.currency, self.limit, 2, &mut notes)?,
            liabilities: liabilities.section(book.currency, self.limit, 2, &mut notes)?,
            equity: equity.section(book.currency, self.limit, 2, &mut notes)?,
            total_assets,
            total_liabilities,
            total_equity,
            balanced: total_assets == total_liabilities + total_equity,
            notes,
        })
    }
}
