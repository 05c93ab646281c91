//! Entries: before they are posted, as they are read back, and as they are shown.

use balance_core::text::quoted;
use balance_core::{Amount, Code, Currency, CurrencyCode, Date, Result};
use serde::Serialize;

use super::book::currency_in;
use super::{Account, AccountId, Book, Idempotency};
use crate::access::{BookId, CredentialId};
use crate::pg::{self, FromRow, Jsonb, Row, Timestamp, id_type, sql, text_enum};

id_type!(EntryId);
text_enum!(EntryKind {
    Expense = "expense", Income = "income", Refund = "refund", Transfer = "transfer",
    Opening = "opening", Journal = "journal", Reversal = "reversal",
});

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub account: AccountId,
    /// A debit is positive.
    pub amount: Amount,
    pub currency: Currency,
    /// In percent, on a net amount and on its tax.
    pub tax_rate: Option<Amount>,
}

impl Line {
    pub fn new(account: &Account, amount: Amount, currency: Currency) -> Line {
        Line { account: account.id, amount, currency, tax_rate: None }
    }
}

/// What an entry says. `Book::post` checks all of it.
#[derive(Clone)]
pub struct Draft {
    pub date: Date,
    pub lines: Vec<Line>,
    /// By default it follows from the accounts' types.
    pub kind: Option<EntryKind>,
    pub payee: Option<String>,
    pub memo: Option<String>,
    pub reference: Option<String>,
    pub metadata: Option<Jsonb>,
    pub reverses: Option<EntryId>,
    /// The reversed entry that this one corrects.
    pub replaces: Option<EntryId>,
    pub idempotency: Option<Idempotency>,
    /// Lets it take an account below its `min_balance`, as a chargeback must.
    pub allow_overdraft: bool,
}

impl Draft {
    pub fn new(date: Date, lines: Vec<Line>) -> Draft {
        Draft {
            date,
            lines,
            kind: None,
            payee: None,
            memo: None,
            reference: None,
            metadata: None,
            reverses: None,
            replaces: None,
            idempotency: None,
            allow_overdraft: false,
        }
    }

    /// The debits in the first line's currency: how large the entry is.
    pub fn size(&self) -> (Amount, Currency) {
        let currency = self.lines[0].currency;
        let debits =
            self.lines.iter().filter(|line| line.currency == currency && line.amount.is_positive());
        (debits.map(|line| line.amount).sum(), currency)
    }
}

/// A posted entry.
#[derive(Clone)]
pub struct Entry {
    pub book: BookId,
    pub id: EntryId,
    pub credential: CredentialId,
    pub created_at: Timestamp,
    pub via: Option<String>,
    /// As stored, which `Draft::size` must equal.
    pub(super) stored_size: (Amount, CurrencyCode),
    pub body: Draft,
}

impl std::ops::Deref for Entry {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.body
    }
}

/// Reads a whole row of `balance.entry`.
impl FromRow for Entry {
    fn from_row(row: &mut Row) -> Entry {
        let (book, id, debit, credit, credential, created_at, date): (
            _,
            _,
            Option<_>,
            Option<_>,
            _,
            _,
            _,
        ) = row.read();
        let (amount, code): (Amount, _) = row.read();
        let (via, kind): (_, Option<_>) = row.read();
        let (payee, memo, reference, metadata, reverses, replaces) = row.read();
        let line = |account, amount, code, tax_rate| {
            let currency = currency_in(book, code).unwrap_or_else(|error| pg::raise(error));
            Line { account, amount, currency, tax_rate }
        };
        let lines = if let Some((debit, credit)) = debit.zip(credit) {
            row.skip(4);
            let first = line(debit, amount, code, None);
            vec![first.clone(), Line { account: credit, amount: -amount, ..first }]
        } else {
            let (accounts, amounts, codes): (Vec<_>, Vec<_>, Vec<_>) = row.read();
            let mut rates = row.take::<Option<Vec<_>>>().unwrap_or_default().into_iter();
            let columns = accounts.into_iter().zip(amounts).zip(codes);
            columns
                .map(|((account, amount), code)| {
                    line(account, amount, code, rates.next().flatten())
                })
                .collect()
        };
        let kind = kind.or(Some(EntryKind::Transfer));
        let body = Draft {
            kind,
            payee,
            memo,
            reference,
            metadata,
            reverses,
            replaces,
            ..Draft::new(date, lines)
        };
        Entry { book, id, credential, created_at, via, stored_size: (amount, code), body }
    }
}

