//! The people who share expenses with us, and their accounts.

use std::collections::BTreeMap;
use std::rc::Rc;

use balance_core::text::{check_length, closest, fold, is_control, quoted};
use balance_core::{Amount, Code, Currency, CurrencyCode, Error, Period, Result, account_name};
use foldhash::HashMap;

use crate::access::Language;
use crate::ledger::{Account, AccountId, AccountKind, Book, Line, NewAccount};
use crate::pg::sql;

/// The household.
pub const US: &str = "us";
/// Taken for a friend, one of these would turn our spending into a debt.
const ALSO_US: [&str; 6] = [US, "we", "me", "i", "myself", "ourselves"];
const MOST_FRIENDS: usize = 2_000;

/// What each friend owes us, by currency. It is negative where we owe them.
pub type Owed = BTreeMap<(String, CurrencyCode), Amount>;

struct Friend {
    name: String,
    receivable: Option<AccountId>,
    payable: Option<AccountId>,
}

/// By folded name.
pub struct Friends(BTreeMap<String, Friend>);

/// The name of a friend or a group, without needless spaces.
pub fn tidy_name(what: &str, given: &str) -> Result<String> {
    check_length(what, given, 60)?;
    let name = account_name::tidy(given);
    if name.is_empty() || name.contains(is_control) {
        let message = format!("The {what} {} is empty or has a control character.", quoted(given));
        return Err(Error::invalid(message, "Give a short, plain name."));
    }
    Ok(name)
}

const MOST_NAMED: usize = 20;

/// The error for a name that is not among the `known` ones.
pub fn unknown<'a>(what: &str, wanted: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known = Vec::from_iter(known);
    let hint = match closest(wanted, known.iter().copied()).join(", ") {
        near if !near.is_empty() => format!("Did you mean: {near}?"),
        _ if (1..=MOST_NAMED).contains(&known.len()) => format!("There are: {}.", known.join(", ")),
        _ => "shared_balances shows the friends and groups.".to_owned(),
    };
    Code::NotFound.error(format!("There is no {what} {}.", quoted(wanted)), hint)
}

impl Friends {
    pub fn load(book: &Book) -> Friends {
        let all = "SELECT name, receivable_id, payable_id FROM balance.friend WHERE book_id = $1";
        let friend = |(name, receivable, payable): (String, _, _)| {
            (fold(&name), Friend { name, receivable, payable })
        };
        Friends(sql(all, &[&book.id]).all().into_iter().map(friend).collect())
    }

    /// The name as it was first spelled, or `US`.
    pub fn find(&self, given: &str) -> Result<String> {
        let folded = fold(&tidy_name("name", given)?);
        if ALSO_US.contains(&folded.as_str()) {
            return Ok(US.to_owned());
        }
        let names = self.0.values().map(|friend| friend.name.as_str());
        let found = self.0.get(&folded).map(|friend| friend.name.clone());
        found.ok_or_else(|| unknown("friend", given, names))
    }

    pub fn find_or_add(&mut self, book: &Book, given: &str) -> Result<String> {
        match self.find(given) {
            Err(error) if error.code == Code::NotFound => {}
            found => return found,
        }
        let name = tidy_name("name", given)?;
        if name.contains(':') {
            let message = format!("The name {} has a colon.", quoted(&name));
            return Err(Error::invalid(message, "Leave it out: the name also names an account."));
        }
        if self.0.len() >= MOST_FRIENDS {
            let message = format!("A book has at most {MOST_FRIENDS} friends.");
            return Err(Code::TooLarge.error(message, "Use one name for a party that pays as one."));
        }
        sql("INSERT INTO balance.friend VALUES ($1, $2)", &[&book.id, &name]).run();
        self.0.insert(fold(&name), Friend { name: name.clone(), receivable: None, payable: None });
        Ok(name)
    }

    fn owners(&self) -> HashMap<AccountId, &str> {
        let mut owners = HashMap::default();
        for Friend { name, receivable, payable } in self.0.values() {
            owners.extend([*receivable, *payable].into_iter().flatten().map(|id| (id, &**name)));
        }
        owners
    }

