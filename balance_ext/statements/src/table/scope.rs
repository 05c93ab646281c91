//! Which rows belong to the account, where a table holds several accounts or currencies.

use super::grid::Record;
use super::money::Money;
use super::profile::{Profile, Profiles};
use super::roles::Role;
use super::{Table, names};
use crate::accounts::{choose_account, is_chosen};
use crate::currency::Currency;
use crate::text::quote;
use crate::{Context, Problem, ProblemKind};

#[derive(Default)]
pub struct Scope {
    /// The `account` of the mapping.
    pub chosen: Option<String>,
    account_column: Option<usize>,
    /// Set when the mapping asks for the rows in the account's currency.
    currency_column: Option<usize>,
}

impl Scope {
    pub fn choose(
        profiles: &Profiles,
        account_column: Option<usize>,
        currency_column: Option<usize>,
        context: &Context,
    ) -> Result<Self, Problem> {
        let asked = context
            .mapping
            .account
            .as_ref()
            .or(context.remembered.and_then(|mapping| mapping.account.as_ref()));
        let is_mixed = |column: &usize| {
            profiles.columns[*column]
                .distinct
                .as_ref()
                .is_some_and(|values| values.iter().any(|value| is_own(value, context)))
        };
        let currency_column = currency_column.filter(|column| asked.is_some() && is_mixed(column));
        let mut scope = Self { chosen: None, account_column, currency_column };
        let asks_currency = asked.is_some_and(|asked| asked.eq_ignore_ascii_case(context.currency));
        if !asks_currency && account_column.is_none() {
            scope.currency_column = None;
        }
        let mapping = crate::Mapping {
            account: context.mapping.account.clone().filter(|_| !asks_currency),
            ..Default::default()
        };
        let rows = profiles.rows.iter().filter(|row| scope.has(**row, context));
        let accounts =
            rows.map(|row| row.optional(account_column)).filter(|account| !account.is_empty());
        let chosen = choose_account(accounts, &Context { mapping: &mapping, ..*context })?;
        scope.chosen = chosen.or(asks_currency.then(|| context.currency.into()));
        scope.account_column =
            account_column.filter(|_| scope.chosen.as_deref() != Some(context.currency));
        Ok(scope)
    }

    pub fn has(&self, record: Record, context: &Context) -> bool {
        let account =
            Some(record.optional(self.account_column)).filter(|account| !account.is_empty());
        is_chosen(account, self.chosen.as_deref())
            && Currency::parse(record.optional(self.currency_column))
                .is_none_or(|currency| currency.can_be(context.currency))
    }
}

pub fn is_own(cell: &str, context: &Context) -> bool {
    Currency::parse(cell).is_some_and(|currency| currency.can_be(context.currency))
}

/// The column that gives the currency of the amounts, as opposed to that of a purchase abroad.
pub fn currency_column(profiles: &Profiles, context: &Context) -> Option<usize> {
    let holds_currencies = |column: &&Profile| {
        let values = column.distinct.as_deref().unwrap_or_default();
        let is_named = column.is(&names::CURRENCY);
        let is_currency =
            |value: &&str| Currency::parse(value).is_some() && (is_named || value.len() == 3);
        let is_full = column.filled * 4 >= profiles.rows.len() * 3;
        is_full
            && !values.is_empty()
            && values.iter().all(is_currency)
            && !column.is(&names::OTHER_FIGURE)
            && !column.is(&names::FEE)
            && (is_named || column.title.is_empty())
    };
    let is_all_own =
        |column: &&Profile| column.distinct.iter().flatten().all(|value| is_own(value, context));
    let columns = || profiles.columns.iter().filter(holds_currencies);
    columns().find(is_all_own).or(columns().next()).map(|column| column.index)
}

/// Refuses amounts in another currency. Returns whether the table states the account's.
pub fn check_currency(table: &Table, money: &Money, is_proved: bool) -> Result<bool, Problem> {
    let context = table.context;
    let named =
        money.amounts.columns().find_map(|column| table.profiles.columns[column].currency());
    if let Some(named) = named {
        return own(named, context);
    }
    let Some(column) = table.currency else {
        return Ok(false);
    };
    let rows = || table.profiles.rows.iter().filter(|row| table.scope.has(**row, context));
    let Some(foreign) =
        rows().find(|row| !row.cell(column).is_empty() && !is_own(row.cell(column), context))
    else {
        return Ok(true);
    };
    let has_own = rows().any(|row| is_own(row.cell(column), context));
    // One running balance, or a second amount that differs only abroad, shows that the column is the purchase's.
    let shows_conversion = |other: usize| {
        let original = table.figures(other);
        table.sample().iter().all(|row| {
            let own = money.amount(*row).ok().flatten().map(|(amount, _)| amount.abs());
            let original = original.read(*row).ok().flatten().map(|(amount, _)| amount.abs());
            original.is_some() && (own == original) == is_own(row.cell(column), context)
        })
    };
    let is_converted = table
        .with_role(Role::Amount)
        .into_iter()
        .any(|other| !money.amounts.has(other) && other + 1 == column && shows_conversion(other));
    match (has_own, is_proved || is_converted) {
        (true, true) => Ok(true),
        (false, _) if !is_converted => {
            Err(Problem::wrong_currency(foreign.cell(column), context.currency))
        }
        _ => Err(Problem::new(
            ProblemKind::WrongCurrency,
            format!(
                "Line {}: the currency is {}, but the account's is {}.",
                foreign.line(),
                quote(foreign.cell(column)),
                context.currency
            ),
            format!(
                "Pass mapping {{\"account\": \"{0}\"}} to import only the rows in {0}, or {{\"currency\": 0}} if all amounts are already in {0}.",
                context.currency
            ),
        )),
    }
}

pub fn own(currency: Currency, context: &Context) -> Result<bool, Problem> {
    if currency.can_be(context.currency) {
        Ok(true)
    } else {
        Err(Problem::wrong_currency(currency.code(), context.currency))
    }
}
