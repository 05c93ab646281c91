//! `balance demo`: a month of made-up books, from the statement to the lock, and a household.

use std::fs;

use balance_core::{Date, Month};
use serde::Deserialize;
use serde_json::{Value, json};

use super::demo_household::{self, Call, TRIP};
use super::init::{admit_assistant, create_owner};
use super::output::Output;
use super::render::{self, indent};
use super::session::{LIMITS, Session};
use crate::database::{self, Server};
use crate::embedded::{Home, Login};
use crate::failure::{AtPath, Failure, Result};
use crate::statement_file::IMPORT_TOOL;

const BANK: &str = "Assets:Checking";
const HOUSEHOLD: &str = "Household";
const MONTH_END: &str = "2026-03-31";
/// What an assistant would make of each description: a word in it, the category and its type.
const CATEGORIES: [(&str, &str, &str); 6] = [
    ("RENT", "Expenses:Rent", "expense"),
    ("MARKET", "Expenses:Food:Groceries", "expense"),
    ("BISTRO", "Expenses:Food:Eating Out", "expense"),
    ("POWER", "Expenses:Utilities", "expense"),
    ("TRANSIT", "Expenses:Transport", "expense"),
    ("SALARY", "Income:Salary", "income"),
];

#[derive(Deserialize)]
struct Found {
    transactions: Vec<Transaction>,
}

#[derive(Deserialize)]
struct Transaction {
    id: i64,
    description: String,
}

/// Uses none of BALANCE_HOME, BALANCE_DATABASE_URL and BALANCE_KEY, so it cannot reach real books.
pub async fn run(output: Output) -> Result<()> {
    let folder = dirs::cache_dir().unwrap_or_else(std::env::temp_dir);
    let folder = folder.join("balance-demo");
    let home = Home::at(&folder)?;
    home.stop().await?;
    if folder.exists() {
        fs::remove_dir_all(&folder).at(&folder)?;
    }
    let settings = tour(&Server::Embedded(home.clone()), output).await;
    home.stop().await?;
    let settings = settings?;
    output.result_as(&json!({"settings": settings}), || {
        format!(
            "\nTo try these books with an assistant, paste this into your MCP client's settings.\n\
             The next `balance demo` erases them.\n\n{settings:#}\n\n\
             For books of your own:\n\n  {} init --book Home --currency EUR --chart household \
             --assistant write",
            settings["mcpServers"]["balance"]["command"].as_str().unwrap_or("balance")
        )
    })
}

async fn tour(server: &Server, output: Output) -> Result<Value> {
    let session = Session {
        key: create_owner(server, "demo@example.com").await?.key,
        database: server.open(Login::Gateway, LIMITS).await?,
    };
    let tour = Tour { session, output };
    output.say("A month of made-up books, kept with the tools that an assistant has.")?;
    let book = tour.open_book().await?;
    tour.import_and_categorize().await?;
    tour.close_month().await?;
    let (household, today) = tour.record_household().await?;
    tour.show_household(today).await?;

    let mut settings = admit_assistant(&tour.session, server, book, "write", None).await?;
    let mut second = admit_assistant(&tour.session, server, household, "write", None).await?;
    settings["mcpServers"]["balance-household"] = second["mcpServers"]["balance"].take();
    Ok(settings)
}

struct Tour {
    session: Session,
    output: Output,
}

impl Tour {
    async fn open_book(&self) -> Result<i64> {
        let book = json!({"name": "Demo", "currency": "EUR", "chart": "empty"});
        let created = self.session.call("create_book", &book).await?;
        for (_, name, kind) in CATEGORIES {
            self.apply("save_account", json!({"name": name, "type": kind})).await?;
        }
        let account = json!({
            "name": BANK, "type": "asset", "currency": "EUR",
            "opening_balance": "2500.00", "opening_date": "2026-02-28",
        });
        let opened = self.apply("save_account", account).await?;
        self.show("Open a bank account", "save_account", &render::applied(&opened))?;
        database::parse(&created["book"]["id"])
    }

    async fn import_and_categorize(&self) -> Result<()> {
        let content = include_str!("demo_statement.csv");
        let file = json!({"account": BANK, "content": content, "filename": "march.csv", "from_file": true});
        let preview = self
            .step("Import the statement. Every write is a preview first", IMPORT_TOOL, &file)
            .await?;
        let applied = self.session.confirm(&preview).await?;
        self.show("A person approves it", "confirm", &render::applied(&applied))?;
        let again = self.apply(IMPORT_TOOL, file).await?;
        self.show("The same file again adds nothing", IMPORT_TOOL, &render::applied(&again))?;

        let open = json!({"status": "uncategorized"});
        let found = self.step("See what came in", "search_bank_transactions", &open).await?;
        let Found { transactions } = database::parse(&found)?;
        let items = Vec::from_iter(transactions.iter().filter_map(|transaction| {
            let matches = |(word, ..): &&(&str, &str, &str)| transaction.description.contains(word);
            let (_, category, _) = CATEGORIES.iter().find(matches)?;
            Some(json!({"transaction": transaction.id, "account": category}))
        }));
        let tool = "categorize_transactions";
        let categorized = self.apply(tool, json!({"items": items})).await?;
        self.show("Categorize it", tool, &render::applied(&categorized))
    }

