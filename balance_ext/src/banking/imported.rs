//! What an import tells the person who approves it.

use balance_core::text::{counted, quoted};
use balance_core::{Amount, Currency, Date};
use balance_statements::{Format, Mapping};
use serde::Serialize;

use super::booking::{Booked, is_zero};
use super::intake::Likely;
use super::opening::Outcome;
use super::reading::{Check, Earlier, File, format_name};
use super::row::{Brief, ImportId};
use crate::ledger::{Account, Book};
use crate::pg::sql;
use crate::tool::Effect;

#[derive(Serialize)]
pub(super) struct Stored {
    pub(super) id: ImportId,
}

#[derive(Serialize)]
pub struct Imported {
    /// Nothing is stored of a file that brings nothing new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) import: Option<Stored>,
    pub(super) account: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) filename: Option<String>,
    pub(super) format: Format,
    pub(super) currency: Currency,
    pub(super) rows: usize,
    pub(super) sum: Amount,
    pub(super) first_date: Option<Date>,
    pub(super) last_date: Option<Date>,
    pub(super) new: usize,
    pub(super) duplicates: usize,
    pub(super) pending: usize,
    pub(super) closing_balance: Option<Amount>,
    pub(super) balance_check: Check,
    #[serde(flatten)]
    pub(super) fate: Fate,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) opening: Option<Outcome>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) likely_duplicates: Vec<Likely>,
    pub(super) first_new_rows: Vec<Brief>,
    #[serde(flatten)]
    pub(super) booked: Booked,
    pub(super) mapping: Mapping,
    #[serde(skip)]
    pub(super) warnings: Vec<&'static str>,
}

/// What becomes of the new rows, besides those that are matched or posted.
#[derive(Default, Serialize)]
pub(super) struct Fate {
    pub(super) uncategorized: usize,
    /// Pending rows that new booked ones take the place of.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) superseded: usize,
    /// Pending rows of the file that the account has, pending or booked.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) pending_known: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) ignored: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) in_locked_period: usize,
}

impl Effect for Imported {
    fn summary(&self) -> String {
        let Imported { account, sum, currency, booked, fate, .. } = self;
        let days = self.first_date.zip(self.last_date);
        let file = days
            .map(|(first, last)| format!(" ({first} to {last}, the file's sum {sum} {currency})"));
        let counts = [
            (self.duplicates + fate.pending_known, "already there"),
            (self.pending, "pending"),
            (fate.superseded, "in place of pending ones"),
            (booked.matched, "linked to what is already recorded"),
            (booked.posted, "posted"),
            (fate.uncategorized, "to categorize"),
            (fate.in_locked_period, "in the locked period"),
        ];
        let counts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {count} {what}"));
        let opening = self.opening.iter().filter(|opening| opening.action != "suggested");
        let more =
            opening.map(|opening| opening.message.as_str()).chain(self.warnings.iter().copied());
        format!(
            "Import {} into {account}{}{}.{}{}",
            counted(self.new, "new row", "new rows"),
            file.unwrap_or_default(),
            counts.collect::<String>(),
            more.flat_map(|sentence| [" ", sentence]).collect::<String>(),
            booked.warning()
        )
    }
}

/// What the person must hear before approving. The file's notes get the details.
pub(super) fn warnings(
    book: &Book,
    account: &Account,
    file: &mut File,
    earlier: &[Earlier],
    likely: usize,
) -> Vec<&'static str> {
    let mut warnings = vec![];
    warnings.extend(match file.check {
        Check::Passed => Some("The file's balances add up."),
        Check::Mismatch => Some("The file's balances DO NOT add up."),
        Check::Unverified => Some("The figures are unverified."),
        Check::NoBalances => None,
    });
    if likely > 0 {
        warnings.push("Some rows are skipped as likely duplicates.");
        file.notes.push(format!(
            "Skipped as likely duplicates: {likely}. They have the amounts of known rows but another text, id or day, as in a second format of one statement. `keep_rows` imports any that are new."
        ));
    }
    if let Some(number) = &file.bank_account
        && earlier.iter().all(|import| import.bank_account.as_ref() != Some(number))
    {
        let elsewhere = "SELECT a.name FROM balance.bank_imports i JOIN balance.account a ON (a.book_id, a.id) = (i.book_id, i.account_id)
                         WHERE i.book_id = $1 AND bank_account = $2 AND NOT undone ORDER BY i.id DESC LIMIT 1";
        let mut same_format =
            earlier.iter().rev().filter(|import| import.format == format_name(file.format));
        let note = match (
            sql(elsewhere, &[&book.id, number]).optional::<String>(),
            same_format.find_map(|import| import.bank_account.as_ref()),
        ) {
            (Some(other), _) => {
                Some(format!("Files for {} went into {other} before.", quoted(number)))
            }
            (None, Some(usual)) => Some(format!(
                "The file is for {}, but earlier ones of {} were for {}.",
                quoted(number),
                account.name,
                quoted(usual)
            )),
            (None, None) => None,
        };
        warnings.extend(note.as_ref().map(|_| "This may be the WRONG ACCOUNT."));
        file.notes.extend(note);
    }
    warnings
}
