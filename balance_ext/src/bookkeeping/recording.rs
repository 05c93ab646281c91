//! `post_entry` and `record_transaction`.

use balance_core::{Amount, Currency, CurrencyCode, Date, Error, Result, balancing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::no_category;
use crate::ledger::{
    Account, AccountKind, AccountType, Book, Draft, EntryKind, Idempotency, Line, ShownEntry,
};
use crate::pg::text_enum;
use crate::tax::{self, Rate};
use crate::tool::{Effect, Write};

const REVERSIBLE: &str =
    "It can be undone with reverse_entry; the entry and its reversal both stay visible.";

#[derive(Serialize)]
pub struct Posted {
    entry: ShownEntry,
    /// The idempotency key had already posted this entry.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    already_posted: bool,
}

impl Posted {
    fn by_posting(book: &Book, draft: Draft) -> Result<Posted> {
        let already_posted = book.recall(draft.idempotency.as_ref())?.is_some();
        Ok(Posted { entry: book.post_and_show(draft)?, already_posted })
    }
}

impl Effect for Posted {
    fn summary(&self) -> String {
        match self.already_posted {
            true => format!("Post nothing: {} is already posted under this key.", self.entry),
            false => format!("Post {}.", self.entry),
        }
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GivenLine {
    account: String,
    /// Debit positive, credit negative.
    amount: Amount,
    currency: Option<CurrencyCode>,
    /// Percent of tax that this amount includes.
    tax_rate: Option<Rate>,
}

pub(super) fn resolve(book: &Book, lines: &[GivenLine]) -> Result<Vec<Line>> {
    balancing::check_line_count(lines.len())?;
    let resolve =
        |line: &GivenLine| Ok((book.account(&line.account)?.id, line.amount, line.currency));
    let gross = book.lines(&lines.iter().map(resolve).collect::<Result<Vec<_>>>()?)?;
    let mut resolved = Vec::new();
    for (Line { account, amount, currency, .. }, given) in gross.into_iter().zip(lines) {
        let account = book.account_with_id(account)?;
        resolved.extend(tax::lines(book, &account, amount, currency, given.tax_rate)?);
    }
    Ok(resolved)
}

/// Posts a journal entry of debits and credits that sum to zero in each currency: for accruals,
/// depreciation, invoices, equity, or one payment over several categories. For a plain expense,
/// income or transfer use record_transaction.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostEntry {
    date: Date,
    lines: Vec<GivenLine>,
    memo: Option<String>,
    payee: Option<String>,
    reference: Option<String>,
    /// The same key never posts twice.
    idempotency_key: Option<String>,
}

impl Write for PostEntry {
    const NAME: &str = "post_entry";
    const UNDO: &str = REVERSIBLE;
    type Effect = Posted;

    fn apply(self, book: &Book) -> Result<Posted> {
        let PostEntry { date, memo, payee, reference, .. } = self;
        let lines = resolve(book, &self.lines)?;
        let input: Vec<_> =
            lines.iter().map(|line| (line.account, line.amount.trimmed(), line.currency)).collect();
        let idempotency = Idempotency::new(
            self.idempotency_key,
            (Self::NAME, date, input, &memo, &payee, &reference),
        )?;
        Posted::by_posting(
            book,
            Draft { memo, payee, reference, idempotency, ..Draft::new(date, lines) },
        )
    }
}

text_enum!(Everyday { Expense = "expense", Income = "income", Refund = "refund", Transfer = "transfer" });

/// Records one expense, income, refund, or transfer between own accounts, such as a cash withdrawal
/// or paying off a card. If the category or account is unclear, ask. For an imported bank row use
/// categorize_transactions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordTransaction {
    kind: Everyday,
    date: Date,
    /// Positive, including tax.
    amount: Amount,
    /// The bank account, card or cash that paid or received; for a transfer, the source.
    account: String,
    /// Needed except for a transfer. A refund names the original's.
    category: Option<String>,
    /// For a transfer: where it goes.
    to_account: Option<String>,
    /// With two currencies: what arrived in to_account, or what `account` was charged or paid.
    to_amount: Option<Amount>,
    /// Of `amount`. Default: the account's.
    currency: Option<CurrencyCode>,
    /// Taken from `account` besides the amount.
    fee: Option<Amount>,
    /// Sales tax or VAT in percent, such as "19", taken out of the amount.
    tax_rate: Option<Rate>,
    payee: Option<String>,
    memo: Option<String>,
}

impl Write for RecordTransaction {
    const NAME: &str = "record_transaction";
    const UNDO: &str = REVERSIBLE;
    type Effect = Posted;

    fn apply(self, book: &Book) -> Result<Posted> {
        let account = book.money_account(&self.account)?;
        let currency =
            self.currency.map_or(book.currency_of(&account), |code| book.currency_named(code))?;
        let amount = currency.exact(self.amount.positive("amount")?)?;
        let (kind, mut lines) = match (self.kind, &self.category, &self.to_account) {
            (Everyday::Transfer, None, Some(to)) if self.tax_rate.is_none() => (
                EntryKind::Transfer,
                self.transfer(book, &account, &*book.money_account(to)?, amount, currency)?,
            ),
            (Everyday::Transfer, ..) => {
                return Err(Error::invalid(
                    "A transfer takes `to_account`, and no category or tax rate.",
                    "Name the account that received it.",
                ));
            }
            (_, Some(category), None) => {
                self.categorized(book, &account, &*book.category(category)?, amount, currency)?
            }
            (kind, None, None) => {
                let r#type = if kind == Everyday::Income {
                    AccountType::Income
                } else {
                    AccountType::Expense
                };
                return Err(no_category(
                    book,
                    r#type,
                    self.payee.as_deref().or(self.memo.as_deref()),
                ));
            }
            (kind, ..) => {
                let message = format!("Kind {kind} takes `category`, and no `to_account`.");
                return Err(Error::invalid(
                    message,
                    "Money moved between own accounts is kind transfer.",
                ));
            }
        };
        if let Some(fee) = self.fee.filter(|fee| !fee.is_zero()) {
            let paying = lines
                .iter_mut()
                .find(|line| line.account == account.id)
                .expect("the account has a line");
            let (fee, currency) = (paying.currency.exact(fee.positive("fee")?)?, paying.currency);
            paying.amount -= fee;
            lines.push(Line::new(&*book.own_account(AccountKind::Fees)?, fee, currency));
            lines.retain(|line| !line.amount.is_zero());
        }
        Posted::by_posting(
            book,
            Draft {
                kind: Some(kind),
                payee: self.payee,
                memo: self.memo,
                ..Draft::new(self.date, lines)
            },
        )
    }
}

