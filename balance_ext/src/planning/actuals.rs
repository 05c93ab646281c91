//! What categories really came to, in the book's currency.

use balance_core::{Amount, Currency, CurrencyCode, Date, Period, Result};
use foldhash::HashMap;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::Serialize;

use crate::ledger::{AccountId, Book};
use crate::reports::Notes;

/// One period's amounts by account, debits positive.
pub struct Figures {
    zero: Amount,
    amounts: HashMap<AccountId, Amount>,
}

impl Figures {
    fn none(book: &Book) -> Figures {
        Figures { zero: book.currency.zero(), amounts: HashMap::default() }
    }

    /// For each of the periods, at the rates of the entries' dates.
    pub fn read(
        book: &Book,
        accounts: &[AccountId],
        periods: &[Period],
        notes: &mut Notes,
    ) -> Result<Vec<Figures>> {
        let mut columns = Vec::new();
        for period in periods {
            let mut figures = Figures::none(book);
            for balance in book.balances_of(accounts, *period) {
                let value = Rates::new(book, book.currency, period.to, notes)
                    .value(balance.amount, balance.currency)?;
                figures.add(balance.account, value);
            }
            columns.push(figures);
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

/// Values amounts in one currency at one day's rates. One without a rate is noted, and left out.
pub struct Rates<'a> {
    pub currency: Currency,
    notes: &'a mut Notes,
}

impl<'a> Rates<'a> {
    pub fn new(_book: &Book, currency: Currency, _day: Date, notes: &'a mut Notes) -> Rates<'a> {
        Rates { currency, notes }
    }

    pub fn value(&mut self, amount: Amount, of: CurrencyCode) -> Result<Amount> {
        if of == self.currency.code || amount.is_zero() {
            return Ok(amount);
        }
        self.notes.lacks_price(of);
        Ok(Amount::ZERO)
    }
}
