//! `import_journal`: existing books, all or nothing.

use std::collections::BTreeMap;

use balance_core::text::counted;
use balance_core::{Code, CurrencyCode, Date, Period, Result};
use balance_statements::{Context, DateOrder, DecimalMark, Mapping, journal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::accounts::{self, Accounts, Types};
use super::currencies;
use super::incoming::{self, Incoming};
use super::repeats::{self, Repeat};
use crate::ledger::register::Sums;
use crate::ledger::{AccountId, AccountType, Book};
use crate::pg::{check_for_cancel, text_enum};
use crate::tool::{Effect, Write};

const MOST_SHOWN: usize = 80;

text_enum!(Similar { Skip = "skip", Post = "post" });

/// Posts the entries of a general-ledger CSV that the book does not have yet.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportJournal {
    content: String,
    filename: Option<String>,
    #[serde(default)]
    types: Types,
    /// Codes for the file's symbols.
    #[serde(default)]
    currencies: BTreeMap<String, CurrencyCode>,
    /// What to do with entries that are nearly the same as the book's.
    similar: Option<Similar>,
    mapping: Option<Spelling>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spelling {
    date_order: Option<DateOrder>,
    decimal_mark: Option<DecimalMark>,
}

#[derive(Default, Serialize)]
pub struct Imported {
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<String>,
    entries: usize,
    first_date: Option<Date>,
    last_date: Option<Date>,
    /// Left out, because the book has them.
    duplicates: usize,
    /// Left out, because they move no money.
    empty: usize,
    /// Balanced through the conversion account.
    exchanges: usize,
    new_accounts: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    new_units: Vec<Unit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    read_as: Vec<Reading>,
    accounts: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_shown: Option<String>,
}

#[derive(Serialize)]
struct Unit {
    currency: CurrencyCode,
    places: u32,
}

#[derive(Serialize)]
struct Reading {
    in_file: String,
    in_book: String,
}

#[derive(Serialize)]
struct Change {
    account: String,
    r#type: AccountType,
    new: bool,
    /// In the account's natural sign.
    change: Sums,
}

impl Effect for Imported {
    fn summary(&self) -> String {
        let mut summary = format!("Import {}", counted(self.entries, "entry", "entries"));
        if let Some((first, last)) = self.first_date.zip(self.last_date) {
            summary += &format!(" from {first} to {last}");
        }
        if self.new_accounts > 0 {
            summary += &format!(", adding {}", counted(self.new_accounts, "account", "accounts"));
        }
        if self.duplicates > 0 {
            summary += &format!(", and skip {} already in the book", self.duplicates);
        }
        summary + "."
    }
}

impl Write for ImportJournal {
    const NAME: &str = "import_journal";
    const UNDO: &str =
        "Entries can only be reversed one by one, so try a file in a new book first if in doubt.";
    type Effect = Imported;

    fn apply(self, book: &Book) -> Result<Imported> {
        let journal = read(book, self.content, self.mapping.unwrap_or_default())?;
        let currencies = currencies::resolve(book, &journal, &self.currencies)?;
        let mut accounts = accounts::resolve(book, &journal, &currencies.all, &self.types)?;
        let equity = book.accounts_of(&[AccountType::Equity]);
        let in_file = journal.transactions.len();
        let mut entries = Vec::with_capacity(in_file);
        for transaction in journal.transactions {
            check_for_cancel();
            entries.extend(Incoming::new(book, transaction, &accounts, &currencies.all)?);
        }
        // An exchange may have added the conversion account.
        let added = book.accounts_of(&[AccountType::Equity]).into_iter();
        accounts.new.extend(added.filter(|id| !equity.contains(id)));
        let empty = in_file - entries.len();
        let duplicates = drop_repeats(book, &mut entries, self.similar)?;
        let changes = changes(book, &entries, &accounts)?;
        // An account that only repeats name was renamed since, and must not come back.
        for unused in accounts.new.iter().rev().filter(|id| !changes.contains_key(id)) {
            let account = book.account_with_id(*unused)?;
            if book.subtree(&account).len() == 1 {
                book.delete_account(&account)?;
            }
        }
        let readings = currencies.read_as.into_iter().chain(accounts.read_as);
        let units = currencies.new.into_iter();
        let mut imported = Imported {
            filename: self.filename.map(|name| balance_core::text::one_line(&name, 255)),
            entries: entries.len(),
            first_date: period_of(&entries).map(|period| period.from),
            last_date: period_of(&entries).map(|period| period.to),
            duplicates,
            empty,
            exchanges: entries.iter().filter(|entry| entry.is_exchange).count(),
            new_accounts: changes.values().filter(|change| change.new).count(),
            new_units: units.map(|(currency, places)| Unit { currency, places }).collect(),
            read_as: readings.map(|(in_file, in_book)| Reading { in_file, in_book }).collect(),
            accounts: changes.into_values().collect(),
            not_shown: None,
        };
        imported.shorten(book);
        incoming::post(book, entries)?;
        Ok(imported)
    }
}

impl Imported {
    fn shorten(&mut self, book: &Book) {
        self.accounts.sort_by(|one, other| one.account.cmp(&other.account));
        book.witness(&self);
        let lengths = [self.accounts.len(), self.read_as.len(), self.new_units.len()];
        let cut: usize = lengths.iter().map(|length| length.saturating_sub(MOST_SHOWN)).sum();
        self.accounts.truncate(MOST_SHOWN);
        self.read_as.truncate(MOST_SHOWN);
        self.new_units.truncate(MOST_SHOWN);
        self.not_shown = (cut > 0).then(|| format!("{cut} more rows of these lists"));
    }
}

fn read(book: &Book, content: String, spelling: Spelling) -> Result<journal::Journal> {
    let Spelling { date_order, decimal_mark } = spelling;
    let context = Context {
        currency: book.currency.code.as_str(),
        places: book.currency.places,
        is_liability: false,
        today: book.today.civil(),
        mapping: &Mapping { date_order, decimal_mark, ..Mapping::default() },
        remembered: None,
        keep_going: &check_for_cancel,
    };
    journal::read(&content, &context).map_err(crate::banking::refusal)
}

fn period_of(entries: &[Incoming]) -> Option<Period> {
    let dates = entries.iter().map(|entry| entry.draft.date);
    Some(Period { from: dates.clone().min()?, to: dates.max()? })
}

/// Returns how many were dropped.
fn drop_repeats(
    book: &Book,
    entries: &mut Vec<Incoming>,
    similar: Option<Similar>,
) -> Result<usize> {
    let Some(period) = period_of(entries) else { return Ok(0) };
    let repeats = repeats::find(book, entries.iter().map(|entry| &entry.draft), period);
    let mut alike = entries.iter().zip(&repeats).filter_map(|(entry, repeat)| match repeat {
        Repeat::Similar(known) => Some((entry.line, known)),
        _ => None,
    });
    if let (None, Some((line, known))) = (similar, alike.next()) {
        return Err(Code::Ambiguous.error(
            format!(
                "Line {line} has the day and amounts of the book's entry {known}, but another text or other \
                 accounts. The file has {} like that.",
                counted(1 + alike.count(), "entry", "entries")
            ),
            "Pass --similar skip if the book has them already, or --similar post if they are others.",
        ));
    }
    let mut keeps = repeats.iter().map(|repeat| match repeat {
        Repeat::Similar(_) => similar == Some(Similar::Post),
        _ => *repeat == Repeat::New,
    });
    entries.retain(|_| keeps.next() == Some(true));
    Ok(repeats.len() - entries.len())
}

fn changes(
    book: &Book,
    entries: &[Incoming],
    accounts: &Accounts,
) -> Result<BTreeMap<AccountId, Change>> {
    let mut sums = BTreeMap::<AccountId, Sums>::new();
    for line in entries.iter().flat_map(|entry| &entry.draft.lines) {
        *sums.entry(line.account).or_default().entry(line.currency.code).or_default() +=
            line.amount;
    }
    let change = |(id, mut change): (AccountId, Sums)| {
        let account = book.account_with_id(id)?;
        change.values_mut().for_each(|sum| *sum = account.r#type.natural(*sum));
        let new = accounts.new.contains(&id);
        Ok((id, Change { account: account.name.clone(), r#type: account.r#type, new, change }))
    };
    sums.into_iter().map(change).collect()
}
