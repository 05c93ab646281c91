//! Comparing the model's answer with the product's.
//!
//! The model cannot know ids, secrets, cursors or seals, and writes placeholders such as
//! `#entry 2.17` for them. The first answer that shows one gives its value, and all later ones must
//! agree. So a trace reads the same on every run of its seed.

use std::collections::HashMap;

use serde_json::Value;

use super::model::values::decimal;

/// Kinds whose placeholders may share a value.
const SHARED: [&str; 3] = ["#summary", "#cursor", "#revocation"];

#[derive(Default)]
pub struct Placeholders {
    values: HashMap<String, String>,
    /// The placeholder of each kind and value.
    owners: HashMap<(String, String), String>,
    /// In the order in which they were learned.
    learned: Vec<String>,
}

fn kind(placeholder: &str) -> String {
    placeholder.split(' ').next().unwrap().to_owned()
}

impl Placeholders {
    pub fn count(&self) -> usize {
        self.learned.len()
    }

    /// For a rollback, after which the same placeholders stand for new things.
    pub fn forget_after(&mut self, count: usize) {
        for placeholder in self.learned.split_off(count) {
            let value = self.values.remove(&placeholder).unwrap();
            self.owners.remove(&(kind(&placeholder), value));
        }
    }

    /// The value with its placeholders filled in, unless no answer has shown one of them yet.
    pub fn filled(&self, value: &Value) -> Option<Value> {
        Some(match value {
            Value::String(text) if text.starts_with('#') => {
                let known = self.values.get(text)?;
                known.parse::<i64>().map_or(known.as_str().into(), Value::from)
            }
            Value::Array(items) => {
                items.iter().map(|item| self.filled(item)).collect::<Option<_>>()?
            }
            Value::Object(fields) if fields.contains_key("$joined") => {
                let parts: Vec<String> =
                    serde_json::from_value(self.filled(&fields["$joined"])?).ok()?;
                parts.join("; ").into()
            }
            Value::Object(fields) => {
                let field = |(name, value): (&String, _)| Some((name.clone(), self.filled(value)?));
                fields.iter().map(field).collect::<Option<_>>()?
            }
            other => other.clone(),
        })
    }

    /// `found` must have each field of `expected`, where null means null or absent, and with
    /// `"$only": true` no others but zeros. Arrays match item by item. The error is the first difference.
    pub fn compare(&mut self, expected: &Value, found: &Value) -> Result<(), String> {
        let agrees = match (expected, found) {
            (Value::String(text), Value::String(_) | Value::Number(_)) if text.starts_with('#') => {
                return self.learn(text, found.as_str().map_or(found.to_string(), str::to_owned));
            }
            (Value::Object(fields), Value::Object(others)) => {
                for (name, field) in fields.iter().filter(|(name, _)| !name.starts_with('$')) {
                    self.compare(field, &found[name]).map_err(|rest| format!(".{name}{rest}"))?;
                }
                let is_zero = |sum: &Value| decimal(sum).is_some_and(|sum| sum.is_zero());
                let is_expected =
                    |(name, sum): (&String, &Value)| fields.contains_key(name) || is_zero(sum);
                !fields.contains_key("$only") || others.iter().all(is_expected)
            }
            (Value::Array(items), Value::Array(others)) => {
                for (place, (item, other)) in items.iter().zip(others).enumerate() {
                    self.compare(item, other).map_err(|rest| format!("[{place}]{rest}"))?;
                }
                items.len() == others.len()
            }
            _ => expected == found,
        };
        if agrees { Ok(()) } else { Err(format!(" should be {expected}, but is {found}")) }
    }

    pub fn learn(&mut self, placeholder: &str, value: String) -> Result<(), String> {
        let owned = (kind(placeholder), value.clone());
        let owner = self.owners.get(&owned).filter(|_| !SHARED.contains(&owned.0.as_str()));
        match (self.values.get(placeholder), owner) {
            (Some(known), _) if *known == value => {}
            (None, None) => {
                self.values.insert(placeholder.to_owned(), value);
                self.owners.insert(owned, placeholder.to_owned());
                self.learned.push(placeholder.to_owned());
            }
            _ => {
                return Err(format!(
                    " should be {placeholder}, but is {}",
                    owner.unwrap_or(&value)
                ));
            }
        }
        Ok(())
    }
}