impl Entry {
    /// Its opposite: by default on its own date, or on the first open day if that is locked.
    pub fn reversal(&self, book: &Book, date: Option<Date>, memo: Option<String>) -> Draft {
        let lines = self.lines.iter().map(|line| Line { amount: -line.amount, ..line.clone() });
        let date = date.unwrap_or(self.date.max(book.first_open_day()));
        Draft {
            payee: self.payee.clone(),
            memo,
            reverses: Some(self.id),
            ..Draft::new(date, lines.collect())
        }
    }
}

#[derive(Serialize)]
pub struct ShownLine {
    pub account: String,
    pub amount: Amount,
    pub currency: Currency,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tax_rate: Option<Amount>,
}

#[derive(Serialize)]
pub struct ShownEntry {
    pub id: EntryId,
    pub date: Date,
    pub kind: Option<EntryKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payee: Option<String>,
    pub memo: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    pub lines: Vec<ShownLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverses: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<EntryId>,
}

/// Such as `12.50 EUR on 2026-03-01 from Assets:Bank to Expenses:Food ("Bakery")`.
impl std::fmt::Display for ShownEntry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let side = |debit: bool| {
            let lines: Vec<_> =
                self.lines.iter().filter(|line| line.amount.is_positive() == debit).collect();
            let label = |line: &&ShownLine| match self.lines.len() {
                2 => line.account.clone(),
                _ => format!("{} ({} {})", line.account, line.amount.abs(), line.currency),
            };
            let more = if lines.len() > 4 {
                format!(" and {} more", lines.len() - 4)
            } else {
                String::new()
            };
            lines.iter().take(4).map(label).collect::<Vec<_>>().join(", ") + &more
        };
        if let [line, _] = &self.lines[..] {
            write!(formatter, "{} {} ", line.amount.abs(), line.currency)?;
        }
        write!(formatter, "on {} from {} to {}", self.date, side(false), side(true))?;
        match self.payee.as_ref().or(self.memo.as_ref()) {
            Some(text) => write!(formatter, " ({})", quoted(text)),
            None => Ok(()),
        }
    }
}

