//! `list_books`: what an assistant needs to know before its second call.

use std::collections::BTreeMap;

use balance_core::{CurrencyCode, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ListAccounts;
use super::books::Described;
use crate::access::{BookChoice, Right, Standing};
use crate::attention::{OpenWork, open_work};
use crate::call::Call;
use crate::ledger::{Account, AccountKind, AccountType, Book};
use crate::page::{Limit, read_cursor};
use crate::pg::Table;
use crate::proposals::{self, Waiting};
use crate::size::json_bytes;
use crate::tool::{Action, Read};

const MOST_PROPOSALS_LISTED: usize = 10;
const MOST_PROPOSAL_BYTES: usize = 6_000;
/// The books of a page share this for their accounts' names.
const MOST_NAME_BYTES: usize = 16_000;
/// So that a million archived wallets are not walked through.
const MOST_ARCHIVED_PASSED: usize = 1_000;
/// Named before the others, of which there may be hundreds: one for each security or friend.
const EVERYDAY: [AccountKind; 3] = [AccountKind::Checking, AccountKind::Savings, AccountKind::Cash];

/// Call this first. Gives each book's date today, currency, language and lock date, the names of
/// its accounts and categories, what needs attention, and the proposals that wait for approval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListBooks {
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Books {
    total: usize,
    books: Vec<Listed>,
    next_cursor: Option<String>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    book: Described,
    /// Today's, for "last Friday".
    weekday: String,
    #[serde(flatten)]
    names: Option<Names>,
    needs_attention: Vec<OpenWork>,
    open_proposal_count: usize,
    /// The newest ones.
    open_proposals: Vec<Waiting>,
}

/// Of the active accounts, by type.
#[derive(Default, Serialize)]
struct Names {
    accounts: BTreeMap<AccountType, Vec<String>>,
    categories: BTreeMap<AccountType, Vec<String>>,
    /// Where it is not the book's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    account_currencies: BTreeMap<String, CurrencyCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<String>,
}

impl Action for ListBooks {
    const NAME: &str = "list_books";
    const OUTCOME: &str = "ok";
    const PAGED: &[&str] = &["books"];
    type Answer = Books;

    fn run(self, call: &Call) -> Result<Books> {
        let (limit, after) =
            (Limit::new(self.limit)?, read_cursor::<String, i64>(self.cursor.as_deref())?);
        let permit = |standing: &Standing| standing.permit(&call.caller, Right::Read);
        let (usable, refused): (Vec<_>, Vec<_>) =
            Standing::all(&call.caller).into_iter().partition(|standing| permit(standing).is_ok());
        if let ([], [first, ..]) = (&usable[..], &refused[..]) {
            permit(first)?;
        }
        let later = usable
            .iter()
            .filter(|standing| after.as_ref().is_none_or(|(_, id)| standing.book.id.0 > *id));
        let page = Vec::from_iter(later.take(limit.fetch() as usize));
        let may_name = call.caller.check_lists(ListAccounts::NAME).is_ok();
        let list = |standing: &&Standing| {
            call.in_book(Some(&BookChoice::Id(standing.book.id.0)), Right::Read, |book| {
                let waiting = proposals::waiting(Some(book.id));
                Ok(Listed {
                    book: Described::of(book, standing.role),
                    weekday: book.today.civil().strftime("%A").to_string(),
                    names: may_name.then(|| Names::of(book, MOST_NAME_BYTES / page.len())),
                    needs_attention: open_work(book, Period::ALWAYS)?,
                    open_proposal_count: waiting.len(),
                    open_proposals: newest(waiting),
                })
            })
        };
        let mut books = page.iter().map(list).collect::<Result<Vec<_>>>()?;
        let next_cursor = limit.cut(&mut books).map(|last| format!("book/{}", last.book.id));
        call.note(|event| event.book = None);
        Ok(Books { total: usable.len(), books, next_cursor })
    }
}

fn newest(waiting: Vec<Waiting>) -> Vec<Waiting> {
    let mut bytes = 0;
    let fits = |proposal: &Waiting| {
        bytes += json_bytes(proposal);
        bytes <= MOST_PROPOSAL_BYTES
    };
    waiting.into_iter().rev().take(MOST_PROPOSALS_LISTED).take_while(fits).collect()
}

impl Names {
    /// Reads no more accounts than it names. The types that are usually short come first, and each
    /// may take half of the room that is left, so that none crowds out the others.
    fn of(book: &Book, mut room: usize) -> Names {
        use AccountType::*;
        let (mut names, mut cut) = (Names::default(), Vec::new());
        let table = Table::read(c"account");
        let [mut by_kind, mut by_type] = [c"account_by_type"; 2].map(|index| table.latest(index));
        for r#type in [Equity, Income, Liability, Asset, Expense] {
            let least_left = if r#type == Expense { 0 } else { room / 2 };
            let (mut paths, mut archived) = (Vec::new(), 0);
            let mut add = |account: Account| {
                if account.archived {
                    archived += 1;
                    return archived <= MOST_ARCHIVED_PASSED;
                }
                let foreign = account.currency.filter(|code| *code != book.currency.code);
                let bytes = (account.name.len() + 3) * if foreign.is_some() { 3 } else { 1 };
                if room < least_left + bytes {
                    return false;
                }
                room -= bytes;
                names.account_currencies.extend(foreign.map(|code| (account.name.clone(), code)));
                paths.push(account.name);
                true
            };
            let mut everyday = EVERYDAY.iter().filter(|kind| kind.account_type() == Some(r#type));
            let stopped = everyday
                .any(|kind| by_kind.stops(&[&book.id, &r#type, kind], |row| add(row.read())))
                || by_type.stops(&[&book.id, &r#type], |row| {
                    let account: Account = row.read();
                    account.kind.is_some_and(|kind| EVERYDAY.contains(&kind)) || add(account)
                });
            cut.extend(stopped.then(|| r#type.to_string()));
            let list =
                if r#type.is_category() { &mut names.categories } else { &mut names.accounts };
            list.insert(r#type, book.without_headings(paths));
        }
        names.cut = (!cut.is_empty()).then(|| {
            format!("Not every {} account is named. list_accounts has all.", cut.join(", "))
        });
        names
    }
}
