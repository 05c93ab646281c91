//! `save_account` and `remove_account`.

use std::rc::Rc;

use balance_core::{Amount, Code, CurrencyCode, Date, Error, Result, account_name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kinds::suggested_kind;
use super::opening::{Opened, give_opening};
use crate::banking;
use crate::ledger::{Account, AccountKind, AccountType, Book, NewAccount};
use crate::or_none::OrNone;
use crate::pg::sql;
use crate::tool::{Effect, Write};

/// Creates an account or category, with missing parents; or renames, moves or changes the one that
/// `account` names. Also sets opening balances. The type and currency of a used account are fixed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveAccount {
    /// The account to change. Leave out to create one.
    account: Option<String>,
    /// The whole path, such as Expenses:Food:Groceries.
    name: Option<String>,
    /// Default: that of the kind, or of the parent.
    r#type: Option<AccountType>,
    /// Default: the book's; any for categories, equity, brokerage, receivable and payable.
    currency: Option<CurrencyCode>,
    /// Decimal places, to define a currency that ISO 4217 lacks.
    places: Option<u32>,
    /// Default: the parent's, or guessed from the name.
    kind: Option<AccountKind>,
    code: Option<String>,
    /// Money held, or debt owed (positive), at the start of opening_date. Replaces an earlier one.
    opening_balance: Option<Amount>,
    /// Default: as before, or today.
    opening_date: Option<Date>,
    /// Entries that would take it lower are refused. "none" lifts it.
    min_balance: Option<OrNone<Amount>>,
    /// False brings an archived account back.
    archived: Option<bool>,
}

#[derive(Serialize)]
pub struct Saved {
    account: Account,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<Account>,
    #[serde(flatten)]
    opened: Opened,
    #[serde(skip)]
    remark: Option<String>,
}

