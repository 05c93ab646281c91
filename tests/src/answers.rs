//! Checking a part of a JSON answer.

use serde_json::Value;

/// Asserts that `found` has every field of `expected`. Arrays match item by item, at equal length.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    assert!(has(found, &expected), "expected at least {expected:#}\nbut found {found:#}");
}

/// The one item of an array that has these fields.
#[track_caller]
pub fn find(items: &Value, fields: Value) -> &Value {
    let matching: Vec<_> =
        items.as_array().into_iter().flatten().filter(|item| has(item, &fields)).collect();
    assert!(matching.len() == 1, "expected one item with {fields} in {items:#}");
    matching[0]
}

fn has(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| has(&found[name], field))
        }
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len()
                && found.iter().zip(items).all(|(found, item)| has(found, item))
        }
        _ => found == expected,
    }
}
