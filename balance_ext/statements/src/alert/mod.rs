//! Bank alerts: `.eml` files, mailboxes and pasted messages. Each gives at most one pending row.

mod mail;
mod mentions;
mod message;
mod parties;
mod phrases;

use std::collections::HashSet;

use crate::accounts::{choose_account, is_chosen};
use crate::section::{Balance, Section};
use crate::text::tidy;
use crate::{BalanceCheck, Context, Mapping, Problem, ProblemKind};
use mail::Message;
pub use mail::is_mail;
use message::Outcome;

/// How many characters of a message are read.
const MAX_TEXT: usize = 6000;
/// Longer text that is no table is no pasted alert either.
const MAX_PASTED: usize = 200_000;

pub fn read_mail(text: &str, context: &Context) -> Result<Section, Problem> {
    collect(&mail::messages(text, context)?, context)
}

/// Reads one message, or several short ones with one to a paragraph or a line.
pub fn read_pasted(text: &str, context: &Context) -> Result<Section, Problem> {
    if text.len() > MAX_PASTED {
        return Err(Problem::no_transactions());
    }
    let text = if text.trim_start().starts_with('<') {
        mail::from_html(text)
    } else {
        text.replace('\r', "")
    };
    let amounts = |text: &str| {
        mentions::find(text).iter().filter(|mention| mention.role <= mentions::Role::Plain).count()
    };
    let split = |separator: &str| {
        let mut line = 1;
        let message = |body: &str| {
            let message = Message { line, body: body.into(), ..Message::default() };
            line += (body.matches('\n').count() + separator.len()) as u32;
            message
        };
        text.split(separator)
            .map(message)
            .filter(|message| amounts(&message.body) > 0)
            .collect::<Vec<_>>()
    };
    let stands_alone = |message: &Message| {
        (context.keep_going)();
        !matches!(message::read(message, context), Ok(Outcome::Undirected))
    };
    for separator in ["\n", "\n\n"] {
        let messages = split(separator);
        if messages.len() > 1 && messages.iter().all(stands_alone) {
            return collect(&messages, context);
        }
    }
    // Many sums that are not each an alert are a statement in a layout that cannot be read.
    if !(1..=3).contains(&amounts(&text)) && mentions::find(&text).len() != 1 {
        return Err(Problem::no_transactions());
    }
    collect(&[Message { line: 1, body: text, ..Message::default() }], context)
}

fn collect(messages: &[Message], context: &Context) -> Result<Section, Problem> {
    let Mapping { date_order, sign, .. } = *context.mapping;
    let mut section = Section {
        check: Some(BalanceCheck::NoBalances),
        mapping: Mapping { date_order, sign, ..Mapping::default() },
        ..Section::default()
    };
    let (mut alerts, mut seen) = (Vec::new(), HashSet::new());
    let is_mailbox = messages.len() > 1;
    for message in messages {
        (context.keep_going)();
        let note = |reason: &str| format!("line {}: {reason}", message.line);
        match message::read(message, context) {
            Ok(Outcome::Transaction(alert)) => {
                // Two equal purchases can read alike, but not with one id, one instant or one time of day.
                let body = tidy(&message.body);
                let has_time = body
                    .as_bytes()
                    .windows(4)
                    .any(|part| matches!(part, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']));
                let marks = [
                    message.id.clone(),
                    message.sent.map(|(_, instant)| instant.to_string()),
                    has_time.then(String::new),
                ];
                let keys = marks
                    .into_iter()
                    .flatten()
                    .map(|mark| (mark, alert.row.date, alert.row.amount, body.clone()));
                if keys.filter(|key| !seen.insert(key.clone())).count() > 0 {
                    section.skipped.push(note("a repeat of an earlier message"));
                } else {
                    alerts.push((message.sent, alert));
                }
            }
            Ok(Outcome::Nothing(reason)) => section.skipped.push(note(reason)),
            // One odd message must not hold up a mailbox: its statement brings the row later.
            Ok(Outcome::Undirected) if is_mailbox => {
                section.skipped.push(note("a sum that is neither paid nor received"))
            }
            Err(problem) if is_mailbox && problem.kind == ProblemKind::WrongCurrency => {
                section.skipped.push(note("an amount in another currency"))
            }
            Ok(Outcome::Undirected) => {
                return Err(Problem::ambiguous(
                    "The text is no table, and as an alert it does not show the sign of its amount: whether money came in or went out.",
                    "If it reports one transaction, pass mapping {\"sign\": \"money_out\"} or {\"sign\": \"money_in\"}.",
                ));
            }
            Err(problem) => return Err(problem),
        }
    }
    let account =
        choose_account(alerts.iter().filter_map(|(_, alert)| alert.account.as_deref()), context)?;
    let all = alerts.len();
    alerts.retain(|(_, alert)| is_chosen(alert.account.as_deref(), account.as_deref()));
    section.skipped.extend(
        (alerts.len() < all).then(|| format!("{} alerts of other accounts", all - alerts.len())),
    );
    alerts.sort_by_key(|(sent, alert)| (alert.row.date, *sent));
    section.closing = alerts.last().and_then(|(_, alert)| {
        Some(Balance { amount: alert.balance?, date: Some(alert.row.date), line: alert.row.line })
    });
    section.currency = (!alerts.is_empty()).then(|| context.currency.into());
    section.mapping.account = account;
    section.rows = alerts.into_iter().map(|(_, alert)| alert.row).collect();
    Ok(section)
}
