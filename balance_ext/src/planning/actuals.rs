//! What categories really came to, in the book's currency.

use balance_core::{Amount, Currency, CurrencyCode, Date, Period, Result};
use foldhash::HashMap;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::Serialize;

use crate::attention::{OpenWork, unbooked};
use crate::ledger::{AccountId, Book};
use crate::prices::{Gaps, Valuation};

/// One period's amounts by account, debits positive.
pub struct Figures {
    zero: Amount,
    amounts: HashMap<AccountId, Amount>,
}

impl Figures {
    fn none(book: &Book) -> Figures {
        Figures { zero: book.currency.zero(), amounts: HashMap::default() }
    }

    /// For each of consecutive periods, at the rates of the entries' dates.
    pub fn read(
        valuation: &Valuation,
        accounts: &[AccountId],
        periods: &[Period],
    ) -> Result<Vec<Figures>> {
        let mut columns: Vec<_> = periods.iter().map(|_| Figures::none(valuation.book)).collect();
        if !periods.is_empty() {
            let flows = valuation.flows(accounts, periods)?.into_iter();
            for flow in flows.filter(|flow| flow.currency == valuation.currency) {
                columns[flow.part].add(flow.account, flow.amount);
            }
        }
        Ok(columns)
    }

    fn add(&mut self, account: AccountId, amount: Amount) {
        if !amount.is_zero() {
            *self.amounts.entry(account).or_default() += amount;
        }
    }

    /// The columns together, with a zero for each account that only `compared` has.
    pub fn sum(book: &Book, columns: &[Figures], compared: &Figures) -> Figures {
        let mut sum = Figures::none(book);
        sum.amounts.extend(compared.amounts.keys().map(|account| (*account, sum.zero)));
        for (account, amount) in columns.iter().flat_map(|column| &column.amounts) {
            sum.add(*account, *amount);
        }
        sum
    }

    pub fn total(&self) -> Amount {
        self.zero + self.amounts.values().copied().sum()
    }

    pub fn sum_of(&self, accounts: &[AccountId]) -> Amount {
        self.zero + accounts.iter().filter_map(|account| self.amounts.get(account)).copied().sum()
    }

    pub fn remove<'a>(&mut self, accounts: impl Iterator<Item = &'a AccountId>) {
        for account in accounts {
            self.amounts.remove(account);
        }
    }
}

#[derive(Serialize)]
pub struct Share {
    category: String,
    amount: Amount,
    percent: Option<Amount>,
    #[serde(skip)]
    pub accounts: Vec<AccountId>,
}

/// The categories, largest first. Past `most` rows, the last holds all the rest.
pub fn shares(book: &Book, figures: &Figures, most: usize) -> Result<Vec<Share>> {
    let mut accounts: Vec<_> = figures.amounts.keys().copied().collect();
    accounts.sort_unstable_by_key(|account| (-figures.amounts[account], *account));
    let rest = accounts.split_off(if accounts.len() > most { most - 1 } else { accounts.len() });
    let total = figures.total();
    let share = |category, accounts: Vec<_>| {
        let amount = figures.sum_of(&accounts);
        Share { category, amount, percent: percent(amount, total), accounts }
    };
    book.load_accounts(accounts.iter().copied());
    let named = |id| Ok(share(book.account_with_id(id)?.name.clone(), vec![id]));
    let mut shares = accounts.into_iter().map(named).collect::<Result<Vec<_>>>()?;
    if !rest.is_empty() {
        shares.push(share(format!("({} other categories)", rest.len()), rest));
    }
    Ok(shares)
}

/// To one decimal place, if the whole is above zero.
pub fn percent(part: Amount, whole: Amount) -> Option<Amount> {
    let ratio =
        whole.is_positive().then(|| part.decimal() * Decimal::ONE_HUNDRED / whole.decimal())?;
    let rounded = ratio.round_dp_with_strategy(1, RoundingStrategy::MidpointAwayFromZero);
    Some(Amount::from_units(0, 1) + rounded.into())
}

/// One day's rates, for plans.
pub struct Rates<'a> {
    valuation: &'a Valuation<'a>,
    day: Date,
    pub currency: Currency,
}

impl<'a> Rates<'a> {
    pub fn new(valuation: &'a Valuation<'a>, day: Date) -> Rates<'a> {
        Rates { valuation, day, currency: valuation.currency }
    }

    /// An amount without a rate adds nothing to a total, and `Notes` names its currency.
    pub fn value(&self, amount: Amount, of: CurrencyCode) -> Amount {
        if of == self.currency.code {
            return amount;
        }
        self.valuation.value(amount, of, self.day).unwrap_or(self.currency.zero())
    }
}

/// What an answer's figures leave out.
#[derive(Serialize)]
pub struct Notes {
    #[serde(flatten)]
    gaps: Gaps,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_included: Vec<OpenWork>,
}

impl Notes {
    /// Comes last, when every amount has been valued.
    pub fn new(valuation: &Valuation, period: Period) -> Result<Notes> {
        let period = Period { from: period.from.max(Date::FIRST), to: period.to.min(Date::LAST) };
        Ok(Notes { gaps: valuation.gaps(), not_included: unbooked(valuation.book, period)? })
    }
}