/// The first two are in the sentence that creates an account.
fn settings(account: &Account) -> [(&'static str, Option<String>); 7] {
    [
        ("name", Some(account.name.clone())),
        ("type", Some(account.r#type.to_string())),
        ("kind", account.kind.map(|kind| kind.to_string())),
        ("currency", account.currency.map(|currency| currency.to_string())),
        ("code", account.code.clone()),
        ("min_balance", account.min_balance.map(|limit| limit.to_string())),
        ("archived", account.archived.then(|| "yes".to_owned())),
    ]
}

impl Effect for Saved {
    fn summary(&self) -> String {
        let Account { name, r#type, .. } = &self.account;
        let what = match &self.was {
            None => format!("Create the {type} account {name}"),
            Some(was) => format!("Change the account {}", was.name),
        };
        let changed =
            settings(&self.account).into_iter().enumerate().filter_map(|(place, (label, new))| {
                let old = self.was.as_ref().map(|was| settings(was)[place].1.clone());
                let notable = old.map_or(place > 1 && new.is_some(), |old| old != new);
                let unset = if label == "archived" { "no" } else { "none" };
                notable.then(|| format!(", {label} {}", new.as_deref().unwrap_or(unset)))
            });
        let mut changed: String = changed.collect();
        let old_parent = self.was.as_ref().and_then(|was| account_name::parent(&was.name));
        if let Some(left) = old_parent.filter(|old| !name.starts_with(&format!("{old}:"))) {
            changed += &format!(", which moves it out of {left}");
        }
        match &self.opened {
            Opened { entry: Some(entry), .. } => {
                let remark = self.remark.as_ref().map_or(String::new(), |text| format!(" {text}"));
                format!("{what}{changed}, with an opening balance of {entry}.{remark}")
            }
            Opened { reversal: Some(_), .. } => {
                format!("{what}{changed}, and reverse its opening balance.")
            }
            _ => format!("{what}{changed}."),
        }
    }
}

impl Write for SaveAccount {
    const NAME: &str = "save_account";
    const UNDO: &str =
        "It can be undone: save_account changes the account again, and remove_account removes it.";
    type Effect = Saved;

    fn apply(self, book: &Book) -> Result<Saved> {
        book.define_currency_if_named(self.currency, self.places)?;
        let was = self.account.as_deref().map(|account| book.account(account)).transpose()?;
        let mut account = match &was {
            Some(was) => self.change(book, was)?,
            None => self.create(book)?,
        };
        let (opened, remark) = match (self.opening_balance, self.opening_date) {
            (None, None) => Default::default(),
            (balance, date) => give_opening(book, &account, balance, date)?,
        };
        // Last, so that the opening balance counts towards them.
        if self.min_balance.is_some() || self.archived == Some(true) {
            let min_balance = OrNone::over(self.min_balance, account.min_balance);
            let archived = self.archived.unwrap_or(account.archived);
            account = book.change_account(
                &account,
                Account { min_balance, archived, ..(*account).clone() },
            )?;
        }
        Ok(Saved {
            account: Rc::unwrap_or_clone(account),
            was: was.map(Rc::unwrap_or_clone),
            opened,
            remark,
        })
    }
}

impl SaveAccount {
    fn create(&self, book: &Book) -> Result<Rc<Account>> {
        let parent = self.name.as_deref().and_then(account_name::parent);
        let mut above = std::iter::successors(parent, |path| account_name::parent(path));
        let r#type = (self.r#type.or(self.kind.and_then(AccountKind::account_type)))
            .or_else(|| above.find_map(|path| Some(book.account_at(path)?.r#type)));
        let Some((name, r#type)) = self.name.as_deref().zip(r#type) else {
            return Err(Error::invalid(
                "A new account needs a `name` and a `type`.",
                "To change one, name it in `account`.",
            ));
        };
        let parent = parent.and_then(|parent| book.account_at(parent));
        let inherited = parent
            .and_then(|parent| parent.kind)
            .filter(|kind| *kind < AccountKind::SalesTax && kind.account_type() == Some(r#type));
        let kind = self.kind.or(inherited).or_else(|| suggested_kind(name, r#type));
        book.create_account(NewAccount {
            kind,
            code: self.code.as_deref(),
            currency: self.currency,
            ..NewAccount::named(name, r#type)
        })
    }

    fn change(&self, book: &Book, was: &Account) -> Result<Rc<Account>> {
        let changed = Account {
            name: self.name.clone().unwrap_or_else(|| was.name.clone()),
            r#type: self.r#type.unwrap_or(was.r#type),
            kind: self.kind.or(was.kind),
            code: self.code.clone().or_else(|| was.code.clone()),
            currency: self.currency.or(was.currency),
            archived: was.archived && self.archived != Some(false),
            ..was.clone()
        };
        banking::check_change(book, was, &changed)?;
        if changed.r#type != was.r#type {
            check_unplanned(book, was)?;
        }
        book.change_account(was, changed)
    }
}

/// A plan was checked against its accounts' types when it was saved, and is not checked again.
fn check_unplanned(book: &Book, account: &Account) -> Result<()> {
    let plan = "SELECT 'a budget' FROM balance.budget WHERE book_id = $1 AND account_id = $2
        UNION ALL SELECT 'a recurring item' FROM balance.recurring WHERE book_id = $1 AND $2 IN (account_id, other_id)
        UNION ALL SELECT 'a rule' FROM balance.bank_rule WHERE book_id = $1 AND bank_account = $2
        UNION ALL SELECT 'a rule' FROM balance.bank_rule_part WHERE book_id = $1 AND account_id = $2 LIMIT 1";
    sql(plan, &[&book.id, &account.id]).optional().map_or(Ok(()), |plan: String| {
        let message = format!("{} is in {plan}, so its type is fixed.", account.name);
        Err(Code::InUse.error(message, "Create another account of the type that you want."))
    })
}

/// Deletes an account or category that was never used, and otherwise archives it. An asset,
/// liability or equity account must have a zero balance.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveAccount {
    account: String,
}

#[derive(Serialize)]
pub struct Removed {
    account: Account,
    action: &'static str,
}

impl Effect for Removed {
    fn summary(&self) -> String {
        match self.account.archived {
            true => format!("Archive the account {}; its entries stay.", self.account.name),
            false => format!("Delete the account {}, which was never used.", self.account.name),
        }
    }
}

impl Write for RemoveAccount {
    const NAME: &str = "remove_account";
    const UNDO: &str = "It can be undone: save_account creates the account again, or brings it back from the archive.";
    type Effect = Removed;

    fn apply(self, book: &Book) -> Result<Removed> {
        let account = book.account(&self.account)?;
        let below = book.subtree(&account).split_off(1);
        for &id in &below {
            let child = book.account_with_id(id)?;
            if !child.archived {
                let message =
                    format!("{} has accounts below it, such as {}.", account.name, child.name);
                return Err(Code::InUse.error(message, "Remove or rename those first."));
            }
        }
        if below.is_empty() && book.delete_account(&account)? {
            return Ok(Removed {
                account: Account { archived: false, ..(*account).clone() },
                action: "deleted",
            });
        }
        let archived =
            book.change_account(&account, Account { archived: true, ..(*account).clone() })?;
        Ok(Removed { account: Rc::unwrap_or_clone(archived), action: "archived" })
    }
}
