//! Importing statements, booking their rows, and reconciling.

mod categorizing;
mod importing;
mod matching;
mod openings;
mod pending;
mod reconciling;
mod rules;
mod samples;
mod transfers;
mod walk;

use std::ops::Deref;

use balance_tests::{Book, find};
use serde_json::{Value, json};

/// A book with two bank accounts, a card and a few categories.
struct Bank(Book<'static>);

impl Deref for Bank {
    type Target = Book<'static>;

    fn deref(&self) -> &Book<'static> {
        &self.0
    }
}

/// A statement from rows such as `03-01,Bakery,-4.20; 03-02,Wages,900.00`, all in 2026.
fn csv(rows: &str) -> String {
    let header = match rows.split("; ").next().unwrap().matches(',').count() {
        2 => "Date,Description,Amount\n",
        _ => "Date,Description,Amount,Balance\n",
    };
    rows.split("; ").fold(header.to_owned(), |file, row| format!("{file}2026-{row}\n"))
}

impl Bank {
    fn new() -> Bank {
        let book = Book::new("empty");
        for (name, r#type) in [
            ("Assets:Checking", "asset"),
            ("Assets:Savings", "asset"),
            ("Liabilities:Card", "liability"),
            ("Expenses:Food", "expense"),
            ("Expenses:Office", "expense"),
            ("Income:Sales", "income"),
        ] {
            book.apply("save_account", json!({"name": name, "type": r#type}));
        }
        Bank(book)
    }

    #[track_caller]
    fn import(&self, account: &str, rows: &str) -> Value {
        self.import_with(account, rows, json!({}))
    }

    #[track_caller]
    fn import_with(&self, account: &str, rows: &str, mut arguments: Value) -> Value {
        arguments["account"] = account.into();
        arguments["content"] = csv(rows).into();
        arguments["mapping"] = json!({"sign": "money_in"});
        self.apply("import_statement", arguments)
    }

    #[track_caller]
    fn search(&self, filter: Value) -> Value {
        self.call("search_bank_transactions", filter)
    }

    #[track_caller]
    fn row(&self, description: &str) -> Value {
        find(&self.search(json!({}))["transactions"], json!({"description": description})).clone()
    }

    /// `categorize_transactions`' arguments for one row.
    #[track_caller]
    fn item(&self, description: &str, mut item: Value) -> Value {
        item["transaction"] = self.row(description)["id"].take();
        json!({"items": [item]})
    }

    #[track_caller]
    fn categorize(&self, description: &str, item: Value) -> Value {
        self.apply("categorize_transactions", self.item(description, item))
    }

    /// At the end of a day of 2026, such as `03-31`.
    #[track_caller]
    fn balance(&self, account: &str, day: &str) -> String {
        let accounts =
            self.call("list_accounts", json!({"as_of": format!("2026-{day}"), "text": account}));
        let balance = &accounts["accounts"][0]["balances"]["EUR"];
        balance.as_str().unwrap_or("0.00").to_owned()
    }

    #[track_caller]
    fn open(&self, balance: &str, day: &str) {
        let date = format!("2026-{day}");
        self.apply(
            "save_account",
            json!({"account": "Checking", "opening_balance": balance, "opening_date": date}),
        );
    }

    #[track_caller]
    fn reconcile(&self, day: &str, balance: &str) -> Value {
        let date = format!("2026-{day}");
        self.apply(
            "reconcile_account",
            json!({"account": "Checking", "date": date, "closing_balance": balance}),
        )
    }

    #[track_caller]
    fn undo(&self, imported: &Value) -> Value {
        self.apply("undo_import", json!({"import": imported["import"]["id"]}))
    }

    /// Records an expense from Checking, and returns its entry.
    #[track_caller]
    fn spend(&self, day: &str, amount: &str, payee: &str, category: &str) -> Value {
        let expense = json!({"kind": "expense", "date": format!("2026-{day}"), "amount": amount,
            "account": "Checking", "category": category, "payee": payee});
        self.apply("record_transaction", expense)["entry"]["id"].take()
    }

    fn rule(&self, contains: &str, account: &str) {
        self.apply("save_rule", json!({"contains": contains, "account": account}));
    }

    #[track_caller]
    fn assert_says(&self, tool: &str, arguments: Value, words: &str) {
        let preview = self.call(tool, arguments);
        assert!(preview["summary"].as_str().unwrap().contains(words), "{}", preview["summary"]);
    }

    #[track_caller]
    fn assert_import_says(&self, rows: &str, words: &str) {
        let file =
            json!({"account": "Checking", "content": csv(rows), "mapping": {"sign": "money_in"}});
        self.assert_says("import_statement", file, words);
    }

    fn lock(&self, day: &str) {
        self.apply(
            "lock_period",
            json!({"through": format!("2026-{day}"), "accept_open_work": true}),
        );
    }
}
