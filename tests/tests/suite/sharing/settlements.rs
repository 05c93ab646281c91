use balance_tests::{Book, assert_has};
use serde_json::{Value, json};

use super::{owed, share, spent};

#[track_caller]
fn settle(book: &Book, from: &str, to: &str, amount: &str) -> Value {
    let account = [from, to].contains(&"us").then_some("Checking");
    book.apply(
        "record_settlement",
        json!({"date": "2026-03-20", "from": from, "to": to, "amount": amount, "account": account}),
    )
}

#[test]
fn a_settlement_may_be_partial_and_leaves_one_side_of_the_ledger() {
    let book = Book::new("household");
    share(&book, "100", "us", &["us", "Ann"], json!({}));
    share(&book, "40", "Ann", &["us", "Ann"], json!({}));
    settle(&book, "ann", "us", "10");
    assert_eq!(owed(&book, None), json!({"Ann": "20.00"}));
    assert_eq!(
        book.balances("Liabilities:Owed to Friends:Ann", "2026-12-31"),
        json!({"EUR": "0.00"})
    );
    let too_much = settle(&book, "Ann", "us", "25");
    assert_eq!(owed(&book, None), json!({"Ann": "-5.00"}));
    assert_eq!(book.balances("Assets:Owed by Friends:Ann", "2026-12-31"), json!({"EUR": "0.00"}));
    book.apply("reverse_entry", json!({"entry": too_much["entry"]["id"]}));
    assert_eq!(owed(&book, None), json!({"Ann": "20.00"}));
    assert_eq!(spent(&book), "70.00");
    let paid_by = |from: &str| json!({"date": "2026-03-20", "from": from, "to": "us", "amount": "1", "account": "Cash"});
    assert!(book.refuses("not_found", "record_settlement", paid_by("Anne")).contains("Ann?"));
    book.refuses("invalid_argument", "record_settlement", paid_by("us"));
}

#[test]
fn a_debt_is_settled_in_another_currency_with_both_real_amounts() {
    let book = Book::new("household");
    share(&book, "100", "Ann", &["us", "Ann"], json!({"currency": "USD"}));
    let mut payment = json!({"date": "2026-03-20", "from": "us", "to": "Ann", "amount": "46", "account": "Checking"});
    assert!(
        book.refuses("invalid_argument", "record_settlement", payment.clone())
            .contains("The debt is in USD")
    );
    (payment["amount"], payment["currency"], payment["to_amount"]) =
        (json!("50"), json!("USD"), json!("46"));
    book.apply("record_settlement", payment);
    assert_has(
        &book.call("shared_balances", json!({})),
        json!({"people": [{"balances": {"USD": "0.00", "EUR": null}}], "payments": []}),
    );
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "-46.00"}));
    book.assert_verifies();
}

#[test]
fn one_payment_clears_several_groups_oldest_first() {
    let book = Book::new("household");
    share(&book, "60", "us", &["us", "Ann"], json!({"group": "Spring", "date": "2026-03-01"}));
    share(&book, "40", "us", &["us", "Ann"], json!({"group": "Summer"}));
    settle(&book, "Ann", "us", "35");
    assert_eq!(
        [owed(&book, Some("Spring")), owed(&book, Some("Summer"))],
        [json!({}), json!({"Ann": "15.00"})]
    );
    assert_eq!(book.call("search_entries", json!({"group": "Spring"}))["total"], 2);
}

#[test]
fn a_friend_who_pays_our_debt_to_another_clears_both() {
    let book = Book::new("household");
    share(&book, "30", "us", &["Ben"], json!({}));
    share(&book, "30", "Ann", &["us"], json!({}));
    assert_has(
        &book.call("shared_balances", json!({}))["payments"],
        json!([{"from": "Ben", "to": "Ann", "amount": "30.00"}]),
    );
    let lines = json!([{"account": "Liabilities:Owed to Friends:Ann", "amount": "30.00"}, {"account": "Assets:Owed by Friends:Ben"}]);
    assert_has(&settle(&book, "Ben", "Ann", "30")["entry"]["lines"], lines);
    assert_eq!(owed(&book, None), json!({}));
}

#[test]
fn making_the_proposed_payments_squares_everyone_in_every_group() {
    let mut random = fastrand::Rng::with_seed(5);
    let book = Book::new("household");
    let people = ["us", "Ann", "Ben", "Cy", "Di", "Ed"];
    for round in 0..3 {
        for number in 0..12 {
            let group = [json!("North"), json!("South"), Value::Null][number % 3].clone();
            let participants = random.choose_multiple(people, 3);
            let amount = format!("{}.{:02}", random.u32(1..200), random.u32(..100));
            let added = share(
                &book,
                &amount,
                random.choice(people).unwrap(),
                &participants,
                json!({"group": group}),
            );
            if number == round {
                book.apply("remove_shared", json!({"record": added["id"]}));
            }
        }
        let payments = book.call("shared_balances", json!({}))["payments"].take();
        assert!((1..people.len()).contains(&payments.as_array().unwrap().len()));
        for payment in payments.as_array().unwrap() {
            let [from, to, amount] =
                ["from", "to", "amount"].map(|field| payment[field].as_str().unwrap());
            settle(&book, from, to, amount);
            owed(&book, None);
        }
        for group in [None, Some("North"), Some("South")] {
            assert_eq!(owed(&book, group), json!({}));
            assert_has(
                &book.call("shared_balances", json!({"group": group})),
                json!({"payments": [], "between_friends": []}),
            );
        }
    }
    book.assert_verifies();
}

#[test]
fn a_settlement_meets_its_bank_row_whichever_comes_first() {
    let book = Book::new("household");
    share(&book, "100", "Ben", &["us", "Ben"], json!({}));
    share(&book, "60", "us", &["us", "Ann"], json!({}));
    let first = settle(&book, "Ann", "us", "30");
    book.apply("import_statement", json!({"account": "Checking", "content": "Date,Description,Amount\n2026-03-21,TRANSFER FROM ANN,30.00\n2026-03-22,TRANSFER TO BEN,-50.00\n"}));
    let row = |text: &str| {
        book.call("search_bank_transactions", json!({"text": text}))["transactions"][0].take()
    };
    assert_eq!(row("ann")["entry"], first["entry"]["id"]);

    book.refuses(
        "invalid_argument",
        "record_settlement",
        json!({"transaction": row("ben")["id"], "from": "Ben", "to": "us"}),
    );
    book.apply(
        "record_settlement",
        json!({"transaction": row("ben")["id"], "from": "us", "to": "Ben"}),
    );
    assert_eq!([&row("ann")["status"], &row("ben")["status"]], ["categorized"; 2]);
    assert_eq!(owed(&book, None), json!({}));
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "-80.00"}));
}
