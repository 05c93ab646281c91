//! ISO 20022 statements, reports and notifications: camt.053, camt.052 and camt.054.

use rust_decimal::Decimal;

use crate::date::leading_iso;
use crate::markup::{Token, Tokens};
use crate::number::{Direction, ungrouped};
use crate::section::{Balance, Section};
use crate::text::{describe, present};
use crate::{Context, Problem, Row};

const MAX_DEPTH: usize = 40;
const MAX_MEMOS: usize = 20;

/// An `Ntry` or a `Bal` as far as it has been read.
#[derive(Default)]
struct Item {
    line: u32,
    amount: String,
    currency: Option<String>,
    indicator: String,
    /// An entry's status or a balance's type.
    code: String,
    date: String,
    value_date: String,
    is_reversal: bool,
    reference: Option<String>,
    detail_reference: Option<String>,
    details: usize,
    debtor: Option<String>,
    creditor: Option<String>,
    memos: Vec<String>,
    summary: String,
}

/// A `Stmt`, `Rpt` or `Ntfctn` as far as it has been read.
#[derive(Default)]
struct Open {
    section: Section,
    created: String,
    from: String,
    balance_currency: Option<String>,
    interim: Vec<Balance>,
    item: Item,
}

pub fn read(text: &str, context: &Context) -> Result<Vec<Section>, Problem> {
    let (mut sections, mut open, mut count) = (Vec::new(), Open::default(), 0);
    let (mut path, mut value) = (Vec::new(), String::new());
    for (index, (line, token)) in Tokens::new(text).enumerate() {
        context.step(index);
        match token {
            Token::Text(text) => value.push_str(&text),
            Token::Open { name, attributes } => {
                path.push(name);
                value.clear();
                if path.len() > MAX_DEPTH {
                    return Err(Problem::too_large(format!("{MAX_DEPTH} nested elements")));
                }
                match within_statement(&path) {
                    Some(["Ntry" | "Bal"]) => open.item = Item { line, ..Item::default() },
                    Some(["Ntry" | "Bal", "Amt"]) => {
                        let after = attributes.split_once("Ccy").map(|(_, after)| after);
                        open.item.currency =
                            after.and_then(|after| present(after.split(['"', '\'']).nth(1)?));
                    }
                    _ => {}
                }
            }
            Token::Close(name) => {
                if path.last() != Some(&name) {
                    return Err(Problem::at_line(
                        line,
                        "the XML closes an element that is not open",
                    ));
                }
                match within_statement(&path) {
                    Some([]) => sections.push(std::mem::take(&mut open).finish()),
                    Some(["Ntry"]) => open.end_entry(context)?,
                    Some(["Bal"]) => open.end_balance()?,
                    Some(path) => open.set(path, value.trim()),
                    None => {}
                }
                count += usize::from(name == "Ntry");
                if matches!(name, "Ntry" | "Stmt" | "Rpt" | "Ntfctn") {
                    context.count_rows(count)?;
                    context.count_sections(sections.len())?;
                }
                path.pop();
                value.clear();
            }
        }
    }
    if !path.is_empty() {
        return Err(Problem::cut_short());
    }
    if sections.is_empty() {
        return Err(Problem::no_transactions());
    }
    Ok(sections)
}

fn within_statement<'a>(path: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let at = path.iter().position(|name| matches!(*name, "Stmt" | "Rpt" | "Ntfctn"))?;
    Some(&path[at + 1..])
}

