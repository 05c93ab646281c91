//! `cash_flow`.

use std::cell::OnceCell;

use balance_core::lots::portion;
use balance_core::{Amount, Currency, Date, Interval, Period, Result};
use foldhash::HashMap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Notes, Rows, ShownRow};
use crate::ledger::{AccountId, Book, Line};
use crate::pg::sql;
use crate::prices::{Valuation, equity_accounts};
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
            let held = valuation.each_value(&cash, parts, |part, _, value| {
                values[part] += value.unwrap_or_default()
            });
            (values, held.keys().any(|(_, unit)| *unit != currency.code))
        };
        let before = [Period::through(period.from.plus_days(-1))];
        let (opening, mut converts) = values(&before);

        let mut flows: HashMap<(bool, AccountId, Currency, usize), Decimal> = HashMap::default();
        let conversion = OnceCell::new();
        book.each_entry_on(&cash, period, |entry| {
            let column = parts.partition_point(|part| part.to < entry.date);
            let (own, others): (Vec<_>, Vec<_>) =
                entry.lines.iter().partition(|line| cash.binary_search(&line.account).is_ok());
            converts |= own.iter().any(|line| line.currency != currency);
            let mut add = |account: AccountId, unit: Currency, amount: Amount| {
                let change: Amount =
                    own.iter().filter(|own| own.currency == unit).map(|own| own.amount).sum();
                if !change.is_zero() {
                    // A reversal takes back its original's flow, instead of adding an opposite one.
                    let inward = change.is_positive() != entry.reverses.is_some();
                    let (unit, value) = match valuation.flow(amount, unit.code, entry.date) {
                        Some(value) => (currency, value),
                        None => (unit, amount.decimal()),
                    };
                    *flows.entry((inward, account, unit, column)).or_default() +=
                        if inward { -value } else { value };
                }
            };
            if entry.lines.iter().all(|line| line.currency == entry.lines[0].currency) {
                others.iter().for_each(|line| add(line.account, line.currency, line.amount));
            } else {
                see_through(conversion.get_or_init(|| equity_accounts(book).0), &own, &others, add);
            }
        });
        book.load_accounts(flows.keys().map(|key| key.1));
        let [mut inflows, mut outflows] = [parts.len(); 2].map(Rows::new);
        for ((inward, account, currency, column), sum) in flows {
            let rows = if inward { &mut inflows } else { &mut outflows };
            rows.add(&book.account_with_id(account)?.name, currency, column, currency.round(sum));
        }

        let closings =
            if converts { values(&[&before, &parts[..]].concat()).0 } else { Vec::new() };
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

/// Visits the other side of an entry in several currencies. Cash that was exchanged went to what
/// it bought, such as shares or an expense abroad, or to nothing if it became other cash.
fn see_through(
    conversion: &[AccountId],
    own: &[&Line],
    others: &[&Line],
    mut visit: impl FnMut(AccountId, Currency, Amount),
) {
    let (exchanged, real): (Vec<&Line>, Vec<&Line>) =
        others.iter().partition(|line| conversion.contains(&line.account));
    let in_cash = |line: &&Line| own.iter().any(|own| own.currency == line.currency);
    let (direct, mut bought): (Vec<&Line>, Vec<&Line>) = real.into_iter().partition(in_cash);
    direct.into_iter().for_each(|line| visit(line.account, line.currency, line.amount));
    let unit = bought.first().map(|line| line.currency);
    bought.retain(|line| Some(line.currency) == unit);
    for paid in exchanged.into_iter().filter(in_cash) {
        let (mut left, mut whole) =
            (paid.amount, bought.iter().map(|line| line.amount).sum::<Amount>());
        for line in &bought {
            if !whole.is_zero() {
                let share = portion(left, line.amount, whole, paid.currency);
                visit(line.account, paid.currency, share);
                (left, whole) = (left - share, whole - line.amount);
            }
        }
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
