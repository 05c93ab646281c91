//! What the lines above and below the rows say: balances, period, account and currency.

use jiff::civil::Date;

use super::grid::Record;
use super::{Table, names};
use crate::currency::Currency;
use crate::date::Written;
use crate::labels::{self, Label};
use crate::number::{Number, Shape};
use crate::section::Balance;
use crate::text::{present, start};
use crate::words::{Folded, Words};

static PERIOD: Words =
    Words::new("period*|range|from|zeitraum|von|du|desde|dal|okres*|období|期间|期間");
static UNTIL: Words = Words::new("=to|=until|=bis|=au|=hasta|=al|=end date|=to date");
static ACCOUNT: Words = Words::new(
    "account|a c|iban|*konto*|compte|cuenta|conto|conta|rekening*|rachunku|účtu|账号|口座番号",
);

#[derive(Default)]
pub struct Titles {
    pub balances: Vec<(Label, Balance)>,
    pub period: Option<(Date, Date)>,
    pub account: Option<String>,
    pub currency: Option<Currency>,
}

pub fn dates<'a>(record: Record<'a>) -> impl Iterator<Item = Written> + 'a {
    record.filled().flat_map(|cell| Written::find_all(start(cell, 200)).map(|(_, date)| date))
}

impl Titles {
    pub fn read(table: &Table) -> Self {
        let mut titles = Self::default();
        let mut from = None;
        for record in table.parts.titles {
            titles.read_balances(table, *record);
            let first = record.filled().next().unwrap_or("");
            let (name, value) = match first.split_once([':', '：']) {
                Some((name, value)) if !value.trim().is_empty() => (name, value.trim()),
                _ => (first, record.filled().nth(1).unwrap_or("")),
            };
            let name = Folded::name(name);
            let dates: Vec<Date> =
                dates(*record).filter_map(|date| date.resolve(table.date_order)).collect();
            match dates[..] {
                [first, last]
                    if PERIOD.are_in(&Folded::new(start(
                        &record.filled().collect::<Vec<_>>().join(" "),
                        200,
                    ))) =>
                {
                    titles.period = Some((first, last))
                }
                [last] if UNTIL.are_in(&name) => titles.period = from.zip(Some(last)),
                [first] if PERIOD.are_in(&name) => from = Some(first),
                [] if names::CURRENCY.are_in(&name) => {
                    titles.currency = Currency::parse(value).or(titles.currency)
                }
                [] if ACCOUNT.are_in(&name) && !names::BALANCE.are_in(&name) => {
                    titles.account = titles.account.or(account_number(value))
                }
                _ => {}
            }
        }
        titles
    }

    /// Reads each label of the record with the first figure after it.
    pub fn read_balances(&mut self, table: &Table, record: Record) {
        let mut date = None;
        for (column, cell) in record.cells().enumerate() {
            let Some(label) = labels::label(cell).filter(|label| *label != Label::Aside) else {
                continue;
            };
            if label == Label::Total && !names::BALANCE.are_in(&Folded::new(cell)) {
                continue;
            }
            let after =
                record.cells().skip(column + 1).take_while(|cell| labels::label(cell).is_none());
            let cells =
                cell.rsplit_once(':').map(|(_, value)| value.trim()).into_iter().chain(after);
            let value = |number: Number| match number.shape {
                Shape::Needs(mark) => number.value(mark),
                _ => number.value(table.decimal_mark.unwrap_or(crate::DecimalMark::Point)),
            };
            let number =
                cells.filter(|cell| Written::parse(cell).is_none()).find_map(Number::parse);
            if let Some((number, amount)) = number.and_then(|number| Some((number, value(number)?)))
            {
                let date = *date.get_or_insert_with(|| {
                    dates(record).find_map(|date| date.resolve(table.date_order))
                });
                self.currency = self.currency.or(number.currency);
                self.balances.push((
                    if label == Label::Total { Label::Balance } else { label },
                    Balance { amount, date, line: record.line() },
                ));
            }
        }
    }
}

/// The number in a cell such as `DE12 3456 7890 / Girokonto`.
pub fn account_number(cell: &str) -> Option<String> {
    let words = start(cell, 100).split_whitespace().map(|word| word.trim_matches(['\'', ',']));
    let has_digit = |word: &&str| word.contains(|letter: char| letter.is_ascii_digit());
    let number: Vec<&str> = words
        .skip_while(|word| !has_digit(word))
        .take_while(|word| {
            has_digit(word) || word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_uppercase())
        })
        .collect();
    present(&number.join(" "))
        .filter(|number| number.bytes().filter(u8::is_ascii_digit).count() >= 4)
}
