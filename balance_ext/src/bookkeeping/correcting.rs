//! `reverse_entry` and `correct_entry`. History is never edited.

use balance_core::{Amount, Date, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recording::{GivenLine, resolve};
use crate::banking;
use crate::ledger::{Account, AccountKind, Book, Draft, EntryId, Line, ShownEntry};
use crate::tax::{self, Rate};
use crate::tool::{Effect, Write};

/// Deletes or undoes a posted entry, such as a duplicate, by posting its opposite. Both stay
/// visible. To change one use correct_entry; money given back is a refund in record_transaction.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReverseEntry {
    /// Its id, from search_entries.
    entry: EntryId,
    /// Default: the entry's own date, or the first open day if that is locked.
    date: Option<Date>,
    reason: Option<String>,
}

#[derive(Serialize)]
pub struct Reversed {
    entry: ShownEntry,
}

impl Effect for Reversed {
    fn summary(&self) -> String {
        format!(
            "Reverse entry {} by posting {}.",
            self.entry.reverses.expect("it is a reversal"),
            self.entry
        )
    }
}

impl Write for ReverseEntry {
    const NAME: &str = "reverse_entry";
    const UNDO: &str = "A reversal stays for good, but the entry can be posted again.";
    type Effect = Reversed;

    fn apply(self, book: &Book) -> Result<Reversed> {
        Ok(Reversed {
            entry: book.post_and_show(book.entry(self.entry)?.reversal(
                book,
                self.date,
                self.reason,
            ))?,
        })
    }
}

/// Fixes a posted entry's amount, date, category, account or text: reverses it and posts the
/// corrected one, together. Give only what changes. A locked entry is corrected on the first open
/// day. To delete one use reverse_entry.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CorrectEntry {
    /// Its id, from search_entries.
    entry: EntryId,
    date: Option<Date>,
    /// Positive, including tax.
    amount: Option<Amount>,
    /// The account that paid or received; for a transfer, the source.
    account: Option<String>,
    category: Option<String>,
    to_account: Option<String>,
    tax_rate: Option<Rate>,
    /// Replaces all lines.
    lines: Option<Vec<GivenLine>>,
    payee: Option<String>,
    memo: Option<String>,
    reference: Option<String>,
}

#[derive(Serialize)]
pub struct Corrected {
    reversal: ShownEntry,
    entry: ShownEntry,
    /// They no longer fit the entry, and are uncategorized again.
    #[serde(skip_serializing_if = "Option::is_none")]
    bank_rows_unlinked: Option<usize>,
    #[serde(skip)]
    loses_tax_rates: bool,
}

impl Effect for Corrected {
    fn summary(&self) -> String {
        let warning = match self.loses_tax_rates {
            true => " No line has a tax_rate any more, so tax_summary will leave it out.",
            false => "",
        };
        format!(
            "Reverse entry {} and post in its place {}.{warning}",
            self.reversal.reverses.expect("it is a reversal"),
            self.entry
        )
    }
}

impl Write for CorrectEntry {
    const NAME: &str = "correct_entry";
    const UNDO: &str = "It can be undone by correcting the new entry; every version stays visible.";
    type Effect = Corrected;

    fn apply(self, book: &Book) -> Result<Corrected> {
        let original = book.entry(self.entry)?;
        if self.amount.is_some() {
            crate::sharing::check_amount_can_change(book, original.id)?;
        }
        let reversal = original.reversal(book, None, None);
        let lines = self.corrected_lines(book, &original.lines)?;
        let is_taxed = |lines: &[Line]| lines.iter().any(|line| line.tax_rate.is_some());
        let loses_tax_rates = is_taxed(&original.lines) && !is_taxed(&lines);
        let replacement = Draft {
            date: self.date.unwrap_or(reversal.date),
            kind: original.kind.filter(|_| self.lines.is_none() && self.category.is_none()),
            payee: self.payee.or_else(|| original.payee.clone()),
            memo: self.memo.or_else(|| original.memo.clone()),
            reference: self.reference.or_else(|| original.reference.clone()),
            replaces: Some(original.id),
            lines,
            ..original.body.clone()
        };
        let says = |draft: &Draft| {
            (
                draft.date,
                draft.lines.clone(),
                draft.payee.clone(),
                draft.memo.clone(),
                draft.reference.clone(),
            )
        };
        if says(&replacement) == says(&Draft { date: reversal.date, ..original.body.clone() }) {
            return Err(Error::invalid("Nothing would change.", "Give what should be different."));
        }
        let post = || book.post_together([reversal, Draft { reverses: None, ..replacement }]);
        let ([reversal, entry], bank_rows_unlinked) = banking::keep_links(book, original.id, post)?;
        crate::sharing::follow_correction(book, original.id, entry)?;
        Ok(Corrected {
            reversal: book.show(&book.entry(reversal)?)?,
            entry: book.show(&book.entry(entry)?)?,
            bank_rows_unlinked: Some(bank_rows_unlinked).filter(|count| *count > 0),
            loses_tax_rates,
        })
    }
}

