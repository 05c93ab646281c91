//! Finds the header, and which rows below it are lines of the journal.

use crate::Problem;
use crate::date::Written;
use crate::number::Number;
use crate::table::grid::Record;
use crate::words::{Folded, Words};

/// How far down a header is looked for.
const MAX_TITLES: usize = 100;

static TOTAL: Words = Words::new("total|totals|subtotal|sum|summe|summen|gesamt|gesamtsumme");

pub struct Columns<'a> {
    header: Record<'a>,
    pub is_hledger: bool,
    pub id: Option<usize>,
    pub date: usize,
    pub accounts: Accounts,
    pub money: Money,
    pub currency: Option<usize>,
    pub payee: Option<usize>,
    pub memos: Vec<usize>,
    pub reference: Option<usize>,
    pub kind: Option<usize>,
    pub reverses: Option<usize>,
    pub tax_rate: Option<usize>,
    pub account_type: Option<usize>,
    pub account_kind: Option<usize>,
    pub account_code: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Accounts {
    One(usize),
    /// The row is a whole entry.
    Both {
        debit: usize,
        credit: usize,
    },
}

#[derive(Clone, Copy)]
pub enum Money {
    /// A debit is positive, unless a column says which side it is on.
    Signed {
        amount: usize,
        side: Option<usize>,
    },
    Split {
        debit: usize,
        credit: usize,
    },
}

/// A header's names, without spaces and without a currency such as that of `Debit (EUR)`.
struct Names(Vec<(String, Option<String>)>);

impl Names {
    fn of(header: Record) -> Self {
        let name = |cell: &str| {
            let cell = crate::text::start(cell, 80);
            let (name, unit) =
                cell.trim_end_matches(')').rsplit_once([' ', '(']).unwrap_or_default();
            let is_unit = !unit.contains(char::is_lowercase)
                && crate::currency::Currency::parse(unit).is_some();
            let folded = Folded::new(if is_unit { name } else { cell });
            (folded.as_str().replace(' ', ""), is_unit.then(|| unit.to_owned()))
        };
        Self(header.cells().map(name).collect())
    }

    fn all(&self, wanted: &'static str) -> impl Iterator<Item = usize> {
        wanted.split('|').filter_map(|wanted| self.0.iter().position(|(name, _)| name == wanted))
    }

    /// The column of the earliest of these names that the header has.
    fn first(&self, wanted: &'static str) -> Option<usize> {
        self.all(wanted).next()
    }
}

