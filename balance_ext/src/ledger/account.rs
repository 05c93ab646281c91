//! Accounts, and finding the one that a caller means.

use std::collections::BTreeSet;
use std::rc::Rc;

use balance_core::text::{closest, fold, quoted};
use balance_core::{Amount, Code, Currency, CurrencyCode, Error, Result, account_name};
use serde::Serialize;

use super::{Book, totals};
use crate::access::BookId;
use crate::pg::{Cache, FromRow, Row, Table, id_type, sql, text_enum};

/// Names searched for near misses, so that a typing mistake is quick among a million wallets.
const MOST_COMPARED: i64 = 5_000;
/// Without a near miss, a hint names every account that could stand there if they take no more.
const MOST_HINT_BYTES: usize = 1_500;

thread_local! {
    static CACHED: Cache<(BookId, AccountId), Rc<Account>> = const { Cache::new() };
}

id_type!(AccountId);
text_enum!(AccountType { Asset = "asset", Liability = "liability", Equity = "equity", Income = "income", Expense = "expense" });
text_enum!(
    /// What an account is for. Those from `SalesTax` on are the ones that Balance posts to itself.
    AccountKind {
        Checking = "checking", Savings = "savings", Cash = "cash", Card = "card", Loan = "loan",
        Brokerage = "brokerage", Receivable = "receivable", Payable = "payable", Property = "property",
        Other = "other", SalesTax = "sales_tax", InputTax = "input_tax", Fees = "fees",
        Opening = "opening", Conversion = "conversion", Transit = "transit",
    }
);

impl AccountType {
    pub const ALL: [AccountType; 5] = {
        use AccountType::*;
        [Asset, Liability, Equity, Income, Expense]
    };

    pub fn grows_by_debit(self) -> bool {
        matches!(self, AccountType::Asset | AccountType::Expense)
    }

    pub fn is_category(self) -> bool {
        matches!(self, AccountType::Income | AccountType::Expense)
    }

    /// Whether it is something owned or owed.
    pub fn holds_money(self) -> bool {
        matches!(self, AccountType::Asset | AccountType::Liability)
    }

    /// Turns a debit-positive amount into the natural sign, and back.
    pub fn natural(self, amount: Amount) -> Amount {
        if self.grows_by_debit() { amount } else { -amount }
    }
}

#[derive(Clone, Serialize)]
pub struct Account {
    #[serde(skip)]
    pub book: BookId,
    pub id: AccountId,
    pub name: String,
    pub r#type: AccountType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<AccountKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// `None` holds any currency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<CurrencyCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_balance: Option<Amount>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
}

