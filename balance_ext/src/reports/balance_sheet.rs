//! `balance_sheet`.

use std::collections::BTreeMap;

use balance_core::{Amount, Currency, CurrencyCode, Date, Interval, Period, Result};
use foldhash::HashMap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gains::gains;
use super::rows::{Notes, Rows, ShownRow};
use crate::access::Language;
use crate::ledger::register::Sums;
use crate::ledger::{Account, AccountId, AccountKind, AccountType, Book};
use crate::prices::Valuation;
use crate::tool::Read;

/// Amounts in other units that are shown beside their values.
const MOST_CONVERTED: usize = 100;
/// The columns of earnings.
const EARLIER: usize = 0;
const THIS_YEAR: usize = 1;

/// The balance sheet: assets, liabilities and equity with totals at the end of a day, at that day's
/// prices. Equity includes earnings and unrealised gains. For one account's balance use
/// list_accounts.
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

/// The lines of equity that are derived, so that no entry has to close a year or revalue a balance.
struct Names {
    earnings: [&'static str; 2],
    unrealised: &'static str,
    unpriced: &'static str,
    rounding: &'static str,
}

fn names(book: &Book) -> Names {
    match book.language {
        Language::English => Names {
            earnings: ["Retained earnings", "Current year earnings"],
            unrealised: "Unrealised gains",
            unpriced: "Less holdings without a price, at cost",
            rounding: "Rounding",
        },
        Language::German => Names {
            earnings: ["Gewinnvortrag", "Jahresergebnis"],
            unrealised: "Nicht realisierte Gewinne",
            unpriced: "Abzüglich Bestände ohne Kurs, zu Anschaffungskosten",
            rounding: "Rundung",
        },
    }
}

/// A sheet as it is put together.
struct Sheet<'a> {
    valuation: Valuation<'a>,
    /// The time before the fiscal year, and the year up to the sheet's day.
    parts: [Period; 2],
    assets: Rows,
    liabilities: Rows,
    equity: Rows,
    /// The value of all that is owned less all that is owed in each other unit, if it has a price.
    values: BTreeMap<CurrencyCode, Option<Amount>>,
    converted: HashMap<String, Sums>,
}

impl Read for BalanceSheet {
    const NAME: &str = "balance_sheet";
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let (as_of, currency) = (self.as_of.unwrap_or(book.today), book.currency);
        let year =
            Period { from: as_of.start_of(Interval::Year, book.fiscal_year_start), to: as_of };
        let [assets, liabilities, equity] = [1; 3].map(Rows::new);
        let mut sheet = Sheet {
            valuation: Valuation::new(book),
            parts: [Period::through(year.from.plus_days(-1)), year],
            assets,
            liabilities,
            equity,
            values: BTreeMap::new(),
            converted: HashMap::default(),
        };
        let sums_to_zero = sheet.fill()?;

        let Sheet { valuation, assets, liabilities, equity, mut converted, .. } = sheet;
        let [total_assets, total_liabilities, total_equity] =
            [&assets, &liabilities, &equity].map(|rows| rows.total(currency));
        let mut notes = Notes::new(book, Period::through(as_of))?;
        let mut room = MOST_CONVERTED;
        let mut section = |rows: Rows| -> Result<Vec<ShownRow>> {
            let mut rows = rows.section(currency, self.limit, 2, &mut notes)?;
            for row in &mut rows {
                row.converted = converted
                    .remove(&row.account)
                    .filter(|sums| sums.len() <= room)
                    .unwrap_or_default();
                room -= row.converted.len();
            }
            Ok(rows)
        };
        Ok(Report {
            as_of,
            currency,
            assets: section(assets)?,
            liabilities: section(liabilities)?,
            equity: section(equity)?,
            total_assets,
            total_liabilities,
            total_equity,
            balanced: sums_to_zero && total_assets == total_liabilities + total_equity,
            notes: notes.valued(&valuation),
        })
    }
}

