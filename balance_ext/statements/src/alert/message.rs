//! Reads the transaction that one message reports.

use jiff::ToSpan;
use jiff::civil::Date;
use rust_decimal::Decimal;

use super::mail::Message;
use super::mentions::{self, Mention, Role};
use super::{MAX_TEXT, parties, phrases};
use crate::date::{self, Evidence, Written};
use crate::decimal_mark::Marks;
use crate::number::{Direction, Shape};
use crate::text::{describe, start};
use crate::words::Folded;
use crate::{Context, DateOrder, DecimalMark, Problem, Row, Sign};

/// How long before its message a transaction can lie.
const MAX_DELAY_DAYS: i32 = 31;

pub enum Outcome {
    Transaction(Alert),
    /// Why the message reports none.
    Nothing(&'static str),
    /// It names a sum, but not which way it went.
    Undirected,
}

pub struct Alert {
    pub row: Row,
    pub balance: Option<Decimal>,
    pub account: Option<String>,
}

pub fn read(message: &Message, context: &Context) -> Result<Outcome, Problem> {
    let text = format!("{}\n{}", message.subject, start(message.body.trim(), MAX_TEXT));
    let mentions = mentions::find(&text);
    let is_own = |mention: &Mention| mention.currency.can_be(context.currency);
    let amounts = || {
        mentions.iter().filter(|mention| mention.role <= Role::Plain && !mention.number.is_zero())
    };
    let Some(first) = amounts().next() else {
        return Ok(Outcome::Nothing("a message without an amount"));
    };
    // A purchase abroad gives the converted amount close by. Figures further down are small print.
    let near = amounts().filter(|mention| {
        mention.role == Role::Amount || mention.range.start < first.range.end + 200
    });
    let amount = near.min_by_key(|mention| (!is_own(mention), mention.role)).unwrap_or(first);

    // Small print speaks of codes and declines too, so only the news itself is searched.
    let in_body =
        amounts().find(|mention| mention.range.start > message.subject.len()).unwrap_or(amount);
    let news = &text[..sentence_end(&text, in_body.range.end)];
    let folded = Folded::new(&news.replace("received this", "got this"));
    let is_declined_below = text[news.len()..].lines().any(|line| {
        line.len() < 60 && line.contains(':') && phrases::DECLINED.are_in(&Folded::new(line))
    });
    let next = &text[news.len()..sentence_end(&text, news.len())];
    if phrases::DECLINED.are_in(&folded)
        || is_declined_below
        || (next.len() < 60
            && phrases::DECLINED.are_in(&Folded::new(next))
            && !next.contains("If "))
    {
        return Ok(Outcome::Nothing("a declined payment"));
    }
    if phrases::CODE.are_in(&Folded::new(&message.subject)) || has_code(&text) {
        return Ok(Outcome::Nothing("a one-time code"));
    }
    if phrases::NOTICE.are_in(&folded) {
        return Ok(Outcome::Nothing("a notice of no transaction"));
    }
    let Some(direction) = direction(amount, &folded, context) else {
        return Ok(Outcome::Undirected);
    };
    if !is_own(amount) {
        return Err(Problem::wrong_currency(amount.currency.code(), context.currency));
    }
    let value = |mention: &Mention| {
        let mark = match mention.number.shape {
            // A bank writes no more places than the currency has.
            Shape::Either(DecimalMark::Point) if context.places < 3 => DecimalMark::Comma,
            Shape::Either(_) => DecimalMark::Point,
            _ => mention.number.own_mark(),
        };
        mention.number.value(mark)
    };
    let size = value(amount)
        .ok_or_else(|| Problem::bad_cell(message.line, &text[amount.range.clone()], "an amount"))?;
    let payee = parties::labelled(&text, &phrases::PAYEE_LABEL)
        .or_else(|| parties::sender(news))
        .or_else(|| parties::in_sentence(news, direction));
    let memo = parties::labelled(&text, &phrases::MEMO_LABEL);
    let mut description = describe(payee.iter().chain(&memo).map(String::as_str));
    if description.is_empty() {
        description = describe([start(news.trim().lines().next().unwrap_or(""), 120)]);
    }
    let has_comma = Marks::of(std::iter::once(&text[amount.range.clone()])).needed()
        == Some(DecimalMark::Comma);
    let row = Row {
        line: message.line,
        date: date(&text, message, has_comma, context)?,
        amount: direction.of(size),
        description,
        payee,
        bank_id: message.identity(),
        pending: true,
    };
    let balance = mentions
        .iter()
        .find(|mention| mention.role == Role::Balance && is_own(mention))
        .and_then(value);
    let balance = balance
        .map(|balance| if context.is_liability { Direction::Out.of(balance) } else { balance });
    Ok(Outcome::Transaction(Alert { row, balance, account: parties::account(&text) }))
}

fn sentence_end(text: &str, from: usize) -> usize {
    let rest = &text[from..];
    let ends = |(at, letter): &(usize, char)| {
        let after = &rest[at + letter.len_utf8()..];
        let is_stop = matches!(letter, '.' | '!' | '?')
            && after.starts_with(char::is_whitespace)
            && !after
                .trim_start()
                .starts_with(|next: char| next.is_lowercase() || next.is_ascii_digit());
        // Plain mail wraps its lines, so a line ends a sentence only before a blank line or a label.
        let is_break = *letter == '\n'
            && after
                .lines()
                .next()
                .is_none_or(|line| line.trim().is_empty() || line.contains(": "));
        (is_stop || is_break || *letter == '。')
            && !(rest[..*at].trim().is_empty()
                && text[..from].trim_end().ends_with(['.', '!', '?']))
    };
    from + rest.char_indices().find(ends).map_or(rest.len(), |(at, letter)| at + letter.len_utf8())
}

/// Whether a word for a code stands near a number that could be one.
fn has_code(text: &str) -> bool {
    let words: Vec<&str> = start(text, 1000).split_whitespace().collect();
    (0..words.len()).any(|at| {
        let digits = words[at].trim_matches(|letter: char| letter.is_ascii_punctuation());
        let is_code =
            (5..=8).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
        let is_named = |range: std::ops::Range<usize>| {
            phrases::CODE.are_in(&Folded::new(&words[range].join(" ")))
        };
        let is_approval =
            Folded::new(&words[at.saturating_sub(4)..at].join(" ")).as_str().contains("autori");
        let is_told = at > 0
            && (words[at - 1].ends_with(':')
                || ["is", "ist", "lautet", "est", "es", "je", "è", "é"].contains(&words[at - 1]));
        let is_first =
            words.get(at + 1).is_some_and(|next| ["is", "ist", "est", "es", "je"].contains(next));
        is_code
            && !is_approval
            && (is_named(at.saturating_sub(if is_told { 20 } else { 2 })..at)
                || (is_first && is_named(at..words.len().min(at + 7))))
    })
}

fn direction(amount: &Mention, news: &Folded, context: &Context) -> Option<Direction> {
    let given = context
        .mapping
        .sign
        .map(|sign| if sign == Sign::MoneyIn { Direction::In } else { Direction::Out });
    let is_repayment = || {
        let text = news.as_str();
        context.is_liability
            && ["your payment", "payment posted", "payment has posted", "ihre zahlung ist"]
                .iter()
                .any(|phrase| text.contains(phrase))
            && !text.contains(" at ")
            && !text.contains("payment to")
    };
    match (phrases::MONEY_IN.position(news), phrases::MONEY_OUT.position(news)) {
        _ if amount.number.minus => Some(Direction::Out),
        _ if amount.number.plus || phrases::REFUND.are_in(news) || is_repayment() => {
            Some(Direction::In)
        }
        (Some(money_in), money_out) if money_out.is_none_or(|money_out| money_in <= money_out) => {
            Some(Direction::In)
        }
        (_, Some(_)) => Some(Direction::Out),
        _ => {
            let names_shop = [
                " at ", " with ", " to ", " bei ", " an ", " chez ", "merchant", "card", "karte",
                "carte", "tarjeta", "carta",
            ]
            .iter()
            .any(|word| news.as_str().contains(word));
            given.or((phrases::PAYMENT.are_in(news) && (names_shop || context.is_liability))
                .then_some(Direction::Out))
        }
    }
}

/// The first date that lies shortly before the message, or else the day it was sent.
fn date(
    text: &str,
    message: &Message,
    has_decimal_comma: bool,
    context: &Context,
) -> Result<Date, Problem> {
    let sent = message.sent.map(|(day, _)| day);
    let latest = sent.unwrap_or(context.today).saturating_add(1.day());
    let orders =
        context.mapping.date_order.map_or(
            vec![DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst],
            |order| vec![order],
        );
    let recent = |written: Written| {
        let readings = orders.iter().filter_map(|order| written.resolve(Some(*order)));
        readings
            .filter(|date| *date <= latest && (latest - *date).get_days() <= MAX_DELAY_DAYS)
            .max()
    };
    let dates: Vec<Written> = Written::find_all(text).map(|(_, written)| written).collect();
    if let Some(date) = dates.iter().find_map(|written| recent(*written)) {
        return Ok(date);
    }
    // A forwarded or pasted alert can be of any age.
    let is_past = |written: &&Written| {
        orders.iter().any(|order| written.resolve(Some(*order)).is_some_and(|date| date <= latest))
    };
    let is_forwarded =
        ["fw", "wg:", "tr:"].iter().any(|start| message.subject.to_lowercase().starts_with(start));
    let Some(written) = dates.iter().find(is_past).filter(|_| sent.is_none() || is_forwarded)
    else {
        return Ok(sent.unwrap_or(context.today));
    };
    let evidence = Evidence {
        dates: vec![*written],
        remembered: context.remembered.and_then(|mapping| mapping.date_order),
        has_decimal_comma,
        ..Evidence::default()
    };
    written
        .resolve(date::settle(&evidence, context)?)
        .ok_or_else(|| Problem::at_line(message.line, "the date does not fit the date order"))
}
