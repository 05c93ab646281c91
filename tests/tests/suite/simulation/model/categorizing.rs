//! `categorize_transactions`.

use serde_json::{Value, json};

use super::bank_rows::State;
use super::book::Book;
use super::booking::Target;
use super::values::*;

#[derive(Default)]
struct Plan {
    book: Vec<(usize, Target)>,
    /// Entries and their rows.
    link: Vec<(usize, usize)>,
    ignore: Vec<usize>,
    reopen: Vec<usize>,
    unchanged: usize,
}

impl Book {
    pub fn categorize_transactions(&mut self, arguments: &Value) -> Outcome {
        let Plan { book, mut link, ignore, reopen, unchanged } = self.plan(arguments)?;
        // Links are tried in the order of ids, and the model does not know another book's.
        let are_own = link.iter().all(|(entry, _)| *entry < self.entries.len());
        require(are_own || link.len() == 1, UNMODELLED)?;
        link.sort_by_key(|(entry, row)| (*entry, self.rows[*row].account));
        let booked: Vec<_> = book.iter().map(|(row, _)| *row).collect();
        let freed: Vec<_> =
            link.iter().map(|(_, row)| *row).chain(reopen.iter().copied()).collect();
        let moves = |rows: &[usize], next| -> Value {
            let mut moving: Vec<_> =
                rows.iter().filter(|row| self.rows[**row].state != next).copied().collect();
            moving.sort_unstable();
            json!([rows, moving])
        };
        let locked =
            booked.iter().filter(|row| self.rows[**row].date < self.first_open_day()).count();
        let effect = json!({
            "count": booked.len() + freed.len() + ignore.len() + unchanged, "posted": booked.len(), "matched": link.len(),
            "unchanged": unless_zero(unchanged), "ignored": unless_zero(ignore.len()),
            "uncategorized": unless_zero(reopen.len()), "in_locked_period": unless_zero(locked),
            "$rows": [moves(&booked, State::Open), moves(&freed, State::Open), moves(&ignore, State::Ignored)],
        });

        let first_entry = self.entries.len();
        self.release(&ignore, false, State::Ignored)?;
        self.release(&freed, false, State::Open)?;
        let replaced = self.release(&booked, true, State::Open)?;
        let matches =
            link.into_iter().map(|(entry, row)| self.link(row, entry)).collect::<Outcome>()?;
        self.book_rows(book, &replaced)?;
        Ok(with(with(effect, json!({"$matches": matches})), self.show_posted(first_entry)))
    }

    fn plan(&mut self, arguments: &Value) -> Outcome<Plan> {
        let mut plan = Plan::default();
        let items = arguments.list("items");
        for (place, item) in items.iter().enumerate() {
            require(
                items[..place].iter().all(|other| other["transaction"] != item["transaction"]),
                INVALID,
            )?;
            self.plan_item(&mut plan, item)?;
        }
        if !items.is_empty() {
            return Ok(plan);
        }
        let filter =
            ["bank_account", "text", "from", "to", "min_amount", "max_amount", "direction"];
        let by_rules = arguments["apply_rules"] == true;
        require(by_rules || filter.iter().any(|name| !arguments[name].is_null()), INVALID)?;
        let named = (!by_rules).then(|| self.find(&arguments["account"])).transpose()?;
        for index in self.filtered(&arguments["bank_account"], Some("uncategorized"), arguments)? {
            let row = &self.rows[index];
            let account = named.or_else(|| Some(self.rules[self.rule_for(row)?].account));
            let account = account.filter(|account| *account != row.account);
            plan.book.extend(account.map(|account| (index, Target::whole(account))));
        }
        Ok(plan)
    }

    fn plan_item(&mut self, plan: &mut Plan, item: &Value) -> Outcome<()> {
        let row = self.index("row", &item["transaction"]);
        let found = self.rows.get(row).filter(|row| row.state != State::Voided);
        let had = self.entry_of(found.ok_or("not_found")?);
        if item["ignore"] == true {
            plan.ignore.push(row);
        } else if item["uncategorize"] == true {
            plan.reopen.push(row);
        } else if !item["entry"].is_null() {
            match self.index("entry", &item["entry"]) {
                entry if Some(entry) == had => plan.unchanged += 1,
                entry => plan.link.push((entry, row)),
            }
        } else {
            let (rest, fixed) = item.list("splits").split_last().unwrap_or((item, &[]));
            let split = |split: &Value| {
                Ok((self.find(&split["account"])?, split.amount("amount").unwrap()))
            };
            let splits = fixed.iter().map(split).collect::<Outcome<_>>()?;
            let target = Target {
                splits,
                rest: self.find(&rest["account"])?,
                tax_rate: item.amount("tax_rate"),
            };
            let lines = self.booked_lines(row, &target)?;
            let says_so = |entry: usize| {
                let posted = &self.entries[entry].lines;
                posted.len() == lines.len() && lines.iter().all(|line| posted.contains(line))
            };
            if had.is_some_and(says_so) {
                plan.unchanged += 1
            } else {
                plan.book.push((row, target))
            }
        }
        Ok(())
    }
}