impl Open {
    fn set(&mut self, path: &[&str], value: &str) {
        let item = &mut self.item;
        match path {
            ["Ntry", "NtryDtls", "TxDtls"] => item.details += 1,
            _ if value.is_empty() => {}
            ["Acct", "Id", "IBAN"] | ["Acct", "Id", "Othr", "Id"] => {
                self.section.account = present(value)
            }
            ["Acct", "Ccy"] => self.section.currency = present(value),
            ["CreDtTm"] => self.created = value.into(),
            ["FrToDt", "FrDtTm"] => self.from = value.into(),
            ["FrToDt", "ToDtTm"] => {
                self.section.period = leading_iso(&self.from).zip(leading_iso(value))
            }
            [_, "Amt"] => item.amount = value.into(),
            [_, "CdtDbtInd"] => item.indicator = value.into(),
            ["Bal", "Tp", "CdOrPrtry", _] | ["Bal", "Tp", "Cd"] | ["Ntry", "Sts", ..] => {
                item.code = value.into()
            }
            ["Bal", "Dt", ..] | ["Ntry", "BookgDt", ..] => item.date = value.into(),
            ["Ntry", "ValDt", ..] => item.value_date = value.into(),
            ["Ntry", "RvslInd"] => item.is_reversal = matches!(value, "true" | "1"),
            ["Ntry", "AcctSvcrRef"] => item.reference = present(value),
            ["Ntry", "AddtlNtryInf"] => item.summary = value.into(),
            ["Ntry", "NtryDtls", "TxDtls", detail @ ..] if item.details == 0 => match detail {
                ["Refs", "AcctSvcrRef"] => item.detail_reference = present(value),
                ["RltdPties", "Dbtr", "Nm"] | ["RltdPties", "Dbtr", "Pty", "Nm"] => {
                    item.debtor = present(value)
                }
                ["RltdPties", "Cdtr", "Nm"] | ["RltdPties", "Cdtr", "Pty", "Nm"] => {
                    item.creditor = present(value)
                }
                ["RmtInf", "Ustrd"]
                | ["RmtInf", "Strd", .., "Ref" | "AddtlRmtInf"]
                | ["AddtlTxInf"]
                    if item.memos.len() < MAX_MEMOS =>
                {
                    item.memos.push(value.into())
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn end_balance(&mut self) -> Result<(), Problem> {
        let item = &self.item;
        let balance =
            Balance { amount: item.signed()?, date: leading_iso(&item.date), line: item.line };
        match item.code.as_str() {
            "OPBD" | "PRCD" => self.section.opening = self.section.opening.or(Some(balance)),
            "CLBD" => self.section.closing = Some(balance),
            "ITBD" => self.interim.push(balance),
            _ => return Ok(()),
        }
        self.balance_currency = item.currency.clone();
        Ok(())
    }

    fn end_entry(&mut self, context: &Context) -> Result<(), Problem> {
        let item = std::mem::take(&mut self.item);
        let (line, amount) = (item.line, item.signed()?);
        if item.code == "INFO" {
            self.section.skipped.push(format!("line {line}: an entry for information only"));
            return Ok(());
        }
        let own = self
            .section
            .currency
            .get_or_insert_with(|| item.currency.clone().unwrap_or(context.currency.into()));
        if item.currency.as_ref().is_some_and(|currency| currency != own) {
            return Err(Problem::at_line(
                line,
                "the entry is in another currency than its statement",
            ));
        }
        let pending = matches!(item.code.as_str(), "PDNG" | "FUTR");
        let dates =
            [item.date.as_str(), &item.value_date, if pending { &self.created } else { "" }];
        let date = dates.into_iter().find(|date| !date.is_empty()).unwrap_or("");
        // A reversal keeps the parties of the payment that it undoes.
        let is_paid_out = (item.indicator == "DBIT") != item.is_reversal;
        let is_batch = item.details > 1;
        let payee = if is_paid_out { item.creditor } else { item.debtor }.filter(|_| !is_batch);
        let description = if is_batch {
            describe([item.summary.as_str(), &format!("({} payments)", item.details)])
        } else {
            describe(payee.iter().chain(&item.memos).chain([&item.summary]).map(String::as_str))
        };
        self.section.rows.push(Row {
            line,
            date: leading_iso(date).ok_or_else(|| Problem::bad_cell(line, date, "a date"))?,
            amount,
            description,
            payee,
            bank_id: item
                .reference
                .or(item.detail_reference)
                .filter(|id| !matches!(id.as_str(), "NONREF" | "NOTPROVIDED")),
            pending,
        });
        Ok(())
    }

    fn finish(self) -> Section {
        let Self { mut section, mut interim, balance_currency, .. } = self;
        section.currency = section.currency.or(balance_currency);
        // Pages and intraday reports state interim balances in place of the missing ends.
        section.closing = section.closing.or_else(|| interim.pop());
        section.opening = section.opening.or(interim.first().copied());
        section
    }
}

impl Item {
    fn signed(&self) -> Result<Decimal, Problem> {
        let direction = match self.indicator.as_str() {
            "CRDT" => Direction::In,
            "DBIT" => Direction::Out,
            other => return Err(Problem::bad_cell(self.line, other, "a credit or debit mark")),
        };
        Ok(direction.of(ungrouped(self.line, &self.amount)?))
    }
}
