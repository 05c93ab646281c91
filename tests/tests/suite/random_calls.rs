//! Every tool, called with seeded random arguments drawn from its schema, sensible and hostile.
//!
//! `RANDOM_CALLS` and `RANDOM_SEED` run it longer or differently.

use std::collections::BTreeMap;

use balance_tests::{Book, assert_has, setting};
use fastrand::Rng;
use serde_json::{Value, json};

const MONEY: &[&str] =
    &["Checking", "Checking", "Savings", "Cash", "Credit Card", "Dollars", "Broker"];
const CATEGORIES: &[&str] = &["Groceries", "Food", "Rent", "Salary", "Leisure", "Bank Fees"];
const AMOUNTS: &[&str] = &["0.01", "1", "5", "10.00", "10.00", "33.33", "119", "2500", "-10.00"];
const WORDS: &[&str] = &["us", "us", "Friend", "Guest", "Trip", "Kiosk"];

fn hostile(random: &mut Rng) -> Value {
    let values = json!([
        null,
        "",
        " ",
        ":",
        "\u{202e}\n\t'\"\\%_",
        "İß𝔘:ς",
        "(((",
        "x".repeat(5_000),
        0,
        -1,
        1.5,
        2_147_483_647,
        4_294_967_295_u32,
        999_999_999_999_999_i64,
        "999999999999999.99",
        "-999999999999999.99",
        "0.00000001",
        "0.0000000000000000000000000001",
        "79228162514264337593543950335",
        "NaN",
        "1900-01-01",
        "2199-12-31",
        "1900-01",
        "2199-12",
        "0/0",
        "2026-01-01/9223372036854775807",
        true,
        [],
        [[]],
        {},
        [null]
    ]);
    random.choice(values.as_array().unwrap()).unwrap().clone()
}

struct Caller {
    random: Rng,
    /// Ids that answers have shown.
    ids: Vec<i64>,
    /// One value in this many is hostile.
    hostility: u32,
}

impl Caller {
    fn pick(&mut self, choices: &[&str]) -> Value {
        json!(self.random.choice(choices).unwrap())
    }

    fn date(&mut self) -> String {
        format!("2026-{:02}-{:02}", self.random.u32(1..=12), self.random.u32(1..=28))
    }

    fn value(&mut self, name: &str, schema: &Value) -> Value {
        if self.random.u32(..self.hostility) == 0 {
            return hostile(&mut self.random);
        }
        let named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        match schema["type"].as_str() {
            _ if schema["enum"].is_array() => {
                self.random.choice(schema["enum"].as_array().unwrap()).unwrap().clone()
            }
            Some("object") => self.object(schema),
            Some("array") => {
                (0..self.random.u32(1..4)).map(|_| self.value(name, &schema["items"])).collect()
            }
            Some("boolean") => json!(self.random.bool()),
            Some("integer")
                if named(&["month", "limit", "interval", "position", "heads", "places"]) =>
            {
                json!(self.random.u32(1..13))
            }
            Some("integer") => {
                json!(self.ids[self.ids.len() - 1 - self.random.usize(..self.ids.len().min(60))])
            }
            _ if name == "through" => json!(format!("2026-01-{:02}", self.random.u32(1..=28))),
            _ if schema["format"] == "date" => json!(self.date()),
            _ if named(&["month"]) => json!(self.date()[..7]),
            _ if name == "content" => {
                let rows = (0..3).map(|_| {
                    format!("{},Kiosk,{}\n", self.date(), self.random.choice(AMOUNTS).unwrap())
                });
                json!(format!("Date,Description,Amount\n{}", rows.collect::<String>()))
            }
            _ if named(&["category"]) || name == "account" && self.random.u32(..4) == 0 => {
                self.pick(CATEGORIES)
            }
            _ if named(&["account"]) => self.pick(MONEY),
            _ if named(&["currency"]) => self.pick(&["EUR", "EUR", "USD", "JPY"]),
            _ if named(&["symbol", "commodity"]) => self.pick(&["ACME", "ACME", "USD"]),
            _ if named(&[
                "amount", "balance", "price", "fee", "quantity", "share", "rate", "percent",
                "withheld", "ratio",
            ]) =>
            {
                self.pick(AMOUNTS)
            }
            _ => self.pick(WORDS),
        }
    }

