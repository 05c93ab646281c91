//! Bank alerts: `.eml` files, mailboxes and pasted messages. Each gives at most one pending row.

mod mail;
mod mentions;
mod message;
mod parties;
mod pasted;
mod phrases;

use std::collections::HashSet;

use crate::accounts::{choose_account, is_chosen};
use crate::section::{Balance, Section};
use crate::text::tidy;
use crate::{BalanceCheck, Context, Mapping, Problem, ProblemKind};
use mail::Message;
pub use mail::is_mail;
use message::Outcome;
pub use pasted::is_prose;

/// How many characters of a message are read.
const MAX_TEXT: usize = 6000;

pub fn read_mail(text: &str, context: &Context) -> Result<Section, Problem> {
    collect(&mail::messages(text, context)?, context)
}

pub fn read_pasted(text: &str, context: &Context) -> Result<Section, Problem> {
    collect(&pasted::messages(text, context)?, context)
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
