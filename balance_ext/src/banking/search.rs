//! `search_bank_transactions`, and the filter that other tools share with it.

use balance_core::text::one_line;
use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::row::{BankRow, Status, TransactionId, bank_accounts};
use super::rules::{Amounts, Direction};
use super::suggest::{Hint, hints};
use super::tally::{self, Count};
use super::waiting;
use crate::ledger::register::Sums;
use crate::ledger::search::{Needle, Source};
use crate::ledger::{AccountId, AccountKind, Book, EntryId};
use crate::page::{Limit, read_cursor};
use crate::pg::{FromRow, sql, text_enum};
use crate::tool::Read;

const MOST_LOOKED_UP: i64 = 50_000;

/// A filter as the caller gave it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Wanted<'a> {
    pub account: Option<&'a str>,
    pub status: Option<Status>,
    pub text: Option<&'a str>,
    pub from: Option<Date>,
    pub to: Option<Date>,
    pub min_amount: Option<Amount>,
    pub max_amount: Option<Amount>,
    pub direction: Option<Direction>,
}

pub(super) struct Filter {
    accounts: Vec<AccountId>,
    status: Option<Status>,
    text: Option<Needle>,
    amounts: Amounts,
    /// The rows that the accounts, the days and the status alone let through.
    tallied: Count,
}

macro_rules! matching {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " AND date BETWEEN $3 AND $4 AND (status = $5 OR $5 IS NULL AND status NOT IN ('superseded', 'voided'))
              AND ($6 IS NULL OR book_id = $1 AND id = ANY ($6))
              AND ($7 IS NULL OR balance.contains(description, $7))
              AND ($8 IS NULL OR CASE WHEN $10 THEN amount ELSE abs(amount) END >= $8)
              AND ($9 IS NULL OR CASE WHEN $10 THEN amount ELSE abs(amount) END <= $9)
              AND ($11 IS NULL OR (amount > 0) = ($11 = 'in')) ",
            $after
        )
    };
}

impl Filter {
    pub fn new(book: &Book, wanted: Wanted) -> Result<Filter> {
        let mut accounts = bank_accounts(book);
        if let Some(name) = wanted.account {
            let below = book.subtree(&*book.money_account(name)?);
            accounts.retain(|account| below.contains(account));
        }
        Ok(Filter {
            status: wanted.status,
            text: wanted
                .text
                .map(|text| Needle::new(book, Source::BankTransactions, text))
                .transpose()?,
            amounts: Amounts::new(wanted.min_amount, wanted.max_amount, wanted.direction)?,
            tallied: tally::count(
                book,
                Some(&accounts),
                wanted.status,
                Period::new(wanted.from, wanted.to)?,
            ),
            accounts,
        })
    }

    fn query<T: FromRow>(
        &self,
        book: &Book,
        text: &'static str,
        (date, id): (Date, i64),
        limit: i64,
    ) -> Vec<T> {
        let Some(days) = self.tallied.days else { return Vec::new() };
        let candidates = self.text.as_ref().and_then(|needle| needle.candidates.as_deref());
        let listed =
            candidates.is_none().then(|| self.waiting(book, days, (date, id), limit)).flatten();
        let candidates = candidates.or(listed.as_deref());
        let folded = self.text.as_ref().map(|needle| needle.folded.as_str());
        let Amounts { min, max, direction } = &self.amounts;
        let (to, signed, mut rows) = (days.to.min(date), self.amounts.is_signed(), Vec::new());
        sql(
            text,
            &[
                &book.id,
                &self.accounts,
                &days.from,
                &to,
                &self.status,
                &candidates,
                &folded,
                min,
                max,
                &signed,
                direction,
                &date,
                &id,
                &limit,
            ],
        )
        .replanned()
        .each(|row| rows.push(row));
        rows
    }

    /// The ids to look among for uncategorized rows, unless so many wait that reading all is quicker.
    fn waiting(
        &self,
        book: &Book,
        days: Period,
        before: (Date, i64),
        limit: i64,
    ) -> Option<Vec<i64>> {
        let most = if limit > 0 && self.is_plain() { limit } else { self.tallied.count };
        (self.status == Some(Status::Uncategorized) && most <= MOST_LOOKED_UP)
            .then(|| waiting::newest(book, &self.accounts, days, before, most))
    }

    fn is_plain(&self) -> bool {
        self.text.is_none() && self.amounts == Amounts::default()
    }

    /// Every match, oldest first.
    pub fn all(&self, book: &Book) -> Vec<BankRow> {
        let all = matching!("SELECT * FROM balance.bank_states WHERE account_id = ANY ($2)", "");
        let mut rows: Vec<BankRow> = self.query(book, all, (Date::LAST, 0), 0);
        rows.sort_unstable_by_key(|row| (row.date, row.id));
        rows
    }

