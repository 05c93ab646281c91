//! Turns any tool's result into text for people.

use serde_json::{Map, Value};

use super::table::table;
use crate::failure::Failure;

/// jsonb sorts fields by length, so reading order has to be restored. Others go where `*` is.
const ORDER: &str = "ok id proposal at date from to as_of period email name book tool account bank_account \
    month category symbol payee description memo type kind role scope status outcome rows total count \
    first_date last_date new duplicates pending budgeted carried spent remaining quantity cost value gain \
    income expenses net * opening inflow outflow closing debit credit amount percent previous currency \
    sum sums sums_by_kind balance balances book_balance closing_balance closing_balance_with_estimate difference \
    lines totals message";

/// A statement's sections with their totals, and its bottom line.
const STATEMENTS: [(&[&str], Option<&str>); 2] =
    [(&["assets", "liabilities", "equity"], None), (&["income", "expenses"], Some("net_income"))];

type Object = Map<String, Value>;

pub fn result(value: &Value) -> String {
    let Value::Object(fields) = value else {
        return cell(value);
    };
    match (value["status"].as_str(), value["summary"].as_str()) {
        (Some("preview"), Some(summary)) => blocks([
            format!("Preview: {}", printable(summary)),
            indent(&result(&value["effect"])),
            cell(&value["undo"]),
        ]),
        (Some("applied"), _) => blocks([applied(value), indent(&result(&value["effect"]))]),
        _ => statement(fields).unwrap_or_else(|| object(fields)),
    }
}

pub fn applied(value: &Value) -> String {
    match value["summary"].as_str() {
        Some(summary) => format!("Applied: {}", printable(summary)),
        None => "Applied.".to_owned(),
    }
}

pub fn failure(failure: &Failure) -> String {
    let hint = failure.hint.iter().map(|hint| format!("\nHint: {hint}"));
    let hint: String = hint.collect();
    format!("Error ({}): {}{hint}", failure.code, failure.message)
}