impl<'a> Columns<'a> {
    /// Also returns the records below the header.
    pub fn find(records: &'a [Record<'a>]) -> Option<(Self, &'a [Record<'a>])> {
        let mut top = records.iter().take(MAX_TITLES).enumerate();
        top.find_map(|(at, record)| Some((Self::named_by(*record)?, &records[at + 1..])))
    }

    fn named_by(header: Record<'a>) -> Option<Self> {
        let names = Names::of(header);
        let pair = |one, other| names.first(one).zip(names.first(other));
        let is_hledger = names.first("txnidx").is_some();
        let is_balance = names.first("accountkind").is_some();
        let amount = names.first("amount|amountnum|betrag|umsatz|umsatzohnesollhabenkz");
        let (debit, credit) = (
            "debit|debits|debitamount|dr|soll|sollbetrag",
            "credit|credits|creditamount|cr|haben|habenbetrag",
        );
        let side = names.first("dc|drcr|debitcredit|side|sh|sollhaben|sollhabenkennzeichen");
        let one = names.first(
            "fullaccountname|accountfullname|account|accountname|glaccount|ledgeraccount|kontoname|kontobezeichnung|konto|\
             accountcode|accountnumber|accountno|kontonummer|kontonr",
        );
        let both = pair("debitaccount|sollkonto|kontosoll", "creditaccount|habenkonto|kontohaben")
            .or(pair("konto", "gegenkonto|gegenkontoohnebuschlussel").filter(|_| side.is_some()))
            .or(pair(debit, credit).filter(|_| one.is_none() && amount.is_some()));
        let accounts = match both {
            Some((debit, credit)) => Accounts::Both { debit, credit },
            None => Accounts::One(one?),
        };
        let money = match pair(debit, credit).filter(|_| both.is_none() && !is_hledger) {
            Some((debit, credit)) => Money::Split { debit, credit },
            None => Money::Signed { amount: amount?, side },
        };
        let own = |name| names.first(name).filter(|_| is_balance);
        let code = names.first("accountcode|accountnumber|accountno|kontonummer|kontonr|konto");
        Some(Self {
            header,
            is_hledger,
            id: names.first(
                "txnidx|entry|entryid|entryno|entrynumber|transactionid|transactionno|transactionnumber|transid|transno|\
                 trans|txnid|journalid|journalno|journalnumber|journalentry|jeno|buchungsnummer|buchungsnr",
            ),
            date: names.first(
                "date|postingdate|transactiondate|journaldate|entrydate|datum|buchungsdatum|belegdatum|buchungstag",
            )?,
            accounts,
            money,
            currency: names.first("currency|commodity|currencycode|commoditycurrency|wahrung|waehrung|wkzumsatz"),
            payee: names.first("payee|name|contact|vendor|customer|empfanger"),
            memos: names
                .all("description|memodescription|narration|buchungstext|beschreibung|text|memo|notes|note|comment|postingcomment")
                .collect(),
            reference: names
                .first("reference|ref|refno|num|number|voucher|voucherno|beleg|belegnummer|belegnr|belegfeld1")
                .or(names.first("code").filter(|_| is_hledger)),
            kind: own("kind"),
            reverses: own("reverses"),
            tax_rate: own("taxrate"),
            account_type: names.first("accounttype|accountclass|kontoart|kontotyp"),
            account_kind: own("accountkind"),
            account_code: code.filter(|_| both.is_none() && code != one),
        })
    }

    /// Whether a program wrote the amounts, which then have no thousands separators.
    pub fn is_ungrouped(&self) -> bool {
        self.is_hledger || self.account_kind.is_some()
    }

    /// The currency in the name of the amounts' column.
    pub fn stated_currency(&self) -> Option<String> {
        Names::of(self.header).0.swap_remove(self.money_columns()[0]).1
    }

    pub fn money_columns(&self) -> Vec<usize> {
        match self.money {
            Money::Signed { amount, .. } => vec![amount],
            Money::Split { debit, credit } => vec![debit, credit],
        }
    }

    /// The records without headings, totals and repeated headers.
    pub fn rows(&self, body: &[Record<'a>]) -> Result<Vec<Record<'a>>, Problem> {
        let money = self.money_columns();
        let mut rows = Vec::with_capacity(body.len());
        for record in body {
            let date = record.cell(self.date);
            let (account, other) = match self.accounts {
                Accounts::One(column) => (record.cell(column), ""),
                Accounts::Both { debit, credit } => (record.cell(debit), record.cell(credit)),
            };
            let is_dated = || Written::parse_known(date).is_some();
            let has_no_account = account.is_empty() && other.is_empty();
            let has_no_money = money.iter().all(|column| record.cell(*column).is_empty());
            let is_total = || {
                let label = record.filled().next().unwrap_or_default();
                let is_sum = |cell: &str| cell == label || Number::parse(cell).is_some();
                record.filled().all(is_sum) && TOTAL.position(&Folded::new(label)) == Some(0)
            };
            // A line that is wrongly left out here leaves its entry unbalanced, which is refused.
            let is_aside =
                (has_no_account || has_no_money || (date.is_empty() && is_total())) && !is_dated();
            if is_aside || record.cells().eq(self.header.cells()) {
                continue;
            }
            if record.length() > self.header.width() {
                return Err(Problem::at_line(record.line(), "it has more cells than the header"));
            }
            rows.push(*record);
        }
        Ok(rows)
    }
}
