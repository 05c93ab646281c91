//! A preview as headed lists and tables, for a card to draw. Like the question, it is made from the
//! whole effect.

use balance_core::text::one_line;
use serde::Serialize;
use serde_json::{Map, Value};

use super::question::is_empty;

type Fields = Map<String, Value>;

#[derive(Default, Serialize)]
pub struct Section {
    heading: String,
    facts: Vec<(String, String)>,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

pub fn sections(effect: &Value) -> Vec<Section> {
    let mut sections = Vec::new();
    match effect {
        Value::Object(fields) => add(String::new(), fields, &mut sections),
        other => add(
            String::new(),
            &Fields::from_iter([("effect".into(), other.clone())]),
            &mut sections,
        ),
    }
    sections.retain(|section| !section.facts.is_empty() || !section.rows.is_empty());
    sections
}

fn add(heading: String, fields: &Fields, sections: &mut Vec<Section>) {
    let own = sections.len();
    sections.push(Section { heading: heading.clone(), ..Section::default() });
    for (name, value) in &filled(fields) {
        let below = match heading.as_str() {
            "" => label(name),
            above => format!("{above}: {}", name.replace('_', " ")),
        };
        match value {
            Value::Object(inner) if !is_amounts(inner) => add(below, inner, sections),
            Value::Array(items) if items.iter().all(Value::is_object) => {
                let records = items.iter().filter_map(Value::as_object).map(filled);
                sections.push(match name.as_str() {
                    // Its columns say what it is.
                    "lines" => table(String::new(), &records.map(in_sides).collect::<Vec<_>>()),
                    _ => table(below, &records.collect::<Vec<_>>()),
                });
            }
            _ => sections[own].facts.push((label(name), text(value))),
        }
    }
}

/// The fields that hold something, with an amount and its currency as one.
fn filled(fields: &Fields) -> Fields {
    let mut fields = fields.clone();
    fields.retain(|_, value| !is_empty(value));
    if let (Some(Value::String(amount)), Some(Value::String(currency))) =
        (fields.get("amount"), fields.get("currency"))
    {
        fields.insert("amount".into(), format!("{amount} {currency}").into());
        fields.shift_remove("currency");
    }
    fields
}

/// A journal line's signed amount as a debit or a credit.
fn in_sides(line: Fields) -> Fields {
    let sides = |(name, value): (String, Value)| match (name.as_str(), value.as_str()) {
        ("amount", Some(amount)) => {
            let credit = amount.strip_prefix('-');
            let debit = credit.is_none().then_some(amount);
            vec![("debit".to_owned(), debit.into()), ("credit".to_owned(), credit.into())]
        }
        _ => vec![(name, value)],
    };
    line.into_iter().flat_map(sides).collect()
}

fn table(heading: String, records: &[Fields]) -> Section {
    let mut names: Vec<&String> = Vec::new();
    for name in records.iter().flat_map(Fields::keys) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let row = |record: &Fields| {
        names.iter().map(|name| record.get(*name).map(text).unwrap_or_default()).collect()
    };
    Section {
        heading,
        facts: Vec::new(),
        columns: names.iter().map(|name| label(name)).collect(),
        rows: records.iter().map(row).collect(),
    }
}

/// A list has an item on each line. Users' text cannot start one.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => one_line(text, usize::MAX),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) if is_amounts(fields) => {
            let amount = |(currency, amount)| format!("{} {currency}", text(amount));
            fields.iter().map(amount).collect::<Vec<_>>().join("\n")
        }
        Value::Object(fields) => {
            let part = |(name, value): (&String, &Value)| match name.as_str() {
                "account" | "amount" => text(value),
                _ if value.is_array() => format!("{}:\n{}", name.replace('_', " "), text(value)),
                _ => format!("{} {}", name.replace('_', " "), text(value)),
            };
            filled(fields).iter().map(part).collect::<Vec<_>>().join(" · ")
        }
    }
}

/// Amounts by currency, such as `{"EUR": "12.50"}`.
fn is_amounts(fields: &Fields) -> bool {
    let is_code = |name: &str| !name.contains(|letter: char| letter.is_lowercase());
    fields.iter().all(|(name, value)| is_code(name) && value.is_string())
}

fn label(name: &str) -> String {
    let mut label = one_line(name, usize::MAX).replace('_', " ");
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    label
}
