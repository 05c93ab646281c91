use balance_tests::{Book, assert_has};
use serde_json::{Value, json};

use super::{dinner, owed, share, spent};

#[test]
fn shares_sum_exactly_however_they_are_given() {
    let book = Book::new("household");
    for (more, expected) in [
        (json!({}), ["3.34", "3.33", "3.33"]),
        (json!({"shares": [1, 2, 1]}), ["2.50", "5.00", "2.50"]),
        (json!({"shares": ["12.5", "37.5", "50"], "split": "percent"}), ["1.25", "3.75", "5.00"]),
        (json!({"shares": ["1", "0", "9"], "split": "exact"}), ["1.00", "0.00", "9.00"]),
    ] {
        let effect = share(&book, "10.00", "us", &["us", "Ann", "Ben"], more);
        assert_has(&effect["shares"], expected.map(|amount| json!({"amount": amount})).into());
    }
    assert_eq!(owed(&book, None), json!({"Ann": "12.08", "Ben": "19.83"}));
    assert_eq!(spent(&book), "8.09");
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "-40.00"}));
    book.assert_verifies();
}

#[test]
fn a_couple_with_two_friends_bears_half_and_the_group_remembers() {
    let book = Book::new("household");
    share(&book, "200", "us", &["us", "Ann", "Ben"], json!({"group": "Lisbon", "our_heads": 2}));
    assert_eq!(spent(&book), "100.00");
    share(&book, "80", "ANN", &["me", " ann ", "Ben"], json!({"group": "lisbon"}));
    share(&book, "30", "Ben", &["us", "Ben"], json!({}));
    assert_eq!(spent(&book), "155.00");
    assert_eq!(owed(&book, Some("Lisbon")), json!({"Ann": "10.00", "Ben": "50.00"}));
    assert_eq!(owed(&book, None), json!({"Ann": "10.00", "Ben": "35.00"}));
    assert_has(
        &book.call("shared_balances", json!({"group": "Lisbon"})),
        json!({
            "total": 2, "owed_to_us": {"EUR": "60.00"},
            "between_friends": [{"from": "Ben", "to": "Ann", "amount": "20.00"}],
            "payments": [{"from": "Ben", "to": "Ann", "amount": "10.00"}, {"from": "Ben", "to": "us", "amount": "60.00"}],
        }),
    );
    assert_has(
        &book.call("search_entries", json!({"group": "LISBON"})),
        json!({"total": 2, "sums": {"EUR": "240.00"}}),
    );
    assert_eq!(book.call("search_entries", json!({"group": "Lisbon", "text": "taxi"}))["total"], 0);
    assert_eq!(
        book.call("search_entries", json!({"group": "Lisbon", "text": "dinner"}))["total"],
        2
    );
    assert!(
        book.refuses("not_found", "search_entries", json!({"group": "Lisboa"})).contains("Lisbon")
    );
    Book::new("household").refuses("not_found", "shared_balances", json!({"group": "Lisbon"}));
}

#[test]
fn a_refund_is_shared_like_the_bill() {
    let book = Book::new("household");
    share(&book, "90", "us", &["us", "Ann", "Ben"], json!({}));
    let refund = share(&book, "30", "us", &["us", "Ann", "Ben"], json!({"refund": true}));
    assert_eq!(refund["entry"]["kind"], "refund");
    assert_eq!(owed(&book, None), json!({"Ann": "20.00", "Ben": "20.00"}));
    assert_eq!(spent(&book), "20.00");
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "-60.00"}));
}

#[test]
fn several_payers_and_currencies() {
    let book = Book::new("household");
    let payers = json!([{"name": "us", "amount": "70"}, {"name": "Ann", "amount": "20"}]);
    share(&book, "90", "us", &["us", "Ann", "Ben"], json!({"paid_by": null, "payers": payers}));
    assert_eq!(owed(&book, None), json!({"Ann": "10.00", "Ben": "30.00"}));
    share(
        &book,
        "1000",
        "us",
        &["us", "Ann", "Ben"],
        json!({"currency": "JPY", "to_amount": "6.25"}),
    );
    share(&book, "1", "Ann", &["us", "Ann", "Ben"], json!({"currency": "KWD"}));
    assert_has(
        &book.call("shared_balances", json!({}))["people"],
        json!([{"name": "Ann", "balances": {"EUR": "10.00", "JPY": "333", "KWD": "-0.334"}}, {"name": "Ben", "balances": {"JPY": "333"}}]),
    );
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "-76.25"}));
    book.assert_verifies();
}

#[test]
fn balances_follow_corrections_and_reversals_of_the_entry() {
    let book = Book::new("household");
    let first = share(&book, "90", "Ann", &["us", "Ann", "Ben"], json!({"group": "Trip"}));
    let correct = |entry: &Value, mut change: Value| {
        change["entry"] = entry["entry"]["id"].clone();
        book.apply("correct_entry", change)
    };
    let second = correct(&first, json!({"category": "Travel", "date": "2026-03-06"}));
    assert_eq!(owed(&book, Some("Trip")), json!({"Ann": "-30.00"}));
    let mut lines = second["entry"]["lines"].clone();
    (lines[0]["amount"], lines[1]["amount"]) = (json!("35"), json!("-35"));
    let third = correct(&second, json!({"lines": lines}));
    assert_eq!(
        [owed(&book, Some("Trip")), owed(&book, None)],
        [(); 2].map(|()| json!({"Ann": "-35.00"}))
    );
    assert_has(
        &book.call("shared_balances", json!({})),
        json!({"between_friends": [{"amount": "30.00"}], "records": [{"date": "2026-03-06", "entry": third["entry"]["id"], "corrected": true}]}),
    );
    assert_has(
        &book.call("search_entries", json!({"group": "Trip"}))["entries"],
        json!([{"id": third["entry"]["id"]}]),
    );
    book.apply("reverse_entry", json!({"entry": third["entry"]["id"]}));
    assert_has(
        &book.call("shared_balances", json!({})),
        json!({"people": [], "between_friends": [], "payments": [], "records": []}),
    );

    book.post("2026-03-09", "12.00", "Liabilities:Owed to Friends:Ann", "Cash");
    assert_eq!(
        [owed(&book, Some("Trip")), owed(&book, None)],
        [json!({}), json!({"Ann": "-12.00"})]
    );
}