    /// What these amounts on accounts add to what friends owe us.
    pub fn owed_by(
        &self,
        amounts: impl Iterator<Item = (AccountId, CurrencyCode, Amount)>,
    ) -> Owed {
        let (owners, mut owed) = (self.owners(), Owed::new());
        for (account, currency, amount) in amounts {
            if let Some(&name) = owners.get(&account) {
                *owed.entry((name.to_owned(), currency)).or_default() += amount;
            }
        }
        owed
    }

    pub fn owed_in_ledger(&self, book: &Book) -> Owed {
        let accounts: Vec<_> = self.owners().into_keys().collect();
        let balances = book.balances_of(&accounts, Period::ALWAYS).into_iter();
        self.owed_by(balances.map(|balance| (balance.account, balance.currency, balance.amount)))
    }

    /// The line of a new debt: the friend's to us if positive, else ours to them.
    pub fn debt_line(
        &mut self,
        book: &Book,
        name: &str,
        amount: Amount,
        currency: Currency,
    ) -> Result<Line> {
        Ok(Line::new(&*self.account(book, name, amount.is_positive())?, amount, currency))
    }

    /// The lines that add `change` to what the friend owes us, and leave what then remains on
    /// only one of their two accounts.
    pub fn netting_lines(
        &mut self,
        book: &Book,
        name: &str,
        change: Amount,
        currency: Currency,
    ) -> Result<Vec<Line>> {
        let held = |account: Option<AccountId>| -> Amount {
            let balances = book.balances_of(account.as_slice(), Period::ALWAYS).into_iter();
            balances.filter(|held| held.currency == currency.code).map(|held| held.amount).sum()
        };
        let friend = &self.0[&fold(name)];
        let (receivable, payable) = (held(friend.receivable), held(friend.payable));
        let remaining = receivable + payable + change;
        let changes = [
            (true, remaining.max(Amount::ZERO) - receivable),
            (false, remaining.min(Amount::ZERO) - payable),
        ];
        let line = |(owes_us, amount)| {
            Ok(Line::new(&*self.account(book, name, owes_us)?, amount, currency))
        };
        changes.into_iter().filter(|(_, amount)| !amount.is_zero()).map(line).collect()
    }

    /// The friend's receivable or payable account, created when it is first needed.
    fn account(&mut self, book: &Book, name: &str, owes_us: bool) -> Result<Rc<Account>> {
        let friend = self.0.get_mut(&fold(name)).expect("debts are of known friends");
        let (slot, kind, parents) = if owes_us {
            let parents = ["Assets:Owed by Friends", "Vermögen:Forderungen an Freunde"];
            (&mut friend.receivable, AccountKind::Receivable, parents)
        } else {
            let parents =
                ["Liabilities:Owed to Friends", "Verbindlichkeiten:Schulden bei Freunden"];
            (&mut friend.payable, AccountKind::Payable, parents)
        };
        if let Some(id) = *slot {
            return book.account_with_id(id);
        }
        let r#type = kind.account_type().expect("these kinds have a type");
        let parent = parents[usize::from(book.language == Language::German)];
        let create = |path: &str| {
            let new = NewAccount { kind: Some(kind), ..NewAccount::named(path, r#type) };
            // The entry names it. Previews that would each create it can then be confirmed in turn.
            book.unwitnessed(|| book.find_or_create_account(new))
        };
        create(parent)?;
        let (account, _) = create(&format!("{parent}:{name}"))?;
        if account.r#type != r#type {
            let message = format!("{} is of type {}, not {type}.", account.name, account.r#type);
            return Err(Error::invalid(message, "Rename it with save_account."));
        }
        *slot = Some(account.id);
        sql(
            "UPDATE balance.friend SET receivable_id = $3, payable_id = $4 WHERE book_id = $1 AND name = $2",
            &[&book.id, &name, &friend.receivable, &friend.payable],
        )
        .run();
        Ok(account)
    }
}
