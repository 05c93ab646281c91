use balance_tests::{Book, assert_has};
use serde_json::json;

#[test]
fn tax_comes_out_of_the_gross_and_adds_up_by_rate() {
    let book = Book::new("business");
    let record = |kind: &str, amount: &str, rate: &str, category: &str| {
        book.apply("record_transaction", json!({"kind": kind, "date": "2026-03-05", "amount": amount, "tax_rate": rate, "account": "Checking", "category": category}))
    };
    let lines = json!([{"account": "Income:Sales", "amount": "-100.00"}, {"account": "Liabilities:Sales Tax", "amount": "-19.00"}, {"amount": "119.00"}]);
    assert_has(&record("income", "119.00", "19", "Sales")["entry"]["lines"], lines);
    record("refund", "11.90", "19.0", "Sales");
    record("income", "50.00", "0", "Services");
    record("expense", "10.00", "7", "Meals");
    record("expense", "238.00", "19", "Software");
    record("refund", "119.00", "19", "Software");
    book.apply(
        "reverse_entry",
        json!({"entry": record("expense", "5.00", "19", "Rent")["entry"]["id"]}),
    );
    assert_has(
        &book.call("tax_summary", json!({"from": "2026-03-01", "to": "2026-03-31"})),
        json!({
            "collected": [{"rate": "19", "net": "90.00", "tax": "17.10"}, {"rate": "0", "net": "50.00", "tax": "0.00"}],
            "paid": [{"rate": "19", "net": "100.00", "tax": "19.00"}, {"rate": "7", "net": "9.35", "tax": "0.65"}],
            "total_collected": "17.10", "total_paid": "19.65", "net_tax": "-2.55",
        }),
    );
    book.refuses("invalid_argument", "record_transaction", json!({"kind": "expense", "date": "2026-03-05", "amount": 1, "tax_rate": 119, "account": "Cash", "category": "Rent"}));
    book.assert_verifies();
}

#[test]
fn lines_take_their_own_rates_and_a_correction_says_when_it_drops_them() {
    let book = Book::new("business");
    let paid = || book.call("tax_summary", json!({"from": "2026-03-01", "to": "2026-03-31"}));
    let lines = |meals: &str, paid: &str| {
        json!([
            {"account": "Software", "amount": "119", "tax_rate": "19"},
            {"account": "Meals", "amount": meals, "tax_rate": "7"},
            {"account": "Checking", "amount": paid},
        ])
    };
    let posted =
        book.apply("post_entry", json!({"date": "2026-03-05", "lines": lines("107", "-226")}));
    assert_eq!(paid()["total_paid"], "26.00");
    let change = json!({"entry": posted["entry"]["id"], "lines": lines("214", "-333")});
    let corrected = book.apply("correct_entry", change);
    assert_has(
        &paid()["paid"],
        json!([{"net": "100.00", "tax": "19.00"}, {"net": "200.00", "tax": "14.00"}]),
    );

    let untaxed =
        json!([{"account": "Meals", "amount": 333}, {"account": "Checking", "amount": -333}]);
    let preview =
        book.call("correct_entry", json!({"entry": corrected["entry"]["id"], "lines": untaxed}));
    assert!(preview["summary"].as_str().unwrap().contains("tax_summary will leave it out"));
    book.assert_verifies();
}

#[test]
fn a_used_account_cannot_become_a_tax_account() {
    let book = Book::new("business");
    book.post("2026-03-05", "1000", "Checking", "Equipment");
    book.refuses("in_use", "save_account", json!({"account": "Equipment", "kind": "input_tax"}));
}
