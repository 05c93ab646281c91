//! Entries: before they are posted, and as they are stored.

use balance_core::{Amount, Currency, CurrencyCode, Date, Result};

use super::book::currency_in;
use super::{Account, AccountId, Book, Idempotency};
use crate::access::{BookId, CredentialId};
use crate::pg::{self, FromRow, Jsonb, Row, Timestamp, id_type, text_enum};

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

impl Book {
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