impl RecordTransaction {
    fn transfer(
        &self,
        book: &Book,
        from: &Account,
        to: &Account,
        amount: Amount,
        currency: Currency,
    ) -> Result<Vec<Line>> {
        if from.id == to.id {
            return Err(Error::invalid(
                "The transfer is from an account to itself.",
                "Name two different accounts.",
            ));
        }
        let mut lines = vec![Line::new(from, -amount, currency)];
        lines.extend(exchanged(book, to, amount, currency, self.to_amount)?);
        Ok(lines)
    }

    fn categorized(
        &self,
        book: &Book,
        account: &Account,
        category: &Account,
        amount: Amount,
        currency: Currency,
    ) -> Result<(EntryKind, Vec<Line>)> {
        let grows = category.r#type.natural(amount);
        let (kind, change) = match (self.kind, category.r#type.grows_by_debit()) {
            (Everyday::Expense, true) => (EntryKind::Expense, grows),
            (Everyday::Income, false) => (EntryKind::Income, grows),
            (Everyday::Refund, _) => (EntryKind::Refund, -grows),
            (kind, _) => {
                let message = format!(
                    "The kind is {kind}, but {} is of type {}.",
                    category.name, category.r#type
                );
                return Err(Error::invalid(
                    message,
                    "Choose a category of that type. Money given back is kind refund.",
                ));
            }
        };
        let mut lines = tax::lines(book, category, change, currency, self.tax_rate)?;
        lines.extend(exchanged(book, account, -change, currency, self.to_amount)?);
        Ok((kind, lines))
    }
}

/// The lines that put `amount` on the account, exchanged for `to_amount` if it holds another
/// currency. Both real amounts are kept, and each currency balances against the conversion account.
pub fn exchanged(
    book: &Book,
    account: &Account,
    amount: Amount,
    currency: Currency,
    to_amount: Option<Amount>,
) -> Result<Vec<Line>> {
    let held = account.currency.map_or(Ok(currency), |code| book.currency_named(code))?;
    match (held == currency, to_amount) {
        (true, Some(other)) if other != amount.abs() => Err(Error::invalid(
            format!("Both sides are in {currency}, so to_amount cannot differ from the amount."),
            "Leave it out, and give a difference as `fee`.",
        )),
        (true, _) => Ok(vec![Line::new(account, amount, currency)]),
        (false, None) => Err(Error::invalid(
            format!("The amount is in {currency}, but {} holds {held}.", account.name),
            format!("Give `to_amount`: the real amount in {held}. Balance assumes no rate."),
        )),
        (false, Some(other)) => {
            let other = other.positive("to_amount")?;
            let other = if amount.is_negative() { -other } else { other };
            let conversion = book.own_account(AccountKind::Conversion)?;
            Ok(vec![
                Line::new(&conversion, amount, currency),
                Line::new(&conversion, -other, held),
                Line::new(account, other, held),
            ])
        }
    }
}
