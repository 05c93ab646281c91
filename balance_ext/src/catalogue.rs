//! The one list of tools, and their MCP definitions.

use std::rc::Rc;
use std::sync::LazyLock;

use balance_core::text::{closest, quoted};
use balance_core::{Code, Error, Result};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::access::{Credential, Scope, Source, keys, members};
use crate::pg::{Jsonb, export};
use crate::tool::{Action, Actor, Handler, Tool};
use crate::{
    anomalies, audit, banking, bookkeeping, documents, investments, journal, offer, planning,
    prices, proposals, reports, sharing, tax,
};

static TOOLS: &[Tool] = &[
    Tool::action::<bookkeeping::ListBooks>(),
    Tool::action::<bookkeeping::CreateBook>(),
    Tool::read::<bookkeeping::ListAccounts>(),
    Tool::write::<bookkeeping::SaveAccount>(),
    Tool::write::<bookkeeping::RemoveAccount>(),
    Tool::write::<bookkeeping::RecordTransaction>(),
    Tool::write::<bookkeeping::PostEntry>(),
    Tool::write::<bookkeeping::CorrectEntry>(),
    Tool::write::<bookkeeping::ReverseEntry>(),
    Tool::read::<bookkeeping::SearchEntries>(),
    Tool::write::<banking::ImportStatement>(),
    Tool::read::<banking::ListStatements>(),
    Tool::write::<banking::UndoImport>(),
    Tool::read::<banking::SearchBankTransactions>(),
    Tool::write::<banking::CategorizeTransactions>(),
    Tool::write::<banking::SaveRule>(),
    Tool::write::<banking::RemoveRule>(),
    Tool::read::<banking::ListRules>(),
    Tool::write::<banking::ReconcileAccount>(),
    Tool::write::<bookkeeping::LockPeriod>(),
    Tool::read::<reports::TrialBalance>(),
    Tool::read::<reports::BalanceSheet>(),
    Tool::read::<reports::IncomeStatement>(),
    Tool::read::<reports::CashFlow>(),
    Tool::read::<tax::TaxSummary>(),
    Tool::read::<planning::SpendingByCategory>(),
    Tool::read::<planning::MonthlyOverview>(),
    Tool::write::<planning::SetBudget>(),
    Tool::read::<planning::BudgetStatus>(),
    Tool::write::<planning::SaveRecurring>(),
    Tool::write::<planning::RemoveRecurring>(),
    Tool::read::<planning::ListRecurring>(),
    Tool::read::<planning::Forecast>(),
    Tool::write::<sharing::AddSharedExpense>(),
    Tool::write::<sharing::RecordSettlement>(),
    Tool::write::<sharing::RemoveShared>(),
    Tool::read::<sharing::SharedBalances>(),
    Tool::read::<anomalies::ScanAnomalies>(),
    Tool::write::<prices::SetPrices>(),
    Tool::read::<prices::NetWorth>(),
    Tool::write::<investments::RecordTrade>(),
    Tool::read::<investments::ListHoldings>(),
    Tool::write::<investments::SaveGrant>(),
    Tool::read::<investments::UpcomingVesting>(),
    Tool::read::<audit::ReadAuditLog>(),
    Tool::read::<bookkeeping::VerifyBook>(),
    Tool::write::<journal::ImportJournal>(),
    Tool::action::<proposals::Confirm>(),
];

/// Tools for the command line, whose files no model should retype. The tool list leaves them out.
const UNLISTED: &[&str] = &[<journal::ImportJournal as crate::tool::Write>::NAME];

/// What only a person may do. These are not tools, and no model is told of them.
static MANAGEMENT: &[Actor] = &[
    Actor::of::<bookkeeping::CreateBook>(),
    Actor::of::<proposals::ListProposals>(),
    Actor::of::<proposals::ShowProposal>(),
    Actor::of::<proposals::Approve>(),
    Actor::of::<proposals::Deny>(),
    Actor::of::<keys::CreateKey>(),
    Actor::of::<keys::ListKeys>(),
    Actor::of::<keys::RevokeKey>(),
    Actor::of::<members::AddMember>(),
    Actor::of::<members::ListMembers>(),
    Actor::of::<members::RemoveMember>(),
    Actor::of::<members::SetAccess>(),
    Actor::of::<documents::UploadStatement>(),
    Actor::of::<documents::AttachReceipt>(),
    Actor::of::<documents::ReadReceipt>(),
    Actor::of::<documents::RemoveDocument>(),
    Actor::of::<journal::ExportBook>(),
    Actor::of::<bookkeeping::RebuildTotals>(),
];

