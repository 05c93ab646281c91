//! A Beancount file. Its grammar for names is narrow, so a changed one is kept as metadata.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::Writer;
use super::book::{Account, Entry, Head, Price};
use super::names::{self, Taken, on_one_line};

pub struct Journal {
    out: BufWriter<File>,
    accounts: HashMap<i64, String>,
    commodities: Commodities,
}

#[derive(Default)]
struct Commodities {
    spelled: HashMap<String, String>,
    taken: Taken,
}

impl Commodities {
    fn of(&mut self, code: &str) -> &str {
        if !self.spelled.contains_key(code) {
            self.spelled.insert(code.to_owned(), self.taken.claim(&commodity(code)));
        }
        &self.spelled[code]
    }
}

impl Journal {
    pub fn new(head: &Head, mut out: BufWriter<File>) -> io::Result<Self> {
        let (day, mut commodities) = (&head.first_day, Commodities::default());
        writeln!(out, "option \"title\" {}", string(&head.name))?;
        writeln!(out, "option \"operating_currency\" \"{}\"\n", commodities.of(&head.currency))?;
        let mut codes = Vec::from_iter(head.currencies.keys());
        codes.sort_by_key(|code| commodity(code) != **code);
        for code in codes {
            let spelled = commodities.of(code);
            writeln!(out, "{day} commodity {spelled}")?;
            metadata(&mut out, "name", (spelled != code).then_some(code))?;
        }
        writeln!(out)?;
        let accounts = names::of_accounts(&head.accounts, account_name);
        for account in &head.accounts {
            let spelled = &accounts[&account.id];
            writeln!(out, "{day} open {spelled}")?;
            metadata(&mut out, "name", (*spelled != account.name).then_some(&account.name))?;
            metadata(&mut out, "code", account.code.as_ref())?;
        }
        writeln!(out)?;
        Ok(Self { out, accounts, commodities })
    }
}

impl Writer for Journal {
    fn entry(&mut self, entry: &Entry) -> io::Result<()> {
        let payee = entry.payee.as_deref().map(|payee| string(payee) + " ").unwrap_or_default();
        let memo = string(entry.memo.as_deref().unwrap_or_default());
        writeln!(self.out, "{} * {payee}{memo}\n  entry: {}", entry.date, entry.id)?;
        if let Some(original) = entry.reverses {
            writeln!(self.out, "  reverses: {original}")?;
        }
        metadata(&mut self.out, "reference", entry.reference.as_ref())?;
        for line in &entry.lines {
            let account = &self.accounts[&line.account];
            let currency = self.commodities.of(line.currency);
            writeln!(self.out, "  {account}  {} {currency}", line.amount)?;
            if let Some(rate) = line.tax_rate {
                writeln!(self.out, "    tax_rate: {rate}")?;
            }
        }
        writeln!(self.out)
    }

    fn price(&mut self, price: &Price) -> io::Result<()> {
        write!(self.out, "{} price {}", price.date, self.commodities.of(&price.commodity))?;
        writeln!(self.out, " {} {}", price.price, self.commodities.of(&price.currency))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.flush()
    }
}

fn metadata(out: &mut impl Write, key: &str, text: Option<&String>) -> io::Result<()> {
    text.map_or(Ok(()), |text| writeln!(out, "  {key}: {}", string(text)))
}

fn string(text: &str) -> String {
    format!("\"{}\"", on_one_line(text).replace('\\', "\\\\").replace('"', "\\\""))
}

/// One of five roots, and at least one part below it.
fn account_name(account: &Account) -> String {
    let root = ["Assets", "Liabilities", "Equity", "Income", "Expenses"][account.r#type as usize];
    let path = match account.name.split_once(':') {
        Some((first, rest)) if first.eq_ignore_ascii_case(root) => rest,
        _ => &account.name,
    };
    path.split(':').fold(root.to_owned(), |name, part| name + ":" + &account_part(part))
}

/// Letters, digits and dashes, starting with a capital or a digit.
fn account_part(part: &str) -> String {
    let is_digit = |found: char| found.general_category() == GeneralCategory::DecimalNumber;
    let is_letter = |found: char| found.general_category_group() == GeneralCategoryGroup::Letter;
    let is_capital = |found: char| found.general_category() == GeneralCategory::UppercaseLetter;
    let words = part.split(|found| !is_letter(found) && !is_digit(found));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let mut rest = joined.chars();
    match rest.next().and_then(|first| first.to_uppercase().next()) {
        Some(first) if is_capital(first) || is_digit(first) => format!("{first}{}", rest.as_str()),
        _ => format!("X{joined}"),
    }
}

/// It starts with a letter, ends with a letter or a digit, and is no keyword.
fn commodity(code: &str) -> String {
    let starts_well = code.starts_with(|first: char| first.is_ascii_alphabetic())
        && !["TRUE", "FALSE", "NULL"].contains(&code);
    let ends_well = code.ends_with(|last: char| last.is_ascii_alphanumeric());
    let filler = |is_needless: bool| if is_needless { "" } else { "X" };
    format!("{}{code}{}", filler(starts_well), filler(ends_well))
}
