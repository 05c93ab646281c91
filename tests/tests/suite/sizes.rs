//! No default answer exceeds 40 KB, however many things a book has and however long their names.

use balance_tests::Book;
use serde_json::{Value, json};

const WALLETS: usize = 2_000;
/// Of each thing that takes a call to make: more than a page.
const MANY: usize = 55;

/// As long as it may be, in letters of four bytes.
fn long(start: &str, number: usize, characters: usize) -> String {
    format!("{:𠀀<characters$}", format!("{start}{number} "))
}

fn bank(number: usize) -> String {
    long("Assets:Bank ", number, 255)
}

fn category(number: usize) -> String {
    long("Expenses:Thing ", number, 255)
}

fn crowded_book(today: &str, book: &Book) {
    let month = format!("{}-01", &today[..7]);
    for n in 0..MANY {
        let (account, category, symbol) = (bank(n), category(n), format!("SHARE{n}"));
        let friends: Vec<_> = (0..8).map(|other| long("Friend ", n + other, 30)).collect();
        let statement =
            format!("Date,Description,Amount\n{month},{},-{n}.50\n", long("Shop ", n, 300));
        for (tool, arguments) in [
            ("save_account", json!({"name": account, "type": "asset"})),
            ("save_account", json!({"name": category, "type": "expense"})),
            (
                "record_transaction",
                json!({"kind": "expense", "date": month, "amount": 5_000 + n, "account": account, "category": category, "payee": long("Payee ", n, 500), "memo": long("Memo ", n, 2_000)}),
            ),
            (
                "import_statement",
                json!({"account": account, "content": statement, "filename": long("File ", n, 200)}),
            ),
            ("reconcile_account", json!({"account": account, "date": month, "closing_balance": 1})),
            ("save_rule", json!({"contains": long("Rule ", n, 200), "account": category})),
            (
                "save_recurring",
                json!({"name": long("Bill ", n, 100), "kind": "expense", "amount": 3, "account": account, "category": category, "every": "week", "start": month}),
            ),
            (
                "record_trade",
                json!({"kind": "opening", "date": month, "account": "Checking", "symbol": symbol, "quantity": 2, "price": 7}),
            ),
            (
                "save_grant",
                json!({"name": long("Grant ", n, 80), "symbol": symbol, "shares": 480, "start": month, "months": 48}),
            ),
            (
                "add_shared_expense",
                json!({"date": month, "description": long("Dinner ", n, 500), "amount": 80, "paid_by": friends[0], "participants": friends, "group": long("Trip ", n, 60)}),
            ),
        ] {
            book.apply(tool, arguments);
        }
        if n % 3 > 0 {
            book.apply("set_budget", json!({"category": category, "amount": 10}));
        }
    }
    book.application().run(&format!(
        "SELECT balance.transfer({0}, balance.create_account({0}, 'Expenses:Small ' || n, 'expense'),
             balance.create_account({0}, 'Liabilities:Wallet ' || n, 'liability'), n)
         FROM generate_series(1, {WALLETS} / 2) n",
        book.id
    ));
    // One item that is too large by itself.
    let mut lines: Vec<_> =
        (0..MANY).map(|n| json!({"account": category(n), "amount": 1})).collect();
    lines.push(json!({"account": bank(0), "amount": format!("-{MANY}")}));
    book.apply("post_entry", json!({"date": today, "lines": lines}));
    let splits: Vec<_> = (0..50).map(|n| json!({"account": category(n), "percent": 2})).collect();
    book.apply("save_rule", json!({"contains": "all", "splits": splits, "position": 1}));
    for n in 0..12 {
        book.call("save_account", json!({"account": bank(n), "name": bank(MANY + n)}));
    }
}

/// Every page of an answer.
fn pages(book: &Book, tool: &str, mut arguments: Value, most: usize) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let page = book.call(tool, arguments.clone());
        let bytes = page.to_string().len();
        assert!(bytes <= 40_000, "{tool} answers with {bytes} bytes");
        arguments["cursor"] = page["next_cursor"].clone();
        pages.push(page);
        if arguments["cursor"].is_null() || pages.len() == most {
            return pages;
        }
    }
}

#[test]
fn every_read_stays_small_in_a_crowded_book_and_says_what_it_cut() {
    let book = Book::new("household");
    let today = book.call("list_books", json!({}))["books"][0]["today"].take();
    let today = today.as_str().unwrap();
    crowded_book(today, &book);

    for tool in book.tools().iter().filter(|tool| tool["annotations"]["readOnlyHint"] == true) {
        let arguments = match tool["inputSchema"]["required"].is_array() {
            true => json!({"from": format!("{}-01-01", &today[..4]), "to": today}),
            false => json!({}),
        };
        pages(&book, tool["name"].as_str().unwrap(), arguments, 2);
    }

    let first = &book.call("list_books", json!({}))["books"][0];
    assert!(first["cut"].as_str().unwrap().contains("list_accounts"));
    assert!(first["accounts"]["asset"].as_array().unwrap().contains(&json!("Assets:Checking")));
    let spending = book.call("spending_by_category", json!({"from": "2000-01-01", "to": today}));
    assert!(spending["shortened"].as_str().unwrap().contains("rows"));
    for (tool, list) in
        [("list_rules", "rules"), ("list_statements", "imports"), ("shared_balances", "records")]
    {
        let pages = pages(&book, tool, json!({}), 100);
        let items: usize = pages.iter().map(|page| page[list].as_array().unwrap().len()).sum();
        assert_eq!(pages[0]["total"], items, "{tool} passes over no item");
    }
    let whole = book.call("list_rules", json!({"limit": 1}));
    assert_eq!(whole["rules"][0]["splits"].as_array().unwrap().len(), 50);
}

#[test]
fn the_first_call_stays_small_with_many_books() {
    let book = Book::new("business");
    for n in 1..MANY {
        book.call("create_book", json!({"name": long("Book ", n, 100), "currency": "EUR"}));
    }
    let pages = pages(&book, "list_books", json!({}), 100);
    let books = pages.iter().flat_map(|page| page["books"].as_array().unwrap());
    assert_eq!(books.count(), MANY);
    assert!(pages[0]["books"][0]["cut"].is_string());
}
