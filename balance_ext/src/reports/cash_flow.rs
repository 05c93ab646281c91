//! `cash_flow`.

use balance_core::breakdown::Facet;
use balance_core::{Amount, Currency, CurrencyCode, Date, Interval, Period, Result};
use foldhash::HashMap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Notes, Rows, ShownRow};
use crate::ledger::{AccountId, AccountType, Book, Role};
use crate::prices::Valuation;
use crate::tool::Read;

const MOST_NAMED: usize = 30;

/// Past cash flow: opening cash, money in and out by the account on the other side, and closing
/// cash. Cash is checking, savings, cash and other assets without a kind. Moves between them are
/// left out; card spending counts when the card is paid.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CashFlow {
    from: Date,
    to: Date,
    /// Adds a column for each.
    by: Option<Interval>,
    /// Only this account and those below it, in its currency.
    account: Option<String>,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    whole: Flow,
    currency: Currency,
    /// The first of the accounts that count as cash.
    cash_accounts: Vec<String>,
    cash_account_count: usize,
    inflows: Vec<ShownRow>,
    outflows: Vec<ShownRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    periods: Option<Vec<Flow>>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Flow {
    #[serde(flatten)]
    period: Period,
    opening: Amount,
    inflow: Amount,
    outflow: Amount,
    /// What changing rates and exchanges between cash accounts added or took.
    #[serde(skip_serializing_if = "Option::is_none")]
    currency_effect: Option<Amount>,
    closing: Amount,
}

impl Flow {
    /// `closing` is given if rates have a say in it.
    fn new(
        period: Period,
        opening: Amount,
        [inflow, outflow]: [Amount; 2],
        closing: Option<Amount>,
    ) -> Flow {
        let carried = opening + inflow - outflow;
        let closing = closing.unwrap_or(carried);
        let currency_effect = Some(closing - carried).filter(|effect| !effect.is_zero());
        Flow { period, opening, inflow, outflow, currency_effect, closing }
    }
}

impl Read for CashFlow {
    const NAME: &str = "cash_flow";
    type Answer = Report;

    fn read(self, book: &Book) -> Result<Report> {
        let period = Period::new(self.from, self.to)?;
        let parts =
            self.by.map_or(Ok(vec![period]), |by| period.split(by, book.fiscal_year_start))?;
        let (mut cash, currency) = self.cash_accounts(book)?;
        cash.sort_unstable();
        let mut notes = Notes::new(book, period)?;

        let valuation = Valuation::in_currency(book, currency);
        let values = |parts: &[Period]| {
            let mut values = vec![currency.zero(); parts.len()];
            valuation.each_value(&cash, parts, |part, _, value| {
                values[part] += value.unwrap_or_default()
            });
            values
        };
        let before = [Period::through(period.from.plus_days(-1))];
        let opening = values(&before);
        let held = book.balances_of(&cash, Period::through(period.to));
        let converts = held.iter().any(|balance| balance.currency != currency.code);

        let mut flows: HashMap<(bool, AccountId, CurrencyCode, usize), Decimal> =
            HashMap::default();
        let own = self.account.is_some().then_some(&cash[..]);
        let is_cash = |facet| matches!(facet, Facet::CashIn(_) | Facet::CashOut(_));
        book.each_facet_around(own, period, is_cash, |facet, monthly| {
            let (Facet::CashIn(unit) | Facet::CashOut(unit)) = facet else { return };
            let inward = facet == Facet::CashIn(unit);
            let mut add = |unit, column, value: Decimal| {
                *flows.entry((inward, monthly.account, unit, column)).or_default() +=
                    if inward { -value } else { value };
            };
            if unit == currency.code {
                return monthly
                    .sums(&parts)
                    .for_each(|(column, sum)| add(unit, column, sum.decimal()));
            }
            for (date, amount) in monthly.days_in(period) {
                let column = parts.partition_point(|part| part.to < date);
                match valuation.flow(amount, unit, date) {
                    Some(value) => add(currency.code, column, value),
                    None => add(unit, column, amount.decimal()),
                }
            }
        });
        book.load_accounts(flows.keys().map(|key| key.1));
        let [mut inflows, mut outflows] = [parts.len(); 2].map(Rows::new);
        for ((inward, account, unit, column), sum) in flows {
            let currency = book.currency_named(unit)?;
            let rows = if inward { &mut inflows } else { &mut outflows };
            rows.add(&book.account_with_id(account)?.name, currency, column, currency.round(sum));
        }

        let closings = if converts { values(&[&before, &parts[..]].concat()) } else { Vec::new() };
        let mut balance = opening[0];
        let flow = |(column, part): (usize, &Period)| {
            let moved = [&inflows, &outflows].map(|rows| rows.column_total(currency, column));
            let flow = Flow::new(*part, balance, moved, closings.get(column + 1).copied());
            balance = flow.closing;
            flow
        };
        let moved = [&inflows, &outflows].map(|rows| rows.total(currency));
        let named =
            cash.iter().take(MOST_NAMED).map(|id| Ok(book.account_with_id(*id)?.name.clone()));
        Ok(Report {
            whole: Flow::new(period, opening[0], moved, closings.last().copied()),
            periods: self.by.map(|_| parts.iter().enumerate().map(flow).collect()),
            currency,
            cash_accounts: named.collect::<Result<_>>()?,
            cash_account_count: cash.len(),
            inflows: inflows.section(currency, self.limit, 2, &mut notes)?,
            outflows: outflows.section(currency, self.limit, 2, &mut notes)?,
            notes: notes.valued(&valuation),
        })
    }
}

impl CashFlow {
    fn cash_accounts(&self, book: &Book) -> Result<(Vec<AccountId>, Currency)> {
        if let Some(name) = &self.account {
            let account = book.money_account(name)?;
            return Ok((book.subtree(&account), book.currency_of(&account)?));
        }
        let assets = book.used_accounts(AccountType::Asset).into_iter();
        let cash = assets.filter(|account| Role::of(account) == Role::Cash);
        Ok((cash.map(|account| account.id).collect(), book.currency))
    }
}
