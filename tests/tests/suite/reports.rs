use balance_tests::{Book, Server, assert_has, find};
use serde_json::{Value, json};

use crate::investments::{arguments, with_broker};
use crate::prices::{exchange, price, with_dollars};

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
fn cash_flow_follows_an_account_that_stops_or_starts_being_cash() {
    let book = Book::new("household");
    book.apply("save_account", json!({"name": "Assets:Boat", "type": "asset"}));
    book.post("2025-03-02", "900", "Salary", "Checking");
    book.post("2025-03-03", "400", "Checking", "Boat");
    book.post("2025-04-01", "30", "Boat", "Leisure");
    let year = json!({"from": "2025-01-01", "to": "2025-12-31"});
    for (kind, outflow, closing) in [
        ("cash", "30.00", "870.00"),
        ("property", "400.00", "500.00"),
        ("savings", "30.00", "870.00"),
    ] {
        book.apply("save_account", json!({"account": "Boat", "kind": kind, "code": kind}));
        let flow = book.call("cash_flow", year.clone());
        assert_has(&flow, json!({"inflow": "900.00", "outflow": outflow, "closing": closing}));
        book.assert_verifies();
    }

    // Wrong totals are evidence, which the change must not repair.
    let damage =
        format!("UPDATE balance.total SET amount = 9 WHERE book_id = {} AND amount = 30", book.id);
    book.server.admin().run(&damage);
    book.refuses("in_use", "save_account", json!({"account": "Boat", "kind": "property"}));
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

#[test]
fn dollars_earned_at_one_rate_and_changed_at_another_are_income_and_a_loss() {
    let book = with_dollars();
    price(&book, "2025-01-10", "USD", "0.90", "EUR");
    price(&book, "2025-01-31", "USD", "0.95", "EUR");
    book.post("2025-01-10", "1000", "Salary", "Dollars");
    exchange(&book, "2025-02-10", ("1000", "Dollars"), ("880", "Checking"));
    let months = json!({"from": "2025-01-01", "to": "2025-02-28", "by": "month"});
    assert_has(
        &book.call("income_statement", months.clone()),
        json!({
            "total_income": "900.00", "total_expenses": "0.00", "total_gains": "-20.00", "net_income": "880.00",
            "gains": [{"account": "Currency gains and losses", "by_period": ["0.00", "-20.00"]}],
        }),
    );
    for (as_of, assets, equity) in [
        (
            "2025-01-31",
            "950.00",
            json!([{"amount": "900.00"}, {"account": "Unrealised gains", "amount": "50.00"}]),
        ),
        ("2025-02-28", "880.00", json!([{"account": "Current year earnings", "amount": "880.00"}])),
    ] {
        let sheet = book.call("balance_sheet", json!({"as_of": as_of}));
        assert_has(&sheet, json!({"total_assets": assets, "equity": equity, "balanced": true}));
    }
    assert_has(
        &book.call("cash_flow", months),
        json!({
            "inflows": [{"account": "Income:Salary", "amount": "900.00"}], "outflows": [], "currency_effect": "-20.00", "closing": "880.00",
            "periods": [{"currency_effect": "50.00", "closing": "950.00"}, {"opening": "950.00", "currency_effect": "-70.00"}],
        }),
    );
}

#[test]
fn an_exchange_keeps_its_fee_and_a_payment_abroad_its_category() {
    let book = with_dollars();
    let changed = json!({"kind": "transfer", "date": "2025-01-05", "amount": 90, "fee": 2, "account": "Checking", "to_amount": 100, "to_account": "Dollars"});
    let spent = json!({"kind": "expense", "date": "2025-01-06", "amount": 3000, "currency": "JPY", "to_amount": "19.17", "account": "Checking", "category": "Travel"});
    book.apply("record_transaction", changed);
    book.apply("record_transaction", spent);
    let january = json!({"from": "2025-01-01", "to": "2025-01-31"});
    let rows = json!([{"account": "Expenses:Bank Fees", "amount": "2.00"}, {"account": "Expenses:Travel", "amount": "19.17"}]);
    assert_has(
        &book.call("income_statement", january.clone()),
        json!({"expenses": rows, "gains": null}),
    );
    assert_has(
        &book.call("cash_flow", january),
        json!({"outflows": rows, "inflows": [], "closing": "-21.17", "currency_effect": null}),
    );
}

#[test]
fn a_flow_from_before_any_price_is_named_and_the_sheet_still_balances() {
    let book = with_dollars();
    book.post("2025-01-05", "100", "Salary", "Dollars");
    price(&book, "2025-01-10", "USD", "0.90", "EUR");
    price(&book, "2025-01-20", "USD", "1", "EUR");
    assert_has(
        &book.call("income_statement", json!({"from": "2025-01-01", "to": "2025-01-31"})),
        json!({"net_income": "0.00", "missing_prices": ["USD"], "income": [{"amount": "100.00", "currency": "USD"}]}),
    );
    let sheet = book.call("balance_sheet", json!({"as_of": "2025-01-31"}));
    assert_has(
        &sheet,
        json!({"total_assets": "100.00", "balanced": true, "equity": [{"amount": "90.00"}, {"amount": "10.00"}]}),
    );
    assert!(sheet["estimated"].as_str().unwrap().contains("USD on 2025-01-10"));
}

#[test]
fn on_random_books_the_reports_agree_with_each_other() {
    let cents =
        |amount: &Value| amount.as_str().unwrap_or("0").replace('.', "").parse::<i64>().unwrap();
    let equity = |sheet: &Value, name: &str| {
        let rows = sheet["equity"].as_array().unwrap().iter();
        rows.filter(|row| row["account"] == name).map(|row| cents(&row["amount"])).sum::<i64>()
    };
    for seed in 0..4 {
        let (book, mut random) = (with_broker(), fastrand::Rng::with_seed(seed));
        price(&book, "2025-01-01", "EUR", "1.0731", "USD");
        let mut entries = Vec::new();
        for _ in 0..60 {
            let date = format!("2025-{:02}-{:02}", random.u8(1..=6), random.u8(1..=28));
            let [one, other] =
                [(); 2].map(|()| format!("{}.{:02}", random.u8(50..150), random.u8(0..100)));
            let deal = json!({"quantity": random.u8(1..9), "price": one, "fee": 1, "cash_account": random.choice(["Dollars", "Checking"])});
            let everyday = |kind, category| json!({"kind": kind, "date": date, "amount": one, "account": "Dollars", "category": category});
            let (tool, given) = match random.u8(0..9) {
                0 => (
                    "set_prices",
                    json!({"prices": [{"date": date, "commodity": "USD", "price": format!("0.{}", random.u16(8000..9999))}]}),
                ),
                1 => ("record_transaction", everyday("income", "Salary")),
                2 => ("record_transaction", everyday("expense", "Travel")),
                3 => (
                    "record_transaction",
                    json!({"kind": "transfer", "date": date, "amount": one, "account": "Dollars", "to_amount": other, "to_account": "Checking"}),
                ),
                4 | 5 => ("record_trade", arguments("buy", &date, deal)),
                6 => ("record_trade", arguments("sell", &date, deal)),
                7 => ("record_trade", arguments("split", &date, json!({"ratio": "3:2"}))),
                _ => ("reverse_entry", json!({"entry": random.choice(&entries), "date": date})),
            };
            match book.attempt(tool, given.clone()) {
                Ok(_) => entries.push(book.apply(tool, given)["entry"]["id"].take()),
                Err(error) => assert_ne!(error["code"], "internal", "{given} {error}"),
            }
        }
        for day in ["2025-02-14", "2025-04-30", "2025-06-30"] {
            let (at, range) = (json!({"as_of": day}), json!({"from": "2025-01-01", "to": day}));
            let [sheet, worth, holdings] = ["balance_sheet", "net_worth", "list_holdings"]
                .map(|tool| book.call(tool, at.clone()));
            let income = book.call("income_statement", range);
            assert_has(
                &sheet,
                json!({"balanced": true, "missing_prices": [], "total_equity": worth["net_worth"]}),
            );
            assert!(equity(&sheet, "Rounding").abs() <= 3, "{sheet:#}");
            assert_eq!(
                equity(&sheet, "Current year earnings"),
                cents(&income["net_income"]),
                "seed {seed}"
            );
            let gains = income["gains"].as_array().into_iter().flatten();
            let realised = gains.filter(|row| row["account"] == "Realised gains on securities");
            assert_eq!(
                realised.map(|row| cents(&row["amount"])).sum::<i64>(),
                cents(&holdings["totals"]["realized_gain"])
            );
        }
        book.assert_verifies();
    }
}
