//! A book as `export_book` gives it. Amounts stay the decimal text that the extension wrote.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Page {
    pub head: Option<Head>,
    /// An `Entry` to a line.
    pub entries: String,
    pub prices: Vec<Price>,
    pub next_cursor: Option<Value>,
}

#[derive(Deserialize)]
pub struct Head {
    pub id: i64,
    pub name: String,
    pub currency: String,
    pub first_day: String,
    /// With their decimal places.
    pub currencies: BTreeMap<String, usize>,
    pub accounts: Vec<Account>,
}

#[derive(Deserialize)]
pub struct Account {
    pub id: i64,
    pub name: String,
    pub r#type: AccountType,
    pub kind: Option<String>,
    pub code: Option<String>,
    /// Debits are positive.
    pub balances: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AccountType {
    Asset,
    Liability,
    Equity,
    Income,
    Expense,
}

impl AccountType {
    pub fn name(self) -> &'static str {
        ["asset", "liability", "equity", "income", "expense"][self as usize]
    }
}

#[derive(Deserialize)]
pub struct Entry<'a> {
    pub id: i64,
    pub date: &'a str,
    pub kind: &'a str,
    pub payee: Option<String>,
    pub memo: Option<String>,
    pub reference: Option<String>,
    pub reverses: Option<i64>,
    pub lines: Vec<Line<'a>>,
}

#[derive(Deserialize)]
pub struct Line<'a> {
    pub account: i64,
    /// A debit is positive.
    pub amount: &'a str,
    pub currency: &'a str,
    pub tax_rate: Option<&'a str>,
}

/// One unit of `commodity` costs `price`.
#[derive(Deserialize)]
pub struct Price {
    pub date: String,
    pub commodity: String,
    pub price: String,
    pub currency: String,
}
