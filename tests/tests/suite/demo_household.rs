//! The household of `balance demo`, against hledger run on its export.

use std::collections::BTreeMap;
use std::process::Command;

use balance_tests::assert_has;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::program::{Program, succeeded};

/// By account and currency.
type Balances = BTreeMap<(String, String), Decimal>;

fn decimal(value: &Value) -> Decimal {
    value.as_str().unwrap().parse().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// `hledger balance` at the end of a day, debits positive.
fn hledger(program: &Program, as_of: &str, options: &[&str]) -> Balances {
    let next_day = program.sql(&format!("SELECT '{as_of}'::date + 1"));
    let mut hledger = Command::new("hledger");
    hledger.arg("-f").arg(program.folder.path().join("household.journal"));
    hledger.args(["balance", "--strict", "--flat", "-O", "json", "-e", &next_day]).args(options);
    let report: Value = succeeded(hledger.output().expect("hledger is installed")).parse().unwrap();
    let mut balances = Balances::new();
    for row in list(&report[0]) {
        for amount in list(&row[3]) {
            let [units, places] = ["decimalMantissa", "decimalPlaces"]
                .map(|part| amount["aquantity"][part].as_i64().unwrap());
            let key =
                [&row[0], &amount["acommodity"]].map(|text| text.as_str().unwrap().to_owned());
            *balances.entry(key.into()).or_default() += Decimal::new(units, places as u32);
        }
    }
    balances.retain(|_, amount| !amount.is_zero());
    balances
}

#[test]
fn its_balances_net_worth_and_holdings_agree_with_hledger() {
    let mut program = Program::new();
    let user_home = program.folder.path().to_str().unwrap().to_owned();
    program.set("HOME", &user_home);
    let settings = &program.result("demo")["settings"]["mcpServers"]["balance-household"]["env"];
    program.home = settings["BALANCE_HOME"].as_str().unwrap().into();
    program.text("export --book Household --format hledger --output household.journal");
    let mut assistant = program.stdio(settings["BALANCE_KEY"].as_str().unwrap(), "");
    let today = assistant.call("list_accounts", json!({}))["as_of"].take();

    for days_ago in [0, 100, 250, 500] {
        let as_of =
            program.sql(&format!("SELECT '{}'::date - {days_ago}", today.as_str().unwrap()));
        let mut call = |tool| assistant.call(tool, json!({"as_of": as_of}));
        let mut balances = Balances::new();
        for row in list(&call("trial_balance")["rows"]) {
            let key = ["account", "currency"].map(|field| row[field].as_str().unwrap().to_owned());
            balances.insert(key.into(), decimal(&row["debit"]) - decimal(&row["credit"]));
        }
        assert!(balances.len() > 15);
        assert_eq!(balances, hledger(&program, &as_of, &[]), "{as_of}");

        // Balance rounds each account's value in each currency to the cent; hledger rounds none.
        let valued = |query: &str, currency: &str| -> Decimal {
            let values =
                hledger(&program, &as_of, &[query, &format!("--value={as_of},{currency}")]);
            assert!(values.keys().all(|(_, of)| of == currency), "{values:?}");
            values.values().sum()
        };
        let half_cent = Decimal::new(5, 3);
        let held = hledger(&program, &as_of, &["type:AL"]);
        let foreign = Decimal::from(held.keys().filter(|(_, currency)| currency != "EUR").count());
        let (worth, expected) = (call("net_worth"), valued("type:AL", "EUR"));
        assert_eq!(worth["missing_prices"], json!([]));
        assert!(
            (decimal(&worth["net_worth"]) - expected).abs() <= foreign * half_cent,
            "{worth} is not {expected}"
        );

        let holdings = call("list_holdings")["holdings"].take();
        assert_eq!(
            list(&holdings).len(),
            held.keys().filter(|(account, _)| account == "Assets:Brokerage").count()
        );
        for holding in list(&holdings) {
            let [symbol, currency] =
                ["symbol", "currency"].map(|field| holding[field].as_str().unwrap());
            assert_eq!(
                decimal(&holding["quantity"]),
                held[&("Assets:Brokerage".into(), symbol.into())]
            );
            let values = hledger(
                &program,
                &as_of,
                &["Brokerage", &format!("cur:{symbol}"), &format!("--value={as_of},{currency}")],
            );
            assert_eq!(
                decimal(&holding["value"]),
                values[&("Assets:Brokerage".into(), currency.into())]
            );
        }
    }
    assert_has(&assistant.call("verify_book", json!({})), json!({"ok": true}));
    assert_eq!(list(&program.result("member list --book Household")["members"]).len(), 2);
}
