//! What every signed-in page starts from: the person, their books and the chosen one.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::notes::OpenWork;
use super::respond::Problem;
use crate::database::{Database, parse};
use crate::failure::{Failure, Result};
use crate::server::Site;
use crate::signin::Session;

const MOST_BOOKS: u32 = 1_000;

pub struct Desk {
    pub database: Database,
    pub session: Session,
    pub books: Vec<Book>,
    pub book: Book,
}

#[derive(Clone, Deserialize)]
pub struct Book {
    pub id: i64,
    pub name: String,
    pub currency: String,
    pub role: String,
    pub today: Date,
    pub locked_through: Option<Date>,
    pub fiscal_year_start: i8,
    pub assistant_access: bool,
    pub assistant_writes: bool,
    pub needs_attention: Vec<OpenWork>,
    pub open_proposal_count: usize,
    time_zone: String,
}

#[derive(Deserialize)]
struct Books {
    books: Vec<Book>,
}

#[derive(Deserialize)]
struct Choice {
    book: Option<i64>,
}

impl FromRequestParts<Arc<Site>> for Desk {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        let session = Session::from_request_parts(parts, site).await?;
        let csrf = session.csrf.clone();
        let desk = async {
            let Query(Choice { book }) = Query::try_from_uri(&parts.uri).map_err(|_| no_book())?;
            Desk::open(site.database.clone(), session, book).await
        };
        desk.await.map_err(|failure| Problem::from(failure).offering_sign_out(csrf).into_response())
    }
}

impl Desk {
    async fn open(database: Database, session: Session, book: Option<i64>) -> Result<Desk> {
        let listed =
            database.call(&session.key, "list_books", &json!({"limit": MOST_BOOKS})).await?;
        let Books { books } = parse(&listed)?;
        Ok(Desk { book: choose(&books, book)?, books, database, session })
    }

    pub fn turn_to(&mut self, book: i64) -> Result<()> {
        self.book = choose(&self.books, Some(book))?;
        Ok(())
    }

    /// A tool, in the chosen book.
    pub async fn call<T: DeserializeOwned>(&self, tool: &str, arguments: Value) -> Result<T> {
        parse(&self.database.call(&self.session.key, tool, &self.in_book(arguments)).await?)
    }

    /// A management action that is about no one book.
    pub async fn manage<T: DeserializeOwned>(&self, action: &str, arguments: Value) -> Result<T> {
        parse(&self.database.manage(&self.session.key, action, &arguments).await?)
    }

    pub async fn manage_book<T: DeserializeOwned>(
        &self,
        action: &str,
        arguments: Value,
    ) -> Result<T> {
        self.manage(action, self.in_book(arguments)).await
    }

    pub async fn change(&self, action: &str, arguments: Value) -> Result<()> {
        self.manage_book::<IgnoredAny>(action, arguments).await.map(drop)
    }

    /// A form sends the fields that were left blank too.
    fn in_book(&self, mut arguments: Value) -> Value {
        arguments["book"] = self.book.id.into();
        if let Value::Object(fields) = &mut arguments {
            fields.retain(|name, value| name == "content" || !value.is_null() && value != "");
        }
        arguments
    }

    /// A page's address in the chosen book.
    pub fn link(&self, path: &str) -> String {
        self.link_with(path, &[])
    }

    pub fn link_with(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(fields.iter().filter(|(_, value)| !value.is_empty()));
        format!("{path}?{}", query.append_pair("book", &self.book.id.to_string()).finish())
    }

    pub fn waiting(&self) -> usize {
        self.books.iter().map(|book| book.open_proposal_count).sum()
    }

    /// In the book's time zone, which it names.
    pub fn time(&self, at: &Timestamp) -> String {
        let zone = TimeZone::get(&self.book.time_zone).unwrap_or(TimeZone::UTC);
        at.to_zoned_datetime(zone).strftime("%Y-%m-%d %H:%M %Z").to_string()
    }
}

fn choose(books: &[Book], id: Option<i64>) -> Result<Book> {
    books.iter().find(|book| id.is_none_or(|id| id == book.id)).cloned().ok_or_else(no_book)
}

fn no_book() -> Failure {
    let hint = "Its owner can add you under Settings. `balance init` makes a book of your own.";
    Failure::new("not_found", "You have no role in this book, or there is none.", hint)
}
