//! A book: lists that are searched from end to end for every answer.

use std::collections::BTreeMap;
use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::access::Role;
use super::accounts::Account;
use super::bank_rows::Row;
use super::budgets::Budget;
use super::day::{Day, Days};
use super::holds::Hold;
use super::importing::Import;
use super::posting::{Entry, Line};
use super::rules::Rule;
use super::sharing::Record;
use super::values::*;

#[derive(Clone)]
pub struct Book {
    pub number: usize,
    pub name: String,
    pub currency: Currency,
    pub fiscal_year_start: i32,
    pub today: Day,
    pub creator: usize,
    pub members: BTreeMap<usize, Role>,
    pub assistant_access: bool,
    pub assistant_writes: bool,
    pub locks: Vec<Day>,
    pub accounts: Vec<Rc<Account>>,
    pub entries: Vec<Rc<Entry>>,
    pub reversed_by: BTreeMap<usize, usize>,
    pub holds: Vec<Rc<Hold>>,
    /// Each idempotency key, with its call and its result.
    pub claims: Vec<Rc<(String, Value, Value)>>,
    pub rows: Vec<Row>,
    pub imports: Vec<Rc<Import>>,
    pub rules: Vec<Rule>,
    pub rules_made: usize,
    /// By day and commodity, in the book's other currency.
    pub prices: BTreeMap<(Day, Currency), Decimal>,
    /// By category and first month.
    pub budgets: BTreeMap<(usize, Day), Budget>,
    /// Each friend's receivable and payable account.
    pub friends: BTreeMap<String, [Option<usize>; 2]>,
    pub records: Vec<Rc<Record>>,
}

impl Book {
    pub fn new(number: usize, creator: usize, today: Day, arguments: &Value) -> Outcome<Book> {
        let fiscal_year_start = arguments["fiscal_year_start"].as_i64().unwrap_or(1) as i32;
        require((1..=12).contains(&fiscal_year_start), INVALID)?;
        Ok(Book {
            number,
            name: arguments.owned("name").unwrap(),
            currency: Currency::named(arguments.text("currency").unwrap())?,
            fiscal_year_start,
            today,
            creator,
            members: [(creator, Role::Owner)].into(),
            assistant_access: false,
            assistant_writes: false,
            locks: Vec::new(),
            accounts: Vec::new(),
            entries: Vec::new(),
            reversed_by: BTreeMap::new(),
            holds: Vec::new(),
            claims: Vec::new(),
            rows: Vec::new(),
            imports: Vec::new(),
            rules: Vec::new(),
            rules_made: 0,
            prices: BTreeMap::new(),
            budgets: BTreeMap::new(),
            friends: BTreeMap::new(),
            records: Vec::new(),
        })
    }

    /// The placeholder for the id of one of the book's things.
    pub fn id(&self, kind: &str, index: usize) -> Value {
        json!(format!("#{kind} {}.{index}", self.number))
    }

    /// Another book's id is past the end of every list.
    pub fn index(&self, kind: &str, id: &Value) -> usize {
        let own = id.as_str().and_then(|id| id.strip_prefix(&format!("#{kind} {}.", self.number)));
        own.map_or(usize::MAX, |index| index.parse().unwrap())
    }

    /// Some books use a second currency, and the others only their own.
    pub fn foreign(&self) -> Option<Currency> {
        match self.currency.code {
            "EUR" => Currency::named("JPY").ok(),
            "JPY" => Currency::named("USD").ok(),
            _ => None,
        }
    }

    pub fn currency_named(&self, code: &Value) -> Outcome<Option<Currency>> {
        let Some(code) = code.as_str() else { return Ok(None) };
        let currency = Currency::named(code)?;
        require(currency == self.currency || Some(currency) == self.foreign(), UNMODELLED)?;
        Ok(Some(currency))
    }

    pub fn first_open_day(&self) -> Day {
        self.locks.last().map_or(Day::FIRST, |through| through.plus(1))
    }

    pub fn lines(&self, days: Days) -> impl Iterator<Item = (&Entry, &Line)> {
        let dated = self.entries.iter().filter(move |entry| days.contains(&entry.date));
        dated.flat_map(|entry| entry.lines.iter().map(move |line| (&**entry, line)))
    }

    /// By account and currency, debits positive, without zeros.
    pub fn sums(&self, days: Days) -> BTreeMap<(usize, Currency), Decimal> {
        let lines = self.lines(days).map(|(_, line)| ((line.account, line.currency), line.amount));
        totals(lines).into_iter().filter(|(_, sum)| !sum.is_zero()).collect()
    }

    /// In the account's natural sign.
    pub fn balance(&self, account: usize, currency: Currency, days: Days) -> Decimal {
        let own = |line: &&Line| (line.account, line.currency) == (account, currency);
        let lines = self.lines(days).map(|(_, line)| line).filter(own);
        self.accounts[account].natural(lines.map(|line| line.amount).sum())
    }

    /// The result of the earlier call with this key. If there is none, the key now gives `result`.
    pub fn claim(&mut self, key: &Value, call: Value, result: Value) -> Outcome<Option<Value>> {
        let Some(key) = key.as_str() else { return Ok(None) };
        if let Some(claim) = self.claims.iter().find(|claim| claim.0 == key) {
            require(claim.1 == call, "idempotency_conflict")?;
            return Ok(Some(claim.2.clone()));
        }
        self.claims.push(Rc::new((key.to_owned(), call, result)));
        Ok(None)
    }
}
