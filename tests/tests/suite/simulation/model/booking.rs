//! Posting entries for bank rows, linking them, and taking them out of the books again.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::bank_rows::{Row, State};
use super::book::Book;
use super::day::Day;
use super::posting::{Entry, Line};
use super::values::*;

/// Where a row's money goes.
#[derive(Clone)]
pub struct Target {
    /// Fixed amounts, which go the way of the row.
    pub splits: Vec<(usize, Decimal)>,
    pub rest: usize,
    pub tax_rate: Option<Decimal>,
}

impl Target {
    pub fn whole(account: usize) -> Target {
        Target { splits: Vec::new(), rest: account, tax_rate: None }
    }
}

impl Book {
    pub fn opened_on(&self, account: usize) -> Option<Day> {
        self.openings(account).into_iter().map(|entry| self.entries[entry].date).min()
    }

    /// The entries that the product may take for a record of the row.
    pub fn entries_like(&self, row: &Row) -> Vec<usize> {
        let days = row.date.plus(-180)..=row.date.plus(7);
        let like = |index: &usize| {
            let entry = &self.entries[*index];
            let own = || entry.lines.iter().filter(|line| line.account == row.account);
            let taken =
                || self.row_of(*index).is_some_and(|other| self.rows[other].account == row.account);
            own().any(|line| line.amount == row.amount)
                && days.contains(&entry.date)
                && !["reversal", "opening"].contains(&entry.kind.as_str())
                && !self.reversed_by.contains_key(index)
                && (own().count() > 1 || !taken())
        };
        (0..self.entries.len()).filter(like).collect()
    }

    /// Returns what the preview says of the entry.
    pub fn link(&mut self, row: usize, entry: usize) -> Outcome {
        let body = self.entry(entry)?;
        require(
            body.reverses.is_none() && !self.reversed_by.contains_key(&entry),
            "already_reversed",
        )?;
        require(self.row_of(entry).is_none() && body.lines.len() == 2, UNMODELLED)?;
        require(self.covers(entry, row), INVALID)?;
        self.rows[row].state = State::Linked { entry, posted: false };
        Ok(json!([self.rows[row].brief(), entry, self.show_entry(entry)]))
    }

    pub fn booked_lines(&mut self, row: usize, target: &Target) -> Outcome<Vec<Line>> {
        let row = self.rows[row].clone();
        let mut left = row.amount.abs();
        for (_, amount) in &target.splits {
            left -= row.currency.exact(*amount)?;
        }
        require(left >= Decimal::ZERO, INVALID)?;
        let mut lines = vec![row.line()];
        for &(account, share) in target.splits.iter().chain(&[(target.rest, left)]) {
            let held = self.accounts[account].currency;
            require(
                account != row.account && held.is_none_or(|held| held == row.currency),
                INVALID,
            )?;
            if !share.is_zero() {
                let debit = if row.line().is_debit() { -share } else { share };
                lines.extend(self.taxed(Line::new(account, debit, row.currency), target.tax_rate)?);
            }
        }
        Ok(lines)
    }

    /// Posts an entry for each row. `replaced` pairs rows with the entries that they had.
    pub fn book_rows(
        &mut self,
        mut rows: Vec<(usize, Target)>,
        replaced: &[(usize, usize)],
    ) -> Outcome<()> {
        let account = |book: &Book, row: usize| book.rows[row].account;
        rows.sort_by_key(|(row, _)| (account(self, *row), self.rows[*row].date, *row));
        let groups: Vec<_> =
            rows.chunk_by(|one, next| account(self, one.0) == account(self, next.0)).collect();
        for group in groups {
            let earliest = &self.rows[group[0].0];
            require(
                self.opened_on(earliest.account).is_none_or(|day| day <= earliest.date),
                INVALID,
            )?;
            let mut entries = Vec::new();
            for (index, target) in group {
                let row = self.rows[*index].clone();
                let other_side =
                    |other: &Row| (other.account, other.amount) == (target.rest, -row.amount);
                require(
                    self.entries_like(&row).is_empty() && !self.rows.iter().any(other_side),
                    UNMODELLED,
                )?;
                let mut entry = Entry::new(
                    row.date.max(self.first_open_day()),
                    self.booked_lines(*index, target)?,
                );
                entry.payee = Some(row.description.to_string());
                entry.memo = (entry.date != row.date).then(|| format!("Bank date {}.", row.date));
                if let Some(&(_, old)) = replaced.iter().find(|pair| pair.0 == *index) {
                    let Entry { payee, memo, reference, .. } = (*self.entries[old]).clone();
                    entry = Entry { payee, memo, reference, replaces: Some(old), ..entry };
                }
                entries.push(entry);
            }
            for (entry, (row, _)) in (self.post_all(entries, false)?..).zip(group) {
                self.rows[*row].state = State::Linked { entry, posted: true };
            }
        }
        Ok(())
    }

    /// Reverses the entries that were posted for the rows, and if `replacing` any that they have.
    /// Returns those rows, each with its entry.
    pub fn release(
        &mut self,
        rows: &[usize],
        replacing: bool,
        next: State,
    ) -> Outcome<Vec<(usize, usize)>> {
        let goes = |row: &&usize| {
            replacing || matches!(self.rows[**row].state, State::Linked { posted: true, .. })
        };
        let mut leaving: Vec<_> = rows
            .iter()
            .filter(goes)
            .filter_map(|row| Some((*row, self.entry_of(&self.rows[*row])?)))
            .collect();
        leaving.sort_by_key(|(_, entry)| std::cmp::Reverse((self.entries[*entry].date, *entry)));
        let reversals =
            leaving.iter().map(|(_, entry)| self.reversal(*entry, None)).collect::<Outcome<_>>()?;
        self.post_all(reversals, false)?;
        rows.iter().for_each(|row| self.rows[*row].state = next);
        Ok(leaving)
    }

    /// The entries from `first` on, as an effect lists them if they are few.
    pub fn show_posted(&self, first: usize) -> Value {
        let mut posted = Vec::from_iter(first..self.entries.len());
        let reversed =
            posted.iter().filter(|entry| self.entries[**entry].reverses.is_some()).count();
        posted.sort_by_key(|entry| self.entries[*entry].date);
        let field = if posted.len() <= 12 { "entries" } else { "$entries" };
        json!({"reversed": reversed, field: posted.iter().map(|entry| self.show_entry(*entry)).collect::<Value>()})
    }
}
