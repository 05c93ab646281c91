//! A book with something of everything, and a valid call of each tool and action in it.

use balance_tests::Book;
use serde_json::{Value, json};

pub const STATEMENT: &str = "Date,Description,Amount,Balance\n2026-03-02,Kiosk,-4.50,95.50\n2026-03-03,Bakery,-5.50,90.00\n";

/// Each example is a name and its arguments. What has none is called with `{}`.
pub fn furnish(book: &Book) -> Vec<(String, Value)> {
    let date = "2026-03-10";
    for account in [
        json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"}),
        json!({"name": "Assets:Broker", "kind": "brokerage"}),
        json!({"name": "Assets:Other Broker", "kind": "brokerage"}),
    ] {
        book.apply("save_account", account);
    }
    let entry = book.post("2026-01-10", "900.00", "Salary", "Checking");
    book.apply("import_statement", json!({"account": "Savings", "content": STATEMENT}));
    let bought = json!({"kind": "buy", "date": "2026-02-01", "account": "Broker", "cash_account": "Checking", "symbol": "ACME", "quantity": "10", "price": "5", "fee": "1"});
    let rule = json!({"contains": "kiosk", "min_amount": "1", "splits": [{"account": "Leisure", "percent": "50", "tax_rate": "7"}, {"account": "Health"}]});
    let rent = json!({"name": "Rent", "kind": "expense", "amount": "50", "account": "Checking", "category": "Rent", "every": "month", "start": "2026-01-01"});
    let bill = json!({"date": date, "description": "Dinner", "amount": "30", "category": "Food", "paid_by": "us", "account": "Cash", "participants": ["us", "Friend"], "split": "shares", "shares": ["1", "2"], "group": "Trip"});
    let grant = json!({"name": "Grant", "symbol": "ACME", "shares": "48", "start": "2026-01-01", "months": 48});
    let prices = json!({"prices": [{"date": "2026-01-01", "commodity": "USD", "price": "0.9", "currency": "EUR"}]});
    for (tool, arguments) in [
        ("record_trade", &bought),
        ("save_rule", &rule),
        ("save_recurring", &rent),
        ("add_shared_expense", &bill),
        ("save_grant", &grant),
        ("set_prices", &prices),
    ] {
        book.apply(tool, arguments.clone());
    }
    let upload = json!({"filename": "march.csv", "content": STATEMENT});
    let receipt = json!({"entry": entry, "filename": "receipt.pdf", "content": "JVBERi0xLjcK"});
    book.manage("upload_statement", upload.clone()).unwrap();
    book.manage("attach_receipt", receipt.clone()).unwrap();
    let (member, key) = (book.member("viewer"), book.manage("create_key", json!({})).unwrap());
    let proposal =
        json!({"proposal": book.call("reverse_entry", json!({"entry": entry}))["proposal"]});
    let last = |table: &str| {
        book.server
            .admin()
            .id(&format!("SELECT max(id) FROM balance.{table} WHERE book_id = {}", book.id))
    };
    let (row, year) = (
        last("bank_transaction"),
        json!({"from": "2026-01-01", "to": "2026-12-31", "by": "month"}),
    );
    let lines = json!([{"account": "Rent", "amount": "1"}, {"account": "Cash", "amount": "-1"}]);
    let trade = |kind: &str, more: Value| {
        let mut trade = json!({"kind": kind, "date": date, "symbol": "ACME"});
        trade.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        trade
    };

    let books = json!([
        ["create_book", {"name": "Other", "currency": "EUR", "chart": "empty"}],
        ["save_account", {"name": "Assets:New", "type": "asset", "currency": "USD", "opening_balance": "1", "opening_date": date}],
        ["remove_account", {"account": "Credit Card"}],
        ["record_transaction", {"kind": "expense", "date": date, "amount": "119", "account": "Cash", "category": "Rent", "tax_rate": "19"}],
        ["record_transaction", {"kind": "transfer", "date": date, "amount": "9", "account": "Checking", "to_account": "Dollars", "to_amount": "10", "fee": "1"}],
        ["post_entry", {"date": date, "lines": lines}],
        ["correct_entry", {"entry": entry, "amount": "901"}],
        ["reverse_entry", {"entry": entry}],
        ["search_entries", {"account": "Checking"}],
        ["import_statement", {"account": "Checking", "content": STATEMENT, "mapping": {"date": 1, "amount": "Amount", "description": [2]}, "keep_rows": []}],
        ["undo_import", {"import": last("bank_import")}],
        ["categorize_transactions", {"items": [{"transaction": row, "splits": [{"account": "Rent", "amount": "1", "tax_rate": "19"}, {"account": "Health"}]}]}],
        ["categorize_transactions", {"text": "bakery", "account": "Groceries"}],
        ["save_rule", rule],
        ["remove_rule", {"rule": last("bank_rule")}],
        ["reconcile_account", {"account": "Cash", "date": date, "closing_balance": "-30"}],
        ["lock_period", {"through": "2026-01-31"}],
        ["income_statement", year], ["cash_flow", year], ["spending_by_category", year],
        ["tax_summary", {"from": "2026-01-01", "to": "2026-12-31"}],
        ["monthly_overview", {"month": "2026-03"}], ["budget_status", {"month": "2026-03"}],
        ["scan_anomalies", {"from": "2026-01-01", "to": "2026-12-31"}],
    ]);
    let households = json!([
        ["set_budget", {"category": "Rent", "amount": "50", "from_month": "2026-01", "rollover": "both"}],
        ["save_recurring", {"recurring": "Rent", "amount": "51"}],
        ["remove_recurring", {"recurring": "Rent"}],
        ["forecast", {"months": 3}],
        ["add_shared_expense", bill],
        ["add_shared_expense", {"date": date, "description": "Taxi", "amount": "9", "currency": "USD", "category": "Leisure", "payers": [{"name": "Friend", "amount": "9"}], "participants": ["us", "Friend"]}],
        ["record_settlement", {"date": date, "from": "Friend", "to": "us", "amount": "5", "account": "Cash"}],
        ["remove_shared", {"record": last("shared_record")}],
        ["set_prices", prices],
        ["set_prices", {"prices": [{"date": date, "commodity": "ACME", "price": "6", "currency": "USD"}]}],
        ["net_worth", {"from": "2026-01-01", "as_of": "2026-06-30", "by": "month"}],
        ["record_trade", bought],
        ["record_trade", trade("sell", json!({"account": "Broker", "cash_account": "Checking", "quantity": "3", "price": "7"}))],
        ["record_trade", trade("vest", json!({"account": "Broker", "quantity": "3", "price": "7", "withheld": "1"}))],
        ["record_trade", trade("dividend", json!({"account": "Broker", "cash_account": "Checking", "amount": "3"}))],
        ["record_trade", trade("split", json!({"ratio": "2:1"}))],
        ["record_trade", trade("move", json!({"account": "Broker", "to_account": "Other Broker", "quantity": "3"}))],
        ["save_grant", grant],
        ["import_journal", {"content": "date,account,amount\n2026-03-01,Expenses:Health,1\n2026-03-01,Assets:Cash,-1\n"}],
    ]);
    let management = json!([
        ["confirm", proposal], ["approve", proposal], ["deny", proposal], ["show_proposal", proposal],
        ["create_key", {"tools": ["list_books"], "expires_in": "90d"}],
        ["revoke_key", {"id": key["id"]}],
        ["add_member", {"email": "new@example.com", "role": "viewer"}],
        ["remove_member", {"email": member}],
        ["set_access", {"assistant": "read"}],
        ["upload_statement", upload],
        ["attach_receipt", receipt],
        ["read_receipt", {"receipt": last("document")}],
        ["remove_document", {"document": last("document")}]
    ]);
    [books, households, management]
        .map(|list| serde_json::from_value::<Vec<_>>(list).unwrap())
        .concat()
}