impl Book {
    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        pg::Table::read(c"entry").find(c"entry_pkey", &[&self.id, &id]).ok_or_else(|| {
            Code::NotFound.error(
                format!("There is no entry {id} in this book."),
                "search_entries shows entries' ids.",
            )
        })
    }

    /// Those of the entries that exist, oldest first.
    pub fn entries(&self, ids: &[EntryId]) -> Vec<Entry> {
        sql(
            "SELECT * FROM balance.entry WHERE book_id = $1 AND id = ANY ($2) ORDER BY date, id",
            &[&self.id, &ids],
        )
        .all()
    }

    /// Streams the entries of a range of days, oldest first.
    pub fn each_entry(&self, period: balance_core::Period, visit: impl FnMut(Entry)) {
        let dated = "SELECT * FROM balance.entry WHERE book_id = $1 AND date BETWEEN $2 AND $3 ORDER BY date, id";
        sql(dated, &[&self.id, &period.from, &period.to]).replanned().each(visit);
    }

    /// Streams up to `limit` entries that follow a place in the journal, oldest first.
    pub fn each_entry_after(
        &self,
        (date, id): super::register::Place,
        limit: usize,
        mut visit: impl FnMut(Entry),
    ) {
        // The rest of the day is asked for apart, so that a busy day is not sorted for every page.
        let same_day = "SELECT * FROM balance.entry WHERE book_id = $1 AND date = $2 AND id > $3 ORDER BY id LIMIT $4";
        let mut left = limit as i64;
        sql(same_day, &[&self.id, &date, &id, &(limit as i64)]).replanned().each(|entry| {
            left -= 1;
            visit(entry);
        });
        let later = "SELECT * FROM balance.entry WHERE book_id = $1 AND date > $2 ORDER BY date, id LIMIT $3";
        sql(later, &[&self.id, &date, &left]).replanned().each(visit);
    }

    /// Streams the entries of a range of days that have a line on one of the accounts, in no order.
    pub fn each_entry_on(
        &self,
        accounts: &[AccountId],
        period: balance_core::Period,
        visit: impl FnMut(Entry),
    ) {
        sql(
            "SELECT * FROM balance.entry WHERE book_id = $1 AND date BETWEEN $2 AND $3
                 AND (debit_account = ANY ($4) OR credit_account = ANY ($4))
             UNION ALL SELECT * FROM balance.entry WHERE book_id = $1 AND id = ANY (ARRAY(
                 SELECT entry_id FROM balance.entry_line WHERE account_id = ANY ($4) AND date BETWEEN $2 AND $3))",
            &[&self.id, &period.from, &period.to, &accounts],
        )
        .replanned()
        .each(visit);
    }

    /// For each of the entries that was reversed, the entry that did it.
    pub fn reversals_of(&self, ids: &[EntryId]) -> foldhash::HashMap<EntryId, EntryId> {
        let reversals = "SELECT entry_id, reversed_by FROM balance.reversal WHERE book_id = $1 AND entry_id = ANY ($2)";
        sql(reversals, &[&self.id, &ids]).all().into_iter().collect()
    }

    /// The dates of the entries that any of these reverse.
    pub fn days_of_originals(&self, ids: &[EntryId]) -> Vec<Date> {
        let days = "SELECT (SELECT date FROM balance.entry WHERE book_id = $1 AND id = e.reverses)
                    FROM balance.entry e WHERE book_id = $1 AND id = ANY ($2) AND reverses IS NOT NULL";
        sql(days, &[&self.id, &ids]).all()
    }

    /// The reversed entries dated on or after a day.
    pub fn reversed_since(&self, day: Date) -> Vec<EntryId> {
        let reversed = "SELECT e.id FROM balance.reversal r JOIN balance.entry e ON e.book_id = $1 AND e.id = r.entry_id
                        WHERE r.book_id = $1 AND e.date >= $2";
        sql(reversed, &[&self.id, &day]).replanned().all()
    }

    pub fn show(&self, entry: &Entry) -> Result<ShownEntry> {
        self.load_accounts(entry.lines.iter().map(|line| line.account));
        let line = |&Line { account, amount, currency, tax_rate }: &Line| {
            Ok(ShownLine {
                account: self.account_with_id(account)?.name.clone(),
                amount,
                currency,
                tax_rate,
            })
        };
        Ok(ShownEntry {
            id: entry.id,
            date: entry.date,
            kind: entry.kind,
            payee: entry.payee.clone(),
            memo: entry.memo.clone(),
            reference: entry.reference.clone(),
            lines: entry.lines.iter().map(line).collect::<Result<_>>()?,
            reverses: entry.reverses,
            replaces: entry.replaces,
        })
    }

    /// Posts the entry, and shows it as it was stored.
    pub fn post_and_show(&self, draft: Draft) -> Result<ShownEntry> {
        self.show(&self.entry(self.post(draft)?)?)
    }

    /// The currency of lines that name none: that of the first account that has one, or the book's.
    pub fn currency_among(
        &self,
        accounts: impl IntoIterator<Item = AccountId>,
    ) -> Result<Currency> {
        for id in accounts {
            if let Some(code) = self.account_with_id(id)?.currency {
                return self.currency_named(code);
            }
        }
        Ok(self.currency)
    }

    /// Lines as a caller gives them, each in the currency named, or its account's, or the others'.
    pub fn lines(&self, given: &[(AccountId, Amount, Option<CurrencyCode>)]) -> Result<Vec<Line>> {
        self.load_accounts(given.iter().map(|line| line.0));
        let usual = self.currency_among(given.iter().map(|line| line.0))?;
        let line = |&(account, amount, code): &(AccountId, Amount, Option<CurrencyCode>)| {
            let code = code.or(self.account_with_id(account)?.currency);
            let currency = code.map_or(Ok(usual), |code| self.currency_named(code))?;
            Ok(Line { account, amount, currency, tax_rate: None })
        };
        given.iter().map(line).collect()
    }

    /// A two-line draft, by default for today.
    pub fn transfer(
        &self,
        debit: AccountId,
        credit: AccountId,
        amount: Amount,
        date: Option<Date>,
    ) -> Result<Draft> {
        let amount = amount.positive("amount")?;
        self.load_accounts([debit, credit]);
        let currency = self.currency_among([debit, credit])?;
        let line = |account, amount| Line { account, amount, currency, tax_rate: None };
        Ok(Draft::new(date.unwrap_or(self.today), vec![line(debit, amount), line(credit, -amount)]))
    }
}
