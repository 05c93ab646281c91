//! `--short`, for a model with a small context. The rules are the same for every question.

use serde_json::{Value, json};

use crate::answer::{Event, calls};

const LONGEST_RESULT: usize = 400;
const MOST_CALLS: usize = 4;

/// Keeps the description's first sentence and the arguments' names, types and choices, less paging.
pub fn tool(mut tool: Value) -> Value {
    let description = tool["description"].as_str().unwrap_or_default();
    tool["description"] = json!(description.split(". ").next());
    if let Some(arguments) = tool["parameters"]["properties"].as_object_mut() {
        arguments.retain(|name, _| name != "limit" && name != "cursor");
    }
    drop_descriptions(&mut tool["parameters"]);
    tool
}

fn drop_descriptions(schema: &mut Value) {
    if let Value::Object(fields) = schema {
        // An argument that is itself named `description` is an object.
        fields.retain(|name, field| name != "description" || field.is_object());
        fields.values_mut().for_each(drop_descriptions);
    }
}

/// A small model tends to go round in circles, which would take most of a run's time.
pub fn is_stuck(events: &[Event]) -> bool {
    let made = Vec::from_iter(calls(events).map(|call| (&call.tool, &call.arguments)));
    made.len() > MOST_CALLS || made.split_last().is_some_and(|(last, rest)| rest.contains(last))
}

pub fn result(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_RESULT)]
}
