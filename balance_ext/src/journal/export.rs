//! `export_book`: a whole book in pages. Its caller asks for them in one REPEATABLE READ
//! transaction, so that they all show the same moment.

use std::collections::BTreeMap;

use balance_core::text::one_line;
use balance_core::{Amount, CurrencyCode, Date, Period, Result};
use serde::{Deserialize, Serialize};

use crate::access::{BookChoice, BookId, Right};
use crate::call::Call;
use crate::ledger::register::{Place, Sums};
use crate::ledger::{Account, AccountId, Book, Entry, EntryId, Line};
use crate::pg::sql;
use crate::prices::Rates;
use crate::tool::Action;

const ROWS_PER_PAGE: usize = 20_000;
const BYTES_PER_PAGE: usize = 4 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExportBook {
    book: Option<BookChoice>,
    /// For the audit log: the caller writes the file.
    format: Option<String>,
    cursor: Option<Cursor>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Cursor {
    AfterEntry(Place),
    /// A commodity, its currency and a day.
    AfterPrice((CurrencyCode, CurrencyCode, Date)),
}

#[derive(Default, Serialize)]
pub struct Page {
    /// On the first page.
    head: Option<Head>,
    /// A JSON array to a line. As one text they pass through jsonb several times faster.
    entries: String,
    prices: Vec<(Date, CurrencyCode, Amount, CurrencyCode)>,
    next_cursor: Option<Cursor>,
}

#[derive(Serialize)]
struct Head {
    id: BookId,
    name: String,
    currency: CurrencyCode,
    /// No entry is dated earlier.
    first_day: Date,
    /// Each currency that has lines, and its decimal places.
    currencies: BTreeMap<CurrencyCode, u32>,
    accounts: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    account: Account,
    /// Debits are positive.
    balances: Sums,
}

impl Action for ExportBook {
    const NAME: &str = "export_book";
    const OUTCOME: &str = "ok";
    type Answer = Page;

    fn run(self, call: &Call) -> Result<Page> {
        call.in_book(self.book.as_ref(), Right::Read, |book| {
            let mut page = Page::default();
            let after = match self.cursor {
                Some(Cursor::AfterEntry(place)) => place,
                Some(Cursor::AfterPrice(price)) => {
                    page.add_prices(book, Some(price));
                    return Ok(page);
                }
                None => {
                    let format = self.format.as_deref().unwrap_or("JSON");
                    let summary = format!("Export the book as {}.", one_line(format, 20));
                    call.note(|event| event.summary = Some(summary));
                    page.head = Some(head(book)?);
                    (Date::FIRST, EntryId(0))
                }
            };
            page.add_entries(book, after);
            if page.next_cursor.is_none() {
                for (date, commodity, ratio, currency) in Rates::of(book).implied() {
                    page.prices.push((date, commodity, ratio.shown()?, currency));
                }
                page.add_prices(book, None);
            }
            Ok(page)
        })
    }
}

fn head(book: &Book) -> Result<Head> {
    let mut currencies = BTreeMap::from([(book.currency.code, book.currency.places)]);
    let mut balances = BTreeMap::<AccountId, Sums>::new();
    for balance in book.balances(Period::ALWAYS) {
        let currency = book.currency_named(balance.currency)?;
        currencies.insert(currency.code, currency.places);
        let sum = currency.zero() + balance.amount;
        balances.entry(balance.account).or_default().insert(currency.code, sum);
    }
    let all = "SELECT * FROM balance.account WHERE book_id = $1 ORDER BY folded_name";
    let listed = |account: Account| Listed {
        balances: balances.remove(&account.id).unwrap_or_default(),
        account,
    };
    let earliest = "SELECT min(date) FROM balance.entries WHERE book_id = $1";
    Ok(Head {
        id: book.id,
        name: book.name.clone(),
        currency: book.currency.code,
        first_day: sql(earliest, &[&book.id]).one::<Option<Date>>().unwrap_or(book.today),
        currencies,
        accounts: sql(all, &[&book.id]).all().into_iter().map(listed).collect(),
    })
}

impl Page {
    fn add_prices(&mut self, book: &Book, after: Option<(CurrencyCode, CurrencyCode, Date)>) {
        let (commodity, currency, date) = match &after {
            Some((commodity, currency, date)) => (commodity.as_str(), currency.as_str(), *date),
            None => ("", "", Date::FIRST),
        };
        let prices: Vec<(Date, CurrencyCode, Amount, CurrencyCode)> = sql(
            "SELECT date, commodity, price, currency FROM balance.price
             WHERE book_id = $1 AND (commodity, currency, date) > ($2, $3, $4)
             ORDER BY commodity, currency, date LIMIT $5",
            &[&book.id, &commodity, &currency, &date, &(ROWS_PER_PAGE as i64)],
        )
        .all();
        let last = prices.get(ROWS_PER_PAGE - 1);
        self.next_cursor = last
            .map(|&(date, commodity, _, currency)| Cursor::AfterPrice((commodity, currency, date)));
        self.prices.extend(prices);
    }

    fn add_entries(&mut self, book: &Book, after: Place) {
        let mut count = 0;
        book.each_entry_after(after, ROWS_PER_PAGE, |entry| {
            if self.next_cursor.is_some() {
                return;
            }
            self.entries.push_str(&json_line(&entry));
            count += 1;
            if count == ROWS_PER_PAGE || self.entries.len() > BYTES_PER_PAGE {
                self.next_cursor = Some(Cursor::AfterEntry((entry.date, entry.id)));
            }
        });
    }
}

fn json_line(entry: &Entry) -> String {
    let line = |line: &Line| (line.account, line.amount, line.currency, line.tax_rate);
    let lines: Vec<_> = entry.lines.iter().map(line).collect();
    let Entry { id, body, .. } = entry;
    let row =
        (id, body.date, body.kind, &body.payee, &body.memo, &body.reference, body.reverses, lines);
    serde_json::to_string(&row).expect("an entry is JSON") + "\n"
}