pub fn find(name: &str) -> Result<&'static Tool> {
    TOOLS
        .iter()
        .find(|tool| tool.name == name)
        .ok_or_else(|| unknown(name, TOOLS.iter().map(|tool| tool.name)))
}

pub fn find_management(name: &str) -> Result<&'static Actor> {
    let names = MANAGEMENT.iter().map(|actor| actor.name);
    MANAGEMENT.iter().find(|actor| actor.name == name).ok_or_else(|| unknown(name, names))
}

fn unknown(name: &str, known: impl Iterator<Item = &'static str>) -> Error {
    let hint = match closest(name, known).join(", ") {
        near if near.is_empty() => "Use one from the tool list.".to_owned(),
        near => format!("Did you mean: {near}?"),
    };
    Code::UnknownTool
        .error(format!("There is no tool {}.", quoted(&crate::access::without_keys(name))), hint)
}

/// A key that may preview a write may confirm it.
pub fn check_offered(tool: &Tool, caller: &Credential) -> Result<()> {
    let may_preview = |tool: &Tool| {
        matches!(tool.handler, Handler::Write(_)) && caller.check_lists(tool.name).is_ok()
    };
    if tool.name == proposals::Confirm::NAME && TOOLS.iter().any(may_preview) {
        return Ok(());
    }
    caller.check_lists(tool.name)
}

export!(tools(key));
fn tools(key: Option<String>) -> Result<Jsonb> {
    static DEFINITIONS: LazyLock<Vec<Value>> =
        LazyLock::new(|| TOOLS.iter().map(definition).collect());
    let caller = Rc::new(Credential::of_key(key.as_deref())?);
    caller.check_live()?;
    let offered = |tool: &&Tool| {
        // An OAuth client learns that it can ask for more by trying a write.
        let shows_writes = caller.scope == Scope::Write || caller.source == Source::OAuth;
        check_offered(tool, &caller).is_ok() && (shows_writes || tool.only_reads())
    };
    let unused = [UNLISTED, &offer::unused_tools(&caller)?].concat();
    let wanted = |(tool, _): &(&Tool, &Value)| offered(tool) && !unused.contains(&tool.name);
    let definitions = TOOLS.iter().zip(&*DEFINITIONS).filter(wanted);
    Ok(Jsonb::of(&Vec::from_iter(definitions.map(|(_, definition)| definition))))
}

fn definition(tool: &Tool) -> Value {
    let mut schema = (tool.schema)();
    let description = schema.as_object_mut().and_then(|fields| fields.remove("description"));
    let mut description =
        description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    if !matches!(tool.handler, Handler::Action(_)) {
        schema["properties"]["book"] =
            json!({"type": "string", "description": "Only if there are several."});
    }
    if matches!(tool.handler, Handler::Write(_)) {
        description.push_str(" Previews; confirm applies.");
    }
    let confirms = tool.name == proposals::Confirm::NAME;
    let title = tool.name[..1].to_uppercase() + &tool.name[1..].replace('_', " ");
    json!({
        "name": tool.name,
        "title": title,
        "description": description,
        "inputSchema": schema,
        "annotations": {
            "readOnlyHint": tool.only_reads(),
            "destructiveHint": confirms,
            "idempotentHint": tool.only_reads() || confirms,
            "openWorldHint": false,
        },
    })
}

/// A flat schema that every MCP client accepts: no `$ref`, and optional means absent, not null.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let settings = settings.with_transform(schemars::transform::RecursiveTransform(plain));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    schema.as_object_mut().expect("arguments are objects").entry("properties").or_insert(json!({}));
    schema
}

fn plain(schema: &mut schemars::Schema) {
    let Some(fields) = schema.as_object_mut() else { return };
    for list in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = fields.get_mut(list) {
            choices
                .retain(|choice| !choice.is_null() && choice != "null" && choice["type"] != "null");
        }
    }
    if let Some(Value::Array(types)) = fields.get("type")
        && let [only] = &types[..]
    {
        fields.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(choices)) = fields.get("anyOf")
        && let [Value::Object(only)] = &choices[..]
    {
        let only = only.clone();
        fields.remove("anyOf");
        for (key, value) in only {
            fields.entry(key).or_insert(value);
        }
    }
    if let Some(Value::String(description)) = fields.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    fields.retain(|key, value| match key.as_str() {
        "title" | "default" | "minimum" | "maximum" => false,
        "format" => value == "date",
        "description" => value != "",
        _ => true,
    });
}