    fn object(&mut self, schema: &Value) -> Value {
        let mut fields = serde_json::Map::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let required = schema["required"]
                .as_array()
                .is_some_and(|required| required.contains(&json!(name)));
            let usual = ["account", "category", "content", "amount", "date", "name"]
                .contains(&name.as_str());
            if !["book", "seal"].contains(&name.as_str())
                && (required || self.random.u32(..10) < if usual { 8 } else { 2 })
            {
                fields.insert(name.clone(), self.value(name, field));
            }
        }
        fields.into()
    }

    /// Takes the ids out of an answer.
    fn take_ids(&mut self, answer: &mut Value) {
        match answer {
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_ids(item)),
            Value::Object(fields) => {
                self.ids.extend(fields.remove("id").and_then(|id| id.as_i64()));
                fields.values_mut().for_each(|field| self.take_ids(field));
            }
            _ => {}
        }
    }
}

fn run(hostility: u32) {
    let book = Book::new("household");
    book.apply(
        "save_account",
        json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"}),
    );
    book.apply("save_account", json!({"name": "Assets:Broker", "kind": "brokerage"}));
    let mut tools = book.tools();
    tools.retain(|tool| tool["inputSchema"]["properties"]["book"].is_object());
    let ids = vec![book.post("2026-01-01", "9000.00", "Salary", "Checking")];
    let mut caller = Caller { random: Rng::with_seed(setting("RANDOM_SEED", 1)), ids, hostility };
    let audited = || book.call("read_audit_log", json!({}))["total"].as_u64().unwrap();
    let (before, mut calls, mut applied) = (audited(), 1, 0);

    // One example of each fault, so that one run shows them all.
    let mut faults = BTreeMap::new();
    for _ in 0..setting("RANDOM_CALLS", 1_500) {
        let tool = caller.random.choice(&tools).unwrap();
        let (name, arguments) =
            (tool["name"].as_str().unwrap(), caller.object(&tool["inputSchema"]));
        let mut fault = |what: String| {
            faults
                .entry(format!("{name}: {what}"))
                .or_insert_with(|| arguments.to_string().replace(&"x".repeat(5_000), "x…"));
        };
        calls += 1;
        match book.attempt(name, arguments.clone()) {
            Err(error)
                if error["code"] == "internal"
                    || error["hint"] == ""
                    || error.to_string().len() > 3_000 =>
            {
                fault(error["message"].to_string())
            }
            Err(_) => {}
            Ok(answer) if answer.to_string().len() > 40_000 && arguments["limit"].is_null() => {
                fault("over 40 KB".into())
            }
            Ok(answer) if answer["balanced"] == false || answer["ok"] == false => {
                fault(format!("broken books {}", answer["problems"]))
            }
            Ok(preview) if preview["status"] == "preview" => {
                (calls, applied) = (calls + 1, applied + 1);
                match book.attempt("confirm", json!({"proposal": preview["proposal"]})) {
                    Err(error) => fault(format!("confirm failed as {}", error["code"])),
                    Ok(mut confirmed) => {
                        caller.take_ids(&mut confirmed);
                        assert_eq!(confirmed["effect"], preview["effect"]);
                    }
                }
            }
            Ok(mut answer) => caller.take_ids(&mut answer),
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(applied > 30, "only {applied} writes were valid");
    assert_eq!(audited() - before, calls);
    assert_has(&book.call("balance_sheet", json!({})), json!({"balanced": true}));
    book.assert_verifies();
}

#[test]
fn sensible_calls_confirm_as_previewed_and_keep_the_books_whole() {
    run(u32::MAX);
}

#[test]
fn hostile_arguments_get_a_clear_refusal() {
    run(8);
}
