//! What a labelled step accepts as arguments.
//!
//! A label says how an argument may be written. What it does not foresee, such as an account's
//! other names or a default, is settled by whether the call still gives the same answer.

use rust_decimal::Decimal;
use serde_json::{Map, Value};

use crate::questions::Step;

type Arguments = Map<String, Value>;

/// Unless labelled, these are the model's to choose: paging, more columns, and wording.
const FREE: [&str; 8] =
    ["limit", "by", "memo", "payee", "reference", "reason", "description", "idempotency_key"];

enum Pattern<'a> {
    Exactly(&'a Value),
    Either(&'a [Value]),
    Between(&'a Value, &'a Value),
    Containing(&'a Value),
    /// With an example.
    Anything(&'a Value),
}

impl<'a> Pattern<'a> {
    fn of(label: &'a Value) -> Pattern<'a> {
        let field = label.as_object().and_then(|fields| fields.iter().next());
        match field.map(|(name, value)| (name.as_str(), value)) {
            Some(("or", Value::Array(choices))) => Pattern::Either(choices),
            Some(("between", ends)) => Pattern::Between(&ends[0], &ends[1]),
            Some(("contains", text)) => Pattern::Containing(text),
            Some(("any", example)) => Pattern::Anything(example),
            _ => Pattern::Exactly(label),
        }
    }

    fn accepts(&self, given: &Value) -> bool {
        match *self {
            Pattern::Exactly(value) => given == value,
            Pattern::Either(choices) => choices.iter().any(|one| Pattern::of(one).accepts(given)),
            Pattern::Between(low, high) => match (given.as_i64(), given.as_str()) {
                (number @ Some(_), _) => (low.as_i64()..=high.as_i64()).contains(&number),
                (_, date) => date.is_some() && (low.as_str()..=high.as_str()).contains(&date),
            },
            Pattern::Containing(part) => {
                let lower = |text: &Value| text.as_str().unwrap_or_default().to_lowercase();
                lower(given).contains(&lower(part))
            }
            Pattern::Anything(_) => true,
        }
    }

    fn examples(&self) -> Vec<&'a Value> {
        match *self {
            Pattern::Either(choices) => {
                choices.iter().flat_map(|choice| Pattern::of(choice).examples()).collect()
            }
            Pattern::Between(low, high) => vec![low, high],
            Pattern::Exactly(value) | Pattern::Containing(value) | Pattern::Anything(value) => {
                vec![value]
            }
        }
    }
}

impl Step {
    /// The right calls that differ least from `given`, which is the only one if it is right as
    /// written. From no arguments, these are the label's own reference calls.
    pub fn nearest(&self, given: &Arguments) -> Vec<Arguments> {
        // Rewording an entry is a change like any other.
        let is_free = |name: &str| FREE.contains(&name) && self.tool != "correct_entry";
        let mut free = given.clone();
        free.retain(|name, _| is_free(name));
        let mut calls = vec![free];
        for (label, pattern) in &self.arguments {
            let (name, pattern) = (label.trim_end_matches('?'), Pattern::of(pattern));
            let (optional, value) = (label.ends_with('?'), given.get(name));
            let choices: Vec<Option<&Value>> = match value {
                Some(value) if pattern.accepts(value) => vec![Some(value)],
                _ => {
                    let examples = pattern.examples().into_iter().map(Some);
                    optional.then_some(None).into_iter().chain(examples).collect()
                }
            };
            let with = |mut call: Arguments, choice: &Option<&Value>| {
                call.remove(name);
                call.extend(choice.map(|value| (name.to_owned(), value.clone())));
                call
            };
            let widen = |call: &Arguments| {
                Vec::from_iter(choices.iter().map(|choice| with(call.clone(), choice)))
            };
            calls = calls.iter().flat_map(widen).collect();
        }
        calls
    }
}

/// An answer without what does not bear on its meaning: order, letter case and trailing zeros.
pub fn meaning(answer: &Value) -> Value {
    match answer {
        Value::String(text) => match text.parse::<Decimal>() {
            Ok(number) => number.normalize().to_string().into(),
            Err(_) => text.to_lowercase().into(),
        },
        Value::Array(items) => {
            let mut items = Vec::from_iter(items.iter().map(meaning));
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), meaning(field))).collect()
        }
        other => other.clone(),
    }
}