/// One line that cannot move the cursor, recolour the terminal or reorder what is around it.
pub fn printable(text: &str) -> String {
    let replace = |character: char| match character {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(replace).collect()
}

pub fn indent(text: &str) -> String {
    let lines = text.lines().map(|line| format!("  {line}").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

pub fn blocks(parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}

/// With a column for each period, if it has them.
fn statement(fields: &Object) -> Option<String> {
    let has = |section: &&str| fields.get(*section).is_some_and(Value::is_array);
    let (sections, bottom) = STATEMENTS.iter().find(|(sections, _)| sections.iter().all(has))?;
    let mut rest = fields.clone();
    let periods = rest.remove("periods").unwrap_or_default();
    let across = |name: &str| list(&periods).iter().map(|period| cell(&period[name])).collect();
    let sum_row =
        |name: &str, sum: Value| [vec![label(name)], across(name), vec![cell(&sum)]].concat();

    let mut rows = Vec::new();
    let gains = has(&"gains").then_some(&"gains");
    for section in sections.iter().chain(gains) {
        rows.push(vec![label(section)]);
        for item in list(&rest.remove(*section)?) {
            let amounts = list(&item["by_period"]).iter().chain([item.get("amount")?]);
            // A row that names a currency has no price, and is in no total.
            let unit = item.get("currency").map(|unit| format!(" (in {})", cell(unit)));
            let account = format!("  {}{}", cell(item.get("account")?), unit.unwrap_or_default());
            rows.push([account].into_iter().chain(amounts.map(cell)).collect());
        }
        let total = format!("total_{section}");
        rows.extend([sum_row(&total, rest.remove(&total)?), Vec::new()]);
    }
    match bottom {
        Some(bottom) => rows.push(sum_row(bottom, rest.remove(*bottom)?)),
        None => drop(rows.pop()),
    }
    let header = [vec!["Period ending".to_owned()], across("to"), vec!["Total".to_owned()]];
    let header = (!list(&periods).is_empty()).then(|| header.concat());
    let (facts, details) = split(&rest);
    Some(blocks([facts, table(header, &rows)].into_iter().chain(details)))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn object(fields: &Object) -> String {
    let (facts, details) = split(fields);
    blocks([facts].into_iter().chain(details))
}

/// The one-line fields as a list, and each of the others under a heading.
fn split(fields: &Object) -> (String, Vec<String>) {
    let (mut facts, mut details) = (Vec::new(), Vec::new());
    for name in ordered(fields.keys()) {
        let value = &fields[name];
        let body = match value {
            Value::Object(inner) if !is_amounts(inner) => object(inner),
            Value::Array(items) if items.iter().any(has_grouped_lists) => {
                blocks(items.iter().map(result))
            }
            Value::Array(items) if items.iter().any(Value::is_object) => records(items, true),
            Value::Array(items) if items.is_empty() => {
                facts.push(vec![label(name), "none".to_owned()]);
                continue;
            }
            _ => {
                facts.push(vec![label(name), cell(value)]);
                continue;
            }
        };
        details.push(match fields.len() {
            1 => body,
            _ => format!("{}\n{}", label(name), indent(&body)),
        });
    }
    facts.retain(|fact| !fact[1].is_empty());
    (table(None, &facts), details)
}

/// A list of objects as a table, without the columns that are empty throughout.
fn records(items: &[Value], has_header: bool) -> String {
    let objects = items.iter().filter_map(Value::as_object);
    let filled = objects.flatten().filter(|(_, value)| !is_blank(value));
    let names = ordered(filled.map(|(name, _)| name));
    let row = |item: &Value| match item {
        Value::Object(_) => names.iter().map(|name| cell(&item[name])).collect(),
        _ => vec![cell(item)],
    };
    let header = has_header.then(|| names.iter().map(|name| label(name)).collect());
    table(header, &items.iter().map(row).collect::<Vec<_>>())
}

/// Such as a book with its accounts by type, which is too much for a row of a table.
fn has_grouped_lists(item: &Value) -> bool {
    let groups = item.as_object().into_iter().flat_map(Object::values).filter_map(Value::as_object);
    groups.filter(|group| !group.is_empty()).any(|group| {
        group
            .values()
            .all(|list| list.as_array().is_some_and(|list| list.iter().all(Value::is_string)))
    })
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

fn cell(value: &Value) -> String {
    let lines: Vec<String> = match value {
        Value::Null => return String::new(),
        Value::Bool(flag) => return if *flag { "yes" } else { "no" }.to_owned(),
        Value::Number(number) => return number.to_string(),
        Value::String(text) => return printable(text),
        Value::Array(items) if items.iter().any(Value::is_object) => return records(items, false),
        Value::Array(items) => items.iter().map(cell).collect(),
        Value::Object(fields) => {
            let line = |name: &str| match is_amounts(fields) {
                true => format!("{} {}", cell(&fields[name]), printable(name)),
                false => format!("{}: {}", printable(name), cell(&fields[name])),
            };
            let names = ordered(fields.keys()).into_iter();
            names.filter(|name| !is_blank(&fields[*name])).map(line).collect()
        }
    };
    lines.join("\n")
}

/// Amounts by currency, such as `{"EUR": "12.50"}`.
fn is_amounts(fields: &Object) -> bool {
    let is_currency = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && !name.contains(char::is_lowercase)
    };
    fields.iter().all(|(name, value)| is_currency(name) && value.is_string())
}

fn ordered<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let position = |name: &str| ORDER.split_whitespace().position(|known| known == name);
    let names: std::collections::BTreeSet<&str> = names.map(String::as_str).collect();
    let mut names = Vec::from_iter(names);
    names.sort_by_cached_key(|name| position(name).or_else(|| position("*")));
    names
}

fn label(name: &str) -> String {
    let mut label = printable(name).replace('_', " ");
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    label
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_statement_reads_down_to_its_bottom_line() {
        let text = result(&json!({
            "currency": "EUR",
            "income": [{"account": "Income:Sales", "amount": "1200.00"}],
            "expenses": [{"account": "Expenses:Rent", "amount": "260.00"}],
            "total_income": "1200.00", "total_expenses": "260.00", "net_income": "940.00",
        }));
        let expected = "\
Currency  EUR

Income
  Income:Sales   1200.00
Total income     1200.00

Expenses
  Expenses:Rent   260.00
Total expenses    260.00

Net income        940.00";
        assert_eq!(text, expected);
    }

    #[test]
    fn a_payee_cannot_forge_a_row_or_steer_the_terminal() {
        let text = result(&json!({"entries": [
            {"amount": "-5.00", "id": 1, "payee": "a\nb\u{1b}[2J\u{202e}", "memo": null},
            {"amount": "10.00", "id": 2, "payee": "東京"},
        ]}));
        let expected = "\
Id  Payee     Amount
──  ────────  ──────
 1  a b\u{fffd}[2J\u{fffd}   -5.00
 2  東京       10.00";
        assert_eq!(text, expected);
    }
}
