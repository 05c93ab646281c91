use balance_tests::{Book, Server, assert_has, find};
use serde_json::json;

fn small_business() -> Book<'static> {
    let book = Book::new("business");
    book.apply(
        "save_account",
        json!({"account": "Checking", "opening_balance": "5000.00", "opening_date": "2025-01-01"}),
    );
    for (kind, date, amount, category) in [
        ("income", "2025-01-31", "1200.00", "Sales"),
        ("expense", "2025-02-01", "300.00", "Rent"),
        ("refund", "2025-04-10", "40.00", "Rent"),
    ] {
        book.apply("record_transaction", json!({"kind": kind, "date": date, "amount": amount, "account": "Checking", "category": category}));
    }
    book
}

#[test]
fn the_statements_agree_and_next_year_balances_with_nothing_posted() {
    let book = small_business();
    let year = book.call(
        "income_statement",
        json!({"from": "2025-01-01", "to": "2025-12-31", "by": "quarter"}),
    );
    assert_has(
        &year,
        json!({"total_income": "1200.00", "total_expenses": "260.00", "net_income": "940.00"}),
    );
    assert_has(
        &year["expenses"],
        json!([{"account": "Expenses:Rent", "by_period": ["300.00", "-40.00", "0.00", "0.00"]}]),
    );
    for (as_of, earnings) in
        [("2025-12-31", "Current year earnings"), ("2026-06-30", "Retained earnings")]
    {
        let sheet = book.call("balance_sheet", json!({"as_of": as_of}));
        assert_has(
            &sheet,
            json!({"total_assets": "5940.00", "total_liabilities": "0.00", "total_equity": "5940.00", "balanced": true}),
        );
        assert_has(
            find(&sheet["equity"], json!({"account": earnings})),
            json!({"amount": "940.00"}),
        );
    }
    let trial = book.call("trial_balance", json!({"as_of": "2025-02-01"}));
    assert_has(
        &trial,
        json!({"balanced": true, "totals": [{"currency": "EUR", "debit": "6200.00", "credit": "6200.00"}]}),
    );
    assert_has(&book.call("search_entries", json!({})), json!({"total": 4}));
}

#[test]
fn ranges_include_both_ends() {
    let book = small_business();
    for (from, to, net) in [
        ("2025-01-31", "2025-02-01", "900.00"),
        ("2025-02-01", "2025-04-09", "-300.00"),
        ("2025-02-02", "2025-04-10", "40.00"),
        ("2025-01-01", "2025-01-30", "0.00"),
    ] {
        assert_has(
            &book.call("income_statement", json!({"from": from, "to": to})),
            json!({"net_income": net}),
        );
    }
    book.refuses(
        "invalid_argument",
        "income_statement",
        json!({"from": "2025-02-01", "to": "2025-01-01"}),
    );
    book.refuses(
        "too_large",
        "income_statement",
        json!({"from": "1900-01-01", "to": "2199-01-01", "by": "month"}),
    );
}

#[test]
fn earnings_follow_the_fiscal_year() {
    let book =
        Book::on(Server::shared(), json!({"name": "B", "currency": "GBP", "fiscal_year_start": 4}));
    book.post("2025-03-31", "10.00", "Sales", "Checking");
    book.post("2025-04-01", "5.00", "Sales", "Checking");
    let equity = json!([{"account": "Current year earnings", "amount": "5.00"}, {"account": "Retained earnings", "amount": "10.00"}]);
    assert_has(&book.call("balance_sheet", json!({"as_of": "2026-03-31"}))["equity"], equity);
}

#[test]
fn cash_flow_leaves_out_moves_between_cash_accounts_and_reversed_entries() {
    let book = small_business();
    book.apply("save_account", json!({"name": "Assets:Office Furniture", "type": "asset"}));
    book.post("2025-02-02", "1000.00", "Checking", "Savings");
    book.post("2025-02-03", "500.00", "Checking", "Office Furniture");
    book.post("2025-02-04", "70.00", "Credit Card", "Meals");
    book.apply(
        "reverse_entry",
        json!({"entry": book.post("2025-02-05", "99.00", "Checking", "Travel")}),
    );
    let flow =
        book.call("cash_flow", json!({"from": "2025-01-02", "to": "2025-02-28", "by": "month"}));
    assert_has(
        &flow,
        json!({
            "opening": "5000.00", "inflow": "1200.00", "outflow": "800.00", "closing": "5400.00",
            "inflows": [{"account": "Income:Sales"}],
            "outflows": [{"account": "Assets:Office Furniture", "amount": "500.00"}, {"account": "Expenses:Rent"}],
            "periods": [{"closing": "6200.00"}, {"opening": "6200.00", "closing": "5400.00"}],
        }),
    );
}

#[test]
fn a_currency_without_a_price_is_named_and_left_out_of_totals() {
    let book = small_business();
    book.apply("save_account", json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD", "opening_balance": "100", "opening_date": "2025-01-01"}));
    let sheet = book.call("balance_sheet", json!({}));
    assert_has(
        &sheet,
        json!({"total_assets": "5940.00", "missing_prices": ["USD"], "balanced": true}),
    );
}

#[test]
fn many_accounts_are_merged_and_still_sum() {
    let book = Book::new("business");
    book.application().run(&format!(
        "SELECT balance.transfer({0}, balance.account_id({0}, 'Assets:Cash'), balance.create_account({0}, 'Liabilities:Wallets:' || n, 'liability'), 1)
         FROM generate_series(1, 2000) n",
        book.id
    ));
    let sheet = book.call("balance_sheet", json!({}));
    assert_has(
        &sheet,
        json!({"liabilities": [{"account": "Liabilities:Wallets", "amount": "2000.00"}]}),
    );
    assert!(sheet["condensed"].is_string());
    assert_eq!(
        book.call("trial_balance", json!({"limit": 5000}))["rows"].as_array().unwrap().len(),
        2001
    );
    assert!(book.call("list_accounts", json!({})).to_string().len() < 40_000);
}