#[test]
fn what_concerns_only_friends_posts_nothing_and_can_be_listed_and_removed() {
    let book = Book::new("household");
    let theirs = share(&book, "40", "Ann", &["Ann", "Ben"], json!({"category": null}));
    let settled = book.apply(
        "record_settlement",
        json!({"date": "2026-03-06", "from": "Ben", "to": "Ann", "amount": "5"}),
    );
    assert_eq!([&theirs["entry"], &settled["entry"]], [&Value::Null; 2]);
    let ours = share(&book, "10", "us", &["Ann"], json!({"date": "2026-03-01"}));
    let first = book.call("shared_balances", json!({"limit": 2}));
    assert_has(
        &first,
        json!({"total": 3, "between_friends": [{"amount": "15.00"}], "records": [{"id": settled["id"], "kind": "settlement"}, {"id": theirs["id"]}]}),
    );
    assert_has(
        &book.call("shared_balances", json!({"cursor": first["next_cursor"]}))["records"],
        json!([{"id": ours["id"]}]),
    );
    Book::new("household").refuses("not_found", "remove_shared", json!({"record": theirs["id"]}));
    for record in [settled, theirs, ours] {
        book.apply("remove_shared", json!({"record": record["id"]}));
        book.refuses("not_found", "remove_shared", json!({"record": record["id"]}));
    }
    assert_has(
        &book.call("shared_balances", json!({})),
        json!({"total": 0, "people": [], "payments": []}),
    );
    assert_eq!(book.balances("Assets:Checking", "2026-12-31"), json!({"EUR": "0.00"}));
}

#[test]
fn a_trips_first_expenses_can_be_previewed_and_then_confirmed_together() {
    let book = Book::new("household");
    let [first, second] = ["10", "20"].map(|amount| {
        book.call(
            "add_shared_expense",
            dinner(amount, "us", &["us", "Ann"], json!({"group": "Trip"})),
        )
    });
    assert_eq!(book.call("shared_balances", json!({}))["total"], 0);
    book.call("confirm", json!({"proposal": first["proposal"], "with": [second["proposal"]]}));
    assert_eq!(owed(&book, None), json!({"Ann": "15.00"}));
}

#[test]
fn an_imported_row_is_split_and_undoing_the_import_takes_it_back() {
    let book = Book::new("household");
    let import = book.apply("import_statement", json!({"account": "Checking", "content": "Date,Description,Amount\n2026-03-15,HARBOUR GRILL,-90.00\n"}));
    let rows = || book.call("search_bank_transactions", json!({}))["transactions"].take();
    let split = json!({"transaction": rows()[0]["id"], "category": "Restaurants", "participants": ["us", "Ann", "Ben"]});
    let mut wrong = split.clone();
    wrong["amount"] = json!("80");
    book.refuses("invalid_argument", "add_shared_expense", wrong);
    assert_has(
        &book.apply("add_shared_expense", split.clone()),
        json!({"date": "2026-03-15", "description": "HARBOUR GRILL", "amount": "90.00"}),
    );
    assert_has(&rows(), json!([{"status": "categorized"}]));
    assert!(book.attempt("add_shared_expense", split).is_err());
    assert_eq!(owed(&book, None), json!({"Ann": "30.00", "Ben": "30.00"}));
    book.apply("undo_import", json!({"import": import["import"]["id"]}));
    assert_eq!(owed(&book, None), json!({}));
}

#[test]
fn a_split_that_does_not_add_up_is_refused_with_the_reason() {
    let book = Book::new("household");
    for (more, reason) in [
        (json!({"shares": [50, 40], "split": "percent"}), "sum to 90, not 100"),
        (json!({"shares": [5, 4], "split": "exact"}), "sum to 9.00, not 10.00"),
        (json!({"shares": [11, -1], "split": "exact"}), "greater than zero"),
        (json!({"shares": [1]}), "not as many"),
        (json!({"split": "percent"}), "not as many"),
        (json!({"shares": [0, 0]}), "Every share is zero"),
        (json!({"paid_by": null, "payers": [{"name": "us", "amount": 4}]}), "sum to 4.00"),
        (json!({"paid_by": null}), "who paid"),
        (json!({"participants": ["Ann", "ANN"]}), "twice"),
        (json!({"participants": ["us"]}), "No friend"),
        (json!({"participants": []}), "no participants"),
        (json!({"participants": ["us", "A:B"]}), "colon"),
        (json!({"amount": "10.001"}), "decimal places"),
        (json!({"account": null}), "`account`"),
        (json!({"paid_by": "Ann", "to_amount": "9"}), "No money of ours"),
        (json!({"category": null}), "category"),
        (json!({"category": "Salary"}), "income"),
        (json!({"currency": "USD"}), "to_amount"),
        (json!({"our_heads": 0}), "our_heads"),
    ] {
        let refusal = book.refuses(
            "invalid_argument",
            "add_shared_expense",
            dinner("10", "us", &["us", "Ann"], more),
        );
        assert!(refusal.contains(reason), "{refusal}");
    }
}
