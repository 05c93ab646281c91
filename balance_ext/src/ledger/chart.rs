//! Adding, changing and removing accounts.

use std::rc::Rc;

use balance_core::text::{check_length, fold, is_control, quoted};
use balance_core::{Amount, Code, CurrencyCode, Error, Result, account_name};

use super::{Account, AccountId, AccountKind, AccountType, Book};
use crate::access::Language;
use crate::pg::{self, Table, sql};

pub struct NewAccount<'a> {
    pub id: AccountId,
    pub name: &'a str,
    pub r#type: AccountType,
    pub kind: Option<AccountKind>,
    pub code: Option<&'a str>,
    /// By default the book's for an account that holds money, and otherwise any.
    pub currency: Option<CurrencyCode>,
    pub min_balance: Option<Amount>,
}

impl<'a> NewAccount<'a> {
    pub fn named(name: &'a str, r#type: AccountType) -> NewAccount<'a> {
        let id = AccountId(pg::next_id(c"account_id_seq"));
        NewAccount { id, name, r#type, kind: None, code: None, currency: None, min_balance: None }
    }
}

impl AccountKind {
    /// The type that an account of this kind has, if only one fits.
    pub fn account_type(self) -> Option<AccountType> {
        use AccountKind::*;
        Some(match self {
            Checking | Savings | Cash | Brokerage | Receivable | Property | InputTax | Transit => {
                AccountType::Asset
            }
            Card | Loan | Payable | SalesTax => AccountType::Liability,
            Opening | Conversion => AccountType::Equity,
            Fees => AccountType::Expense,
            Other => return None,
        })
    }

    fn holds_any_currency(self) -> bool {
        use AccountKind::*;
        matches!(self, Brokerage | Receivable | Payable | SalesTax | InputTax | Transit)
    }

    /// The English and German names under which Balance adds the accounts that it posts to itself.
    fn own_names(self) -> Option<[&'static str; 2]> {
        Some(match self {
            AccountKind::SalesTax => ["Liabilities:Sales Tax", "Verbindlichkeiten:Umsatzsteuer"],
            AccountKind::InputTax => ["Assets:Input Tax", "Vermögen:Vorsteuer"],
            AccountKind::Fees => ["Expenses:Bank Fees", "Ausgaben:Bankgebühren"],
            AccountKind::Opening => ["Equity:Opening Balances", "Eigenkapital:Anfangsbestände"],
            AccountKind::Conversion => ["Equity:Conversion", "Eigenkapital:Umrechnung"],
            AccountKind::Transit => ["Assets:Money in Transit", "Vermögen:Geldtransit"],
            _ => return None,
        })
    }
}

impl Book {
    /// Creates the account and its missing parents.
    pub fn create_account(&self, new: NewAccount) -> Result<Rc<Account>> {
        let (account, created) = self.find_or_create_account(new)?;
        if created { Ok(account) } else { Err(name_taken(&account.name)) }
    }

    /// The account with that path whatever its type, and whether this call created it.
    pub fn find_or_create_account(&self, new: NewAccount) -> Result<(Rc<Account>, bool)> {
        self.check_writable()?;
        let any_currency =
            !new.r#type.holds_money() || new.kind.is_some_and(AccountKind::holds_any_currency);
        let usual = (!any_currency).then_some(self.currency.code);
        let account = self.checked(Account {
            book: self.id,
            id: new.id,
            name: new.name.to_owned(),
            r#type: new.r#type,
            kind: new.kind,
            code: new.code.map(str::to_owned),
            currency: new.currency.or(usual),
            min_balance: new.min_balance,
            archived: false,
        })?;
        let folded = fold(&account.name);
        let Account { id, name, r#type, kind, code, currency, min_balance, archived, .. } =
            &account;
        let last_part = account_name::last_part(&folded);
        let existing = Table::write(c"account").claim(
            c"account_by_name",
            &[&self.id, &folded],
            &[
                &self.id,
                &folded,
                id,
                name,
                r#type,
                kind,
                code,
                currency,
                min_balance,
                archived,
                &last_part,
            ],
        );
        if existing.is_none() {
            self.touch("accounts", id);
        }
        let created = existing.is_none();
        Ok((Rc::new(existing.unwrap_or(account)), created))
    }

    /// The account as it may be stored, its parents created and spelled as they already are.
    fn checked(&self, mut account: Account) -> Result<Account> {
        account.name = account_name::check(&account.name)?;
        if let Some(kind) = account.kind
            && let Some(fitting) = kind.account_type().filter(|fitting| *fitting != account.r#type)
        {
            let message =
                format!("An account of kind {kind} is of type {fitting}, not {}.", account.r#type);
            return Err(Error::invalid(message, "Change `type` or `kind`."));
        }
        let currency = self.currency_of(&account)?;
        // A limit is in one currency.
        account.currency = account.currency.or(account.min_balance.map(|_| currency.code));
        account.min_balance = account.min_balance.map(|limit| currency.exact(limit)).transpose()?;
        account.code = account
            .code
            .map(|code| fold(code.trim()).to_uppercase())
            .filter(|code| !code.is_empty());
        if let Some(code) = &account.code {
            check_length("account code", code, 32)?;
            if code.contains(is_control) {
                return Err(Error::invalid(
                    "The account code has a control character.",
                    "Use one such as 4000.",
                ));
            }
            if let Some(other) = self.account_with_code(code).filter(|other| other.id != account.id)
            {
                let message = format!("{} already has the code {}.", other.name, quoted(code));
                return Err(Code::AlreadyExists.error(message, "Choose another code."));
            }
        }
        if let Some(path) = account_name::parent(&account.name) {
            let parent = match self.account_at(path) {
                Some(parent) => parent,
                None => self.find_or_create_account(NewAccount::named(path, account.r#type))?.0,
            };
            if parent.r#type != account.r#type {
                return Err(Error::invalid(
                    format!(
                        "{} is of type {}, and so is all below it.",
                        parent.name, parent.r#type
                    ),
                    format!("Put an account of type {} under another parent.", account.r#type),
                ));
            }
            account.name = format!("{}:{}", parent.name, account_name::last_part(&account.name));
        }
        Ok(account)
    }

    /// The active account of a kind that Balance posts to itself, created if the book has none.
    pub fn own_account(&self, kind: AccountKind) -> Result<Rc<Account>> {
        let (names, r#type) =
            kind.own_names().zip(kind.account_type()).expect("Balance posts to this kind");
        let first = "SELECT * FROM balance.account WHERE book_id = $1 AND type = $2 AND kind = $3 AND NOT archived
                     ORDER BY id + 0 LIMIT 1";
        if let Some(account) = sql(first, &[&self.id, &r#type, &kind]).optional() {
            return Ok(Rc::new(account));
        }
        let name = names[usize::from(self.language == Language::German)];
        let (account, _) = self.find_or_create_account(NewAccount {
            kind: Some(kind),
            ..NewAccount::named(name, r#type)
        })?;
        if account.kind.is_none() {
            self.change_account(&account, Account { kind: Some(kind), ..(*account).clone() })
        } else {
            Ok(account)
        }
    }

    /// Stores `new` in place of `old`. A new name moves the accounts below it too.
    pub fn change_account(&self, old: &Account, new: Account) -> Result<Rc<Account>> {
        let (old_path, new_path) = (fold(&old.name), fold(&account_name::tidy(&new.name)));
        if new_path.starts_with(&format!("{old_path}:")) {
            return Err(Error::invalid(
                "An account cannot move below itself.",
                "Choose another parent.",
            ));
        }
        if old_path != new_path && self.account_at(&new_path).is_some() {
            return Err(name_taken(&new.name));
        }
        let new = self.checked(new)?;
        let below = match new.name != old.name || new.r#type != old.r#type {
            true => self.subtree(old).split_off(1),
            false => Vec::new(),
        };
        if new.r#type != old.r#type && !below.is_empty() {
            let message = format!("{} has accounts below it, which share its type.", old.name);
            return Err(Code::InUse.error(message, "Create a new account of the other type."));
        }
        // After updating a version that its snapshot cannot see, a transaction would see two.
        if Table::read(c"account")
            .updatable(c"account_pkey")
            .first::<Account>(&[&self.id, &old.id])
            .is_none()
        {
            let message = format!("{} was changed after this transaction began.", old.name);
            return Err(Code::Busy.error(message, "Try again in a new transaction."));
        }
        if super::guards::affects_posting(old, &new) {
            // Before the row is locked: a post that waited for the row would hold the book lock.
            Book::exclude_writers(self.id);
        }
        self.store_account(&new);
        self.load_accounts(below.iter().copied());
        for id in below {
            let child = self.account_with_id(id)?;
            let rest: Vec<_> = child.name.split(':').skip(old.name.split(':').count()).collect();
            let name = account_name::check(&format!("{}:{}", new.name, rest.join(":")))?;
            self.witness(&name);
            self.store_account(&Account { name, ..(*child).clone() });
        }
        Ok(Rc::new(new))
    }

    fn store_account(&self, account: &Account) {
        let Account { id, name, r#type, kind, code, currency, min_balance, archived, .. } = account;
        sql(
            "UPDATE balance.account SET name = $3, folded_name = balance.fold($3),
                 last_part = split_part(balance.fold($3), ':', -1),
                 type = $4, kind = $5, code = $6, currency = $7, min_balance = $8, archived = $9
             WHERE book_id = $1 AND id = $2",
            &[&self.id, id, name, r#type, kind, code, currency, min_balance, archived],
        )
        .run();
        self.accounts.borrow_mut().remove(id);
        self.touch("accounts", id);
    }

    /// Deletes the account if nothing refers to it, and says whether it did.
    pub fn delete_account(&self, account: &Account) -> Result<bool> {
        Book::exclude_writers(self.id);
        let delete = "DELETE FROM balance.account WHERE book_id = $1 AND id = $2";
        match pg::subtransaction(|| Ok(sql(delete, &[&self.id, &account.id]).run())) {
            Ok(_) => {
                self.touch("accounts", account.id);
                Ok(true)
            }
            Err(error) if error.code == Code::InUse => Ok(false),
            Err(error) => Err(error),
        }
    }
}

fn name_taken(name: &str) -> Error {
    Code::AlreadyExists.error(
        format!("There is already an account {}.", quoted(name)),
        "Use it, or choose another name. save_account changes it when `account` names it.",
    )
}
