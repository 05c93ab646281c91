//! `create_book`.

use std::rc::Rc;

use balance_core::text::{check_length, fold, is_control, quoted};
use balance_core::{Code, Currency, CurrencyCode, Date, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::{BookId, Chart, Credential, Kind, Language, Right, Role, Standing, identity};
use crate::call::Call;
use crate::ledger::{Book, NewAccount};
use crate::pg::{self, Stored, Table, lock, session, sql};
use crate::tool::Action;

const MOST_BOOKS: usize = 100;

/// Each line: the chart, type, kind and code, then the English and the German name.
const CHARTS: &str = include_str!("charts.txt");

/// Creates a new, separate set of books, at once, with no preview. Its owner must then turn on
/// assistant access. For a new bank account use save_account.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateBook {
    name: String,
    /// ISO code of the currency that reports are in. It cannot be changed.
    currency: CurrencyCode,
    /// The accounts to start with. Default business.
    chart: Option<Chart>,
    /// Of the account names and of answers. Default en.
    language: Option<Language>,
    /// Such as Europe/Berlin. Default UTC.
    time_zone: Option<String>,
    /// Month, 1 to 12. Default 1.
    fiscal_year_start: Option<i32>,
}

#[derive(Serialize)]
pub struct Created {
    book: Described,
    next: String,
}

#[derive(Serialize)]
pub(super) struct Described {
    pub id: BookId,
    name: String,
    currency: Currency,
    language: Language,
    time_zone: String,
    fiscal_year_start: i32,
    role: Role,
    today: Date,
    locked_through: Option<Date>,
    assistant_access: bool,
    assistant_writes: bool,
}

impl Described {
    pub fn of(book: &Book, role: Role) -> Described {
        Described {
            id: book.id,
            name: book.name.clone(),
            currency: book.currency,
            language: book.language,
            time_zone: book.time_zone.clone(),
            fiscal_year_start: book.fiscal_year_start,
            role,
            today: book.today,
            locked_through: book.locked_through,
            assistant_access: book.assistant_access,
            assistant_writes: book.assistant_writes,
        }
    }
}

impl Action for CreateBook {
    const NAME: &str = "create_book";
    type Answer = Created;

    fn run(self, call: &Call) -> Result<Created> {
        call.caller.check_may_create_book()?;
        let (name, time_zone) = self.checked()?;
        check_room(&call.caller, name)?;
        let id = BookId(pg::next_id(c"book_id_seq"));
        let (chart, language) =
            (self.chart.unwrap_or(Chart::Business), self.language.unwrap_or(Language::English));
        sql(
            "INSERT INTO balance.book (id, name, currency, chart, language, time_zone, fiscal_year_start, created_by)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            &[&id, &name, &self.currency, &chart, &language, &time_zone, &self.fiscal_year_start.unwrap_or(1), &call.caller.person],
        )
        .run();
        // The switches are off, so the chart is added in the person's own name.
        let founder = Rc::new(Credential { kind: Kind::Person, ..(*call.caller).clone() });
        let book = identity::acting(&founder, Some(id), || {
            let book = Book::open(id, Right::Write)?;
            add_chart(&book).map(|()| Described::of(&book, Role::Owner))
        })?;
        call.note(|event| event.book = Some(id));
        Ok(Created {
            book,
            next: format!(
                "Assistants cannot use it until its owner runs: balance access --book {id} --assistant read (or write)."
            ),
        })
    }
}

impl CreateBook {
    fn checked(&self) -> Result<(&str, String)> {
        let name = self.name.trim();
        check_length("book's name", name, 100)?;
        if name.is_empty() || name.contains(is_control) {
            return Err(Error::invalid(
                "The book's name is empty or has a control character.",
                "Give one such as Home.",
            ));
        }
        if Currency::iso(self.currency).is_none() {
            let message = format!("{} is not an ISO 4217 currency.", self.currency);
            return Err(Error::invalid(message, "Give a code such as EUR or USD."));
        }
        if self.fiscal_year_start.is_some_and(|month| !(1..=12).contains(&month)) {
            return Err(Error::invalid(
                "fiscal_year_start is not a month.",
                "Give 1 for January to 12 for December.",
            ));
        }
        let zone = self.time_zone.as_deref().unwrap_or("UTC");
        let zone = session::time_zone_name(zone).ok_or_else(|| {
            Error::invalid(
                format!("{} is not a time zone's name.", quoted(zone)),
                "Give one such as Europe/Berlin.",
            )
        })?;
        Ok((name, zone))
    }
}

fn check_room(caller: &Credential, name: &str) -> Result<()> {
    lock::exclusive(lock::Kind::Person, caller.person.0, 30);
    let mut created = 0;
    Table::read(c"book").latest(c"book_by_creator").each(&[&caller.person], |_| created += 1);
    if created >= MOST_BOOKS {
        let message = format!("This person has created {MOST_BOOKS} books, which is the limit.");
        return Err(
            Code::TooLarge.error(message, "Use one of them, or have another person create it.")
        );
    }
    if Standing::all(caller).iter().any(|standing| fold(&standing.book.name) == fold(name)) {
        let message = format!("There is already a book {}.", quoted(name));
        return Err(Code::AlreadyExists.error(message, "Choose another name."));
    }
    Ok(())
}

fn add_chart(book: &Book) -> Result<()> {
    for line in CHARTS.lines().filter(|_| book.chart != Chart::Empty) {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let [chart, r#type, kind, code, english, german] = cells[..] else {
            unreachable!("a chart has six columns")
        };
        if chart == "both" || chart == book.chart.to_string() {
            let name = if book.language == Language::German { german } else { english };
            let kind = (!kind.is_empty()).then(|| Stored::load(kind.to_owned())).transpose()?;
            book.create_account(NewAccount {
                kind,
                code: Some(code),
                ..NewAccount::named(name, Stored::load(r#type.to_owned())?)
            })?;
        }
    }
    Ok(())
}
