//! Which of the book's accounts a journal's are, and adding those that it lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use balance_core::text::{counted, fold, quoted};
use balance_core::{Code, Currency, Error, Result, account_name};
use balance_statements::journal::{self, Class, Journal};

use crate::ledger::{Account, AccountId, AccountKind, AccountType, Book, NewAccount};
use crate::pg::{Stored, check_for_cancel};

const MOST_ACCOUNTS: usize = 20_000;
const MOST_NAMED: usize = 30;

#[derive(Default)]
pub struct Accounts {
    /// In the journal's order.
    pub all: Vec<Rc<Account>>,
    pub new: BTreeSet<AccountId>,
    /// Those found by a code or by the end of their path.
    pub read_as: BTreeMap<String, String>,
}

/// Types by account, for those below it too, or by how a name or code starts, as in `4*`.
pub type Types = BTreeMap<String, AccountType>;

pub fn resolve(
    book: &Book,
    journal: &Journal,
    currencies: &[Currency],
    types: &Types,
) -> Result<Accounts> {
    check_count(journal)?;
    let mut held = vec![BTreeSet::new(); journal.accounts.len()];
    for posting in journal.transactions.iter().flat_map(|transaction| &transaction.postings) {
        held[posting.account].insert(currencies[posting.currency]);
    }
    // All are looked up before any is added, so that none is taken for another of the file's.
    let mut plans = Vec::new();
    for (place, written) in journal.accounts.iter().enumerate() {
        check_for_cancel();
        let path = account_name::check(&written.name).map_err(|error| at_line(written, error))?;
        plans.push((fold(&path), place, plan(book, written, types)?));
    }
    // Parents come first, or their children would create them without the file's details.
    plans.sort_by(|one, other| (&one.0, one.1).cmp(&(&other.0, other.1)));

    let (mut accounts, mut all, mut untyped) = (Accounts::default(), BTreeMap::new(), Vec::new());
    for same in plans.chunk_by(|one, other| one.0 == other.0) {
        let written = &journal.accounts[same[0].1];
        let codes = same.iter().filter_map(|(_, place, _)| journal.accounts[*place].code.as_ref());
        check_one_code(written, codes.collect())?;
        let account = match &same[0].2 {
            Plan::Use(account) => account.clone(),
            Plan::Add(r#type) => {
                let held = same.iter().flat_map(|(_, place, _)| &held[*place]).copied().collect();
                let added = add(book, written, *r#type, held);
                let added = added.map_err(|error| at_line(written, error))?;
                accounts.new.insert(added.id);
                added
            }
            Plan::Ask => {
                untyped.push(written);
                continue;
            }
        };
        if fold(&account.name) != same[0].0 {
            accounts.read_as.insert(written.name.clone(), account.name.clone());
        }
        all.extend(same.iter().map(|(_, place, _)| (*place, account.clone())));
    }
    if !untyped.is_empty() {
        return Err(ask_for_types(&untyped));
    }
    accounts.all = all.into_values().collect();
    Ok(accounts)
}

/// Parents count, since they are created too.
fn check_count(journal: &Journal) -> Result<()> {
    let mut paths = BTreeSet::new();
    for written in &journal.accounts {
        // A path that is too deep is refused later, with its line.
        let levels = std::iter::successors(Some(&*written.name), |path| account_name::parent(path));
        paths.extend(levels.take(account_name::MOST_PARTS));
        if paths.len().max(journal.accounts.len()) > MOST_ACCOUNTS {
            let message =
                format!("The file has more than {MOST_ACCOUNTS} accounts, parents included.");
            return Err(Code::TooLarge.error(message, "Check which column names them."));
        }
    }
    Ok(())
}

enum Plan {
    Use(Rc<Account>),
    Add(AccountType),
    Ask,
}

fn plan(book: &Book, written: &journal::Account, types: &Types) -> Result<Plan> {
    let name = written.name.as_str();
    let stated = given_type(written, types).or(written.class.map(AccountType::from));
    if let Some(account) = book.account_at(name) {
        let Some(other) = stated.filter(|stated| *stated != account.r#type) else {
            return Ok(Plan::Use(account));
        };
        let message =
            format!("{} is of type {} in the book, not {other}.", account.name, account.r#type);
        let error = Error::invalid(message, "Rename one of the two, or import into an empty book.");
        return Err(at_line(written, error));
    }
    let root = || book.account_at(account_name::shortened(name, 1)).map(|root| root.r#type);
    Ok(match stated.or_else(root).or(Class::of_path(name).map(AccountType::from)) {
        Some(r#type) => Plan::Add(r#type),
        None => book.account(name).map_or(Plan::Ask, Plan::Use),
    })
}

/// The longest pattern that fits wins.
fn given_type(written: &journal::Account, types: &Types) -> Option<AccountType> {
    let name = fold(&account_name::tidy(&written.name));
    let code = fold(written.code.as_deref().unwrap_or_default());
    let fits = |pattern: &str| {
        let pattern = fold(&account_name::tidy(pattern));
        match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start) || code.starts_with(start),
            None => name == pattern || code == pattern || name.starts_with(&(pattern + ":")),
        }
    };
    let fitting = types.iter().filter(|(pattern, _)| fits(pattern));
    fitting.max_by_key(|(pattern, _)| pattern.len()).map(|(_, r#type)| *r#type)
}

fn add(
    book: &Book,
    written: &journal::Account,
    r#type: AccountType,
    held: BTreeSet<Currency>,
) -> Result<Rc<Account>> {
    let last = fold(account_name::last_part(&written.name));
    let is_opening = ["opening", "anfangsbest", "eröffnung"].iter().any(|word| last.contains(word));
    let guessed = (r#type == AccountType::Equity && is_opening).then_some(AccountKind::Opening);
    let only = held.first().filter(|_| held.len() == 1 && r#type.holds_money());
    let (account, _) = book.find_or_create_account(NewAccount {
        kind: written.kind.clone().map(AccountKind::load).transpose()?.or(guessed),
        code: written.code.as_deref().filter(|code| book.account_with_code(code).is_none()),
        currency: only.map(|currency| currency.code),
        ..NewAccount::named(&written.name, r#type)
    })?;
    match account.currency {
        Some(_) if held.len() > 1 => {
            book.change_account(&account, Account { currency: None, ..(*account).clone() })
        }
        _ => Ok(account),
    }
}

fn check_one_code(written: &journal::Account, codes: BTreeSet<&String>) -> Result<()> {
    let [one, other, ..] = Vec::from_iter(codes)[..] else { return Ok(()) };
    Err(Code::Ambiguous.error(
        format!(
            "The accounts {} and {} are both named {}.",
            quoted(one),
            quoted(other),
            quoted(&written.name)
        ),
        "Rename one of them in the file.",
    ))
}

fn ask_for_types(untyped: &[&journal::Account]) -> Error {
    let root = |written: &&journal::Account| quoted(account_name::shortened(&written.name, 1));
    let roots = Vec::from_iter(untyped.iter().map(root).collect::<BTreeSet<_>>());
    let more = if roots.len() > MOST_NAMED { " and more" } else { "" };
    Code::Ambiguous.error(
        format!(
            "The file does not show the type of {}: {}{more}.",
            counted(untyped.len(), "account", "accounts"),
            roots[..roots.len().min(MOST_NAMED)].join(", ")
        ),
        format!(
            "Give each as asset, liability, equity, income or expense: --type {}=asset, \
             or --type '4*=expense' for every name or code that starts with 4.",
            roots[0].replace('"', "'")
        ),
    )
}

fn at_line(written: &journal::Account, error: Error) -> Error {
    error.within(format_args!("Line {}", written.line))
}

impl From<Class> for AccountType {
    fn from(class: Class) -> AccountType {
        match class {
            Class::Asset => AccountType::Asset,
            Class::Liability => AccountType::Liability,
            Class::Equity => AccountType::Equity,
            Class::Income => AccountType::Income,
            Class::Expense => AccountType::Expense,
        }
    }
}
