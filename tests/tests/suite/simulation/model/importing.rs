//! `import_statement` for a plain CSV with `opening: "keep"`, `undo_import` and `list_statements`.

use std::rc::Rc;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::bank_rows::{Row, State};
use super::book::Book;
use super::booking::Target;
use super::day::{Day, Days};
use super::page::{Page, by_index};
use super::values::*;

#[derive(Clone)]
pub struct Import {
    pub account: usize,
    days: Days,
    rows: usize,
    added: usize,
    /// The rows of earlier imports that this file has too.
    repeats: Vec<usize>,
    undone: bool,
}

impl Book {
    pub fn import_statement(&mut self, arguments: &Value) -> Outcome {
        let account = self.find_that(&arguments["account"], Account::is_money)?;
        require(!self.accounts[account].archived, "account_archived")?;
        let (currency, import) = (self.currency_of(account), self.imports.len());
        let mut file = Vec::new();
        for line in arguments.text("content").unwrap().lines().skip(1) {
            let [date, description, amount] = line.split(',').collect::<Vec<_>>()[..] else {
                unreachable!()
            };
            let amount = currency.exact(amount.parse().unwrap()).or(Err(UNMODELLED))?;
            let (date, description) = (Day::parse(date), description.into());
            file.push(Row {
                account,
                import,
                date,
                amount,
                currency,
                description,
                state: State::Open,
            });
        }
        let (rows, days) = (file.len(), file[0].date..=file[file.len() - 1].date);
        let sum = file.iter().map(|row| row.amount).sum();
        let repeats = self.drop_duplicates(&mut file)?;
        let (first_row, first_entry, added) = (self.rows.len(), self.entries.len(), file.len());
        let known = self
            .imports
            .iter()
            .any(|one| one.account == account && !one.undone && one.days == days);
        let effect = json!({
            "import": (added > 0 || !known).then(|| json!({"id": self.id("import", import)})),
            "account": self.accounts[account].name, "currency": currency.code, "rows": rows, "sum": currency.show(sum),
            "first_date": days.start().json(), "last_date": days.end().json(), "new": added, "duplicates": rows - added,
            "first_new_rows": file.iter().map(Row::brief).collect::<Value>(),
        });
        if added > 0 || !known {
            let repeats = if added > 0 { repeats } else { Vec::new() };
            self.imports.push(Rc::new(Import {
                account,
                days,
                rows,
                added,
                repeats,
                undone: false,
            }));
        }
        self.rows.extend(file);
        let fate = self.settle(account, first_row)?;
        Ok(with(with(effect, fate), self.show_posted(first_entry)))
    }

    /// Rows pair one to one with known rows of the same day, amount and text. Returns those.
    fn drop_duplicates(&self, file: &mut Vec<Row>) -> Outcome<Vec<usize>> {
        let mut known: Vec<_> =
            self.live_rows().filter(|(_, row)| row.account == file[0].account).collect();
        let alike = |one: &Row, other: &Row| (one.date, one.amount) == (other.date, other.amount);
        let mut repeats = Vec::new();
        file.retain(|row| {
            let same = known
                .iter()
                .position(|(_, one)| alike(one, row) && one.description == row.description);
            repeats.extend(same.map(|place| known.remove(place).0));
            same.is_none()
        });
        require(!known.iter().any(|(_, one)| file.iter().any(|row| alike(one, row))), UNMODELLED)?;
        Ok(repeats)
    }

    /// New rows are part of the opening balance, are linked to an entry, follow a rule, or wait.
    fn settle(&mut self, account: usize, first_row: usize) -> Outcome {
        let opened = self.opened_on(account);
        let (older, new): (Vec<_>, Vec<_>) = (first_row..self.rows.len())
            .partition(|row| opened.is_some_and(|day| self.rows[*row].date < day));
        older.iter().for_each(|row| self.rows[*row].state = State::Ignored);
        let opening = opened.filter(|_| !older.is_empty()).map(|day| {
            let lines = self
                .openings(account)
                .into_iter()
                .flat_map(|entry| self.entries[entry].lines.clone());
            let debit: Decimal =
                lines.filter(|line| line.account == account).map(|line| line.amount).sum();
            let balance = self.currency_of(account).show(self.accounts[account].natural(debit));
            json!({"action": "kept", "opening_balance": balance, "opening_date": day.json()})
        });
        let locked = new.iter().filter(|row| self.rows[**row].date < self.first_open_day()).count();

        let (mut matches, mut ruled) = (Vec::new(), Vec::new());
        for &index in &new {
            let row = &self.rows[index];
            match (&self.entries_like(row)[..], self.rule_for(row)) {
                ([], rule) => {
                    ruled.extend(rule.map(|rule| (index, Target::whole(self.rules[rule].account))))
                }
                // Only the plain case: one row and one entry of the amount, a few days apart.
                (&[entry], None) => {
                    let date = self.entries[entry].date;
                    let alone =
                        new.iter().filter(|other| self.rows[**other].amount == row.amount).count()
                            == 1;
                    require(
                        alone && (date.plus(-4)..=date.plus(5)).contains(&row.date),
                        UNMODELLED,
                    )?;
                    matches.push(self.link(index, entry)?);
                }
                _ => return Err(UNMODELLED),
            }
        }
        let fate = json!({
            "opening": opening, "ignored": unless_zero(older.len()), "in_locked_period": unless_zero(locked),
            "matched": matches.len(), "posted": ruled.len(), "uncategorized": new.len() - matches.len() - ruled.len(),
            "$matches": matches, "$first_open_day": (locked > 0).then(|| self.first_open_day().json()),
        });
        self.book_rows(ruled, &[]).map(|()| fate)
    }

    pub fn undo_import(&mut self, arguments: &Value) -> Outcome {
        let index = self.index("import", &arguments["import"]);
        let import = self.imports.get(index).ok_or("not_found")?.clone();
        require(!import.undone, "already_reversed")?;
        Rc::make_mut(&mut self.imports[index]).undone = true;
        let own = self.live_rows().filter(|(place, row)| {
            row.import == index || import.repeats.contains(place) && self.imports[row.import].undone
        });
        let elsewhere = |row: &usize| {
            self.imports.iter().any(|other| !other.undone && other.repeats.contains(row))
        };
        let (kept, voided): (Vec<_>, Vec<_>) = own.map(|(place, _)| place).partition(elsewhere);
        let first_entry = self.entries.len();
        self.release(&voided, false, State::Voided)?;
        let sum = self
            .currency_of(import.account)
            .show(voided.iter().map(|row| self.rows[*row].amount).sum());
        let effect = json!({
            "import": arguments["import"], "account": self.accounts[import.account].name, "sum": sum,
            "voided": voided.len(), "kept": unless_zero(kept.len()), "$rows": voided,
        });
        Ok(with(effect, self.show_posted(first_entry)))
    }

    pub fn list_statements(&self, arguments: &Value) -> Outcome {
        let page = Page::new(self, "imports", arguments, 50)?;
        let tree = self.named_tree(&arguments["account"], Account::is_money)?;
        let fits = |index: &usize| {
            tree.as_ref().is_none_or(|tree| tree.contains(&self.imports[*index].account))
        };
        let show = |index: usize| {
            let Import { account, days, rows, added, undone, .. } = &*self.imports[index];
            json!({
                "id": self.id("import", index), "account": self.accounts[*account].name, "rows": rows, "added": added,
                "from": days.start().json(), "to": days.end().json(), "undone": undone,
            })
        };
        Ok(page.descending((0..self.imports.len()).filter(fits).collect(), by_index, show))
    }
}
