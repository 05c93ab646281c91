//! Readers for bank statements. [`read`] tells the format from the content and
//! returns the rows, or a [`Problem`] that names the cause and the fix.
#![forbid(unsafe_code)]

mod accounts;
mod alert;
mod camt;
mod cues;
mod currency;
mod date;
mod decimal_mark;
pub mod journal;
mod labels;
mod mapping;
mod markup;
mod mt940;
mod number;
mod ofx;
mod problem;
mod qif;
mod section;
mod statement;
mod table;
mod text;
mod words;

use std::borrow::Cow;

use section::Section;

pub use mapping::{Column, DateOrder, DecimalMark, Mapping, Sign};
pub use problem::{Problem, ProblemKind};
pub use statement::{BalanceCheck, Context, Format, Row, Statement};
pub use table::prices::{PriceFile, PriceRow};

/// The most text that is read, in bytes.
pub const MAX_BYTES: usize = 32 * 1024 * 1024;
/// The most transactions in one file.
pub const MAX_ROWS: usize = 250_000;

/// Reads the transactions and balances of one account from a bank's file.
pub fn read(text: &str, context: &Context) -> Result<Statement, Problem> {
    let text = tidied(text)?;
    let (format, sections) = read_sections(&text, context)?;
    section::assemble(format, sections, context)
}

fn tidied(text: &str) -> Result<Cow<'_, str>, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::too_large(format!("{} MB", MAX_BYTES >> 20)));
    }
    Ok(with_line_feeds(text.trim_start_matches('\u{feff}')))
}

fn read_sections(text: &str, context: &Context) -> Result<(Format, Vec<Section>), Problem> {
    let head = text::start(text.trim_start(), 16_384);
    let is_markup = head.starts_with('<');
    let has_element = |wanted: fn(&str) -> bool| {
        markup::Tokens::new(head)
            .any(|(_, token)| matches!(token, markup::Token::Open { name, .. } if wanted(name)))
    };
    Ok(if head.starts_with("%PDF-") {
        return Err(Problem::pdf());
    } else if alert::is_mail(head) {
        (Format::Alert, vec![alert::read_mail(text, context)?])
    } else if has_element(|name| name.starts_with("BkToCstmr")) && is_markup {
        (Format::Camt, camt::read(text, context)?)
    } else if has_element(|name| name.eq_ignore_ascii_case("OFX"))
        && (is_markup || head.contains("OFXHEADER") || head.contains("<SONRS>"))
    {
        (Format::Ofx, ofx::read(text, context)?)
    } else if mt940::is_mt940(head) {
        (Format::Mt940, mt940::read(text, context)?)
    } else if qif::is_qif(head) {
        (Format::Qif, qif::read(text, context)?)
    } else if !alert::is_prose(head)
        && let Some(section) = table::read(text, context)?
    {
        (Format::Csv, vec![section])
    } else {
        (Format::Alert, vec![alert::read_pasted(text, context)?])
    })
}

/// Old Macs end lines with a lone carriage return.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.match_indices('\r').all(|(at, _)| text[at + 1..].starts_with('\n')) {
        return text.into();
    }
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into()
}
