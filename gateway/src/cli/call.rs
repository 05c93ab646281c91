//! `balance call`: any tool.

use std::collections::BTreeMap;
use std::io::{self, Read};

use clap::Args;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::output::Output;
use super::render::{blocks, indent, printable};
use super::session::Session;
use super::table::table;
use crate::database;
use crate::failure::{Failure, Result};

/// Room for the largest statement, escaped as JSON.
const LARGEST_INPUT: u64 = 2 * balance_files::MAX_BYTES as u64;

const EXAMPLES: &str = r#"Examples:
  balance call                             lists the tools
  balance call post_entry --describe       explains one
  balance call balance_sheet
  balance call income_statement '{"from": "2026-01-01", "to": "2026-03-31"}'
  balance call post_entry - --yes < entry.json"#;

/// Run a tool, the same that an assistant has. A write is shown first, and applied if you agree
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Call {
    /// The tool's name. Without one, the tools are listed
    tool: Option<String>,
    /// A JSON object, or - to read it from standard input
    #[arg(default_value = "{}")]
    arguments: String,
    /// Explain the tool and its arguments instead of running it
    #[arg(long, requires = "tool")]
    describe: bool,
    /// Apply a write without asking. This never approves for an assistant's key
    #[arg(short, long)]
    yes: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tool {
    name: String,
    description: String,
    input_schema: Schema,
}

#[derive(Deserialize)]
struct Schema {
    #[serde(default)]
    properties: BTreeMap<String, Schema>,
    #[serde(default)]
    required: Vec<String>,
    #[serde(default)]
    description: String,
    #[serde(default, rename = "enum")]
    choices: Vec<Value>,
    items: Option<Box<Schema>>,
}

impl Call {
    pub async fn run(self, output: Output) -> Result<()> {
        let session = Session::open().await?;
        match &self.tool {
            Some(tool) if !self.describe => {
                let result = session.call(tool, &json_object(&self.arguments)?).await?;
                session.conclude(&result, self.yes, output).await
            }
            name => describe(&session, name.as_deref(), output).await,
        }
    }
}

/// Kept as the text that was typed, so that no number is rounded on its way to the extension.
pub fn json_object(argument: &str) -> Result<Box<RawValue>> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Failure::invalid(
            format!("The arguments are not a JSON object: {cause}."),
            r#"Put them in single quotes for the shell, as in '{"as_of": "2026-03-31"}'."#,
        )
    };
    let mut text = String::new();
    if argument == "-" {
        let read = io::stdin().take(LARGEST_INPUT + 1).read_to_string(&mut text);
        if read.map_err(|error| invalid(&error))? as u64 > LARGEST_INPUT {
            let message = format!("The arguments are over {} MB.", LARGEST_INPUT >> 20);
            return Err(Failure::new("too_large", message, "Split them over several calls."));
        }
    } else {
        text.push_str(argument);
    }
    let text = text.trim_start_matches('\u{feff}');
    let json: Box<RawValue> = serde_json::from_str(text).map_err(|error| invalid(&error))?;
    match json.get().starts_with('{') {
        true => Ok(json),
        false => Err(invalid(&"it does not start with {")),
    }
}

async fn describe(session: &Session, name: Option<&str>, output: Output) -> Result<()> {
    let definitions: Vec<Value> = session.database.tools(&session.key).await?;
    let Some(name) = name else {
        let tools = definitions.iter().map(database::parse::<Tool>);
        let rows = tools.map(|tool| tool.map(|tool| vec![tool.name, opening(&tool.description)]));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        output.result_as(&json!({"tools": definitions}), || table(None, &rows))?;
        output.note("\n`balance call TOOL --describe` explains a tool's arguments.");
        return Ok(());
    };
    let definition = definitions.iter().find(|tool| tool["name"] == name);
    let definition = definition.ok_or_else(|| {
        let message = format!("This key has no tool {name:?}.");
        Failure::new("unknown_tool", message, "`balance call` lists the tools.")
    })?;
    let tool: Tool = database::parse(definition)?;
    let arguments = table(None, &argument_rows(&tool.input_schema, ""));
    output.result_as(definition, || blocks([tool.description, indent(&arguments)]))
}

/// The first sentence, and the next ones while that says too little.
fn opening(text: &str) -> String {
    let end = text.match_indices(". ").map(|(index, _)| index).find(|index| *index > 20);
    printable(text[..end.unwrap_or(text.len())].trim_end_matches('.'))
}

fn argument_rows(schema: &Schema, prefix: &str) -> Vec<Vec<String>> {
    let mut properties = Vec::from_iter(&schema.properties);
    properties.sort_by_key(|(name, _)| !schema.required.contains(name));
    let mut rows = Vec::new();
    for (name, property) in properties {
        let need = if schema.required.contains(name) { "required" } else { "optional" };
        let mut help = printable(&property.description);
        if !property.choices.is_empty() {
            let choices = Vec::from_iter(property.choices.iter().filter_map(Value::as_str));
            help = format!("{help} One of: {}.", choices.join(", "));
        }
        rows.push(vec![format!("{prefix}{name}"), need.to_owned(), help.trim().to_owned()]);
        rows.extend(match &property.items {
            Some(item) => argument_rows(item, &format!("{prefix}{name}[].")),
            None => argument_rows(property, &format!("{prefix}{name}.")),
        });
    }
    rows
}
