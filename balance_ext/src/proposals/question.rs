//! A preview as plain text, for a person to decide on.

use balance_core::text::{one_line, quoted};
use serde_json::Value;

/// It is made from the whole effect, so nothing that a preview holds is hidden from the person.
pub fn question(book: &str, summary: &str, effect: &Value, undo: &str) -> String {
    let mut lines = vec![format!("In the book {}: {summary}", quoted(book)), String::new()];
    describe(effect, "", &mut lines);
    lines.extend([String::new(), undo.to_owned()]);
    lines.join("\n")
}

/// Text with spaces is quoted, and none can start a line, so a payee cannot pose as a field.
fn inline(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if text.contains([' ', ',', '"']) => {
            Some(format!("\"{}\"", one_line(text, 300).replace('"', "'")))
        }
        Value::String(text) => Some(one_line(text, 300)),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

pub fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|fields| fields.is_empty())
}

fn describe(value: &Value, indent: &str, lines: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            let label = |name: &str| name.replace('_', " ");
            let simple = fields
                .iter()
                .filter_map(|(name, value)| Some(format!("{} {}", label(name), inline(value)?)));
            let simple = simple.collect::<Vec<_>>().join(", ");
            lines.extend((!simple.is_empty()).then(|| format!("{indent}{simple}")));
            for (name, value) in
                fields.iter().filter(|(_, value)| inline(value).is_none() && !is_empty(value))
            {
                lines.push(format!("{indent}{}:", label(name)));
                describe(value, &format!("{indent}  "), lines);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| describe(item, indent, lines)),
        other => lines.extend(inline(other).map(|text| format!("{indent}{text}"))),
    }
}
