//! What account types and currency symbols are called, in English and German.

use crate::currency::Currency;
use crate::words::{Folded, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Asset,
    Liability,
    Equity,
    Income,
    Expense,
}

/// Each type's names as the root of a path, and what else a column of types may call it.
static NAMES: [(Class, Words, Words); 5] = [
    (
        Class::Asset,
        Words::new(
            "asset|assets|current assets|fixed assets|aktiva|aktiv|vermögen|vermoegen|anlagevermögen|umlaufvermögen",
        ),
        Words::new(
            "bank|cash|inventory|prepayment|receivable|accounts receivable|current asset|fixed asset|other asset|\
             other assets|other current asset|other current assets|non current asset|aktivkonto",
        ),
    ),
    (
        Class::Liability,
        Words::new(
            "liability|liabilities|current liabilities|debt|debts|passiva|passiv|verbindlichkeit|verbindlichkeiten|\
             schulden|fremdkapital",
        ),
        Words::new(
            "credit card|payable|accounts payable|current liability|other current liability|other current liabilities|\
             long term liability|long term liabilities|non current liability|passivkonto",
        ),
    ),
    (Class::Equity, Words::new("equity|eigenkapital|kapital"), Words::new("capital")),
    (
        Class::Income,
        Words::new(
            "income|incomes|revenue|revenues|einnahme|einnahmen|einkommen|ertrag|erträge|ertraege|erlöse|erloese",
        ),
        Words::new("sales|other income|ertragskonto"),
    ),
    (
        Class::Expense,
        Words::new("expense|expenses|ausgabe|ausgaben|aufwand|aufwände|aufwendungen|kosten"),
        Words::new(
            "cost of goods sold|cogs|direct costs|overhead|overheads|depreciation|other expense|other expenses|\
             aufwandskonto",
        ),
    ),
];

impl Class {
    /// By the first part of an account's path.
    pub fn of_path(path: &str) -> Option<Class> {
        let root = Folded::new(path.split(':').next()?);
        NAMES.iter().find(|(_, roots, _)| roots.equal(&root)).map(|(class, ..)| *class)
    }

    pub(super) fn named(cell: &str) -> Option<Class> {
        let name = Folded::new(cell);
        let found = NAMES.iter().find(|(_, roots, more)| roots.equal(&name) || more.equal(&name));
        found.map(|(class, ..)| *class)
    }
}

/// The codes that a symbol such as `$` can mean, the likeliest first.
pub fn currencies_of_symbol(symbol: &str) -> Vec<&'static str> {
    Currency::parse(symbol).into_iter().flat_map(Currency::codes).collect()
}
