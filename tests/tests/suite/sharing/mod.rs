mod expenses;
mod settlements;

use balance_tests::Book;
use serde_json::{Map, Value, json};

/// A dinner on 2026-03-05, with these arguments added.
fn dinner(amount: &str, paid_by: &str, participants: &[&str], more: Value) -> Value {
    let mut arguments = json!({"date": "2026-03-05", "description": "Dinner", "amount": amount, "category": "Restaurants", "paid_by": paid_by, "participants": participants});
    if paid_by == "us" {
        arguments["account"] = json!("Checking");
    }
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

#[track_caller]
fn share(book: &Book, amount: &str, paid_by: &str, participants: &[&str], more: Value) -> Value {
    book.apply("add_shared_expense", dinner(amount, paid_by, participants, more))
}

fn cents(amount: &Value) -> i64 {
    amount.as_str().map_or(0, |amount| amount.replace('.', "").parse().unwrap())
}

/// The euros that each friend owes us, for those who are not square.
#[track_caller]
fn owed(book: &Book, group: Option<&str>) -> Value {
    let answer = book.call("shared_balances", json!({"group": group}));
    let accounts = book.call("list_accounts", json!({"text": "friends", "as_of": "2199-12-31"}));
    let mut owed = Map::new();
    for person in answer["people"].as_array().unwrap() {
        let (name, amount) = (person["name"].as_str().unwrap(), &person["balances"]["EUR"]);
        let held = |parent: &str| {
            let mut accounts = accounts["accounts"].as_array().unwrap().iter();
            accounts
                .find(|account| account["name"] == format!("{parent}:{name}"))
                .map_or(0, |account| cents(&account["balances"]["EUR"]))
        };
        let in_ledger = held("Assets:Owed by Friends") - held("Liabilities:Owed to Friends");
        assert!(
            group.is_some() || cents(amount) == in_ledger,
            "the ledger has {in_ledger} for {person}"
        );
        owed.extend((cents(amount) != 0).then(|| (name.to_owned(), amount.clone())));
    }
    owed.into()
}

fn spent(book: &Book) -> Value {
    book.call("spending_by_category", json!({"from": "2026-01-01", "to": "2026-12-31"}))["total"]
        .take()
}

#[test]
fn a_payment_in_another_currency_clears_the_debt_at_the_books_price() {
    let book = balance_tests::Book::new("household");
    let bill = book.apply("add_shared_expense", json!({"date": "2026-05-01", "description": "Cabin", "amount": 100, "currency": "USD", "category": "Travel", "paid_by": "Friend", "participants": ["us", "Friend"]}));
    book.refuses(
        "invalid_argument",
        "correct_entry",
        json!({"entry": bill["entry"]["id"], "amount": 120}),
    );
    let payment = json!({"date": "2026-05-09", "from": "us", "to": "Friend", "amount": 36, "currency": "EUR", "account": "Checking"});
    book.refuses("invalid_argument", "record_settlement", payment.clone());
    book.apply("set_prices", json!({"prices": [{"date": "2026-05-01", "commodity": "USD", "price": "0.90", "currency": "EUR"}]}));
    book.apply("record_settlement", payment);
    assert_eq!(
        book.call("shared_balances", json!({}))["people"][0]["balances"],
        json!({"USD": "-10.00"})
    );
    assert_eq!(book.balances("Assets:Checking", "2026-05-09"), json!({"EUR": "-36.00"}));
}