/// Reads a whole row of `balance.account`.
impl FromRow for Account {
    fn from_row(row: &mut Row) -> Account {
        let book = row.take();
        let (id, name, r#type, kind, code, currency, min_balance, archived) = row.skip(1).read();
        row.skip(1);
        Account { book, id, name, r#type, kind, code, currency, min_balance, archived }
    }
}

impl Book {
    /// Reads the accounts that exist in one pass, so that `account_with_id` finds them ready.
    pub fn load_accounts(&self, ids: impl IntoIterator<Item = AccountId>) {
        let mut loaded = self.accounts.borrow_mut();
        let wanted = ids.into_iter().filter(|id| !loaded.contains_key(id));
        let mut wanted: Vec<_> = wanted.map(|id| (self.id, id)).collect();
        if wanted.is_empty() {
            return;
        }
        wanted.sort_unstable();
        wanted.dedup();
        let read = |keys: Vec<(BookId, AccountId)>| {
            let table = Table::read(c"account");
            let mut scan = table.latest(c"account_pkey");
            keys.into_iter()
                .filter_map(|key| Some((key, Rc::new(scan.first(&[&key.0, &key.1])?))))
                .collect()
        };
        CACHED.with(|cached| {
            cached.get_all(wanted, read, |(_, id), account| drop(loaded.insert(id, account)))
        });
    }

    pub fn account_with_id(&self, id: AccountId) -> Result<Rc<Account>> {
        let loaded = || self.accounts.borrow().get(&id).cloned();
        let found = loaded().or_else(|| {
            self.load_accounts([id]);
            loaded()
        });
        found.ok_or_else(|| {
            Code::NotFound.error(
                format!("There is no account {id} in this book."),
                "Look its id up with balance.account_id.",
            )
        })
    }

    /// The account with this whole path.
    pub fn account_at(&self, path: &str) -> Option<Rc<Account>> {
        let folded = fold(&account_name::tidy(path));
        Table::read(c"account").find(c"account_by_name", &[&self.id, &folded]).map(Rc::new)
    }

    pub fn account_with_code(&self, code: &str) -> Option<Rc<Account>> {
        Table::read(c"account")
            .find(c"account_by_code", &[&self.id, &fold(code.trim()).to_uppercase()])
            .map(Rc::new)
    }

    /// The account with this path, this code, or this end of a path, in any letter case.
    pub fn account(&self, wanted: &str) -> Result<Rc<Account>> {
        self.account_suggesting(wanted, &AccountType::ALL)
    }

    fn account_suggesting(&self, wanted: &str, types: &[AccountType]) -> Result<Rc<Account>> {
        if let Some(account) = self.account_at(wanted).or_else(|| self.account_with_code(wanted)) {
            return Ok(account);
        }
        let ending = format!(":{}", fold(&account_name::tidy(wanted)));
        let mut matching: Vec<Account> = sql(
            "SELECT * FROM balance.account WHERE book_id = $1 AND last_part = $2 AND right(folded_name, length($3)) = $3
             ORDER BY archived, folded_name LIMIT 11",
            &[&self.id, &account_name::last_part(&ending), &ending],
        )
        .all();
        if matching.first().is_some_and(|account| !account.archived) {
            matching.retain(|account| !account.archived);
        }
        if matching.len() > 1 {
            let names: Vec<_> = matching.iter().map(|account| account.name.as_str()).collect();
            let message =
                format!("{} fits more than one account: {}.", quoted(wanted), names.join(", "));
            return Err(Code::Ambiguous.error(message, "Give the whole path."));
        }
        matching.pop().map(Rc::new).ok_or_else(|| self.no_such_account(wanted, types))
    }

    fn no_such_account(&self, wanted: &str, types: &[AccountType]) -> Error {
        let active = "SELECT name FROM balance.account WHERE book_id = $1 AND type = ANY ($2) AND NOT archived
                      ORDER BY id LIMIT $3";
        let names: Vec<String> = sql(active, &[&self.id, &types, &MOST_COMPARED]).all();
        let hint = match closest(wanted, names.iter().map(String::as_str)).join(", ") {
            near if !near.is_empty() => {
                format!("Did you mean: {near}? Otherwise save_account adds one.")
            }
            _ if (1..=MOST_HINT_BYTES).contains(&names.iter().map(|name| name.len() + 2).sum()) => {
                let paths = self.without_headings(names);
                format!(
                    "Use one of: {}. If none fits, ask before adding one with save_account.",
                    paths.join(", ")
                )
            }
            _ => "list_accounts shows them all; save_account adds one.".to_owned(),
        };
        Code::NotFound.error(format!("There is no account {}.", quoted(wanted)), hint)
    }

    /// The paths in order, less those such as `Expenses` that only head others of them.
    pub fn without_headings(&self, mut paths: Vec<String>) -> Vec<String> {
        let tops: BTreeSet<_> =
            paths.iter().filter_map(|path| Some(path.split_once(':')?.0)).collect();
        let only_heads = |account: &Rc<Account>| {
            account.kind.is_none() && account.code.is_none() && !totals::has_any(account)
        };
        let headings = tops.into_iter().filter_map(|top| self.account_at(top)).filter(only_heads);
        let headings: BTreeSet<_> = headings.map(|account| account.name.clone()).collect();
        paths.retain(|path| !headings.contains(path));
        paths.sort_unstable();
        paths
    }

    /// An asset or liability account.
    pub fn money_account(&self, wanted: &str) -> Result<Rc<Account>> {
        self.account_that(
            wanted,
            &[AccountType::Asset, AccountType::Liability],
            "an asset or liability account, such as a bank account or a card",
        )
    }

    /// An income or expense account.
    pub fn category(&self, wanted: &str) -> Result<Rc<Account>> {
        self.account_that(
            wanted,
            &[AccountType::Income, AccountType::Expense],
            "an income or expense account",
        )
    }

    /// A category of this type.
    pub fn category_of(&self, r#type: AccountType, wanted: &str) -> Result<Rc<Account>> {
        self.account_that(wanted, &[r#type], &format!("an {type} account"))
    }

    fn account_that(
        &self,
        wanted: &str,
        types: &[AccountType],
        fitting: &str,
    ) -> Result<Rc<Account>> {
        match self.account_suggesting(wanted, types)? {
            account if types.contains(&account.r#type) => Ok(account),
            account => Err(Error::invalid(
                format!("{} is of type {}.", account.name, account.r#type),
                format!("Name {fitting}; list_accounts shows them."),
            )),
        }
    }

    pub fn accounts_of(&self, types: &[AccountType]) -> Vec<AccountId> {
        sql(
            "SELECT id FROM balance.account WHERE book_id = $1 AND type = ANY ($2)",
            &[&self.id, &types],
        )
        .all()
    }

    /// The conversion accounts, and the rest of equity.
    pub fn equity_accounts(&self) -> (Vec<AccountId>, Vec<AccountId>) {
        let all: Vec<(AccountId, Option<AccountKind>)> = sql(
            "SELECT id, kind FROM balance.account WHERE book_id = $1 AND type = 'equity'",
            &[&self.id],
        )
        .all();
        let ids = |conversion: bool| {
            let chosen = all
                .iter()
                .filter(|(_, kind)| (*kind == Some(AccountKind::Conversion)) == conversion);
            chosen.map(|(id, _)| *id).collect()
        };
        (ids(true), ids(false))
    }

    /// The account and all below it.
    pub fn subtree(&self, account: &Account) -> Vec<AccountId> {
        // ';' follows ':', so the range is every name that starts with the path and a colon.
        let below = "SELECT id FROM balance.account WHERE book_id = $1 AND folded_name > $2 || ':' AND folded_name < $2 || ';'";
        let mut ids = vec![account.id];
        ids.extend(sql(below, &[&self.id, &fold(&account.name)]).all::<AccountId>());
        ids
    }

    /// The currency that the account is in, or the book's if it holds any.
    pub fn currency_of(&self, account: &Account) -> Result<Currency> {
        account.currency.map_or(Ok(self.currency), |code| self.currency_named(code))
    }
}