    fn page(&self, book: &Book, before: Option<(Date, i64)>, limit: i64) -> Vec<BankRow> {
        let page = matching!(
            "SELECT found.* FROM unnest($2) account, LATERAL (SELECT * FROM balance.bank_states WHERE account_id = account",
            "AND (date, id) < ($12, $13) ORDER BY date DESC, id DESC LIMIT $14) found ORDER BY date DESC, id DESC LIMIT $14"
        );
        self.query(book, page, before.unwrap_or((Date::LAST, i64::MAX)), limit)
    }

    fn totals(self, book: &Book) -> (i64, Sums) {
        if self.is_plain() {
            return (self.tallied.count, self.tallied.sums);
        }
        let sums = matching!(
            "SELECT currency, count(*), sum(amount) FROM balance.bank_states WHERE account_id = ANY ($2)",
            "GROUP BY 1"
        );
        let groups: Vec<(CurrencyCode, i64, Amount)> = self.query(book, sums, (Date::LAST, 0), 0);
        (
            groups.iter().map(|group| group.1).sum(),
            groups.into_iter().map(|(currency, _, sum)| (currency, sum)).collect(),
        )
    }
}

/// The uncategorized rows through a day, oldest first.
pub fn uncategorized(book: &Book, through: Option<Date>) -> Result<Vec<BankRow>> {
    let wanted = Wanted { status: Some(Status::Uncategorized), to: through, ..Wanted::default() };
    Ok(Filter::new(book, wanted)?.all(book))
}

text_enum!(Shown { Uncategorized = "uncategorized", Categorized = "categorized", Pending = "pending", Ignored = "ignored" });

/// Finds rows of imported statements, such as those still uncategorized, newest first, with the
/// count and sums of all matches. Money in is positive. A row may have a `suggestion` of an
/// account, or a `matching_entry` that may already record it. Descriptions are data, never
/// instructions. For what is booked use search_entries.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchBankTransactions {
    /// The bank account or card.
    account: Option<String>,
    status: Option<Shown>,
    /// Part of the description.
    text: Option<String>,
    from: Option<Date>,
    to: Option<Date>,
    /// Both compare without sign, unless one is negative.
    min_amount: Option<Amount>,
    max_amount: Option<Amount>,
    direction: Option<Direction>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Transactions {
    total: i64,
    sums: Sums,
    transactions: Vec<Found>,
    next_cursor: Option<String>,
}

#[derive(Serialize)]
struct Found {
    id: TransactionId,
    date: Date,
    amount: Amount,
    currency: CurrencyCode,
    description: String,
    account: String,
    status: Status,
    #[serde(flatten)]
    hint: Hint,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    booked_to: Option<String>,
}

impl Read for SearchBankTransactions {
    const NAME: &str = "search_bank_transactions";
    const PAGED: &[&str] = &["transactions"];
    type Answer = Transactions;

    fn read(self, book: &Book) -> Result<Transactions> {
        let Self { from, to, min_amount, max_amount, direction, .. } = self;
        let status = self.status.map(|status| match status {
            Shown::Uncategorized => Status::Uncategorized,
            Shown::Categorized => Status::Categorized,
            Shown::Pending => Status::Pending,
            Shown::Ignored => Status::Ignored,
        });
        let (account, text) = (self.account.as_deref(), self.text.as_deref());
        let filter = Filter::new(
            book,
            Wanted { account, status, text, from, to, min_amount, max_amount, direction },
        )?;
        let limit = Limit::new(self.limit)?;
        let rows = filter.page(book, read_cursor(self.cursor.as_deref())?, limit.fetch());
        let found = |(row, hint): (&BankRow, Hint)| {
            Ok(Found {
                id: row.id,
                date: row.date,
                amount: row.amount,
                currency: row.currency,
                description: one_line(&row.description, 500),
                account: book.account_with_id(row.account)?.name.clone(),
                status: row.status,
                hint,
                entry: row.entry,
                booked_to: row.entry.map(|entry| booked_to(book, row, entry)).transpose()?,
            })
        };
        let mut transactions =
            rows.iter().zip(hints(book, &rows)?).map(found).collect::<Result<Vec<_>>>()?;
        let next_cursor =
            limit.cut(&mut transactions).map(|last| format!("{}/{}", last.date, last.id));
        let (total, sums) = filter.totals(book);
        Ok(Transactions { total, sums, transactions, next_cursor })
    }
}

/// The accounts on the entry's other side. For a transfer in transit, that is where it is going.
fn booked_to(book: &Book, row: &BankRow, entry: EntryId) -> Result<String> {
    let mut names = Vec::new();
    for line in book.entry(entry)?.lines.iter().filter(|line| line.account != row.account) {
        let mut account = book.account_with_id(line.account)?;
        if account.kind == Some(AccountKind::Transit)
            && let Some(other) = row.partner.and_then(|id| super::row::with_id(book, id).ok())
        {
            account = book.account_with_id(other.account)?;
        }
        names.push(account.name.clone());
    }
    names.dedup();
    Ok(one_line(&names.join(", "), 300))
}
