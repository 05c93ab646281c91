//! The accounts that a trade posts to without being told.

use std::rc::Rc;

use balance_core::{Currency, Error, Result};

use super::security::Security;
use crate::access::Language;
use crate::ledger::{Account, AccountKind, AccountType, Book, NewAccount};
use crate::pg::sql;

/// The account itself, or one below it if it is tied to a currency.
pub fn holder(book: &Book, name: &str, security: Currency) -> Result<Rc<Account>> {
    let account = book.money_account(name)?;
    if account.r#type != AccountType::Asset {
        let message = format!("{} is a liability, which cannot hold shares.", account.name);
        return Err(Error::invalid(
            message,
            "Name an asset account, such as one of kind brokerage.",
        ));
    }
    if account.currency.is_none_or(|held| held == security.code) {
        return Ok(account);
    }
    let below = format!("{}:{security}", account.name);
    let (kind, currency) = (Some(AccountKind::Brokerage), Some(security.code));
    let new = NewAccount { kind, currency, ..NewAccount::named(&below, AccountType::Asset) };
    Ok(book.find_or_create_account(new)?.0)
}

pub fn vesting_income(book: &Book, given: Option<&str>) -> Result<Rc<Account>> {
    let names = ["Income:Vested Shares", "Einnahmen:Mitarbeiteraktien"];
    category(book, given, names, AccountType::Income)
}

pub fn taxes(book: &Book, given: Option<&str>) -> Result<Rc<Account>> {
    category(book, given, ["Expenses:Taxes", "Ausgaben:Steuern"], AccountType::Expense)
}

/// Each security has its own, so that a bank row booked there counts as its dividend too.
pub fn dividends(book: &Book, security: &Security) -> Result<Rc<Account>> {
    if let Some(id) = security.dividend_account {
        return book.account_with_id(id);
    }
    let symbol = security.unit.code;
    let names = [format!("Income:Dividends:{symbol}"), format!("Einnahmen:Dividenden:{symbol}")];
    let account = category(book, None, [&names[0], &names[1]], AccountType::Income)?;
    let remember =
        "UPDATE balance.security SET dividend_account = $3 WHERE book_id = $1 AND symbol = $2";
    sql(remember, &[&book.id, &symbol, &account.id]).run();
    Ok(account)
}

fn category(
    book: &Book,
    given: Option<&str>,
    [english, german]: [&str; 2],
    r#type: AccountType,
) -> Result<Rc<Account>> {
    let usual = if book.language == Language::German { german } else { english };
    let account = match given {
        Some(name) => book.category(name)?,
        None => book.find_or_create_account(NewAccount::named(usual, r#type))?.0,
    };
    if account.r#type == r#type {
        return Ok(account);
    }
    let message = format!("{} is of type {}.", account.name, account.r#type);
    Err(Error::invalid(message, format!("Name a category of type {type}.", r#type = r#type)))
}
