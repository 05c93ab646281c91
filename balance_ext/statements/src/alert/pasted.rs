//! Pasted text: one message, or several short ones with one to a line or a paragraph.

use std::collections::HashSet;

use super::mail::{self, Message};
use super::mentions::{self, Role};
use super::message::{self, Outcome};
use super::phrases;
use crate::date::Written;
use crate::number::Number;
use crate::words::Folded;
use crate::{Context, Problem};

/// Longer text that is no table is no pasted alert either.
const MAX_BYTES: usize = 200_000;
/// More sums than this in one message make it a statement in a layout that cannot be read.
const MAX_SUMS: usize = 4;

/// Whether the text is sentences whose commas could pass for a table's.
pub fn is_prose(head: &str) -> bool {
    let is_sentence = |line: &str| {
        let first = line.split(',').next().unwrap_or(line);
        line.contains(", ")
            && !line.contains(['"', ';', '|', '\t'])
            && first.contains(' ')
            && Written::parse(first).is_none()
            && line.split(", ").all(|part| Number::parse(part.trim()).is_none())
            && sums(line) > 0
    };
    !head.is_empty() && head.lines().filter(|line| !line.trim().is_empty()).all(is_sentence)
}

fn sums(text: &str) -> usize {
    mentions::find(text).iter().filter(|mention| mention.role <= Role::Plain).count()
}

pub fn messages(text: &str, context: &Context) -> Result<Vec<Message>, Problem> {
    if text.len() > MAX_BYTES {
        let message = format!(
            "No table of transactions was found, and the text is over the limit of {} KB for pasted alerts.",
            MAX_BYTES / 1000
        );
        return Err(Problem { message, ..Problem::no_transactions() });
    }
    let text = if text.trim_start().starts_with('<') {
        mail::from_html(text)
    } else {
        text.replace('\r', "")
    };
    if let Some(messages) =
        ["\n", "\n\n"].into_iter().find_map(|separator| several(&text, separator, context))
    {
        return Ok(messages);
    }
    if mentions::find(&text).is_empty() || sums(&text) > MAX_SUMS {
        return Err(Problem::no_transactions());
    }
    Ok(vec![Message { line: 1, body: text, ..Message::default() }])
}

/// The pieces that name a sum, if each is an alert of its own.
fn several(text: &str, separator: &str, context: &Context) -> Option<Vec<Message>> {
    let (mut messages, mut amounts, mut next_line) = (Vec::new(), HashSet::new(), 1);
    for body in text.split(separator) {
        (context.keep_going)();
        let message = Message { line: next_line, body: body.into(), ..Message::default() };
        next_line += (body.matches('\n').count() + separator.len()) as u32;
        if sums(body) == 0 {
            // It may be the heading of the pieces below.
            (!phrases::DECLINED.are_in(&Folded::new(body))).then_some(())?;
            continue;
        }
        match message::read(&message, context) {
            Ok(Outcome::Undirected) => return None,
            // A subject line and the sentence below it name the same sum.
            Ok(Outcome::Transaction(alert)) => {
                let is_dated = Written::find_all(body).next().is_some();
                let is_retold = amounts.contains(&(alert.row.amount, false))
                    || (!is_dated && amounts.contains(&(alert.row.amount, true)));
                (!is_retold).then_some(())?;
                amounts.insert((alert.row.amount, is_dated));
            }
            _ => {}
        }
        messages.push(message);
    }
    (messages.len() > 1).then_some(messages)
}
