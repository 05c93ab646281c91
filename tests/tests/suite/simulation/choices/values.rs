//! Drawing arguments, with a liking for the edges: the lock date, a month's end, the last cent.

use fastrand::Rng;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::simulation::model::World;
use crate::simulation::model::accounts::Account;
use crate::simulation::model::book::Book;
use crate::simulation::model::day::Day;
use crate::simulation::model::values::{Currency, placeholder};

/// Most dates are fixed, so that a seed makes the same calls on any day.
pub const START: Day = Day::new(2023, 11, 1);
const DAYS: i32 = 450;
const NO_SUCH_ID: i64 = 999_999_999_999;
const TEXTS: [&str; 7] =
    ["Bakery", "Corner Bakery", "Müller Markt", "Rent 12", "100% Juice", "POWER CO", "Kiosk"];
const PARTS: [&str; 10] =
    ["bak", "BAKERY", "ner ba", "mÜller", "12", "%", "_", "er", "power co", "zebra"];

pub struct Draw<'a> {
    pub random: &'a mut Rng,
    pub world: &'a World,
    pub book: &'a Book,
}

impl<'a> Draw<'a> {
    pub fn new(random: &'a mut Rng, world: &'a World, book: usize) -> Draw<'a> {
        Draw { random, world, book: &world.books[book] }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn maybe(&mut self, percent: u32, draw: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.chance(percent) { draw(self) } else { Value::Null }
    }

    pub fn pick(&mut self, choices: &[&str]) -> Value {
        json!(self.random.choice(choices))
    }

    pub fn maybe_pick(&mut self, percent: u32, choices: &[&str]) -> Value {
        self.maybe(percent, |draw| draw.pick(choices))
    }

    pub fn flag(&mut self, percent: u32) -> Value {
        json!(self.chance(percent).then_some(true))
    }

    pub fn text(&mut self) -> Value {
        self.pick(&TEXTS)
    }

    pub fn part_of_text(&mut self) -> Value {
        self.pick(&PARTS)
    }

    pub fn idempotency_key(&mut self) -> Value {
        self.maybe(30, |draw| json!(format!("key-{}", draw.random.u32(..150))))
    }

    pub fn book_id(&mut self) -> Value {
        placeholder("book", self.book.number)
    }

    /// Any day that the book may have entries on.
    pub fn any_day(&mut self) -> Day {
        let day = START.plus(self.random.i32(0..DAYS));
        match self.random.u32(..10) {
            0 | 1 => day.first_of_month(),
            2 | 3 => day.last_of_month(),
            4 | 5 => self
                .random
                .choice(&self.book.entries)
                .map_or(day, |entry| entry.date.min(START.plus(DAYS))),
            _ => day,
        }
    }

    /// Mostly one that is open.
    pub fn day(&mut self) -> Day {
        let first_open = self.book.first_open_day().max(START);
        match self.random.u32(..20) {
            0 | 1 => first_open.plus(-1),
            2 => first_open,
            3 => self.book.today.plus(self.random.i32(-1..=1)),
            4 => self.any_day(),
            _ => self.any_day().max(first_open.plus(self.random.i32(0..40))),
        }
    }

    pub fn date(&mut self) -> Value {
        self.day().json()
    }

    pub fn sensible(&mut self, currency: Currency) -> Decimal {
        match self.random.u32(..10) {
            0..5 => Decimal::from(self.random.choice([1, 5, 10, 10, 20, 50, 100]).unwrap()),
            _ => Decimal::new(self.random.i64(1..20_000), currency.places),
        }
    }

    /// For an entry on this account.
    pub fn money(&mut self, account: usize) -> Decimal {
        let (currency, limit) =
            (self.book.currency_of(account), self.book.accounts[account].min_balance);
        match (self.random.u32(..60), limit) {
            (0, _) => self
                .random
                .choice(["0", "-5", "1.0001", "1000000000000000"])
                .unwrap()
                .parse()
                .unwrap(),
            (1..15, Some(limit)) if self.book.available(account) > limit => {
                self.at_the_limit(account)
            }
            _ => self.sensible(currency),
        }
    }

    /// All that the account's `min_balance` lets go, or the least that is too much.
    pub fn at_the_limit(&mut self, account: usize) -> Decimal {
        let limit = self.book.accounts[account].min_balance.unwrap_or_default();
        let over = Decimal::new(self.random.i64(0..2), self.book.currency_of(account).places);
        self.book.available(account) - limit + over
    }

    pub fn amount(&mut self, account: usize) -> Value {
        json!(self.money(account).to_string())
    }

    pub fn currency(&mut self) -> Value {
        let other = self.book.foreign().unwrap_or(self.book.currency).code;
        if self.chance(3) {
            json!("QQQ")
        } else {
            self.pick(&[other, other, other, self.book.currency.code])
        }
    }

    /// Mostly an active one that fits.
    pub fn account(&mut self, fits: impl Fn(&Account) -> bool) -> usize {
        let archived = self.chance(6);
        let mut fitting = self.book.accounts_where(|one| fits(one) && one.archived && archived);
        if fitting.is_empty() {
            fitting = self.book.accounts_where(|one| fits(one) && !one.archived);
        }
        let fitting = self.random.choice(fitting).filter(|_| !self.chance(3));
        fitting
            .or_else(|| self.random.choice(0..self.book.accounts.len()))
            .expect("it has accounts")
    }

    /// One that can stand in an entry with `other`.
    pub fn account_beside(&mut self, other: usize, fits: fn(&Account) -> bool) -> usize {
        let (book, currency) = (self.book, self.book.currency_of(other));
        let name = &book.accounts[other].name;
        self.account(|one| {
            fits(one) && one.name != *name && one.currency.is_none_or(|held| held == currency)
        })
    }

    /// Its path, its code or its last part.
    pub fn name(&mut self, account: usize) -> Value {
        let Account { name, code, .. } = &*self.book.accounts[account];
        json!(match self.random.u32(..10) {
            0 => name.to_uppercase(),
            1 => name.rsplit(':').next().unwrap().to_owned(),
            2 => code.as_ref().unwrap_or(name).clone(),
            _ => name.clone(),
        })
    }

    pub fn named(&mut self, fits: fn(&Account) -> bool) -> Value {
        let account = self.account(fits);
        self.name(account)
    }

    /// Now and then another book's, or none's.
    pub fn id(&mut self, kind: &str, index: Option<usize>) -> Value {
        match (index, self.random.u32(..60)) {
            (None, _) | (_, 0) => json!(NO_SUCH_ID),
            (Some(index), 1 | 2) => self.random.choice(&self.world.books).unwrap().id(kind, index),
            (Some(index), _) => self.book.id(kind, index),
        }
    }

    /// One of `count` things, often among the latest.
    pub fn recent(&mut self, count: usize) -> Option<usize> {
        let first = if self.chance(60) { count.saturating_sub(6) } else { 0 };
        self.random.choice(first..count)
    }

    pub fn recent_id(&mut self, kind: &str, count: usize) -> Value {
        let index = self.recent(count);
        self.id(kind, index)
    }
}
