//! Gathers a table's rows into transactions.

use std::collections::HashMap;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::columns::{Accounts, Columns};
use super::spelling::Spelling;
use super::{Account, Class, Journal, Posting, Transaction};
use crate::number::ungrouped;
use crate::table::grid::Record;
use crate::text::quote;
use crate::{Context, Problem};

/// Each is looked for in the memo so far, so its length bounds the work.
const MAX_MEMO: usize = 8_000;

/// What the rows of one transaction share. Reports leave it blank on all but the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    date: Date,
    /// Its number, or else its reference.
    label: &'a str,
}

struct Grouping<'a> {
    columns: &'a Columns<'a>,
    spelling: &'a Spelling,
    stated_currency: &'a str,
    journal: Journal,
    accounts: HashMap<(&'a str, &'a str), usize>,
    currencies: HashMap<&'a str, usize>,
    /// Transactions that take more rows, each with its sum so far.
    open: HashMap<Key<'a>, (usize, Decimal)>,
    /// The previous row's key, date and currency as written.
    last: Option<(Key<'a>, &'a str, &'a str)>,
}

pub fn group<'a>(
    rows: &[Record<'a>],
    columns: &'a Columns<'a>,
    spelling: &'a Spelling,
    context: &Context,
) -> Result<Journal, Problem> {
    let stated_currency = columns.stated_currency().unwrap_or_default();
    let mut grouping = Grouping {
        columns,
        spelling,
        stated_currency: &stated_currency,
        journal: Journal {
            accounts: Vec::new(),
            currencies: Vec::new(),
            has_exact_places: columns.account_kind.is_some(),
            transactions: Vec::new(),
        },
        accounts: HashMap::new(),
        currencies: HashMap::new(),
        open: HashMap::new(),
        last: None,
    };
    for (index, row) in rows.iter().enumerate() {
        context.step(index);
        grouping.add(*row)?;
    }
    Ok(grouping.journal)
}

impl<'a> Grouping<'a> {
    fn add(&mut self, row: Record<'a>) -> Result<(), Problem> {
        let (columns, line) = (self.columns, row.line());
        let (key, currency) = self.key_and_currency(row)?;
        let (amount, symbol) = self.spelling.figure(row, columns.money)?;
        let currency = [currency, symbol.unwrap_or_default(), self.stated_currency];
        let currency = currency.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let is_numbered = columns.id.is_some() && !key.label.is_empty();
        let transactions = &mut self.journal.transactions;
        let (place, sum) = self.open.entry(key).or_insert_with(|| {
            transactions.push(transaction(
                row,
                columns,
                key.date,
                is_numbered.then_some(key.label),
            ));
            (transactions.len() - 1, Decimal::ZERO)
        });
        let place = *place;
        let sides = match columns.accounts {
            Accounts::One(column) => {
                *sum += amount;
                vec![(column, amount)]
            }
            Accounts::Both { debit, credit } => vec![(debit, amount), (credit, -amount)],
        };
        if sum.is_zero() && !is_numbered && !amount.is_zero() {
            self.open.remove(&key);
        }
        describe(&mut self.journal.transactions[place], row, columns);
        if amount.is_zero() {
            return Ok(());
        }
        let rate = match columns.is_hledger {
            true => columns.memos.iter().find_map(|at| row.cell(*at).strip_prefix("tax_rate: ")),
            false => Some(row.optional(columns.tax_rate)).filter(|rate| !rate.is_empty()),
        };
        let tax_rate = rate.map(|rate| ungrouped(line, rate)).transpose()?;
        let currencies = &mut self.journal.currencies;
        let currency = *self.currencies.entry(currency).or_insert_with(|| {
            // GnuCash writes CURRENCY::EUR.
            currencies.push(currency.trim_start_matches("CURRENCY::").to_owned());
            currencies.len() - 1
        });
        for (column, amount) in sides {
            let posting =
                Posting { line, account: self.account(row, column)?, currency, amount, tax_rate };
            self.journal.transactions[place].postings.push(posting);
        }
        Ok(())
    }