impl Sheet<'_> {
    /// Returns whether each currency sums to zero.
    fn fill(&mut self) -> Result<bool> {
        let (book, year) = (self.valuation.book, self.parts[THIS_YEAR]);
        let mut sums = Sums::new();
        let (mut categories, mut converts) = (Vec::new(), false);
        let mut earnings = [book.currency.zero(); 2];
        book.each_balance(book.balances(Period::through(year.to)), |account, currency, amount| {
            *sums.entry(currency.code).or_default() += amount;
            if account.r#type.holds_money() {
                self.add_holding(account, currency, amount);
            } else if currency != book.currency {
                // Valued day by day, below.
            } else if account.r#type.is_category() {
                categories.push(account.id);
                earnings[EARLIER] -= amount;
            } else if account.kind == Some(AccountKind::Conversion) {
                converts = true;
            } else {
                self.equity.add(&account.name, currency, 0, -amount);
            }
        })?;
        let this_year = book.balances_of(&categories, year).into_iter();
        for balance in this_year.filter(|balance| balance.currency == book.currency.code) {
            earnings[EARLIER] += balance.amount;
            earnings[THIS_YEAR] -= balance.amount;
        }
        for (name, amount) in names(book).earnings.into_iter().zip(earnings) {
            self.equity.add(name, book.currency, 0, amount);
        }

        let sums_to_zero = sums.values().all(|sum| sum.is_zero());
        if converts || sums.keys().any(|unit| *unit != book.currency.code) {
            self.add_other_currencies()?;
            let [assets, liabilities, equity] = [&self.assets, &self.liabilities, &self.equity]
                .map(|rows| rows.total(book.currency));
            if sums_to_zero {
                self.equity.add(
                    names(book).rounding,
                    book.currency,
                    0,
                    assets - liabilities - equity,
                );
            }
        }
        Ok(sums_to_zero)
    }

    fn add_holding(&mut self, account: &Account, currency: Currency, amount: Amount) {
        let (own, natural) = (self.valuation.currency, account.r#type.natural(amount));
        let rows = if account.r#type == AccountType::Asset {
            &mut self.assets
        } else {
            &mut self.liabilities
        };
        if currency == own || amount.is_zero() {
            return rows.add(&account.name, own, 0, natural);
        }
        let value = self.valuation.value(amount, currency.code, self.parts[THIS_YEAR].to);
        let sum = self.values.entry(currency.code).or_default();
        *sum = value.map(|value| value + sum.unwrap_or_default());
        let Some(value) = value else { return rows.add(&account.name, currency, 0, natural) };
        rows.add(&account.name, own, 0, account.r#type.natural(value));
        let shown = if currency.code.is_money() { natural } else { natural.trimmed() };
        self.converted.entry(account.name.clone()).or_default().insert(currency.code, shown);
    }

    /// Adds equity and earnings at the rates of their days, and the gains.
    fn add_other_currencies(&mut self) -> Result<()> {
        let (book, year) = (self.valuation.book, self.parts[THIS_YEAR]);
        let (own, names) = (book.currency, names(book));
        let changes = book.changes_except_in(own.code, None, Period::through(year.to));
        let gains = gains(&self.valuation, &changes, &self.parts)?;

        let mut flows: HashMap<(AccountId, usize, CurrencyCode), Decimal> = HashMap::default();
        for change in changes {
            let account = book.account_with_id(change.account)?;
            if !account.r#type.holds_money() && account.kind != Some(AccountKind::Conversion) {
                let (unit, value) = match self.valuation.flow_once_priced(
                    change.amount,
                    change.currency,
                    change.date,
                    year.to,
                ) {
                    Some((_, value)) => (own.code, value),
                    None => {
                        self.valuation.lacks::<()>(change.currency, change.date);
                        (change.currency, change.amount.decimal())
                    }
                };
                let column =
                    usize::from(account.r#type.is_category() && year.contains(change.date));
                *flows.entry((account.id, column, unit)).or_default() -= value;
            }
        }
        for ((account, column, unit), sum) in flows {
            let (account, unit) = (book.account_with_id(account)?, book.currency_named(unit)?);
            let name =
                if account.r#type.is_category() { names.earnings[column] } else { &account.name };
            self.equity.add(name, unit, 0, unit.round(sum));
        }
        for (name, amounts) in names.earnings.into_iter().zip(gains.realised) {
            self.equity.add(name, own, 0, amounts.into_iter().sum());
        }

        let values: Amount = self.values.values().flatten().copied().sum();
        let cost = |priced: bool| {
            let lacks_price = |unit| self.values.get(unit) == Some(&None);
            let costs = gains.costs.iter().filter(|(unit, _)| lacks_price(*unit) != priced);
            own.round(costs.map(|(_, cost)| cost).sum())
        };
        let (unrealised, unpriced) = (values - cost(true), -cost(false));
        self.equity.add(names.unrealised, own, 0, unrealised);
        self.equity.add(names.unpriced, own, 0, unpriced);
        Ok(())
    }
}
