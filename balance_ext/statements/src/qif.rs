//! Quicken Interchange Format.

use crate::date::{self, Evidence, Written};
use crate::decimal_mark::Marks;
use crate::labels::{Label, label};
use crate::number::{Number, negate};
use crate::section::{Balance, Section};
use crate::text::{describe, present};
use crate::{Context, DecimalMark, Mapping, Problem, Row, Sign};

#[derive(Default)]
struct Record<'a> {
    line: u32,
    account: &'a str,
    date: &'a str,
    amount: &'a str,
    payee: &'a str,
    memo: &'a str,
    number: &'a str,
}

/// What the records under a `!` line are.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Transactions,
    Accounts,
    Other,
}

pub fn is_qif(head: &str) -> bool {
    let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_header = |line: &str| {
        ["!type", "!account", "!option"].iter().any(|start| line.to_lowercase().starts_with(start))
    };
    lines.clone().take(5).any(is_header)
        || (head.trim_start().starts_with('D') && lines.any(|line| line == "^"))
}

pub fn read(text: &str, context: &Context) -> Result<Vec<Section>, Problem> {
    let records = records(text, context)?;
    // Quicken writes the years from 2000 as `1/31' 4`.
    let parse_date = |text: &str| {
        Written::parse(text).or_else(|| Written::parse_known(&text.replace("' ", "'0")))
    };
    let remembered = context.remembered.filter(|mapping| mapping.date.is_none());
    let marks = Marks::of(records.iter().map(|record| record.amount));
    let decimal_mark =
        marks.settle(remembered.and_then(|mapping| mapping.decimal_mark), false, context)?;
    let dates = records.iter().map(|record| {
        parse_date(record.date).ok_or_else(|| Problem::bad_cell(record.line, record.date, "a date"))
    });
    let evidence = Evidence {
        dates: dates.collect::<Result<_, _>>()?,
        remembered: remembered.and_then(|mapping| mapping.date_order),
        has_decimal_comma: decimal_mark == Some(DecimalMark::Comma),
        ..Evidence::default()
    };
    let date_order = date::settle(&evidence, context)?;
    let mapping =
        Mapping { date_order, decimal_mark, sign: context.mapping.sign, ..Mapping::default() };
    let new_section = |account: &str| Section {
        account: present(account),
        mapping: mapping.clone(),
        ..Section::default()
    };

    let mut sections = Vec::new();
    let mut dates = evidence.dates.iter();
    for records in records.chunk_by(|one, next| one.account == next.account) {
        let mut section = new_section(records[0].account);
        for (record, date) in records.iter().zip(&mut dates) {
            let line = record.line;
            let date = date
                .resolve(date_order)
                .ok_or_else(|| Problem::bad_cell(line, record.date, "a date like the others"))?;
            let amount = Number::parse(record.amount)
                .and_then(|number| number.value(decimal_mark.unwrap_or(DecimalMark::Point)));
            let amount =
                amount.ok_or_else(|| Problem::bad_cell(line, record.amount, "an amount"))?;
            let amount = if mapping.sign == Some(Sign::MoneyOut) { negate(amount) } else { amount };
            if label(record.payee) == Some(Label::Opening) && section.opening.is_none() {
                section.opening = Some(Balance { amount, date: Some(date), line });
                section.skipped.push(format!("line {line}: the opening balance"));
                continue;
            }
            let description = present(&describe([record.payee, record.memo]))
                .unwrap_or_else(|| describe([record.number]));
            section.rows.push(Row {
                line,
                date,
                amount,
                description,
                payee: present(record.payee),
                bank_id: None,
                pending: false,
            });
        }
        sections.push(section);
        context.count_sections(sections.len())?;
    }
    Ok(sections)
}

fn records<'a>(text: &'a str, context: &Context) -> Result<Vec<Record<'a>>, Problem> {
    let (mut records, mut record) = (Vec::new(), Record::default());
    let (mut list, mut account) = (List::Transactions, "");
    for (line, text) in (1..).zip(text.lines().chain(["^"])) {
        context.step(line as usize);
        let mut letters = text.trim().chars();
        let (Some(code), value) = (letters.next(), letters.as_str().trim()) else {
            continue;
        };
        let field = match (code.to_ascii_uppercase(), list) {
            ('^' | '!', _) => {
                let ended = std::mem::take(&mut record);
                if !ended.date.is_empty() || !ended.amount.is_empty() {
                    records.push(Record { account, ..ended });
                    context.count_rows(records.len())?;
                }
                if code == '!' {
                    list = heading(line, value)?.unwrap_or(list);
                }
                continue;
            }
            ('N', List::Accounts) => &mut account,
            ('D', List::Transactions)
                if !record.date.is_empty() && Written::parse(value).is_some() =>
            {
                return Err(Problem::at_line(
                    line,
                    "a transaction starts before the last one has ended with ^",
                ));
            }
            // A memo that runs over several lines can start one with any letter.
            ('D', List::Transactions) if record.date.is_empty() => &mut record.date,
            ('T' | 'U', List::Transactions) if record.amount.is_empty() => &mut record.amount,
            ('P', List::Transactions) => &mut record.payee,
            ('M', List::Transactions) => &mut record.memo,
            ('N', List::Transactions) => &mut record.number,
            _ => continue,
        };
        *field = value;
        if record.line == 0 {
            record.line = line;
        }
    }
    Ok(records)
}

fn heading(line: u32, text: &str) -> Result<Option<List>, Problem> {
    let text = text.to_lowercase();
    Ok(match text.strip_prefix("type").map(|kind| kind.trim_matches([':', ' '])) {
        Some("invst" | "port") => return Err(Problem::securities(line)),
        Some(
            "cat" | "class" | "tag" | "memorized" | "security" | "prices" | "budget" | "payee",
        ) => Some(List::Other),
        Some(_) => Some(List::Transactions),
        None => (text == "account").then_some(List::Accounts),
    })
}
