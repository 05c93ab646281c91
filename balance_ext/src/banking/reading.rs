//! A file, read for one account and brought into the book's terms.

use balance_core::text::{counted, one_line};
use balance_core::{Amount, Code, Currency, Date, Error, Period, Result};
use balance_statements::{BalanceCheck, Context, Format, Mapping, Problem, ProblemKind};

use super::row::{BankRow, ImportId, Status, TransactionId};
use crate::ledger::{Account, AccountType, Book};
use crate::pg::{self, FromRow, Jsonb, Row, sql, text_enum};

const MOST_TEXT_CHARACTERS: usize = 2_000;

text_enum!(Check { Passed = "passed", Mismatch = "mismatch", NoBalances = "no_balances", Unverified = "unverified" });

/// Its balances are in the account's natural sign.
pub(super) struct File {
    pub format: Format,
    pub mapping: Mapping,
    pub bank_account: Option<String>,
    pub booked: Vec<BankRow>,
    pub pending: Vec<BankRow>,
    /// The days of which it has every booked row.
    pub period: Option<Period>,
    pub opening_balance: Option<Amount>,
    pub closing_balance: Option<Amount>,
    pub closing_date: Option<Date>,
    pub check: Check,
    pub notes: Vec<String>,
}

/// An import that was not undone.
pub(super) struct Earlier {
    pub id: ImportId,
    pub format: String,
    pub mapping: Mapping,
    pub bank_account: Option<String>,
    pub period: Option<Period>,
    pub opening_balance: Option<Amount>,
    pub closing_balance: Option<Amount>,
    pub closing_date: Option<Date>,
}

impl FromRow for Earlier {
    fn from_row(row: &mut Row) -> Earlier {
        let (id, format, mapping, bank_account, from, to): (_, _, Jsonb, _, Option<Date>, _) =
            row.read();
        let (opening_balance, closing_balance, closing_date) = row.read();
        let mapping = serde_json::from_str(&mapping.text()).unwrap_or_default();
        let period = from.zip(to).map(|(from, to)| Period { from, to });
        Earlier {
            id,
            format,
            mapping,
            bank_account,
            period,
            opening_balance,
            closing_balance,
            closing_date,
        }
    }
}

/// The account's imports, oldest first.
pub(super) fn earlier_imports(book: &Book, account: &Account) -> Vec<Earlier> {
    imports(book, account, false)
}

/// Rows that another import has too outlive their own.
pub(super) fn undone_imports(book: &Book, account: &Account) -> Vec<Earlier> {
    imports(book, account, true)
}

fn imports(book: &Book, account: &Account, undone: bool) -> Vec<Earlier> {
    sql(
        "SELECT id, format, mapping, bank_account, period_from, period_to, opening_balance, closing_balance, closing_date
         FROM balance.bank_imports WHERE book_id = $1 AND account_id = $2 AND undone = $3 ORDER BY id",
        &[&book.id, &account.id, &undone],
    )
    .all()
}

pub(super) fn format_name(format: Format) -> String {
    format!("{format:?}").to_lowercase()
}

pub fn refusal(Problem { kind, message, hint }: Problem) -> Error {
    let code = match kind {
        ProblemKind::Ambiguous => Code::Ambiguous,
        ProblemKind::Unreadable => Code::UnreadableFile,
        ProblemKind::TooLarge => Code::TooLarge,
        ProblemKind::InvalidMapping | ProblemKind::WrongCurrency => Code::InvalidArgument,
    };
    code.error(message, hint)
}

impl File {
    /// `typed` says that a model may have retyped the text.
    pub fn read(
        book: &Book,
        account: &Account,
        text: &str,
        mapping: &Mapping,
        earlier: &[Earlier],
        typed: bool,
    ) -> Result<File> {
        let currency = book.currency_of(account)?;
        let remembered =
            earlier.iter().rev().find(|import| import.period.is_some()).or(earlier.last());
        let context = Context {
            currency: currency.code.as_str(),
            places: currency.places,
            is_liability: account.r#type == AccountType::Liability,
            today: book.today.civil(),
            mapping,
            remembered: remembered.map(|import| &import.mapping),
            keep_going: &pg::check_for_cancel,
        };
        let statement = balance_statements::read(text, &context).map_err(refusal)?;
        let natural =
            |balance: rust_decimal::Decimal| currency.exact(account.r#type.natural(balance.into()));

        let (mut booked, mut pending) = (Vec::with_capacity(statement.rows.len()), Vec::new());
        for row in statement.rows {
            let line = row.line;
            let row = bank_row(row, account, currency).map_err(|error| Error {
                code: Code::UnreadableFile,
                ..error.within(format_args!("Line {line}"))
            })?;
            if row.pending { pending.push(row) } else { booked.push(row) }
        }
        let day = |date| Date::from_civil(date).ok();
        let closing_date = statement.closing_date.and_then(day);
        let stated = statement.period.into_iter().flat_map(|(from, to)| [from, to]).filter_map(day);
        let proven = closing_date.filter(|_| statement.check == BalanceCheck::Passed);
        let days = stated.chain(proven).chain(booked.iter().map(|row: &BankRow| row.date));
        let period = days.clone().min().zip(days.max()).map(|(from, to)| Period { from, to });

        let mut notes = Vec::new();
        let check = match statement.check {
            BalanceCheck::Passed => Check::Passed,
            BalanceCheck::NoBalances if typed => {
                notes.push("The text was passed in and has no balances to check it by. Compare it with the bank's.".to_owned());
                Check::Unverified
            }
            BalanceCheck::NoBalances => Check::NoBalances,
            BalanceCheck::Mismatch { expected, found, line } => {
                let place = line.map_or(String::new(), |line| format!(" at line {line}"));
                let (expected, found) =
                    (account.r#type.natural(expected.into()), account.r#type.natural(found.into()));
                notes.push(format!("The rows lead to a balance of {expected}, but the file states {found}{place}. Rows may be missing or changed."));
                Check::Mismatch
            }
        };
        notes.extend(
            statement
                .skipped
                .iter()
                .take(8)
                .map(|note| format!("Left out: {}", one_line(note, 200))),
        );
        let unlisted = statement.skipped.len().saturating_sub(8);
        notes.extend(
            (unlisted > 0)
                .then(|| format!("Left out: {}", counted(unlisted, "more part", "more parts"))),
        );
        Ok(File {
            format: statement.format,
            mapping: statement.mapping,
            bank_account: statement.bank_account.map(|number| one_line(&number, 100)),
            booked,
            pending,
            period: period.filter(|_| statement.format != Format::Alert),
            opening_balance: statement.opening_balance.map(natural).transpose()?,
            closing_balance: statement.closing_balance.map(natural).transpose()?,
            closing_date,
            check,
            notes,
        })
    }
}

fn bank_row(
    row: balance_statements::Row,
    account: &Account,
    currency: Currency,
) -> Result<BankRow> {
    let bounded = |text: String| {
        if text.len() > MOST_TEXT_CHARACTERS { one_line(&text, MOST_TEXT_CHARACTERS) } else { text }
    };
    Ok(BankRow {
        id: TransactionId(0),
        account: account.id,
        import: ImportId(0),
        date: Date::from_civil(row.date)?,
        pending: row.pending,
        amount: currency.exact(row.amount.into())?,
        currency: currency.code,
        description: bounded(row.description),
        payee: row.payee.map(bounded),
        bank_id: row.bank_id.map(bounded),
        event: None,
        partner: None,
        entry: None,
        status: if row.pending { Status::Pending } else { Status::Uncategorized },
    })
}
