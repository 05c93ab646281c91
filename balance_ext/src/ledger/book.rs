//! A book, opened for one call by a caller who has been checked.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use balance_core::{Code, Currency, CurrencyCode, Date, Error, Result};
use foldhash::HashMap;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Account, AccountId};
use crate::access::{BookId, Credential, Right, Settings, Standing, identity};
use crate::audit::Touched;
use crate::pg::{Table, Timestamp, lock, session};

/// How long a change of the lock date or of an account waits for posts under way.
const EXCLUSIVE_WAIT_SECONDS: i32 = 5;
const TURN_WAIT_SECONDS: i32 = 30;

pub struct Book {
    settings: Settings,
    right: Right,
    pub caller: Rc<Credential>,
    pub currency: Currency,
    pub now: Timestamp,
    /// Today in the book's time zone; at a confirm, the day of the preview.
    pub today: Date,
    /// The SQL function being served, or `None` for a tool.
    pub(super) via: Option<&'static str>,
    /// Accounts read so far. The book lock keeps others from changing what posting checks.
    pub(super) accounts: RefCell<HashMap<AccountId, Rc<Account>>>,
    witnessed: RefCell<Sha256>,
    touched: RefCell<Touched>,
    /// The first day on which a tool has posted to each account.
    pub(super) earliest: RefCell<BTreeMap<AccountId, Date>>,
}

impl Deref for Book {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}

impl Book {
    /// A writer shares the book lock first and reads after, so no lock date can overtake it.
    pub fn open(id: BookId, right: Right) -> Result<Book> {
        let caller = identity::caller()?;
        if right > Right::Read {
            lock::share(lock::Kind::Book, id.0);
        }
        let standing = Standing::of(&caller, id)?;
        standing.permit(&caller, right)?;
        let (settings, now) = (standing.book, session::now());
        Ok(Book {
            currency: currency_in(id, settings.currency_code)?,
            today: session::date_in(&settings.time_zone, now),
            settings,
            right,
            caller,
            now,
            via: None,
            accounts: RefCell::default(),
            witnessed: RefCell::default(),
            touched: RefCell::default(),
            earliest: RefCell::default(),
        })
    }

    /// Opens it to write after the tool writes before this one have ended, so that a handler may
    /// read, decide and write without racing another. Applications' posts do not wait for this.
    pub fn open_in_turn(id: BookId, right: Right) -> Result<Book> {
        let caller = identity::caller()?;
        Standing::of(&caller, id)?.permit(&caller, right)?;
        lock::exclusive(lock::Kind::ToolWrite, id.0, TURN_WAIT_SECONDS);
        Book::open(id, right)
    }

    /// Opens it for a SQL function that posts, whose entries are their own audit events.
    pub fn open_for(function: &'static str, id: BookId) -> Result<Book> {
        let mut book = Book::open(id, Right::Write)?;
        book.via = Some(function);
        Ok(book)
    }

    /// Direct writes pass no policy, so each starts here.
    pub fn check_writable(&self) -> Result<()> {
        if self.right >= Right::Write {
            return Ok(());
        }
        Err(Code::Forbidden.error("The book was opened for reading.", "Use a tool that writes."))
    }

    /// Waits for posts under way, and keeps new ones out until the transaction ends.
    pub fn exclude_writers(id: BookId) {
        lock::exclusive(lock::Kind::Book, id.0, EXCLUSIVE_WAIT_SECONDS);
    }

    pub fn first_open_day(&self) -> Date {
        self.locked_through.map_or(Date::FIRST, |through| through.plus_days(1))
    }

    pub fn currency_named(&self, code: CurrencyCode) -> Result<Currency> {
        if code == self.currency.code { Ok(self.currency) } else { currency_in(self.id, code) }
    }

    /// The currency, which `places` defines for this book if ISO 4217 lacks it.
    pub fn define_currency(&self, code: CurrencyCode, places: Option<u32>) -> Result<Currency> {
        self.check_writable()?;
        let Some(places) = places else { return self.currency_named(code) };
        if places > Currency::MOST_PLACES {
            let message =
                format!("A currency has at most {} decimal places.", Currency::MOST_PLACES);
            return Err(Error::invalid(message, "Count in a smaller unit."));
        }
        if Currency::iso(code).is_none() {
            let row: [&dyn crate::pg::ToSql; 3] = [&self.id, &code, &(places as i32)];
            Table::write(c"currency").claim::<BookId>(c"currency_pkey", &row[..2], &row);
        }
        match self.currency_named(code)? {
            currency if currency.places == places => Ok(currency),
            currency => Err(Error::invalid(
                format!("{code} has {} decimal places, and that is fixed.", currency.places),
                "Leave `places` out.",
            )),
        }
    }

    /// For a pair of optional arguments. The best-known crypto currencies need no `places`.
    pub fn define_currency_if_named(
        &self,
        code: Option<CurrencyCode>,
        places: Option<u32>,
    ) -> Result<()> {
        const CRYPTO: [&str; 8] = ["BTC", "ETH", "LTC", "SOL", "XRP", "ADA", "USDT", "USDC"];
        match (code, places) {
            (Some(code), None)
                if CRYPTO.contains(&code.as_str()) && self.currency_named(code).is_err() =>
            {
                self.define_currency(code, Some(Currency::MOST_PLACES)).map(drop)
            }
            (Some(code), _) => self.define_currency(code, places).map(drop),
            (None, None) => Ok(()),
            (None, Some(_)) => Err(Error::invalid(
                "`places` is given without a `currency`.",
                "Name the unit that has them.",
            )),
        }
    }

    /// Adds to the digest that must be the same at the preview and at the confirm. Entries and the
    /// effect itself are added already; this is for what an effect is too short to list. Ids made
    /// by this call differ between the two, and must be left out.
    pub fn witness(&self, part: &impl Serialize) {
        let bytes = serde_json::to_vec(part).expect("effects have text keys");
        self.witnessed.borrow_mut().update(bytes);
    }

    /// Leaves out of the digest what `run` does, for preparation that the effect shows by itself.
    pub fn unwitnessed<T>(&self, run: impl FnOnce() -> T) -> T {
        let before = self.witnessed.borrow().clone();
        let result = run();
        self.witnessed.replace(before);
        result
    }

    pub fn witnessed(&self) -> Vec<u8> {
        self.witnessed.take().finalize().to_vec()
    }

    /// Notes for the audit log that this call wrote a row, such as `("accounts", id)`.
    pub fn touch(&self, kind: &'static str, id: impl Serialize) {
        self.touched.borrow_mut().add(kind, id);
    }

    pub fn touched(&self) -> Touched {
        self.touched.take()
    }
}

pub(super) fn currency_in(book: BookId, code: CurrencyCode) -> Result<Currency> {
    let defined = || {
        let (_, _, places): (BookId, CurrencyCode, i32) =
            Table::read(c"currency").find(c"currency_pkey", &[&book, &code])?;
        Some(Currency { code, places: places as u32 })
    };
    Currency::iso(code).or_else(defined).ok_or_else(|| {
        Error::invalid(
            format!("{code} is not a currency of ISO 4217 or of this book."),
            "Check the code. To add a unit such as points, create an account with it and its `places`.",
        )
    })
}
