//! Entries as answers and summaries show them.

use balance_core::text::quoted;
use balance_core::{Amount, Currency, Date, Result};
use serde::Serialize;

use super::{Book, Draft, Entry, EntryId, EntryKind, Line};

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
        let size = |&ShownLine { amount, currency, .. }: &ShownLine| {
            let amount = if currency.code.is_money() { amount } else { amount.trimmed() };
            format!("{} {currency}", amount.abs())
        };
        let side = |debit: bool| {
            let lines: Vec<_> =
                self.lines.iter().filter(|line| line.amount.is_positive() == debit).collect();
            let label = |line: &&ShownLine| match self.lines.len() {
                2 => line.account.clone(),
                _ => format!("{} ({})", line.account, size(line)),
            };
            let more = if lines.len() > 4 {
                format!(" and {} more", lines.len() - 4)
            } else {
                String::new()
            };
            lines.iter().take(4).map(label).collect::<Vec<_>>().join(", ") + &more
        };
        if let [line, _] = &self.lines[..] {
            write!(formatter, "{} ", size(line))?;
        }
        write!(formatter, "on {} from {} to {}", self.date, side(false), side(true))?;
        match self.payee.as_ref().or(self.memo.as_ref()) {
            Some(text) => write!(formatter, " ({})", quoted(text)),
            None => Ok(()),
        }
    }
}

impl Book {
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
}
