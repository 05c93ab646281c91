//! An hledger journal that passes `hledger check --strict`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::Writer;
use super::book::{Account, Entry, Head, Price};
use super::names::{self, on_one_line};

pub struct Journal {
    out: BufWriter<File>,
    accounts: HashMap<i64, String>,
}

impl Journal {
    pub fn new(head: &Head, mut out: BufWriter<File>) -> io::Result<Self> {
        writeln!(out, "; {}\n\ndecimal-mark .\n", on_one_line(&head.name))?;
        for (code, places) in &head.currencies {
            writeln!(out, "commodity 1000.{} {}", "0".repeat(*places), commodity(code))?;
        }
        writeln!(out)?;
        let accounts = names::of_accounts(&head.accounts, account_name);
        for account in &head.accounts {
            let letter = ["A", "L", "E", "R", "X"][account.r#type as usize];
            writeln!(out, "account {}  ; type: {letter}", accounts[&account.id])?;
        }
        writeln!(out)?;
        Ok(Self { out, accounts })
    }
}

impl Writer for Journal {
    fn entry(&mut self, entry: &Entry) -> io::Result<()> {
        // The format has no escapes: `;` starts a comment, `|` ends the payee and `)` the code.
        let text = |text: &str| on_one_line(text).replace(';', ",").replace('|', "/");
        let parts: Vec<_> = entry.payee.iter().chain(&entry.memo).map(|part| text(part)).collect();
        let description = parts.join(" | ");
        write!(self.out, "{} ", entry.date)?;
        if entry.reference.is_some() || description.trim_start().starts_with(['(', '*', '!']) {
            let code = text(entry.reference.as_deref().unwrap_or_default());
            write!(self.out, "({}) ", code.replace('(', "[").replace(')', "]"))?;
        }
        write!(self.out, "{description}  ; entry: {}", entry.id)?;
        if let Some(original) = entry.reverses {
            write!(self.out, ", reverses: {original}")?;
        }
        for line in &entry.lines {
            let account = &self.accounts[&line.account];
            write!(self.out, "\n    {account}  {} {}", line.amount, commodity(line.currency))?;
            if let Some(rate) = line.tax_rate {
                write!(self.out, "  ; tax_rate: {rate}")?;
            }
        }
        self.out.write_all(b"\n\n")
    }

    fn price(
        &mut self,
        Price { date, commodity: code, price, currency }: &Price,
    ) -> io::Result<()> {
        writeln!(self.out, "P {date} {} {price} {}", commodity(code), commodity(currency))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.flush()
    }
}

/// At the start of a posting these mark a status, a comment or a virtual account.
fn account_name(account: &Account) -> String {
    let is_marked = account.name.starts_with(['*', '!', ';', '#', '(', '[']);
    format!("{}{}", if is_marked { "_" } else { "" }, account.name.replace(';', ","))
}

fn commodity(code: &str) -> Cow<'_, str> {
    match code.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        true => code.into(),
        false => format!("\"{code}\"").into(),
    }
}