impl CorrectEntry {
    fn corrected_lines(&self, book: &Book, original: &[Line]) -> Result<Vec<Line>> {
        let by_part =
            self.account.is_some() || self.category.is_some() || self.to_account.is_some();
        let by_amount = self.amount.is_some() || self.tax_rate.is_some();
        match &self.lines {
            Some(_) if by_part || by_amount => {
                return Err(Error::invalid(
                    "`lines` replaces all lines.",
                    "Give it without amount, accounts or tax_rate.",
                ));
            }
            Some(lines) => return resolve(book, lines),
            None => {}
        }
        let accounts = original
            .iter()
            .map(|line| book.account_with_id(line.account))
            .collect::<Result<Vec<_>>>()?;
        let places = |fits: &dyn Fn(&Account, &Line) -> bool| -> Vec<usize> {
            (0..original.len()).filter(|&place| fits(&accounts[place], &original[place])).collect()
        };
        let is_money =
            |account: &Account| account.r#type.holds_money() && !tax::is_tax_account(account);
        let mut money = places(&|account, _| is_money(account));
        let mut categories = places(&|account, _| account.r#type.is_category());
        if categories.len() > 1 || money.len() > 1 {
            categories.retain(|&place| accounts[place].kind != Some(AccountKind::Fees));
        }
        let mut targets = Vec::new();
        if money.len() > 1 {
            (targets, money) =
                money.into_iter().partition(|&place| original[place].amount.is_positive());
        }

        if self.tax_rate.is_some()
            && !targets.is_empty()
            && original.iter().all(|line| line.tax_rate.is_none())
        {
            return Err(Error::invalid(
                "A transfer takes no tax rate.",
                "If it was a purchase, give all its `lines` anew.",
            ));
        }

        let mut lines = original.to_vec();
        for (argument, given, places) in [
            ("account", &self.account, &money),
            ("to_account", &self.to_account, &targets),
            ("category", &self.category, &categories),
        ] {
            let Some(name) = given else { continue };
            let &[place] = &places[..] else { return Err(needs_lines(argument)) };
            lines[place].account = if argument == "category" {
                book.category(name)?.id
            } else {
                Some(book.money_account(name)?)
                    .filter(|account| is_money(account))
                    .ok_or_else(|| needs_lines(argument))?
                    .id
            };
        }
        // Another category can mean another tax account, so tax is worked out afresh.
        let taxed = original.iter().any(|line| line.tax_rate.is_some());
        let parts =
            places(&|account, line| !(tax::is_tax_account(account) && line.tax_rate.is_some()));
        let retaxed = taxed && self.category.is_some() && parts.len() == 2;
        if !by_amount && !retaxed {
            return Ok(lines);
        }
        let &[first, second] = &parts[..] else { return Err(needs_lines("amount")) };
        let net_first = lines[first].tax_rate.is_some()
            || accounts[first].r#type.is_category()
            || targets == [first];
        let (net, mut paying) = if net_first {
            (&lines[first], lines[second].clone())
        } else {
            (&lines[second], lines[first].clone())
        };
        if let Some(amount) = self.amount {
            let amount = paying.currency.exact(amount.positive("amount")?)?;
            paying.amount = if paying.amount.is_negative() { -amount } else { amount };
        }
        let rate = self.tax_rate.or(net.tax_rate.map(Rate::stored));
        let mut corrected = tax::lines(
            book,
            &*book.account_with_id(net.account)?,
            -paying.amount,
            paying.currency,
            rate,
        )?;
        corrected.insert(if net_first { corrected.len() } else { 0 }, paying);
        Ok(corrected)
    }
}

fn needs_lines(argument: &str) -> Error {
    Error::invalid(
        format!("This entry has no single line that `{argument}` stands for."),
        "Give all its `lines` anew.",
    )
}