    fn key_and_currency(&mut self, row: Record<'a>) -> Result<(Key<'a>, &'a str), Problem> {
        let Columns { id, reference, date, currency, .. } = *self.columns;
        let (written, own_label) = (row.cell(date), row.optional(id.or(reference)));
        let mut currency = row.optional(currency);
        let key = match self.last {
            Some((last, _, last_currency))
                if written.is_empty() && (own_label.is_empty() || own_label == last.label) =>
            {
                currency = if currency.is_empty() { last_currency } else { currency };
                last
            }
            Some((last, last_written, _)) if written == last_written => {
                let is_open = self.open.get(&last).is_some_and(|(_, sum)| !sum.is_zero());
                let goes_on = own_label.is_empty() && is_open;
                Key { label: if goes_on { last.label } else { own_label }, ..last }
            }
            _ => Key { date: self.spelling.date(row.line(), written)?, label: own_label },
        };
        let written = self.last.filter(|_| written.is_empty()).map_or(written, |last| last.1);
        self.last = Some((key, written, currency));
        Ok((key, currency))
    }

    fn account(&mut self, row: Record<'a>, column: usize) -> Result<usize, Problem> {
        let (mut name, line) = (row.cell(column), row.line());
        let code = row.optional(self.columns.account_code);
        if let Some(known) = self.accounts.get(&(name, code)) {
            return Ok(*known);
        }
        self.accounts.insert((name, code), self.journal.accounts.len());
        if name.is_empty() {
            return Err(Problem::bad_cell(line, name, "an account"));
        }
        if self.columns.is_hledger {
            if name.starts_with('(') && name.ends_with(')') {
                return Err(Problem::unreadable(
                    format!(
                        "Line {line}: {} is a virtual posting, which does not balance.",
                        quote(name)
                    ),
                    "Make it a real posting against an account such as equity, or delete that row.",
                ));
            }
            name = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
        }
        self.journal.accounts.push(Account {
            line,
            name: unguarded(name),
            class: Class::named(row.optional(self.columns.account_type)),
            kind: text(row.optional(self.columns.account_kind)),
            code: text(code),
        });
        Ok(self.journal.accounts.len() - 1)
    }
}

fn transaction(row: Record, columns: &Columns, date: Date, id: Option<&str>) -> Transaction {
    Transaction {
        line: row.line(),
        date,
        id: id.map(str::to_owned),
        payee: None,
        memo: None,
        reference: text(row.optional(columns.reference)),
        kind: text(row.optional(columns.kind)),
        reverses: text(row.optional(columns.reverses)),
        postings: Vec::new(),
    }
}

/// Adds what the row says that the transaction does not say yet.
fn describe(transaction: &mut Transaction, row: Record, columns: &Columns) {
    let mut memos: Vec<_> = columns.memos.iter().map(|column| row.cell(*column)).collect();
    let mut payee = row.optional(columns.payee);
    if columns.is_hledger && !memos.is_empty() {
        (payee, memos[0]) = memos[0].split_once('|').unwrap_or((memos[0], ""));
        // The tags that Balance's own export adds.
        memos.retain(|memo| !memo.starts_with("entry: ") && !memo.starts_with("tax_rate: "));
    }
    match (&transaction.payee, text(payee)) {
        (None, payee) => transaction.payee = payee,
        (Some(first), Some(other)) if *first != other => memos.push(payee),
        _ => {}
    }
    for part in memos.into_iter().filter_map(text) {
        match &mut transaction.memo {
            None => transaction.memo = Some(part),
            Some(memo) if memo.len() > MAX_MEMO || memo.contains(&part) => {}
            Some(memo) => memo.extend(["; ", &part]),
        }
    }
}

fn text(cell: &str) -> Option<String> {
    Some(cell.trim()).filter(|cell| !cell.is_empty()).map(unguarded)
}

/// Without the apostrophes that keep a spreadsheet from running parts of it as formulas.
fn unguarded(cell: &str) -> String {
    let mut parts = cell.split_inclusive([';', '\t', '\r', '\n']);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let guarded = part.strip_prefix('\'').filter(|rest| {
            rest.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '\''])
        });
        text + guarded.unwrap_or(part)
    })
}
