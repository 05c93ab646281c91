//! `cash_flow`.

use balance_core::{Amount, Currency, Date, Interval, Period, Result};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Notes, Rows, ShownRow};
use crate::ledger::{AccountId, Book};
use crate::pg::sql;
use crate::tool::Read;

const MOST_NAMED: usize = 30;

/// Money that came into and went out of checking, savings and cash accounts in a range of days, by
/// the account on the other side. Moves between them are left out; card spending counts when paid.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CashFlow {
    from: Date,
    to: Date,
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
    closing: Amount,
}

impl Flow {
    fn new(period: Period, opening: Amount, inflow: Amount, outflow: Amount) -> Flow {
        Flow { period, opening, inflow, outflow, closing: opening + inflow - outflow }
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

        let mut opening = currency.zero();
        book.each_balance(
            book.balances_of(&cash, Period::through(period.from.plus_days(-1))),
            |_, held, amount| {
                if held == currency {
                    opening += amount
                } else if !amount.is_zero() {
                    notes.lacks_price(held.code)
                }
            },
        )?;

        let mut flows: HashMap<(bool, AccountId, Currency, usize), Amount> = HashMap::default();
        book.each_entry_on(&cash, period, |entry| {
            let column = parts.partition_point(|part| part.to < entry.date);
            let (own, others): (Vec<_>, Vec<_>) =
                entry.lines.iter().partition(|line| cash.binary_search(&line.account).is_ok());
            for line in others {
                let change: Amount = own
                    .iter()
                    .filter(|own| own.currency == line.currency)
                    .map(|own| own.amount)
                    .sum();
                if !change.is_zero() {
                    // A reversal takes back its original's flow, instead of adding an opposite one.
                    let inward = change.is_positive() != entry.reverses.is_some();
                    *flows.entry((inward, line.account, line.currency, column)).or_default() +=
                        if inward { -line.amount } else { line.amount };
                }
            }
        });
        book.load_accounts(flows.keys().map(|key| key.1));
        let [mut inflows, mut outflows] = [parts.len(); 2].map(Rows::new);
        for ((inward, account, currency, column), amount) in flows {
            let rows = if inward { &mut inflows } else { &mut outflows };
            rows.add(&book.account_with_id(account)?.name, currency, column, amount);
        }

        let mut balance = opening;
        let flow = |(column, part): (usize, &Period)| {
            let flow = Flow::new(
                *part,
                balance,
                inflows.column_total(currency, column),
                outflows.column_total(currency, column),
            );
            balance = flow.closing;
            flow
        };
        let named =
            cash.iter().take(MOST_NAMED).map(|id| Ok(book.account_with_id(*id)?.name.clone()));
        Ok(Report {
            whole: Flow::new(period, opening, inflows.total(currency), outflows.total(currency)),
            periods: self.by.map(|_| parts.iter().enumerate().map(flow).collect()),
            currency,
            cash_accounts: named.collect::<Result<_>>()?,
            cash_account_count: cash.len(),
            inflows: inflows.section(currency, self.limit, 2, &mut notes)?,
            outflows: outflows.section(currency, self.limit, 2, &mut notes)?,
            notes,
        })
    }
}

impl CashFlow {
    fn cash_accounts(&self, book: &Book) -> Result<(Vec<AccountId>, Currency)> {
        if let Some(name) = &self.account {
            let account = book.money_account(name)?;
            return Ok((book.subtree(&account), book.currency_of(&account)?));
        }
        let used_as_cash = "SELECT id FROM balance.account a
            WHERE book_id = $1 AND type = 'asset' AND (kind IS NULL OR kind IN ('checking', 'savings', 'cash', 'transit'))
                AND EXISTS (SELECT FROM balance.total WHERE book_id = $1 AND account_id = a.id)";
        Ok((sql(used_as_cash, &[&book.id]).all(), book.currency))
    }
}