    async fn close_month(&self) -> Result<()> {
        let month = json!({"from": "2026-03-01", "to": MONTH_END});
        self.step("Read the month", "income_statement", &month).await?;
        self.step("And where it ends", "balance_sheet", &json!({"as_of": MONTH_END})).await?;

        let closing = json!({"account": BANK, "date": MONTH_END, "closing_balance": "4094.50"});
        for (title, tool, arguments) in [
            ("Check it against the bank's balance", "reconcile_account", closing),
            ("Lock the month", "lock_period", json!({"through": MONTH_END})),
        ] {
            let applied = self.apply(tool, arguments).await?;
            self.show(title, tool, &render::result(&applied))?;
        }

        let late = json!({"date": "2026-03-15", "lines": [
            {"account": "Groceries", "amount": "20.00"},
            {"account": BANK, "amount": "-20.00"},
        ]});
        let refusal = match self.session.call("post_entry", &late).await {
            Err(failure) if failure.code == "period_locked" => render::failure(&failure),
            Err(failure) => return Err(failure),
            Ok(_) => return Err(Failure::internal("A locked month took an entry.")),
        };
        self.show("PostgreSQL now refuses any change to March", "post_entry", &refusal)?;
        self.step("Verify the whole book", "verify_book", &json!({})).await.map(drop)
    }

    async fn record_household(&self) -> Result<(i64, Date)> {
        let book = json!({"name": HOUSEHOLD, "currency": "EUR", "chart": "household"});
        let book: i64 =
            database::parse(&self.session.call("create_book", &book).await?["book"]["id"])?;
        let partner = json!({"book": book, "email": "partner@example.com", "role": "editor"});
        self.session.manage("add_member", &partner).await?;
        let listed = self.session.call("list_accounts", &json!({"book": book, "limit": 1})).await?;
        let today = database::parse(&listed["as_of"])?;
        let calls = demo_household::calls(today);
        self.output.say(&format!(
            "\nA second book: two years of a made-up couple, in euros, dollars and yen, with a share \
             grant and a trip.\nRecording it with {} tool calls…",
            calls.len()
        ))?;
        for Call { tool, mut arguments, .. } in calls {
            arguments["book"] = json!(book);
            self.apply(tool, arguments).await?;
        }
        Ok((book, today))
    }

    /// Each answer is cut to the fields that answer its question.
    async fn show_household(&self, today: Date) -> Result<()> {
        let month = Month::of(today).plus(-1);
        let food = json!({"from": month.first_day(), "to": month.last_day(), "category": "Food"});
        for (title, tool, mut arguments, fields) in [
            (
                "What did food cost last month, and the month before?",
                "spending_by_category",
                food,
                "from to total change rows category amount percent previous",
            ),
            (
                "Did we keep to our budgets?",
                "budget_status",
                json!({"month": month}),
                "month rows category budgeted carried spent remaining pace",
            ),
            (
                "Where will the accounts stand?",
                "forecast",
                json!({"months": 3}),
                "months month income expenses closing_balance closing_balance_with_estimate lowest_point date balance",
            ),
            (
                "Who still owes what for the trip?",
                "shared_balances",
                json!({"group": TRIP}),
                "payments from to amount currency",
            ),
            (
                "What shares do we hold?",
                "list_holdings",
                json!({}),
                "holdings symbol quantity currency cost value gain",
            ),
            ("What are we worth?", "net_worth", json!({}), "currency assets liabilities net_worth"),
        ] {
            arguments["book"] = json!(HOUSEHOLD);
            let mut result = self.session.call(tool, &arguments).await?;
            keep_fields(&mut result, fields);
            self.show(title, tool, &render::result(&result))?;
        }
        Ok(())
    }

    async fn apply(&self, tool: &str, arguments: Value) -> Result<Value> {
        let preview = self.session.call(tool, &arguments).await?;
        self.session.confirm(&preview).await
    }

    async fn step(&self, title: &str, tool: &str, arguments: &Value) -> Result<Value> {
        let result = self.session.call(tool, arguments).await?;
        self.show(title, tool, &render::result(&result))?;
        Ok(result)
    }

    fn show(&self, title: &str, tool: &str, text: &str) -> Result<()> {
        self.output.say(&format!("\n== {title} ({tool})\n\n{}", indent(text)))
    }
}

fn keep_fields(value: &mut Value, names: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| keep_fields(item, names)),
        Value::Object(fields) => fields.retain(|name, field| {
            keep_fields(field, names);
            names.split(' ').any(|kept| kept == name)
        }),
        _ => {}
    }
}
