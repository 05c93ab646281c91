//! The rules that one entry can break by itself.

use balance_core::text::check_length;
use balance_core::{Code, Error, Result, balancing};

use super::{AccountKind, AccountType, Book, Draft, EntryKind, Line};

const MOST_MEMO_CHARACTERS: usize = 2_000;
const MOST_LABEL_CHARACTERS: usize = 500;
const MOST_METADATA_BYTES: usize = 16 << 10;

impl Book {
    /// Checks what an entry can break by itself, and brings it into its stored form.
    pub(super) fn check(&self, draft: &mut Draft) -> Result<()> {
        for line in &mut draft.lines {
            line.amount = line.currency.exact(line.amount)?;
        }
        balancing::check(draft.lines.iter().map(|line| (line.currency.code, line.amount)))?;
        for line in &draft.lines {
            self.check_account(line, draft)?;
        }
        if let [first, second] = &mut draft.lines[..] {
            if first.account == second.account {
                return Err(Error::invalid(
                    "Both lines are on the same account.",
                    "Name two different accounts.",
                ));
            }
            if first.amount.is_negative() {
                std::mem::swap(first, second);
            }
        }
        if let Some(through) = self.locked_through.filter(|through| draft.date <= *through) {
            return Err(Code::PeriodLocked.error(
                format!(
                    "The book is locked through {through}, so nothing can be posted on {}.",
                    draft.date
                ),
                format!("A lock is permanent. Date it {} or later.", self.first_open_day()),
            ));
        }
        for (what, text, most) in [
            ("memo", &mut draft.memo, MOST_MEMO_CHARACTERS),
            ("payee", &mut draft.payee, MOST_LABEL_CHARACTERS),
            ("reference", &mut draft.reference, MOST_LABEL_CHARACTERS),
        ] {
            text.take_if(|text| text.is_empty());
            check_length(what, text.as_deref().unwrap_or_default(), most)?;
        }
        if draft
            .metadata
            .as_ref()
            .is_some_and(|metadata| metadata.bytes().len() > MOST_METADATA_BYTES)
        {
            let message = format!("The metadata is larger than {MOST_METADATA_BYTES} bytes.");
            return Err(
                Code::TooLarge.error(message, "Keep it in your own table, and its id here.")
            );
        }
        if draft.kind.is_none() {
            draft.kind = Some(self.kind_of(draft)?);
        }
        Ok(())
    }

    fn check_account(&self, line: &Line, draft: &Draft) -> Result<()> {
        let account = self.account_with_id(line.account)?;
        if account.archived {
            return Err(Code::AccountArchived.error(
                format!("{} is archived.", account.name),
                "Use another account, or bring it back: save_account with archived false.",
            ));
        }
        if let Some(held) = account.currency.filter(|held| *held != line.currency.code) {
            return Err(Error::invalid(
                format!("{} holds {held}, not {}.", account.name, line.currency),
                "Use an account in that currency, or record an exchange with both amounts.",
            ));
        }
        if account.min_balance.is_some() && draft.date > self.today {
            return Err(Error::invalid(
                format!(
                    "{} has a min_balance, so it takes no entry dated after today, {}.",
                    account.name, self.today
                ),
                "Post it when it happens: money dated later could be spent now.",
            ));
        }
        Ok(())
    }

    fn kind_of(&self, draft: &Draft) -> Result<EntryKind> {
        if draft.reverses.is_some() {
            return Ok(EntryKind::Reversal);
        }
        let (mut spent, mut refunded, mut earned, mut other) = (false, false, false, false);
        for line in &draft.lines {
            let account = self.account_with_id(line.account)?;
            match (account.r#type, account.kind, line.amount.is_positive()) {
                (_, Some(AccountKind::Opening), _) => return Ok(EntryKind::Opening),
                (AccountType::Expense, _, true) => spent = true,
                (AccountType::Expense, _, false) | (AccountType::Income, _, true) => {
                    refunded = true
                }
                (AccountType::Income, _, false) => earned = true,
                (AccountType::Equity, kind, _) => other |= kind != Some(AccountKind::Conversion),
                _ => {}
            }
        }
        Ok(match (earned, spent, refunded) {
            (true, _, false) => EntryKind::Income,
            (false, true, false) => EntryKind::Expense,
            (false, false, true) => EntryKind::Refund,
            (false, false, false) if !other => EntryKind::Transfer,
            _ => EntryKind::Journal,
        })
    }
}
