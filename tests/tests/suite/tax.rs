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
